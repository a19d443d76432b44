"""The part of a report on adjusted means and their comparisons, in the response's own units."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.export.document import Reference, Sentence, TextTable
from lmwidgets.export.labels import Labels
from lmwidgets.export.methods import statistic_name, were
from lmwidgets.export.numbers import Shown, shown
from lmwidgets.export.results import with_interval
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scenes.response import label_without_offset
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.stats.groups.means import Means, factor_grid, means_on
from lmwidgets.stats.groups.pairwise import Pairs, pairs_on
from lmwidgets.stats.scales import Scale, can_back_transform, response_scale
from lmwidgets.wording import MISSING, degrees, listing, p_clause, p_value, percent, statistic

# More than this would be pages of tables that nobody asked for.
_MOST_FACTORS, _MOST_CELLS, _MOST_PAIRS = 4, 36, 45
_IN_WORDS = 6
_ADVICE = re.compile(r" Look at them by .*")  # for the analyst, not for the reader


class Cell(NamedTuple):
    """A mean or a comparison."""

    at: tuple[int, ...]
    within: tuple[str, ...]  # the levels of the other factors
    name: str
    text: Shown


@dataclass(frozen=True, eq=False)
class Comparison:
    """One factor's means and their differences, within each level of the factors with which it interacts."""

    fit: Fit
    labels: Labels
    scale: Scale
    means: Means
    pairs: Pairs
    level: float

    @property
    def subject(self) -> str:
        *within, factor = map(self.labels.column, self.means.names)
        return f"{factor} within {listing(within)}" if within else factor

    @property
    def _outcome(self) -> str:
        """Per unit of exposure, if that is what an offset of 0 comes to."""
        return self.labels.name(label_without_offset(self.scale).removesuffix(", at offset 0"))

    def reworded(self, note: str) -> str:
        """A note of the statistics, with the outcome called as it is here."""
        before, found, after = note.partition(f"means of {self.scale.label}")
        if not found:
            return self.labels.phrase(note)
        return f"{self.labels.phrase(before)}means of {self._outcome}{self.labels.phrase(after)}"

    @property
    def quantity(self) -> str:
        kind, outcome = "means", self._outcome
        if self.scale.is_geometric:
            kind = "geometric means"
        elif self.scale.centre != "mean":
            kind = "back-transformed means"
        elif self.fit.ratio_noun == "odds":
            kind, outcome = "probabilities", self.labels.event
        return f"{'adjusted' if self.means.held else 'estimated'} {kind} of {outcome}"

    @property
    def _difference(self) -> str:
        return self.labels.phrase(self.pairs.noun)

    def _cells(self, result: Means | Pairs, names: list[str], null: float | None = None) -> list[Cell]:
        cells = []
        for index in map(tuple, np.argwhere(result.exists)):
            within = tuple(levels[at] for levels, at in zip(result.labels[:-1], index, strict=False))
            low, high = result.conf_low[index], result.conf_high[index]
            text = shown(result.estimate[index], result.std_error[index], low, high, null=null)
            cells.append(Cell(index, within, names[index[-1]], text))
        return cells

    def _mean_cells(self) -> list[Cell]:
        return self._cells(self.means, list(self.means.labels[-1]))

    def _pair_cells(self) -> list[Cell]:
        pairs, levels = self.pairs, self.pairs.labels[-1]
        if self.fit.has_infinite_estimates:
            # Where a coefficient has run off to infinity, what has no error has no estimate either.
            pairs = replace(pairs, estimate=np.where(np.isnan(pairs.std_error), np.nan, pairs.estimate))
        names = [f"{levels[a]} vs {levels[b]}" for a, b in zip(pairs.level, pairs.versus, strict=True)]
        return self._cells(pairs, names, null=1.0 if pairs.is_ratio else 0.0)

    def _named(self, cell: Cell) -> str:
        others = [f"{self.labels.column(n)} = {level}" for n, level in zip(self.means.names, cell.within, strict=False)]
        factor, name = self.means.names[-1], cell.name
        if factor in Predictors.of(self.fit).two_valued:  # a bare 0 or 1 would be lost among the estimates
            name = f"{self.labels.column(factor)} = {name}"
        return f"{name} at {listing(others)}" if others else name

    def sentences(self, means_table: Reference, pairs_table: Reference) -> Iterator[Sentence]:
        held = f", {self.labels.phrase(self.means.held)}," if self.means.held else ""
        known = [cell for cell in self._mean_cells() if cell.text.estimate != MISSING]
        told = [f"{with_interval(cell.text, self.level)} for {self._named(cell)}" for cell in known]
        if len(known) > _IN_WORDS:
            values = [self.means.estimate[cell.at] for cell in known]
            summary = f"ranged from {told[np.argmin(values)]} to {told[np.argmax(values)]}"
        else:
            summary = f"were {listing(told)}"
        yield (f"By {self.subject}, the {self.quantity}{held} {summary} (", means_table, ").")
        yield from self._differences(pairs_table)
        yield from (_ADVICE.sub("", caution) for caution in map(self._relabelled, self.means.cautions))

    def _relabelled(self, caution: str) -> str:
        """It starts with the factor's name."""
        factor = self.means.names[-1]
        return f"The factor {self.labels.column(factor)}{self.labels.phrase(caution.removeprefix(factor))}"

    def _differences(self, table: Reference) -> Iterator[Sentence]:
        p_values = self.pairs.p_value
        tested = [cell for cell in self._pair_cells() if not math.isnan(p_values[cell.at])]
        clear = [cell for cell in tested if p_values[cell.at] < 1 - self.level]

        def told(cells: list[Cell]) -> str:
            clauses = (
                f"{with_interval(cell.text, self.level, p_clause(p_values[cell.at]))} for {self._named(cell)}"
                for cell in cells
            )
            return f"The {self._difference} was {listing(clauses)}"

        if not tested:
            yield ("No comparison could be tested (", table, ").")
        elif len(tested) <= _IN_WORDS // 2:
            yield (f"{told(tested)}; see ", table, ".")
        else:
            outcome = f"{len(clear) or 'none'} {were(len(clear) or 1)} significant"
            yield (
                f"Of the {len(tested)} comparisons, {outcome} at the {percent(round(1 - self.level, 12))} level (",
                table,
                ").",
            )
            if 0 < len(clear) <= _IN_WORDS:
                yield f"{told(clear)}."

    def _table(
        self, title: str, cells: list[Cell], more: dict[str, list[str]], notes: list[str], reference: Reference
    ) -> TextTable:
        stubs = tuple(map(self.labels.column, self.means.names))
        rows = tuple(
            (*cell.within, cell.name, cell.text.estimate, cell.text.std_error, cell.text.interval, *others)
            for cell, *others in zip(cells, *more.values(), strict=True)
        )
        header = (*stubs, "Estimate", "SE", f"{percent(self.level)} CI", *more)
        return TextTable(title, header, rows, tuple(map(self.reworded, notes)), reference, len(stubs))

    def means_table(self, reference: Reference) -> TextTable:
        means, cells = self.means, self._mean_cells()
        notes = [f"Estimates are taken {means.held}."] if means.held else []
        sizes = {"n": [f"{means.n[cell.at]:,}" for cell in cells]}
        title = f"{self.quantity[0].upper()}{self.quantity[1:]}, by {self.subject}."
        return self._table(title, cells, sizes, [*notes, *means.notes], reference)

    def pairs_table(self, reference: Reference) -> TextTable:
        pairs, cells = self.pairs, self._pair_cells()
        name = statistic_name(coefficient_estimates(self.fit).df)
        tests = {"df": [degrees(pairs.df[cell.at]) for cell in cells]} if pairs.df is not None and name == "t" else {}
        tests[name] = [statistic(pairs.t[cell.at]) for cell in cells]
        tests["p"] = [p_value(pairs.p_value[cell.at]) for cell in cells]
        notes = [*pairs.notes, pairs.adjustment_note] if len(pairs.level) > 1 else list(pairs.notes)
        order = "first level over the second" if pairs.is_ratio else "first level minus the second"
        return self._table(f"Comparisons by {self.subject}: the {order}.", cells, tests, notes, reference)


def comparisons(fit: Fit, labels: Labels, level: float) -> tuple[list[Comparison], list[str]]:
    """Those for the first few factors and numbers with two values; and the names of such as are in none."""
    predictors = Predictors.of(fit)
    made: list[Comparison] = []
    covered: set[str] = set()
    groups = [] if fit.is_exact else [*predictors.factors, *predictors.two_valued]
    for name in groups:
        if name in covered or len(made) == _MOST_FACTORS:
            continue
        partners = [other for other in predictors.partners(name) if other in predictors.groups]
        # A nested factor is compared within its outer one, which is then compared on its own.
        within = [other for other in partners if name not in predictors.outers.get(other, ())]
        if comparison := _compare(fit, labels, name, within, level):
            made.append(comparison)
            covered |= {name, *within}
    return made, [name for name in groups if name not in covered]


def _compare(fit: Fit, labels: Labels, name: str, within: list[str], level: float) -> Comparison | None:
    groups = Predictors.of(fit).groups
    levels, families = len(groups[name].levels), math.prod(len(groups[other].levels) for other in within)
    if levels * families > _MOST_CELLS or math.comb(levels, 2) * families > _MOST_PAIRS:
        return None
    undo = can_back_transform(fit)
    try:
        grid = factor_grid(fit, name, within, "equal", None)
        means, pairs = means_on(grid, undo, level), pairs_on(grid, "tukey", None, undo, level)
    except ModelError:  # too many other factors to average over, or no two levels to compare
        return None
    if not np.isfinite(fit.combine(grid.own_rows)[0]).any():  # each is unknown, or at the limit that separation gives
        return None
    return Comparison(fit, labels, response_scale(fit, undo), means, pairs, level)


def method(made: list[Comparison], left_out: list[str], labels: Labels) -> Iterator[str]:
    if made:
        yield "We estimated adjusted (marginal) means from the model, and compared them in pairs."
        if any(len(each.pairs.level) > 1 for each in made):
            yield "Among more than two levels, p-values and intervals were adjusted by Tukey's method."
        if note := made[0].scale.note:
            yield f"The means were taken back from the model's scale. {made[0].reworded(note)}"
    if left_out:
        yield f"Adjusted means are not reported for {listing(map(labels.column, left_out))}."
