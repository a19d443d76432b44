"""Bell and McCaffrey's (2002) CR2 errors, as clubSandwich gives them with weights as inverse variances.

A cluster's residuals are too small, because the fit was drawn towards them. CR2 stretches them by (I − QQ')^(−1/2),
where Q is the cluster's rows of the orthonormal basis. That matrix has a row for each row of the cluster, so it is
never formed: only its product with Q is needed. Arrays here have an axis for the clusters first.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints, triangle
from lmwidgets.errors import ModelError
from lmwidgets.fit.clusters import Clusters
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.satterthwaite import COMPRESSED_WIDTH, Satterthwaite
from lmwidgets.work import checkpoint

if TYPE_CHECKING:
    from lmwidgets.fit.fit import Fit

_ELEMENTS_AT_ONCE = 2**18
_SERIES_BELOW = 0.1  # a total leverage at which a dozen matrix products, for 1e-12, still beat an eigendecomposition
# The trapezoid rule in log t has an error of exp(−π² / step), and cutting its tails one of exp(−3 · reach): both 1e-7.
_STEP, _REACH = 0.6, 5.0


class Piece(NamedTuple):
    """Some rows of each cluster of a batch, along the last axis: Q' and the residuals, both times √w."""

    transposed: Floats
    residuals: Floats
    weights: Floats


class Adjusted(NamedTuple):
    """With U the stretched Q: the scores U'e, their classical covariance S, and the coupling T = Q'U."""

    scores: Floats
    own: Floats
    couplings: Floats


def cr2(fit: Fit, clusters: Clusters, pinned: list[Floats]) -> tuple[Floats, Satterthwaite]:
    """A root of the covariance of Q'y, and its degrees of freedom.

    The residuals say nothing along `pinned` directions, so all of the work is in the others. A dummy for each cluster
    therefore costs little.
    """
    free = np.eye(fit.rank)
    if pinned:
        free = np.linalg.qr(np.hstack(pinned), mode="complete")[0][:, sum(each.shape[1] for each in pinned) :]
    width, moments = free.shape[1], Satterthwaite(free, clusters.count)
    if not width:
        return np.zeros((fit.rank, 0)), moments
    if width > COMPRESSED_WIDTH and 3 * clusters.count * width**2 > limits.MATRIX_ELEMENTS:
        raise ModelError(
            f"CR2 errors for {width:,} coefficients in {clusters.count:,} clusters are above the limit of "
            f"{limits.MATRIX_ELEMENTS // 3:,} for clusters × coefficients². Use cov='HC1', or fewer terms."
        )
    is_weighted = fit.working_weights(fit.sample.rows(slice(1))) is not None
    columns = np.hstack([free, _overlaid(pinned, fit.rank)]) if is_weighted else free
    basis, most_rows = Linear(fit.design, fit.r_inverse @ columns), max(1, _ELEMENTS_AT_ONCE // columns.shape[1])
    root: Floats = np.zeros((0, width))
    for batch in clusters.batches(most_rows, least_size=width):
        pieces = (_read(fit, basis, *piece) for piece in clusters.padded(batch, most_rows))
        adjusted = _weighted(pieces, width) if is_weighted else _unweighted(pieces)
        root = triangle(np.vstack([root, adjusted.scores]))
        moments.add(adjusted.own, adjusted.couplings)
    moments.close()
    return free @ root.T, moments


def _overlaid(pinned: list[Floats], rank: int) -> Floats:
    """Each cluster's pinned directions are zero in the others, so all clusters can share a few columns."""
    shared = np.zeros((rank, max((each.shape[1] for each in pinned), default=0)))
    for directions in pinned:
        shared[:, : directions.shape[1]] += directions
    return shared


def _read(fit: Fit, basis: Linear, members: Ints, is_real: Floats) -> Piece:
    rows = fit.sample.rows(members.ravel())
    weights = fit.working_weights(rows)
    weights = is_real if weights is None else weights.reshape(members.shape)
    scale = is_real * np.sqrt(weights)
    q = basis(rows).reshape(-1, *members.shape) * scale
    precisions = fit.precision_weights(rows)
    precisions = is_real if precisions is None else precisions.reshape(members.shape)
    return Piece(q.swapaxes(0, 1), fit.residuals(rows).reshape(members.shape) * scale, precisions)


def _unweighted(pieces: Iterable[Piece]) -> Adjusted:
    """(I − QQ')^(−1/2)·Q equals Q·(I − Q'Q)^(−1/2), which needs only a matrix as wide as the model."""
    gram: Any = 0.0
    plain_scores: Any = 0.0
    for piece in pieces:
        gram += piece.transposed @ piece.transposed.swapaxes(1, 2)
        plain_scores += piece.transposed @ piece.residuals[:, :, None]
    stretch = _inverse_root_of_complement(gram)
    return Adjusted((stretch @ plain_scores)[:, :, 0], gram, gram @ stretch)


def _inverse_root_of_complement(gram: Floats) -> Floats:
    """(I − gram)^(−1/2). With many clusters each has little leverage, and the binomial series is the quicker way."""
    leverage = max(float(np.einsum("gii->g", gram).max()), 1e-12)
    if leverage > _SERIES_BELOW:
        values, vectors = np.linalg.eigh(gram)
        return (vectors / np.sqrt(1 - values)[:, None]) @ vectors.swapaxes(1, 2)
    identity = np.eye(gram.shape[1])
    result = identity
    for power in range(math.ceil(-12 / math.log10(leverage)), 0, -1):
        result = identity + (1 - 0.5 / power) * (gram @ result)
    return result


def _weighted(pieces: Iterable[Piece], width: int) -> Adjusted:
    """With variances V = 1 / w, the stretched Q is V·B^(−1/2)·Q for B = V(I − QQ')V.

    B^(−1/2) is (2 / π) ∫ (B + t²)⁻¹ dt, and Woodbury's identity gives each of those inverses from a matrix as wide as
    the model. Columns of Q past `width` are pinned. They make B singular, so its null space is projected out first.
    """
    transposed, residuals, weights = (np.concatenate(parts, axis=-1) for parts in zip(*pieces, strict=True))
    q = np.ascontiguousarray(transposed.swapaxes(1, 2))
    variances = (weights.min(axis=1, keepdims=True) / weights)[:, :, None]
    target, gap = q[:, :, :width], np.eye(q.shape[2]) - transposed @ q
    if q.shape[2] > width:
        is_pinned = np.einsum("gii->gi", gap)[:, width:] < 0.5  # the others only fill out the shared columns
        null = q[:, :, width:] * is_pinned[:, None] / variances
        target = target - null @ (np.linalg.pinv(null) @ target)
        gap[:, width:], gap[:, :, width:] = 0, 0
        np.einsum("gii->gi", gap)[:, width:] = ~is_pinned
    least = math.sqrt(np.linalg.eigvalsh(gap[:, :width, :width]).min()) * variances.min()
    nodes = np.exp(np.arange(math.log(least) - _REACH, _REACH + _STEP, _STEP))
    shares = 2 / math.pi * _STEP * nodes
    shares[[0, -1]] /= 1 - math.exp(-_STEP)  # beyond either end, the terms fall geometrically
    stretched = np.zeros_like(target)
    for t, share in zip(nodes, shares, strict=True):
        checkpoint()
        diagonal = 1 / (variances**2 + t**2)
        scaled = q * (variances * diagonal)
        core = gap + t**2 * (transposed @ (q * diagonal))
        stretched += target * (share * diagonal) + scaled @ (
            share * np.linalg.solve(core, scaled.swapaxes(1, 2) @ target)
        )
    stretched *= variances
    scores = (residuals[:, None] @ stretched)[:, 0]
    return Adjusted(scores, target.swapaxes(1, 2) @ target, transposed[:, :width] @ stretched)
