"""matplotlib grids of four panels, from a fitted model to a PNG"""

import io

import matplotlib
import matplotlib.pyplot as plt
import statsmodels.api as sm
import statsmodels.formula.api as smf

import lmwidgets as lmw
from benchmarks.common import FORMULA, Result, median_ms, simulated

SHOWN = ["x1", "x2", "x3", "x4"]
GRIDS = {"added_variable": sm.graphics.plot_partregress_grid, "partial_residuals": sm.graphics.plot_ccpr_grid}


def saved(figure, kind):
    file = io.BytesIO()
    figure.savefig(file, format=kind)
    plt.close(figure)
    return len(file.getvalue())


def at_size(rows, target):
    data = simulated(rows)
    model, fit = lmw.lm(FORMULA, data), smf.ols(FORMULA, data).fit()
    for name, grid in GRIDS.items():

        def ours(kind="png", name=name):
            return saved(getattr(model.plot, name)(SHOWN), kind)

        def theirs(kind="png", grid=grid):
            return saved(grid(fit, exog_idx=SHOWN, grid=(2, 2), fig=plt.figure(figsize=(6.4, 5.3))), kind)

        peer_ms = median_ms(theirs, 7 if rows < 100_000 else 1)
        yield Result(f"{name}, {rows:,} rows", median_ms(ours), "statsmodels", peer_ms, faster=target)
        yield Result(f"{name}, {rows:,} rows, size of the PDF", ours("pdf") / 1000, "budget", 500, within=1, unit="kB")


def measure():
    matplotlib.use("agg")
    yield from at_size(31_502, 2)
    yield from at_size(1_000_000, 10)
