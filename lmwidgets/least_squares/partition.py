"""Variation partitioning on adjusted R², as in vegan's varpart."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Integral

from lmwidgets import limits
from lmwidgets.errors import ModelError
from lmwidgets.fit.sub_models import on_rows_of
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.least_squares.permutation import BLOCKS, permutation_tests, permutes_blocks
from lmwidgets.least_squares.squares import adjusted_r2
from lmwidgets.least_squares.sub_models import SolvedSubModels
from lmwidgets.spec.terms import Term, term_label
from lmwidgets.stats.noted import untested
from lmwidgets.stats.selection.scope import with_terms_added
from lmwidgets.wording import count, listing


@dataclass(frozen=True)
class UniqueTest:
    """Of what one group adds to all the others."""

    df: int
    f: float
    p_value: float
    p_permutation: float
    df_resid: float  # of the F test, where it is not the residual one


@dataclass(frozen=True)
class Partition:
    names: tuple[str, ...]
    regions: dict[tuple[int, ...], float]  # the share of exactly these groups, singles first; it may be negative
    totals: tuple[float, ...]  # each group's adjusted R² alone
    residual: float
    tests: tuple[UniqueTest, ...]
    df_resid: int
    rows: int
    permutations: int
    notes: tuple[str, ...]


def partition(
    fit: LeastSquares, groups: Mapping[str, Sequence[Term]], permutations: int = 999, seed: int = 0
) -> Partition:
    _check(groups, permutations, seed)
    spec = replace(on_rows_of(fit, fit.spec), formula=replace(fit.formula, terms=(), intercept=True))
    full = fit.refit(with_terms_added(spec, (term for terms in groups.values() for term in terms)))
    if not full.df_resid:
        raise ModelError(f"The groups have as many coefficients as there are rows ({full.n:,}). Use fewer terms.")
    sub_models, total = full.sub_models(groups.values()), full.total_squares
    positions, terms = range(len(groups)), list(groups.values())

    def union(chosen: Sequence[int]) -> int:
        return sub_models.mask(term for at in chosen for term in terms[at])

    def others(chosen: Sequence[int]) -> list[int]:
        return [at for at in positions if at not in chosen]

    explained: dict[tuple[int, ...], float] = {(): 0.0}
    for chosen in _parts(positions):
        solution = sub_models.solution(union(chosen))
        explained[chosen] = float(adjusted_r2(solution.rss, total, full.n, solution.rank, True))
    # Inclusion and exclusion give what is shared by a region's groups, and by no other.
    regions = {
        region: sum(
            (-1) ** (len(part) + 1) * explained[tuple(sorted([*others(region), *part]))]
            for part in [(), *_parts(region)]
        )
        for region in _parts(positions)
    }
    directions = [sub_models.beyond(union(others([at]))) for at in positions]
    permutations = 0 if full.is_robust or full.is_exact else int(permutations)
    permuted = permutation_tests(full, directions, permutations, seed) if permutations else [math.nan] * len(groups)
    joint = [full.wald(basis) for basis in directions]
    tests = [
        UniqueTest(test.df, test.f, test.p_value, p_permutation, test.df_resid if full.has_own_df else math.nan)
        for test, p_permutation in zip(joint, permuted, strict=True)
    ]
    totals, residual = tuple(explained[at,] for at in positions), 1 - explained[tuple(positions)]
    notes = (
        *_notes(fit, sub_models, permutations, seed),
        *untested(zip(groups, (test.reason for test in joint), strict=True)),
    )
    return Partition(tuple(groups), regions, totals, residual, tuple(tests), full.df_resid, full.n, permutations, notes)


def _parts(items: Sequence[int]) -> list[tuple[int, ...]]:
    return [part for size in range(1, len(items) + 1) for part in combinations(items, size)]


def _check(groups: Mapping[str, Sequence[Term]], permutations: object, seed: object) -> None:
    if not 2 <= len(groups) <= 4:
        raise ModelError(f"Variation is partitioned among two to four groups, not {len(groups)}.")
    for name, terms in groups.items():
        if not terms:
            raise ModelError(f"The group '{name}' has no terms. Give it some, or leave it out.")
    if not isinstance(permutations, Integral) or not 0 <= int(permutations) <= limits.PERMUTATIONS:
        raise ModelError(f"permutations= must be a whole number from 0 to {limits.PERMUTATIONS:,}.")
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise ModelError(f"seed= must be a whole number that is not negative, not {seed!r}.")


def _notes(fit: LeastSquares, sub_models: SolvedSubModels, permutations: int, seed: int) -> Iterator[str]:
    yield f"Shares of adjusted R² on {count(sub_models.fit.n, 'row')}. Only a group's unique share can be tested."
    if unused := [term_label(term) for term in fit.formula.terms if not sub_models.mask([term])]:
        yield f"In no group, and so left out: {listing(unused)}."
    if not fit.formula.intercept:
        yield "Variation is measured about the mean, so an intercept was added."
    if permutations:
        how = f", moving the rows in {BLOCKS} random sets" if permutes_blocks(sub_models.fit) else ""
        yield f"{count(permutations, 'permutation')} of the reduced model's residuals{how} (seed {seed})."
    if fit.is_robust:
        yield f"The F tests use {fit.spec.cov} errors. Permutation tests need exchangeable errors, so there are none."
