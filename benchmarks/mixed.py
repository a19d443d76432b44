"""Mixed models: the coefficient table and the fit statistics, in CPU time, against summary(lmer()) with lmerTest"""

import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import lmwidgets as lmw
from benchmarks.common import Result

ROWS_IN_A_GROUP = 25
SIMULATED = (  # rows, what varies, the formula, the target and the number of runs
    (1_000, "slopes", "y ~ x + (x | g)", 4, 15),
    (31_502, "slopes", "y ~ x + (x | g)", 30, 5),
    (1_000_000, "intercepts", "y ~ x + (1 | g)", 60, 1),
)
_TIMER = """
suppressMessages(library(lmerTest))
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1])
invisible(summary(lmer(Reaction ~ Days + (Days | Subject), sleepstudy)))  # loads what a first call would
seconds <- numeric(as.integer(arguments[3]))
for (run in seq_along(seconds))
  seconds[run] <- sum(system.time(table <- summary(lmer(as.formula(arguments[2]), data)))[1:2])
cat(1000 * median(seconds), coef(table)[, "Std. Error"])
"""


def grouped(rows):
    random, count = np.random.default_rng(0), rows // ROWS_IN_A_GROUP
    g, x = np.arange(rows) % count, random.normal(size=rows)
    y = 1 + random.normal(size=count)[g] + (0.5 + 0.5 * random.normal(size=count)[g]) * x + random.normal(size=rows)
    return pd.DataFrame({"y": y, "x": x, "g": g})


def run_r(script, *arguments):
    command = ["Rscript", "--vanilla", "-e", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def has_lmertest():
    return bool(shutil.which("Rscript")) and "TRUE" in run_r('cat("lmerTest" %in% rownames(installed.packages()))')


def ours(formula, frame, runs):
    """The median milliseconds, and the standard errors."""
    samples = []
    for _ in range(runs):
        start = time.process_time()
        model = lmw.lmer(formula, frame)
        table, _ = model.coefficients(), model.fit_stats()
        samples.append(1000 * (time.process_time() - start))
    return statistics.median(samples), table["std_error"]


def against_lmertest(name, formula, frame, target, runs, path):
    """`path` is where R may read the frame, or None if there is no R."""
    milliseconds, errors = ours(formula, frame, max(runs, 3))
    if path is None:
        return Result(name, milliseconds, "lmerTest is not installed", None)
    frame.to_csv(path, index=False)
    theirs, *their_errors = map(float, run_r(_TIMER, path, formula, runs).split())
    np.testing.assert_allclose(errors, their_errors, rtol=1e-3)
    return Result(name, milliseconds, "lmerTest", theirs, faster=target)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv") if has_lmertest() else None
        for rows, effects, formula, target, runs in SIMULATED:
            name = f"{rows:,} rows in {rows // ROWS_IN_A_GROUP:,} groups, random {effects}"
            yield against_lmertest(name, formula, grouped(rows), target, runs, path)
        if path:
            run_r("write.csv(lme4::InstEval, commandArgs(TRUE), row.names = FALSE)", path)
            formula = "y ~ service + (1 | s) + (1 | d)"
            yield against_lmertest("lme4's InstEval, crossed", formula, pd.read_csv(path), 8, 1, path)
