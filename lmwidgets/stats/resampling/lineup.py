"""The real residuals among some from data for which the model is true.

This is the line-up protocol of Buja and others (2009), "Statistical inference for exploratory data analysis and model
diagnostics".
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.resampling.resampler import Resampler, resampler_of
from lmwidgets.stats.resampling.samples import check_seed
from lmwidgets.work import checkpoint

MOST_ROWS = 1_000  # in each panel; more would only blot a small one
_MOST_TRIES = 10


class Residuals(NamedTuple):
    fitted: Floats
    residuals: Floats


@dataclass(frozen=True, eq=False)
class Lineup:
    panels: list[Residuals]
    real: int  # its position, from 0
    rows: int  # of the model, of which the panels may show only some
    how_drawn: str


def fingerprint(fit: Fit) -> int:
    """Differs between models, so that the real plot is not in the same place for all of them."""
    return zlib.crc32(f"{fit.formula.text} {fit.n} {fit.spec.family} {fit.spec.link} {fit.spec.weights}".encode())


def lineup(fit: Fit, panels: int, seed: int) -> Lineup:
    if not isinstance(panels, Integral) or not 2 <= panels <= limits.LINEUP_PANELS:
        raise ModelError(f"A line-up takes from 2 to {limits.LINEUP_PANELS} panels, not {panels!r}.")
    resampler = resampler_of(fit)
    resampler.check_estimates()
    random = np.random.default_rng([check_seed(seed), fingerprint(fit)])
    real = int(random.integers(panels))
    shown = np.sort(random.choice(fit.n, min(fit.n, MOST_ROWS), replace=False))
    plots = []
    for at in range(panels):
        checkpoint(at / panels)
        plots.append(_residuals(fit if at == real else _decoy(resampler, random), shown))
    return Lineup(plots, real, fit.n, " ".join([resampler.describe_draws(), *resampler.cautions_on_draws()]))


def _decoy(resampler: Resampler, random: np.random.Generator) -> Fit:
    own = resampler.units.own
    columns = resampler.columns(own.rows)
    for _ in range(_MOST_TRIES):
        sample = resampler.simulated(own, random)
        try:
            return resampler.refit(sample, columns)
        except ModelError:
            continue
    raise ModelError(f"The model could not be fitted to any of {_MOST_TRIES} samples in a row that were drawn from it.")


def _residuals(fit: Fit, shown: Ints) -> Residuals:
    rows = fit.sample.rows(shown)
    return Residuals(fit.fitted(rows), fit.residuals(rows, "pearson"))
