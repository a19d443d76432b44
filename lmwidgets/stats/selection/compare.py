"""Several models side by side, on the rows that they share."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.measures import CRITERIA
from lmwidgets.fit.term_tests import NestedTest
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.stats.selection.nesting import Aligned, align, beyond, is_within, offset_effects, why_apart
from lmwidgets.wording import count, listing


@dataclass(frozen=True)
class Comparison:
    names: tuple[str, ...]
    fits: tuple[Fit, ...]  # on the shared rows
    rows: int
    columns: dict[str, Floats]  # fit statistics, then each criterion with its delta_ and weight_
    tests: tuple[NestedTest, ...]
    coefficients: tuple[str, ...]
    estimates: Floats  # coefficients × models; NaN where a model has no such estimate
    std_errors: Floats
    unranked: str | None  # why the criteria are left blank
    notes: tuple[str, ...]


def compare(fits: Mapping[str, Fit]) -> Comparison:
    if not fits:
        raise ModelError("Give the models to compare, as in compare(small, large).")
    models = align(list(fits.values()))
    shared = tuple(model.fit for model in models)
    apart = cache(lambda first, second: why_apart(models[first], models[second]))
    within = cache(lambda small, large: not apart(small, large) and is_within(models[small], models[large]))
    # A model with no likelihood has no rank, and does not stop two others from being ranked.
    rivals = [at for at, fit in enumerate(shared) if not _lacks_likelihood(fit)]
    first, *others = rivals if len(rivals) > 1 else range(len(models))
    unranked = next(filter(None, (apart(first, at) for at in others)), None)
    tests = [NestedTest()]
    for at in range(1, len(models)):
        reason = apart(at - 1, at)
        tests.append(NestedTest(reason=reason) if reason else _test(models, at, within))
    names = tuple(dict.fromkeys(name for fit in fits.values() for name in fit.design.names))
    position = {name: at for at, name in enumerate(names)}
    estimates, errors = np.full((2, len(names), len(shared)), np.nan)
    for at, fit in enumerate(fits.values()):
        own = [position[name] for name in fit.design.names]
        estimates[own, at] = fit.estimates
        errors[own, at] = coefficient_estimates(fit).std_error
    notes = tuple(_notes(fits, shared, tests, unranked))
    columns = _columns(shared, is_ranked=not unranked)
    return Comparison(
        tuple(fits), shared, shared[0].n, columns, tuple(tests), names, estimates, errors, unranked, notes
    )


def _lacks_likelihood(fit: Fit) -> bool:
    return bool(fit.df_resid) and math.isnan(fit.measures()["aic"])


def _columns(fits: tuple[Fit, ...], is_ranked: bool) -> dict[str, Floats]:
    stats = [fit.measures() for fit in fits]
    shared = [name for name in fits[0].COMPARED if all(name in each for each in stats)]
    columns = {name: np.array([each[name] for each in stats]) for name in shared}
    for name in CRITERIA:
        values = np.array([each[name] if is_ranked and each["df_resid"] else np.nan for each in stats])
        with np.errstate(invalid="ignore"):  # perfect fits
            least = np.fmin.reduce(values)
            delta = np.where(values == least, 0.0, values - least)
            weights = np.exp(-delta / 2) / np.nansum(np.exp(-delta / 2))
        columns |= {name: values, f"delta_{name}": delta, f"weight_{name}": weights}
    return columns


def _size(fit: Fit) -> float:
    """It grows with the parameters, of which variances count too."""
    return fit.n - fit.measures()["df_resid"]


def _test(models: list[Aligned], at: int, within: Callable[[int, int], bool]) -> NestedTest:
    inner, outer = sorted((at - 1, at), key=lambda each: _size(models[each].fit))
    if not within(inner, outer):
        inner, outer = outer, inner  # a kind's own parameter, such as θ, can make the larger of two equal ranks
    if not within(inner, outer):
        return NestedTest(reason="neither is nested in the other")
    small, large = models[inner].fit, models[outer].fit
    test = large.test_against(small)
    if test.reason:
        return test
    if not test.df:
        return replace(test, reason="they are the same model on these rows")
    if large.is_exact:
        return replace(test, reason="the larger one fits perfectly")
    if large.is_robust:
        directions = beyond(models[inner], models[outer])
        effects = large.effects - offset_effects(models[inner], models[outer])
        wald = large.covariance.wald(directions, effects @ directions)
        reason = wald.reason[:1].lower() + wald.reason[1:].removesuffix(".")
        return NestedTest(test.df, wald.f, wald.df_resid, wald.p_value, measures=test.measures, reason=reason)
    # Only a model that contains this pair can supply the dispersion.
    kinds = [(model.fit.spec.family, type(model.fit)) for model in models]
    alike = [each for each, kind in enumerate(kinds) if kind == kinds[outer]]
    by_size = sorted(alike, key=lambda each: -models[each].fit.rank)
    widest = next(each for each in by_size if each == outer or (not models[each].fit.is_exact and within(outer, each)))
    return large.test_against(small, models[widest].fit)


def _notes(
    given: Mapping[str, Fit], shared: tuple[Fit, ...], tests: list[NestedTest], unranked: str | None
) -> Iterator[str]:
    names, rows = list(given), shared[0].n
    if refitted := [f"{name} (from {fit.n:,})" for name, fit in given.items() if fit.n != rows]:
        yield f"Compared on the {count(rows, 'row')} that all share. Refitted: {listing(refitted)}."
        yield "The coefficients are each model's own, from all of its rows."
    else:
        yield f"Compared on {count(rows, 'row')}."
    if len(names) > 1:
        yield "Each model is tested against the one before it, so the first has no test."
    if unranked:
        yield f"The models are not ranked, because {unranked}: their likelihoods are not on one scale."
    for before, name, test in zip(names, names[1:], tests[1:], strict=False):
        if test.reason:
            yield f"{name} is not tested against {before}: {test.reason}."
    lacking = [name for name, fit in zip(names, shared, strict=True) if _lacks_likelihood(fit)]
    if not unranked and lacking == names:
        yield "These models have no likelihood, so they are not ranked, and are tested by F."
    elif not unranked and lacking:
        yield f"The ranking leaves out {listing(lacking)}, which {'have' if len(lacking) > 1 else 'has'} no likelihood."
    if any(fit.is_robust for fit in shared) and any(test.f >= 0 and math.isnan(test.lr) for test in tests):
        yield "Where the larger model has robust errors, F is a Wald test with them and there is no likelihood ratio."
    if len({frozenset(fit.formula.offsets) for fit in shared}) > 1 and not unranked and "r2" in shared[0].COMPARED:
        yield "The offsets differ, so R² is a share of different totals. The criteria can be compared."
    if any(fit.spec.firth and test.lr >= 0 for fit, test in zip(shared, tests, strict=True)):
        yield "With Firth's method the likelihood ratio is penalised, so it is not the difference of the deviances."
    if any(fit.formula.random for fit in shared):
        yield "Mixed models are compared by maximum likelihood."
    if any(
        test.df > 0 and a.formula.random != b.formula.random
        for (a, b), test in zip(pairwise(shared), tests[1:], strict=True)
    ):
        yield (
            "A variance cannot be negative, so where a model adds a random effect, p is from an even mixture of χ² "
            "with df and df − 1 degrees of freedom. That is conservative if it adds several."
        )
    if any(fit.spec.search for fit in shared):
        yield "A model that was chosen by a search makes these p-values optimistic."
