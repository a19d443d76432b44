"""Sandwich covariances. They are of Q'y, where the sandwich is just its filling, and well conditioned."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints, triangle
from lmwidgets.errors import ModelError
from lmwidgets.fit.clusters import Clusters, cluster_codes, pinned_directions  # noqa: F401
from lmwidgets.fit.compress import reweighted
from lmwidgets.fit.cr2 import cr2
from lmwidgets.fit.sample import Rows
from lmwidgets.fit.satterthwaite import Satterthwaite

if TYPE_CHECKING:
    from lmwidgets.fit.fit import Fit

# MacKinnon and White (1985): each squared residual is divided by this power of 1 − leverage.
_LEVERAGE_POWER = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The covariance of Q'y is root @ root.T.

    The columns of `pinned` are the orthonormal directions that only one cluster, or one row, informs. The fit is exact
    along them, so the residuals cannot show how much it would vary there.
    """

    root: Floats
    pinned: Floats
    df: float | Satterthwaite
    clusters: int = 0


def sandwich(fit: Fit) -> Sandwich:
    return _clustered(fit) if fit.spec.cluster else _heteroskedastic(fit)


def _heteroskedastic(fit: Fit) -> Sandwich:
    exact_rows: list[Ints] = []

    def squares(rows: Rows) -> Floats:
        spare = 1 - fit.leverage(rows)
        is_exact = spare == 0
        exact_rows.append(rows.positions[is_exact])
        spare[is_exact] = 1
        return _weighted_residuals(fit, rows) ** 2 / spare ** _LEVERAGE_POWER[fit.spec.cov]

    # The filling is X'WX with the squares as weights, which is what compressing the rows gives a root of.
    root = triangle(reweighted(fit.design, squares) @ fit.inverse).T
    if fit.spec.cov == "HC1":
        root *= math.sqrt(fit.n / fit.df_resid)
    pinned: Floats = np.zeros((fit.rank, 0))
    if len(positions := np.sort(np.concatenate(exact_rows))):
        pinned = fit.orthonormal(fit.sample.rows_at(positions))
    return Sandwich(root, pinned / np.linalg.norm(pinned, axis=0), fit.df_resid)


def _weighted_residuals(fit: Fit, rows: Rows) -> Floats:
    return fit.residuals(rows) if rows.weights is None else fit.residuals(rows) * rows.weights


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
        return Sandwich(root, pinned, df, clusters.count)
    correction = clusters.count / (clusters.count - 1)
    if fit.spec.cov == "HC1":
        correction *= (fit.n - 1) / fit.df_resid
    root = triangle(_summed_scores(fit, clusters)).T * math.sqrt(correction)
    return Sandwich(root, pinned, clusters.count - 1, clusters.count)


def _summed_scores(fit: Fit, clusters: Clusters) -> Floats:
    """Q'e within each cluster."""
    basis, totals, start = fit.orthonormal, np.zeros((clusters.count, fit.rank)), 0
    for rows in fit.sample.chunks(basis.chunk):
        local, members = pd.factorize(clusters.codes[start : start + rows.count])
        belongs = sparse.csc_array((_weighted_residuals(fit, rows), local, np.arange(rows.count + 1)))
        totals[members] += basis.rotated(belongs.tocsr() @ basis.unrotated(rows))
        start += rows.count
    return totals
