"""The real residuals among some from data for which the model is true.

This is the line-up protocol of Buja and others (2009), "Statistical inference for exploratory data analysis and model
diagnostics".
"""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.stats.resampling.resampler import Resampler, resampler_of
from lmwidgets.stats.resampling.samples import check_seed
from lmwidgets.work import checkpoint

MOST_ROWS = 1_000  # in each panel; more would only blot a small one
_MOST_TRIES = 10


class Residuals(NamedTuple):
    fitted: Floats
    residuals: Floats
    name: str  # of the kind of residual


@dataclass(frozen=True, eq=False)
class Lineup:
    panels: list[Residuals]
    real: int  # its position, from 0
    rows: int  # of the model, of which the panels may show only some
    how_drawn: str
    noun: str = "row"  # or "case", for a frequency table


def fingerprint(fit: Fit) -> int:
    """Differs between models, so that the real plot is not in the same place for all of them."""
    return zlib.crc32(f"{fit.formula.text} {fit.n} {fit.spec.family} {fit.spec.link} {fit.spec.weights}".encode())


def hide_among_simulated(fit: Fit, panels: int, seed: int, measure: Callable[[Fit, Rows], Residuals]) -> Lineup:
    """The real responses are refitted as the simulated ones are, so that no detail of method tells them apart."""
    if not isinstance(panels, Integral) or not 2 <= panels <= limits.LINEUP_PANELS:
        raise ModelError(f"A line-up takes from 2 to {limits.LINEUP_PANELS} panels, not {panels!r}.")
    resampler = resampler_of(fit)
    resampler.check_estimates()
    random = np.random.default_rng([check_seed(seed), panels, fingerprint(fit)])
    real = int(random.integers(panels))
    rows = resampler.units.rows
    resampler.check_size(rows)
    shown = np.sort(random.choice(rows, min(rows, MOST_ROWS), replace=False))
    own, plots = resampler.units.own, []
    columns = resampler.columns(own.rows)
    for at in range(panels):
        checkpoint(at / panels)
        refit = resampler.refit(resampler.observed(own), columns) if at == real else _decoy(resampler, columns, random)
        plots.append(measure(refit, refit.sample.rows(shown)))
    how_drawn = " ".join([resampler.describe_draws(), *resampler.cautions_on_draws()])
    return Lineup(plots, real, rows, how_drawn, "case" if fit.cases else "row")


def _decoy(resampler: Resampler, columns: Floats, random: np.random.Generator) -> Fit:
    for _ in range(_MOST_TRIES):
        sample = resampler.simulated(resampler.units.own, random)
        try:
            return resampler.refit(sample, columns)
        except ModelError:
            continue
    raise ModelError(f"The model could not be fitted to any of {_MOST_TRIES} samples in a row that were drawn from it.")
