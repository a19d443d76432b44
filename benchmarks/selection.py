"""Stepwise and all-subsets search against R's step() and leaps::regsubsets(), from the frame to the answer."""

import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import lmwidgets as lmw

ROWS = 31_502
Row = tuple[str, float, str, float | None, float]

_SCRIPT = """
data <- read.csv(commandArgs(TRUE)[1])
ms <- function(run, times) median(replicate(times, system.time(run())[["elapsed"]])) * 1000
stepwise <- ms(function() step(lm(y ~ ., data), trace = 0), 1)
subsets <- if (!requireNamespace("leaps", quietly = TRUE)) NaN else
  ms(function() summary(leaps::regsubsets(y ~ ., data, nbest = 10, nvmax = ncol(data) - 1, really.big = TRUE)), 5)
cat(stepwise, subsets)
"""


def correlated_frame(predictors: int) -> pd.DataFrame:
    """Neighbouring predictors correlate at 0.7. Every second one has an effect, from strong to barely visible."""
    random = np.random.default_rng(predictors)
    lags = np.abs(np.subtract.outer(np.arange(predictors), np.arange(predictors)))
    x = random.normal(size=(ROWS, predictors)) @ np.linalg.cholesky(0.7**lags).T
    effects = np.zeros(predictors)
    effects[::2] = np.geomspace(1, 0.01, len(effects[::2]))
    frame = pd.DataFrame(x, columns=[f"x{at}" for at in range(predictors)])
    return frame.assign(y=x @ effects + random.normal(size=ROWS))


def _median_ms(run: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        run()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def _r_times(frame: pd.DataFrame) -> list[float | None]:
    if not shutil.which("Rscript"):
        return [None, None]
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "time.R"), Path(folder, "data.csv")
        script.write_text(_SCRIPT)
        frame.to_csv(data, index=False)
        printed = subprocess.run(["Rscript", script, data], capture_output=True, text=True, check=True).stdout
    return [None if word == "NaN" else float(word) for word in printed.split()]


def _measure(predictors: int) -> list[Row]:
    frame = correlated_frame(predictors)
    step = _median_ms(lambda: lmw.lm("y ~ .", frame).step())
    subsets = _median_ms(lambda: lmw.lm("y ~ .", frame).subsets(best=10))
    r_step, r_subsets = _r_times(frame)
    return [
        (f"step, {predictors} predictors", step, "R step", r_step, 50),
        (f"subsets, {predictors} predictors", subsets, "leaps::regsubsets", r_subsets, 2),
    ]


def measure() -> list[Row]:
    """Rows of name, our ms, the peer, its ms (None where it is not installed) and how many times faster we must be."""
    return [*_measure(20), *_measure(30)]


if __name__ == "__main__":
    for name, ours, peer, theirs, target in measure():
        verdict = "skipped" if theirs is None else f"{theirs:,.0f} ms, {theirs / ours:.1f}× (target {target}×)"
        print(f"{name}: {ours:.1f} ms; {peer}: {verdict}")
