"""Click to paint, in a mixed model

A sudden click adds a predictor to a model with a random slope, and is undone before the next.
"""

import statistics
import time

import numpy as np

from benchmarks.clicks import COEFFICIENTS, ECHO, PRELUDE, QUIET_SECONDS, SUDDEN, add_and_undo
from benchmarks.common import Result, simulated
from benchmarks.lab import chromium, close, jupyterlab, settle, time_click

ROWS, GROUPS, CLICKS = 31_502, 1_260, 9
FORMULA = "y ~ x1 + x2 + x3 + x4 + g + (x1 | subject)"


def subjects():
    frame, random, subject = simulated(ROWS, 4 + CLICKS), np.random.default_rng(1), np.arange(ROWS) % GROUPS
    intercepts, slopes = random.normal(size=(2, GROUPS))[:, subject]
    return frame.assign(subject=subject, y=frame["y"] + intercepts + 0.5 * slopes * frame["x1"])


def measure():
    source = "from benchmarks.mixed_clicks import FORMULA, subjects\nimport lmwidgets as lmw\n"
    with chromium() as browser, jupyterlab() as lab:
        echo = lab.open(browser, ECHO, ".echoed")
        page = lab.open(browser, f"{PRELUDE}{source}lmw.explore(FORMULA, subjects())", COEFFICIENTS)
        settle(page)
        ours, empty = [], []
        for at in range(CLICKS):
            if at % 3 == 0:
                time.sleep(QUIET_SECONDS)
                empty += [time_click(echo, ".echo", ".echoed") for _ in range(6)]
            ours.append(add_and_undo(page, f"x{5 + at}", COEFFICIENTS, SUDDEN))
        close(page)
        close(echo)
    name = f"{ROWS:,} rows in {GROUPS:,} groups, sudden"
    yield Result(name, statistics.median(ours[1:]), "empty round trip", statistics.median(empty[2:]), within=3)
