"""Click to paint, for a logistic model

The clicks are those of `clicks`.
"""

from benchmarks.clicks import least_squares, sudden_and_hurried
from benchmarks.lab import chromium, jupyterlab

TARGETS = {1_000: 1.5, 31_502: 2.5, 1_000_000: 8}
TWO_LABELS = """
import pandas as pd
data["y"] = pd.Categorical.from_codes((data["y"] > data["y"].median()).astype(int), ["no", "yes"])
"""


def measure():
    with chromium() as browser, jupyterlab() as lab:
        for rows, within in TARGETS.items():
            yield from sudden_and_hurried(lab, browser, f"{rows:,} rows", least_squares(rows) + TWO_LABELS, within)
