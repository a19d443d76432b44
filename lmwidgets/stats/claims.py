"""What each coefficient estimates, as a comparison of predictions at stated settings.

A term's coefficient is found by taking differences along the term's own variables. That cancels every term that lacks
one of them. Each remaining term has to vanish, by one of its other numbers being zero or one of its other factors
being at its baseline. Where no settings can do that, no claim is made.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lmwidgets.fit.design import Block, Factor, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.families import Families, Family, is_power_of

# With more variables held equal than this, nobody lists them.
MOST_HELD = 3


@dataclass(frozen=True)
class Curve:
    """A term's parts that cannot move alone: `others`, or the other columns of a basis, move with them."""

    parts: list[Part]
    others: list[list[Part]]
    columns: Family


@dataclass
class Reading:
    """What all of a term's coefficients have in common."""

    slopes: list[Variable] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    contrasts: list[Factor] = field(default_factory=list)
    cells: list[Factor] = field(default_factory=list)  # each coefficient is about one level of these
    zeroed: list[Variable] = field(default_factory=list)
    at_baseline: list[Factor] = field(default_factory=list)
    held: list[str] = field(default_factory=list)  # the same on both sides, at any value; only the first few
    overlaps: list[Block] = field(default_factory=list)  # terms that no setting removes from the comparison
    conflicts: list[Variable] = field(default_factory=list)  # would have to vanish together, and cannot

    @property
    def is_sound(self) -> bool:
        return not self.overlaps and not self.conflicts


class Claim(NamedTuple):
    """A coefficient equals `reading` at `positions`, less the same at `minus` if there is one."""

    reading: Reading
    positions: Mapping[Variable, int]  # the contrast, level or degree of each of the term's variables
    minus: Mapping[Variable, int] | None = None


def readings(fit: Fit) -> dict[Block, Reading]:
    return fit.once(readings, lambda: {block: _read(fit, block) for block in fit.design.blocks})


def claims(fit: Fit) -> list[Claim | None]:
    """For each coefficient; None where no comparison of predictions equals it."""
    return fit.once(claims, lambda: _claims(fit))


def mixed_with(fit: Fit) -> dict[int, dict[int, float]]:
    """For each coefficient that has absorbed aliased ones: their columns, and the multiple of each that it holds."""
    solution = fit.decomposition
    if fit.rank == fit.design.width:
        return {}
    return {
        column: dict(zip(solution.aliased[shares != 0].tolist(), shares[shares != 0].tolist(), strict=True))
        for column, shares in zip(solution.kept.tolist(), solution.dependencies, strict=True)
        if shares.any()
    }


def _claims(fit: Fit) -> list[Claim | None]:
    result = [
        Claim(reading, _positions(block, column)) if reading.is_sound else None
        for block, reading in readings(fit).items()
        for column in block.columns
    ]
    if fit.rank < fit.design.width:
        for column in fit.decomposition.aliased:
            result[column] = None
        for column, shares in mixed_with(fit).items():
            result[column] = _beside_dropped_cell(fit, column, shares)
    return result


def _positions(block: Block, column: int) -> dict[Variable, int]:
    if len(block.term) == 1:
        return {block.term[0]: column - block.span.start}
    return dict(zip(block.term, block.positions(column), strict=True))


def _beside_dropped_cell(fit: Fit, column: int, shares: Mapping[int, float]) -> Claim | None:
    """In y ~ a:b the last cell is aliased. The intercept is then its mean, and the other cells are measured from it."""
    if len(shares) > 1:
        return None
    [(dropped, share)] = shares.items()
    block, dropped_block = fit.design.block_of[column], fit.design.block_of[dropped]
    own, other = _positions(block, column), _positions(dropped_block, dropped)
    reading = readings(fit)[dropped_block]
    cells = {factor.variable for factor in reading.cells}
    if block is dropped_block and abs(share + 1) < 1e-9:
        differing = frozenset(variable for variable in own if own[variable] != other[variable])
        if differing <= cells:
            between = fit.once((_read, block, differing), lambda: _read(fit, block, differing))
            return Claim(between, own, minus=other) if between.is_sound else None
    elif abs(share - 1) < 1e-9 and reading.overlaps == [block] and not reading.conflicts:
        is_margin = own == {variable: at for variable, at in other.items() if variable not in cells}
        if is_margin and not any(part.every_level for part in block.parts):
            return Claim(reading, other)
    return None


def _read(fit: Fit, block: Block, differing: frozenset[Variable] = frozenset()) -> Reading:
    """With `differing`, the reading of a difference between two cells that differ in those factors."""
    families = fit.once(Families, lambda: Families(fit.design))
    reading, own = Reading(), families.parts[block]
    moved = {family: parts for family, parts in own.items() if len(parts) > 1 or not parts[0].every_level}
    zeroed: dict[Variable, None] = {}
    at_baseline: dict[Factor, None] = {}
    companions: dict[Family, list[list[Part]]] = defaultdict(list)
    for other in families.blocks[next(iter(moved))] if moved else fit.design.blocks:
        theirs = families.parts[other]
        if other is block or not moved.keys() <= theirs.keys():
            continue
        if differing and not any(families.of(variable) in theirs for variable in differing):
            continue
        extra = [part for family, parts in theirs.items() if family not in own for part in parts]
        if numbers := [part.variable for part in extra if not part.factor]:
            zeroed |= dict.fromkeys(numbers)
        elif coded := [part.factor for part in extra if part.factor and not part.every_level]:
            at_baseline |= dict.fromkeys(coded)
        elif unlike := [family for family in moved if _keys(theirs[family]) != _keys(moved[family])]:
            for family in unlike:
                companions[family].append(theirs[family])
        else:
            reading.overlaps.append(other)

    for family, parts in own.items():
        part = parts[0]
        if family in moved and (companions[family] or len(parts) > 1 or part.variable.is_basis):
            reading.curves.append(Curve(parts, companions[family], family))
        elif not part.factor:
            reading.slopes.append(part.variable)
        elif part.every_level:
            reading.cells.append(part.factor)
        else:
            reading.contrasts.append(part.factor)
    settled = set(block.term)
    if zeroed or at_baseline:
        _settle(fit, families, reading, zeroed, at_baseline)
        settled.update(zeroed, (factor.variable for factor in at_baseline))
    reading.held = _held(families, reading, settled)
    return reading


def _keys(parts: list[Part]) -> list[str]:
    return sorted(part.variable.key for part in parts)


def _settle(
    fit: Fit, families: Families, reading: Reading, zeroed: Iterable[Variable], at_baseline: Iterable[Factor]
) -> None:
    """Give the reading one setting for each family: the one that makes the rest of that family vanish too."""
    wanted: dict[Family, dict[Variable, Factor | None]] = {}
    for variable in zeroed:
        wanted.setdefault(families.of(variable), {})[variable] = None
    for factor in at_baseline:
        wanted.setdefault(families.of(factor.variable), {})[factor.variable] = factor
    for members in wanted.values():
        leader = next(iter(members)) if len(members) == 1 else _leader(fit, members)
        if leader is None:
            reading.conflicts += members
        elif leading_factor := members[leader]:
            reading.at_baseline.append(leading_factor)
        else:
            reading.zeroed.append(leader)


def _leader(fit: Fit, members: Mapping[Variable, Factor | None]) -> Variable | None:
    for leader in (variable for variable, factor in members.items() if not factor):
        rest = [variable for variable in members if variable != leader and not is_power_of(variable, leader)]
        if all(_vanishes_with(fit, leader, variable, members[variable]) for variable in rest):
            return leader
    return None


def _vanishes_with(fit: Fit, leader: Variable, variable: Variable, factor: Factor | None) -> bool:
    if not _fixes_its_column(leader) or variable.columns != leader.columns or (factor and variable.column):
        return False
    name = leader.columns[0]
    spread = fit.sample.spread(name)
    origin = 0.0 if leader.expr.op == "column" else spread.mean
    rows = fit.sample.rows(np.zeros(3, dtype=np.intp)).holding({name: np.array([origin, spread.low, spread.high])})
    if factor:
        level = factor.of(rows)[0]
        return bool(level >= 0 and not factor.coding.matrix[level].any())
    sizes = np.abs(np.atleast_2d(rows.values(variable)))
    return bool((sizes[:, 0] <= 1e-12 * sizes[:, 1:].max(axis=1)).all())


def _fixes_its_column(variable: Variable) -> bool:
    """Whether the variable is zero at just one value of its column: 0, or the mean."""
    return (variable.rescaled or variable.expr).op == "column"


def _held(families: Families, reading: Reading, settled: set[Variable]) -> list[str]:
    """What the model uses and the reading does not set."""
    fixed: set[str] = set()
    for variable in (*filter(_fixes_its_column, reading.zeroed), *reading.slopes):
        fixed.update(variable.columns)
    for factor in reading.contrasts:
        fixed.update(factor.variable.columns)
    for curve in reading.curves:
        fixed.update(curve.columns)
    names: list[str] = []
    for variable in families.variables:
        if fixed.issuperset(variable.columns) or variable in settled:
            continue
        if len(variable.columns) > 1 and families.is_alone(variable):
            names.append(variable.label)
            continue
        for name in variable.columns:
            if name not in fixed and name not in names:
                names.append(name)
        if len(names) > MOST_HELD:
            break
    return names
