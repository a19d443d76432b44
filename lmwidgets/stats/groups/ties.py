"""Values that differ only by rounding error must tie in a rank test, whatever their unit."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats

EPSILON = float(np.finfo(float).eps)
# A response that was itself worked out by subtraction carries the rounding of larger numbers, which are not in sight.
# No instrument resolves this share of a spread.
_UNSEEN = 1e-10
_SAME_SIZE = 1e-7  # positive values may span many powers of ten; those that tie agree to at least this share


def with_ties(values: Floats, errors: Floats | None = None) -> Floats:
    """`values`, with those that lie within rounding error of each other made equal. The least of them is kept.

    `errors` bounds the rounding error of each, where that is more than a few units in its last place.
    """
    order = np.argsort(values, axis=None)
    ordered = values.ravel()[order]
    bounds = 2 * EPSILON * np.abs(ordered) if errors is None else errors.ravel()[order]
    unseen = _UNSEEN * _spread(ordered)
    if ordered[0] > 0:
        unseen = np.minimum(unseen, _SAME_SIZE * ordered[1:])
    starts_a_tie = np.append(True, np.diff(ordered) > bounds[1:] + bounds[:-1] + unseen)
    result = np.empty(values.size)
    result[order] = ordered[starts_a_tie][starts_a_tie.cumsum() - 1]
    return result.reshape(values.shape)


def tied_differences(first: Floats, second: Floats, precision: float) -> Floats:
    """first − second, with sizes that tie and zeros that are exact. `precision` is that of the values' storage."""
    differences, errors = first - second, precision * (np.abs(first) + np.abs(second))
    sizes = with_ties(np.append(0.0, np.abs(differences)), np.append(0.0, errors))[1:]
    return np.sign(differences) * sizes


def _spread(ordered: Floats) -> Floats:
    """The median distance from the median, among the values that are clearly not at it, so outliers do not count."""
    distances = np.abs(ordered - ordered[len(ordered) // 2])
    clear = distances[distances > 4 * EPSILON * np.abs(ordered).mean()]
    return np.array(np.median(clear) if len(clear) else 0.0)
