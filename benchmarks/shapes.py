"""Other shapes of data, through each interface (ms, one run each; a tab is its first screen / its complete screen)"""

import io
import time
import warnings

import matplotlib
import numpy as np

import lmwidgets as lmw
from benchmarks import common
from benchmarks.common import FORMULA, click, complete_screen, median_ms

TABS = ("Model", "Coding", "Diagnostics", "ANOVA", "Groups", "Predict", "Data", "Report")


def simulated(*args, **kwargs):
    """With a positive response, so that the Box-Cox profile is computed too."""
    return common.simulated(*args, **kwargs).eval("y = y - y.min() + 1")


def with_gaps(data):
    random = np.random.default_rng(1)
    return data.assign(**{name: data[name].mask(random.random(len(data)) < 0.01) for name in data if name[0] == "x"})


def with_second_factor(data, levels):
    return data.assign(h=np.random.default_rng(2).integers(levels, size=len(data)).astype(str)).astype(
        {"h": "category"}
    )


SHAPES = {
    "50 rows": lambda: (FORMULA, simulated(50), {}),
    "1,000,000 rows": lambda: (FORMULA, simulated(10**6), {}),
    "10,000,000 rows": lambda: (FORMULA, simulated(10**7), {}),
    "200 predictors, 50,000 rows": lambda: ("y ~ .", simulated(50_000, 199), {}),
    "2,000 columns, 20,000 rows": lambda: (FORMULA, simulated(20_000, 1998), {}),
    "500 levels, 200,000 rows": lambda: (FORMULA, simulated(200_000, levels=500), {}),
    "500 slopes, 200,000 rows": lambda: ("y ~ x1 * g + x2", simulated(200_000, levels=500), {}),
    "40 × 12 cells, 200,000 rows": lambda: (
        "y ~ x1 + g * h",
        with_second_factor(simulated(200_000, levels=40), 12),
        {},
    ),
    "500 + 300 levels, 200,000 rows": lambda: (
        "y ~ x1 + g + h",
        with_second_factor(simulated(200_000, levels=500), 300),
        {},
    ),
    "gaps in 20 columns, 1,000,000 rows": lambda: (FORMULA, with_gaps(simulated(10**6, 20)), {}),
    "weights, 1,000,000 rows": lambda: (FORMULA, simulated(10**6).eval("w = 1 + x5 * x5"), {"weights": "w"}),
    "HC3, 1,000,000 rows": lambda: (FORMULA, simulated(10**6), {"cov": "HC3"}),
    "500 levels, clustered, 200,000 rows": lambda: (
        FORMULA,
        with_second_factor(simulated(200_000, levels=500), 300),
        {"cluster": "h"},
    ),
}


def tab_times(explorer, tab):
    start = time.perf_counter()
    click(explorer, ["set", "tab", tab])
    first = time.perf_counter()
    complete_screen(explorer)
    return first - start, time.perf_counter() - start


def row(name, formula, data, options):
    model = lmw.lm(formula, data, **options)
    calls = [
        lambda: lmw.lm(formula, data, **options).coefficients(),
        lambda: model.update(contrasts={"g": "sum"}).coefficients(),
        model.anova,
        lambda: model.means("g"),
        lambda: model.plot.ancova().savefig(io.BytesIO()),
    ]
    cells = [f"{median_ms(call, 1):,.0f}" for call in calls]
    start = time.perf_counter()
    explorer = lmw.explore(formula, data, **options)
    opening = time.perf_counter() - start
    for tab in TABS:
        first, whole = np.add(tab_times(explorer, tab), opening * (tab == "Model")) * 1000
        cells.append(f"{first:,.0f} / {whole:,.0f}")
    explorer.close()
    return f"| {name} | {' | '.join(cells)} |"


def table(names=SHAPES):
    matplotlib.use("agg")
    warnings.filterwarnings("ignore", ".* interacts with ")
    row("warm-up", FORMULA, simulated(100), {})
    yield f"| Data | lm | recode | anova | means | figure | {' | '.join(TABS)} |\n|---|{'--:|' * (5 + len(TABS))}"
    for name in names:
        yield row(name, *SHAPES[name]())
