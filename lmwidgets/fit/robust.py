"""Sandwich covariances, as a triangular root, in one blocked pass over the rows."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints, triangle
from lmwidgets.data.column import Labels
from lmwidgets.errors import ModelError
from lmwidgets.fit.compress import reweighted
from lmwidgets.fit.sample import Rows

if TYPE_CHECKING:
    from lmwidgets.fit.fit import Fit


def effects_root(fit: Fit) -> Floats:
    """A root of the covariance of Q'y. In that basis the sandwich is just its filling, and well conditioned."""
    if fit.spec.cluster:
        return _clustered(fit, fit.spec.cluster)
    power = {"HC2": 1, "HC3": 2}.get(fit.spec.cov, 0)

    def weights(rows: Rows) -> Floats:
        squares = _weighted_residuals(fit, rows) ** 2
        return squares / _spare(fit, rows) ** power if power else squares

    # The filling is X'WX for these weights, which is what compressing the rows gives a root of.
    root = triangle(reweighted(fit.design, weights) @ fit.inverse).T
    return root * math.sqrt(fit.n / fit.df_resid if fit.spec.cov == "HC1" else 1)


def _weighted_residuals(fit: Fit, rows: Rows) -> Floats:
    return fit.residuals(rows) if rows.weights is None else fit.residuals(rows) * rows.weights


def _spare(fit: Fit, rows: Rows) -> Floats:
    spare = 1 - fit.leverage(rows)
    if not spare.all():
        row = fit.table.index[rows.positions[spare.argmin()]]
        raise ModelError(
            f"{fit.spec.cov} errors are undefined, because row {row} has leverage 1 (it may be alone in its level). "
            "Exclude it, merge its level with another, or use HC1."
        )
    return spare


def cluster_codes(fit: Fit) -> Ints:
    """Each used row's cluster, counted from 0."""
    assert fit.spec.cluster
    column = fit.table[fit.spec.cluster]
    return pd.factorize((column.codes if isinstance(column, Labels) else column.stored)[fit.sample.rows().index])[0]


def _clustered(fit: Fit, name: str) -> Floats:
    clusters = cluster_codes(fit)
    count = int(clusters.max()) + 1
    if count < 2:
        raise ModelError(f"Clustered errors need several clusters, but '{name}' has one value in the rows used.")
    if count * fit.rank > limits.MATRIX_ELEMENTS:
        raise ModelError(f"{count:,} clusters in '{name}' are too many for {fit.rank:,} coefficients.")
    basis, totals, at = fit.orthonormal, np.zeros((count, fit.rank)), 0
    for rows in fit.sample.chunks(basis.chunk):
        local, members = pd.factorize(clusters[at : at + rows.count])
        belongs = sparse.csc_array((_weighted_residuals(fit, rows), local, np.arange(rows.count + 1)))
        totals[members] += basis.rotated(belongs.tocsr() @ basis.unrotated(rows))
        at += rows.count
    adjustment = count / (count - 1) * ((fit.n - 1) / fit.df_resid if fit.spec.cov == "HC1" else 1)
    return triangle(totals).T * math.sqrt(adjustment)
