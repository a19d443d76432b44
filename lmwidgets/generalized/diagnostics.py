"""How well predicted probabilities and counts agree with what happened: calibration, ROC and a rootogram."""

from __future__ import annotations

from numbers import Integral

import numpy as np
import pandas as pd
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.sample import Rows
from lmwidgets.generalized.families.poisson import Poisson, tally
from lmwidgets.generalized.fit import Generalized
from lmwidgets.stats.inference import check_level
from lmwidgets.stats.noted import noted
from lmwidgets.wording import fixed
from lmwidgets.work import checkpoint

_MOST_BINS = 1000
_MOST_BARS = 50
_MEANS_KEPT = 4096  # with more rows, the expected counts come from this many narrow classes of the fitted mean
_SORTED_ROWS, _CLASSES = 500_000, 8192  # more rows are pooled into this many classes of their predictions
_TIED = 10  # decimals of the linear predictor within which rows tie, since a coding's rounding must not part them


def why_no_probabilities(fit: Generalized) -> str | None:
    return None if fit.family.has_events else f"A {fit.family.title} model predicts no probability."


def why_no_rootogram(fit: Generalized) -> str | None:
    if isinstance(fit.family, Poisson) and fit.family.has_likelihood:
        return None
    return "A rootogram needs the chance of each count, which only the Poisson and negative binomial families give."


def _weights(fit: Generalized, rows: Rows) -> Floats:
    weights = fit.prior_weights(rows)
    return np.ones(rows.count) if weights is None else weights


def _by_prediction(fit: Generalized, may_pool: bool) -> tuple[Floats, Floats, Floats]:
    """Each distinct predicted probability, rising, with its trials and its events."""
    if reason := why_no_probabilities(fit):
        raise ModelError(reason)
    if may_pool and fit.n > _SORTED_ROWS:
        return _by_class_of_prediction(fit)
    linear = fit.sample.gather(fit.linear_predictor).round(_TIED)
    order = linear.argsort()
    linear = linear[order]
    starts = np.flatnonzero(np.append(True, linear[1:] != linear[:-1]))
    trials = np.add.reduceat(fit.sample.gather(lambda rows: _weights(fit, rows))[order], starts)
    events = np.add.reduceat(fit.sample.gather(lambda rows: _weights(fit, rows) * fit.observed(rows))[order], starts)
    return fit.link.inverse(linear[starts]), trials, events


def _by_class_of_prediction(fit: Generalized) -> tuple[Floats, Floats, Floats]:
    """The same for narrow classes, cut at the predictions of some random rows. No row is held or sorted."""
    some = fit.sample.rows(np.unique(np.random.default_rng(0).integers(fit.n, size=_CLASSES)))
    edges = np.unique(fit.linear_predictor(some).round(_TIED))
    sums = np.zeros((3, len(edges) + 1))
    for rows in fit.sample.chunks():
        classes, weights = edges.searchsorted(fit.linear_predictor(rows).round(_TIED)), _weights(fit, rows)
        for total, values in zip(sums, (fit.fitted(rows), np.ones(rows.count), fit.observed(rows)), strict=True):
            total += np.bincount(classes, weights * values, len(total))
    expected, trials, events = sums[:, sums[1] > 0]
    return expected / trials, trials, events


def calibration(fit: Generalized, bins: int = 10, level: float = 0.95) -> pd.DataFrame:
    """Bins hold about equal numbers of trials, and rows with the same prediction stay together."""
    if not isinstance(bins, Integral) or not 1 <= bins <= _MOST_BINS:
        raise ModelError(f"bins must be a whole number from 1 to {_MOST_BINS:,}, not {bins!r}.")
    z = -special.ndtri((1 - check_level(level)) / 2)
    predicted, trials, events = _by_prediction(fit, may_pool=True)
    middles = (trials.cumsum() - trials / 2) / trials.sum()
    starts = np.unique(np.floor(middles * bins), return_index=True)[1] if len(trials) > bins else np.arange(len(trials))
    n, expected, observed = (np.add.reduceat(each, starts) for each in (trials, trials * predicted, events))
    share = observed / n
    # Wilson's interval, which stays within 0 and 1
    effective = n if fit.is_exact or (fit.cases and fit.has_single_trials) else n / fit.covariance.scale**2
    centre = (share + z**2 / (2 * effective)) / (1 + z**2 / effective)
    half = z * np.sqrt(share * (1 - share) / effective + z**2 / (4 * effective**2)) / (1 + z**2 / effective)
    columns = {"n": n, "predicted": expected / n, "observed": share}
    columns |= {"conf_low": (centre - half).clip(0, 1), "conf_high": (centre + half).clip(0, 1)}
    notes = [f"The share with {fit.event}, by its predicted probability, in the rows that the model was fitted to."]
    return noted(pd.DataFrame(columns, pd.RangeIndex(1, len(n) + 1, name="bin")), notes)


def roc(fit: Generalized, may_pool: bool = False) -> pd.DataFrame:
    """With `may_pool`, many rows give only enough points to draw the curve, and its area to five decimals."""
    predicted, trials, events = (each[::-1] for each in _by_prediction(fit, may_pool))
    hits, alarms = np.append(0, events.cumsum()), np.append(0, (trials - events).cumsum())
    sensitivity, false_alarms = hits / hits[-1], alarms / alarms[-1]
    area = float(np.trapezoid(sensitivity, false_alarms))
    columns = {"threshold": np.append(np.inf, predicted), "sensitivity": sensitivity, "specificity": 1 - false_alarms}
    note = f"For {fit.outcome}, the area under the curve is {fixed(area, 3)} in the rows that the model was fitted to."
    return noted(pd.DataFrame(columns), [note], auc=area)


def rootogram(fit: Generalized) -> pd.DataFrame:
    """Kleiber and Zeileis (2016). Zero has a bar of its own, larger counts may share them, and the last is open."""
    if reason := why_no_rootogram(fit):
        raise ModelError(reason)
    counts, weights = tally(fit.outcomes)
    order = counts.argsort()
    usual = np.rint(counts[order][np.searchsorted(weights[order].cumsum(), 0.995 * weights.sum())])
    width = max(np.ceil(usual / (_MOST_BARS - 1)), 1)
    lows = np.append(0, np.arange(1, usual + width + 1, width))
    observed = np.bincount(np.searchsorted(lows, np.rint(counts), "right") - 1, weights, len(lows))
    means, shares = _fitted_means(fit)
    at_least = np.zeros(len(lows) + 1)
    for at, low in enumerate(lows):
        checkpoint()
        tails = fit.family.tails(np.full(len(means), low), means, None, 1.0)
        at_least[at] = shares @ (tails.at + tails.above)
    columns = {"low": lows, "high": np.append(lows[1:] - 1, np.inf), "observed": observed}
    return pd.DataFrame(columns | {"expected": np.maximum(-np.diff(at_least), 0)})


def _fitted_means(fit: Generalized) -> tuple[Floats, Floats]:
    """With their weights."""
    means, weights = fit.sample.gather(fit.fitted), fit.sample.gather(lambda rows: _weights(fit, rows))
    if fit.n <= _MEANS_KEPT:
        return means, weights
    # On the scale of the root, a count's spread is about the same at every mean.
    roots = np.sqrt(means) if means.max() < _MEANS_KEPT else np.log1p(means)
    classes = ((roots - roots.min()) * (_MEANS_KEPT / (np.ptp(roots) or 1))).astype(np.intp)
    totals, sums = np.bincount(classes, weights), np.bincount(classes, weights * means)
    return sums[totals > 0] / totals[totals > 0], totals[totals > 0].astype(float)
