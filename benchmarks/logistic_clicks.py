"""Click to paint, for a logistic model

Each timed click adds a predictor that has never been in the model. It is sudden, as in `clicks`.
"""

import statistics
import time

from benchmarks.clicks import COEFFICIENTS, ECHO, PRELUDE, QUIET_SECONDS, SUDDEN, add_and_undo
from benchmarks.common import FORMULA, Result
from benchmarks.lab import chromium, close, jupyterlab, settle, time_click

TARGETS = {1_000: 1.5, 31_502: 2.5, 1_000_000: 8}
SPARE = 9

SOURCE = """
import lmwidgets as lmw
from benchmarks.common import simulated
data = simulated({rows}, {numbers})
data["y"] = data["y"] > data["y"].median()
lmw.explore({formula!r}, data, family="binomial")
"""


def at_size(lab, browser, rows):
    echo = lab.open(browser, ECHO, ".echoed")
    page = lab.open(browser, PRELUDE + SOURCE.format(rows=rows, numbers=4 + SPARE, formula=FORMULA), COEFFICIENTS)
    settle(page)
    ours, empty = [], []
    for at in range(SPARE):
        if at % 3 == 0:
            time.sleep(QUIET_SECONDS)
            empty += [time_click(echo, ".echo", ".echoed") for _ in range(6)]
        ours.append(add_and_undo(page, f"x{5 + at}", COEFFICIENTS, SUDDEN))
    close(page)
    close(echo)
    ours_ms, empty_ms = statistics.median(ours[2:]), statistics.median(empty[2:])
    return Result(f"{rows:,} rows, sudden", ours_ms, "empty round trip", empty_ms, within=TARGETS[rows])


def measure():
    with chromium() as browser, jupyterlab() as lab:
        for rows in TARGETS:
            yield at_size(lab, browser, rows)
