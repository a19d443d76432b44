"""Sandwich covariances. They are of Q'y, where the sandwich is just its filling, and well conditioned."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints, triangle
from lmwidgets.errors import ModelError
from lmwidgets.fit.clusters import Clusters, pinned_directions
from lmwidgets.fit.compress import reweighted
from lmwidgets.fit.covariance import DegreesOfFreedom, Sandwich
from lmwidgets.fit.cr2 import cr2
from lmwidgets.fit.sample import Rows

if TYPE_CHECKING:
    from lmwidgets.fit.fit import Fit

# MacKinnon and White (1985): each squared residual is divided by this power of 1 − leverage.
_LEVERAGE_POWER = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


def sandwich(fit: Fit) -> Sandwich:
    """The fit's `cov`, from the residuals and weights of its last regression."""
    return _clustered(fit) if fit.spec.cluster else _heteroskedastic(fit)


def _sandwich(fit: Fit, root: Floats, pinned: Floats, df: float | DegreesOfFreedom, clusters: int = 0) -> Sandwich:
    unit = f"cluster of {fit.spec.cluster}" if clusters else "row"
    reason = f"What does not vary from one {unit} to the next has no robust error or test."
    if pinned.size:
        reason = (
            f"What rests on a single {unit}, or on rows that are fitted exactly, has no robust error or test: "
            "the residuals cannot show how much it would vary."
        )
    tolerance, scale = min(100 * fit.leverage_tolerance, 1e-3), fit.covariance.scale
    return Sandwich(scale, df, reason, bool(clusters), root=root, pinned=pinned, tolerance=tolerance, clusters=clusters)


def _heteroskedastic(fit: Fit) -> Sandwich:
    exact_rows: list[Ints] = []

    def squares(rows: Rows) -> Floats:
        spare = 1 - fit.leverage(rows)
        is_exact = spare == 0
        exact_rows.append(rows.positions[is_exact])
        spare[is_exact] = 1
        return _weighted_residuals(fit, rows) ** 2 / spare ** _LEVERAGE_POWER[fit.spec.cov]

    # The filling is X'WX with the squares as weights, which is what compressing the rows gives a root of.
    root = triangle(reweighted(fit.design, squares) @ fit.r_inverse).T
    if fit.spec.cov == "HC1":
        root *= math.sqrt(fit.n / fit.df_resid)
    pinned: Floats = np.zeros((fit.rank, 0))
    if len(positions := np.sort(np.concatenate(exact_rows))):
        pinned = fit.orthonormal(fit.sample.rows_at(positions))
    return _sandwich(fit, root, pinned / np.linalg.norm(pinned, axis=0), fit.covariance.df)


def _weighted_residuals(fit: Fit, rows: Rows) -> Floats:
    weights = fit.working_weights(rows)
    return fit.residuals(rows) if weights is None else fit.residuals(rows) * weights


def _clustered(fit: Fit) -> Sandwich:
    clusters = Clusters(fit)
    if clusters.count * fit.rank > limits.MATRIX_ELEMENTS:
        raise ModelError(
            f"{clusters.count:,} clusters in '{fit.spec.cluster}' are too many for {fit.rank:,} coefficients."
        )
    by_cluster = pinned_directions(fit, clusters)
    pinned = np.hstack([np.zeros((fit.rank, 0)), *by_cluster])
    if fit.spec.cov == "CR2":
        root, df = cr2(fit, clusters, by_cluster)
        return _sandwich(fit, root, pinned, df, clusters.count)
    correction = clusters.count / (clusters.count - 1)
    if fit.spec.cov == "HC1":
        correction *= (fit.n - 1) / fit.df_resid
    root = triangle(_summed_scores(fit, clusters)).T * math.sqrt(correction)
    return _sandwich(fit, root, pinned, clusters.count - 1, clusters.count)


def _summed_scores(fit: Fit, clusters: Clusters) -> Floats:
    """Q'e within each cluster."""
    basis, totals, start = fit.orthonormal, np.zeros((clusters.count, fit.rank)), 0
    for rows in fit.sample.chunks(basis.chunk):
        local, members = pd.factorize(clusters.codes[start : start + rows.count])
        belongs = sparse.csc_array((_weighted_residuals(fit, rows), local, np.arange(rows.count + 1)))
        totals[members] += basis.rotated(belongs.tocsr() @ basis.unrotated(rows))
        start += rows.count
    return totals
