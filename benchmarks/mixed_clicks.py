"""Click to paint, in a mixed model

The clicks are those of `clicks`, on a model with a random slope.
"""

import numpy as np

from benchmarks.clicks import SPARE, sudden_and_hurried
from benchmarks.common import simulated
from benchmarks.lab import chromium, jupyterlab

ROWS, GROUPS = 31_502, 1_260
FORMULA = "y ~ x1 + x2 + x3 + x4 + g + (x1 | subject)"


def subjects():
    frame, random, subject = simulated(ROWS, 4 + SPARE), np.random.default_rng(1), np.arange(ROWS) % GROUPS
    intercepts, slopes = random.normal(size=(2, GROUPS))[:, subject]
    return frame.assign(subject=subject, y=frame["y"] + intercepts + 0.5 * slopes * frame["x1"])


def measure():
    case = "from benchmarks.mixed_clicks import FORMULA, subjects\ndata, formula = subjects(), FORMULA"
    with chromium() as browser, jupyterlab() as lab:
        yield from sudden_and_hurried(lab, browser, f"{ROWS:,} rows in {GROUPS:,} groups", case, within=3)
