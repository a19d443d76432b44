"""Two crossed fixed factors of 1,000 levels, with every coefficient and its error"""

from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

import lmwidgets as lmw
from benchmarks.common import Result, median_ms

ROWS, LEVELS = 200_000, 1_000


def panel():
    random = np.random.default_rng(0)
    a, b, x = random.integers(LEVELS, size=ROWS), random.integers(LEVELS, size=ROWS), random.normal(size=ROWS)
    y = x + np.sin(a) + np.cos(b) + random.normal(size=ROWS)
    return pd.DataFrame({"y": y, "x": x, "a": pd.Categorical(a), "b": pd.Categorical(b)})


def ours(frame):
    return lmw.lm("y ~ x + a + b", frame).coefficients()


def with_pyfixest(frame):
    """It gives no estimates for the levels."""
    import pyfixest

    return pyfixest.feols("y ~ x | a + b", frame, vcov="iid").tidy()


def measure():
    frame = panel()
    theirs = median_ms(partial(with_pyfixest, frame), 5) if find_spec("pyfixest") else None
    yield Result(f"{ROWS:,} rows", median_ms(partial(ours, frame), 5), "pyfixest", theirs, within=10)
