"""Tukey's comparisons, with p-values checked against SciPy's studentized range to 1e-6"""

import numpy as np
import pandas as pd
from scipy import stats

import lmwidgets as lmw
from benchmarks.common import Result, median_ms
from lmwidgets.stats.groups import distributions

ROWS = 1_000
BUDGET_MS = {10: 20, 50: 200}
PEER_PAIRS = 45


def at_levels(levels):
    codes = np.arange(ROWS) % levels
    frame = pd.DataFrame({"y": np.random.default_rng(levels).normal(codes / levels), "g": codes})
    model = lmw.lm("y ~ factor(g)", frame)
    # The cache is emptied, so that the time includes tabulating the distribution.
    ours = median_ms(lambda _: model.pairwise("g"), 9, distributions.tukey.cache_clear)
    table = model.pairwise("g")
    timed = table.iloc[np.linspace(0, len(table) - 1, PEER_PAIRS).astype(int)]
    peer, found = stats.studentized_range(levels, ROWS - levels), []
    p_values_ms = median_ms(lambda: found.extend(peer.sf(timed["t"].abs() * np.sqrt(2))), 1)
    np.testing.assert_allclose(timed["p_value"], found, rtol=0, atol=1e-6)
    peer_ms = p_values_ms * len(table) / len(timed) + median_ms(lambda: peer.ppf(0.95), 1)
    scaled = f", scaled up from {len(timed)} of {len(table):,} pairs" if len(timed) < len(table) else ""
    yield Result(f"{levels} levels", ours, "budget", BUDGET_MS[levels], within=1)
    yield Result(f"{levels} levels", ours, f"SciPy{scaled}", peer_ms)


def measure():
    for levels in BUDGET_MS:
        yield from at_levels(levels)
