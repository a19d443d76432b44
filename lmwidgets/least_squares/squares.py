"""What follows from a residual sum of squares, for one model or for arrays of them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from lmwidgets.arrays import divide
from lmwidgets.fit.sample import Sample


def log_likelihood(sample: Sample, rss: Any) -> Any:
    """Of normal errors at their maximum-likelihood variance, as R's logLik gives it."""
    log_weights = 0.0
    if (weights := sample.weights) is not None:
        log_weights = sample.table.cached(
            ("log weights", sample.key), lambda: sum(np.log(rows.numbers(weights)).sum() for rows in sample.chunks())
        )
    with np.errstate(divide="ignore"):
        return 0.5 * (log_weights - sample.n * (math.log(2 * math.pi) + 1 + np.log(rss / sample.n)))


def adjusted_r2(rss: Any, total: float, n: int, rank: Any, intercept: bool) -> Any:
    return 1 - divide(rss * (n - intercept), total * (n - rank))
