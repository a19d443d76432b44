"""A frequency table: rows whose whole-number weights say how many cases each stands for."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats, Index, Ints
from lmwidgets.fit.sample import Rows, Sample
from lmwidgets.memo import memoized_property


class Reweighted(Rows):
    """Some rows with other weights. With None, each counts once."""

    def __init__(self, rows: Rows, weights: Floats | None) -> None:
        super().__init__(rows.sample, rows.source, rows.index)
        self._weights = weights

    @property
    def weights(self) -> Floats | None:
        return self._weights


class CaseRows(Reweighted):
    """A row for each of some cases. `serials` are the positions that they would have in long form."""

    def __init__(self, rows: Rows, serials: Ints) -> None:
        super().__init__(rows, None)
        self.serials = serials


class Cases:
    """A sample in long form, which is never built: the cases are counted through the rows in order."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.n = sum(int(_frequencies(rows).sum()) for rows in sample.chunks())

    @memoized_property
    def frequencies(self) -> Ints:
        return np.asarray(self.sample.gather(_frequencies))

    @memoized_property
    def _ends(self) -> Ints:
        return np.asarray(self.frequencies.cumsum())

    def rows(self, part: Index = slice(None)) -> CaseRows:
        """Some of the cases, counted as `Sample.rows` counts rows."""
        serials = np.arange(*part.indices(self.n)) if isinstance(part, slice) else part
        return CaseRows(self.sample.rows(np.searchsorted(self._ends, serials, "right")), serials)

    def at_most(self, count: int) -> CaseRows:
        """All of the cases, or a fixed random sample of them."""
        if self.n <= count:
            return self.rows()
        return self.rows(np.sort(np.random.default_rng(0).choice(self.n, count, replace=False)))

    def counted(self, frequencies: Ints) -> Reweighted:
        """The rows with other frequencies, without those that then have no case."""
        present = np.flatnonzero(frequencies)
        return Reweighted(self.sample.rows(present), frequencies[present].astype(float))


def _frequencies(rows: Rows) -> Ints:
    assert rows.weights is not None
    return np.rint(rows.weights).astype(np.int64)
