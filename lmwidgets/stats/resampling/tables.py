"""The bootstrap's table, and tables of simulated responses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.inference import check_level
from lmwidgets.stats.noted import noted
from lmwidgets.stats.resampling.resampler import Resampler, resampler_of
from lmwidgets.stats.resampling.samples import check_draws, check_seed
from lmwidgets.wording import count, listing, percent
from lmwidgets.work import checkpoint

# Cameron, Gelbach and Miller (2008) find that resampling 5 to 30 clusters rejects too often.
_FEW_UNITS = 30
_AS_GOOD_AS_INFINITE = 1e300


class Draws(pd.DataFrame):
    """A DataFrame that can live in ``attrs``, which pandas copies at each step and compares when it joins tables."""

    def __deepcopy__(self, memo: Any = None) -> Draws:
        return self

    def __eq__(self, other: object) -> Any:
        return self.equals(other) if isinstance(other, Draws) else super().__eq__(other)


def bootstrap(fit: Fit, draws: int, seed: int, level: float) -> pd.DataFrame:
    draws, seed, level = check_draws(draws, least=2), check_seed(seed), check_level(level)
    _check_cells(draws, fit.design.width, "coefficients")
    resampler, random = resampler_of(fit), np.random.default_rng(seed)
    resampler.check_estimates()
    units = resampler.units
    if resampler.why_no_bootstrap:
        refits = (resampler.estimate(resampler.simulated(units.own, random)) for _ in range(draws))
        how = f"{resampler.why_no_bootstrap} So the {draws:,} samples are drawn from the fitted model"
    else:
        refits = resampler.bootstrap(draws, random)  # type: ignore[assignment]
        how = f"{draws:,} resamples of the {units.describe(units.count)}"
    values, has_converged = np.empty((draws, fit.design.width)), np.empty(draws, dtype=bool)
    for at, refit in enumerate(refits):
        checkpoint(at / draws)
        values[at], has_converged[at] = refit.estimates, refit.has_converged
    errors, low, high = np.array([_summary(column, level) for column in values.T]).T
    names = pd.Index(fit.design.names, name="term")
    table = pd.DataFrame({"estimate": fit.estimates, "std_error": errors, "conf_low": low, "conf_high": high}, names)
    notes = [f"{how} (seed {seed}), with {percent(level)} percentile intervals."]
    notes += _losses(fit, values, has_converged)
    notes += _cautions(resampler)
    return noted(table, notes, draws=Draws(values, pd.RangeIndex(draws, name="draw"), names))


def _summary(values: Floats, level: float) -> tuple[float, float, float]:
    """The standard error and the limits. An infinite estimate still has its rank."""
    finite = values[np.isfinite(values)]
    if len(finite) < 2:
        return np.nan, np.nan, np.nan
    ranked = np.clip(values[~np.isnan(values)], -_AS_GOOD_AS_INFINITE, _AS_GOOD_AS_INFINITE)
    low, high = np.quantile(ranked, [(1 - level) / 2, (1 + level) / 2])
    low, high = (np.copysign(np.inf, end) if abs(end) > 2 * np.abs(finite).max() else end for end in (low, high))
    return float(finite.std(ddof=1)), float(low), float(high)


def _losses(fit: Fit, values: Floats, has_converged: Bools) -> Iterator[str]:
    def affected(is_affected: Bools) -> tuple[str, str]:
        names = [fit.design.names[at] for at in np.flatnonzero(is_affected.any(axis=0))]
        return count(int(is_affected.any(axis=1).sum()), "resample"), listing(names)

    is_lost = np.isnan(values) & has_converged[:, None] & ~np.isnan(fit.estimates)
    if is_lost.any():
        resamples, names = affected(is_lost)
        yield (
            f"{resamples} lost a level, or the rows that a column rests on. Each coefficient uses only the "
            f"resamples that can estimate it, which concerns {names}."
        )
    if np.isinf(values).any():
        resamples, names = affected(np.isinf(values))
        yield (
            f"{resamples} had separation, and so an infinite estimate of {names}. The intervals count those; "
            "the standard errors leave them out, and so are too small."
        )
    if failed := int((~has_converged).sum()):
        yield f"Left out: {count(failed, 'resample')} in which the fit did not converge, or could not be made."


def _cautions(resampler: Resampler) -> Iterator[str]:
    units = resampler.units
    if units.count < _FEW_UNITS and not resampler.why_no_bootstrap:
        yield f"With only {units.describe(units.count)}, bootstrap intervals tend to be too narrow."
    if resampler.fit.spec.search:
        yield "The search was not repeated in each resample, so these intervals are too narrow."


def simulate(fit: Fit, draws: int, seed: int) -> pd.DataFrame:
    draws, seed = check_draws(draws), check_seed(seed)
    _check_cells(draws, fit.n, "rows")
    resampler, random = resampler_of(fit).by_row, np.random.default_rng(seed)
    chosen, values = resampler.units.own, np.empty((draws, fit.n))
    for at in range(draws):
        checkpoint(at / draws)
        values[at] = resampler.draw_responses(chosen, random)
    names = [f"sim_{at + 1}" for at in range(draws)]
    table = pd.DataFrame(values.T, fit.table.index[chosen.rows.index], names, copy=False)
    return noted(
        table,
        [f"New values of {fit.outcome} (seed {seed}).", resampler.describe_draws(), *resampler.cautions_on_draws()],
    )


def _check_cells(draws: int, each: int, noun: str) -> None:
    if draws * each > limits.MATRIX_ELEMENTS:
        raise ModelError(
            f"{draws:,} draws of {each:,} {noun} are above the limit of {limits.MATRIX_ELEMENTS:,} values. "
            "Take fewer at a time, each time with another seed."
        )
