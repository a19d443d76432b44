"""Searches at 31,502 rows with correlated predictors, from the frame to the answer"""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import lmwidgets as lmw
from benchmarks.common import Result, median_ms

ROWS = 31_502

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


def _r_times(frame: pd.DataFrame) -> list[float | None]:
    if not shutil.which("Rscript"):
        return [None, None]
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "time.R"), Path(folder, "data.csv")
        script.write_text(_SCRIPT)
        frame.to_csv(data, index=False)
        printed = subprocess.run(["Rscript", script, data], capture_output=True, text=True, check=True).stdout
    return [None if word == "NaN" else float(word) for word in printed.split()]


def at_width(predictors):
    frame = correlated_frame(predictors)
    step = median_ms(lambda: lmw.lm("y ~ .", frame).step())
    subsets = median_ms(lambda: lmw.lm("y ~ .", frame).subsets(best=10))
    r_step, r_subsets = _r_times(frame)
    absent = " (not installed)"
    yield Result(f"step, {predictors} predictors", step, "R's step" + absent * (not r_step), r_step, faster=50)
    yield Result(f"subsets, {predictors} predictors", subsets, "leaps" + absent * (not r_subsets), r_subsets, faster=2)


def measure():
    yield from at_width(20)
    yield from at_width(30)
