"""The bootstrap, beside R's car::Boot on the same rows"""

import shutil
import subprocess
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np

import lmwidgets as lmw
from benchmarks.common import Result, median_ms, simulated

DRAWS = 2_000
FORMULA = "y ~ x1 + x2 + x3 + x4 + x5 + x6 + g"  # 10 columns
IN_R = f"""
d <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
m <- lm({FORMULA}, d)
invisible(car::Boot(m, R = 10))
seconds <- system.time(b <- car::Boot(m, R = {DRAWS}))[["elapsed"]]
cat(1000 * seconds, apply(b$t, 2, sd))
"""


def car_boot(frame, errors):
    """Its time, once its standard errors are seen to agree with ours; or None without R."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "rows.csv"), Path(folder, "boot.R")
        frame.to_csv(data, index=False)
        script.write_text(IN_R)
        output = subprocess.run(["Rscript", script, data], capture_output=True, text=True, check=True).stdout
    milliseconds, *theirs = map(float, output.split())
    np.testing.assert_allclose(errors, theirs, rtol=0.1)
    return milliseconds


def peak_mb(run):
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def measure():
    frame = simulated(1_000, numbers=6)
    model = lmw.lm(FORMULA, frame)
    ours, theirs = median_ms(lambda: model.bootstrap(DRAWS)), car_boot(frame, model.bootstrap(DRAWS)["std_error"])
    yield Result(f"{DRAWS:,} draws, 1,000 rows × 10 columns", ours, "car::Boot", theirs, faster=20)

    logistic = lmw.glm(FORMULA, frame.assign(y=frame["y"] > 1.5), "binomial")
    yield Result("200 draws, logistic", median_ms(lambda: logistic.bootstrap(200), 3), "", None)
    mixed = lmw.lmer(f"{FORMULA} + (1 | school)", frame.assign(school=np.arange(1_000) // 25))
    yield Result("200 draws, 40 random intercepts", median_ms(lambda: mixed.bootstrap(200), 1), "", None)

    large = lmw.lm(FORMULA, simulated(1_000_000, numbers=6))
    yield Result("100 draws, 1,000,000 rows", median_ms(lambda: large.bootstrap(100), 1), "", None)
    yield Result("Their peak memory", peak_mb(lambda: large.bootstrap(100)), "", None, unit="MB")
