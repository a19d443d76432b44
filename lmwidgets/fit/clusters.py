"""The clusters of a fit: which rows each has, and which directions of the model only it informs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats, Ints, triangle
from lmwidgets.errors import ModelError
from lmwidgets.memo import memoized_property
from lmwidgets.work import checkpoint

if TYPE_CHECKING:
    from lmwidgets.fit.fit import Fit

_ROWS_AT_ONCE = 2048  # made dense in the columns that they touch


def cluster_codes(fit: Fit) -> Ints:
    """Each used row's cluster, counted from 0."""
    assert fit.spec.cluster
    return pd.factorize(fit.table[fit.spec.cluster].identities(fit.sample.rows().index))[0]


class Clusters:
    """Rows are counted within the fit's sample."""

    def __init__(self, fit: Fit) -> None:
        self.codes = cluster_codes(fit)
        self.sizes = np.bincount(self.codes)
        self.count = len(self.sizes)
        if self.count < 2:
            raise ModelError(
                f"Clustered errors need several clusters, but '{fit.spec.cluster}' has one value in the rows used."
            )
        self._starts = np.cumsum(self.sizes) - self.sizes

    @memoized_property
    def _order(self) -> Ints:
        # NumPy sorts keys of up to 16 bits in linear time.
        return np.argsort(self.codes.astype(np.min_scalar_type(self.count)), kind="stable")

    def members(self, cluster: int) -> Ints:
        return self._order[self._starts[cluster] :][: self.sizes[cluster]]

    def batches(self, most_rows: int, least_size: int) -> Iterator[Ints]:
        """Sets of clusters of about one size, each counting as at least `least_size` rows."""
        by_size, done = np.argsort(-self.sizes, kind="stable"), 0
        while done < self.count:
            checkpoint(done / self.count)
            size = max(self.sizes[by_size[done]], least_size)
            batch = by_size[done : done + max(1, most_rows // size)]
            done += len(batch)
            yield batch

    def padded(self, batch: Ints, most_rows: int) -> Iterator[tuple[Ints, Floats]]:
        """Tables of clusters × rows, with 1 for a real row and 0 for the repeats that fill out a short cluster."""
        sizes, longest = self.sizes[batch, None], self.sizes[batch].max()
        for start in range(0, longest, most_rows):
            checkpoint()
            places = np.arange(start, min(start + most_rows, longest))
            yield self._order[self._starts[batch, None] + np.minimum(places, sizes - 1)], (places < sizes) * 1.0


def pinned_directions(fit: Fit, clusters: Clusters) -> list[Floats]:
    """For each cluster that has any, the directions in Q's coordinates that are zero outside it, as columns.

    They are the eigenvectors of the cluster's Q'Q with eigenvalue 1. Its leverages must then sum to 1 or more, and
    since all leverages sum to the rank, few clusters need a look.
    """
    least = 1 - fit.leverage_tolerance
    directions = []
    for cluster in np.flatnonzero(np.bincount(clusters.codes, fit.sample.gather(fit.leverage)) > least).tolist():
        short: Floats = np.zeros((0, fit.rank))
        for rows in fit.sample.rows(clusters.members(cluster)).pieces(_ROWS_AT_ONCE):
            checkpoint()
            short = np.vstack([short, fit.orthonormal.compressed(rows, fit.working_weights(rows))])
            if len(short) > fit.rank:
                short = triangle(short)
        leverages, vectors = np.linalg.eigh(short @ short.T)
        if leverages[-1] > least:
            directions.append(short.T @ vectors[:, leverages > least])
    return directions
