"""Sums over the rows of Q = XR⁻¹, at a cost that does not grow with the number of levels."""

from __future__ import annotations

from typing import Any

import numpy as np

from lmwidgets.arrays import Floats, triangle
from lmwidgets.fit.design import Design
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.sample import CHUNK, Rows

# Products that are summed before they are rotated lose the square of the condition in accuracy.
_WORST_CONDITION = 1e5
_SPARSE_FROM = 8  # columns for each nonzero value in a row; with fewer, dense products are quicker
_ELEMENTS_AT_ONCE = 2**19  # 4 MB, which stays near the processor


class Orthonormal:
    """Q's rows are `unrotated(rows)` times a rotation. With many levels, the former are a sparse matrix."""

    def __init__(self, design: Design, inverse: Floats, condition: float) -> None:
        self._linear = linear = Linear(design, inverse)
        is_sparse = inverse.shape[1] > _SPARSE_FROM * linear.values_in_a_row and condition < _WORST_CONDITION
        self._rotation = linear.sparse_weights() if is_sparse else None
        values_in_a_row = linear.values_in_a_row if is_sparse else design.width
        self.chunk = min(CHUNK, max(256, _ELEMENTS_AT_ONCE // values_in_a_row))

    def __call__(self, rows: Rows) -> Floats:
        """Q, transposed."""
        return self._linear(rows)

    def unrotated(self, rows: Rows) -> Any:
        return self(rows).T if self._rotation is None else self._linear.sparse_rows(rows)

    def rotated(self, sums: Any) -> Floats:
        """Takes combinations of unrotated rows to the same combinations of Q's."""
        return sums if self._rotation is None else sums @ self._rotation

    def compressed(self, rows: Rows, weights: Floats | None) -> Floats:
        """A few rows with the cross-products that these rows of Q have under their weights."""
        scale = 1.0 if weights is None else np.sqrt(weights)[:, None]
        if self._rotation is None:
            return triangle(self.unrotated(rows) * scale)
        values = self.unrotated(rows)
        touched = np.unique(values.indices)
        return triangle(values[:, touched].toarray() * scale) @ self._rotation[touched]
