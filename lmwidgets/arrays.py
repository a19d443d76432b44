"""Names for the kinds of array, and the dense linear algebra that the layers share."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Index = slice | Ints

# OpenBLAS starts threads above these sizes. On narrow matrices they gain nothing, and they starve the browser.
_SERIAL_QR_ELEMENTS = 8192
_SERIAL_PRODUCT_OPERATIONS = 200_000
NARROW = 22


def triangle(matrix: Floats) -> Floats:
    """The R of a QR decomposition, from blocks of rows whose own factors are stacked and reduced in turn."""
    height, width = matrix.shape
    if not height or not width:
        return np.zeros((0, width))
    step = _SERIAL_QR_ELEMENTS // width if width <= NARROW else max(2048, 8 * width)
    if height > step:
        return triangle(np.concatenate([triangle(matrix[at : at + step]) for at in range(0, height, step)]))
    if width > NARROW:
        return np.triu(lapack.dgeqrt(min(32, height, width), matrix)[0][:width])
    return lapack.dgeqrf(matrix)[0][:width] * _upper(width)[:height]


@lru_cache
def _upper(width: int) -> Floats:
    return np.triu(np.ones((width, width)))


def invert_triangle(upper: Floats) -> Floats:
    return lapack.dtrtri(upper)[0] if len(upper) else upper


def product(small: Floats, long: Floats) -> Floats:
    """`small @ long`, on one core unless `small` is big enough to be worth more."""
    step = _SERIAL_PRODUCT_OPERATIONS // max(small.size, 1)
    if step >= long.shape[1] or step < 256:
        return small @ long
    result = np.empty((len(small), long.shape[1]))
    for at in range(0, long.shape[1], step):
        np.matmul(small, long[:, at : at + step], out=result[:, at : at + step])
    return result


def row_norms(matrix: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", matrix, matrix))


def divide(top: Any, bottom: Any) -> Any:
    """`top / bottom`, with NaN where `bottom` is zero."""
    if isinstance(bottom, int | float):
        return top / (bottom or np.nan)
    return top / np.where(bottom == 0, np.nan, bottom)
