"""Times Tukey's comparisons against SciPy's studentized range. Run it with `python benchmarks/tukey.py`."""

import statistics
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

import lmwidgets as lmw
from lmwidgets.stats.groups import distributions

ROWS = 1_000
BUDGET_MS = {10: 20, 50: 200}
PEER_PAIRS = 45

Row = tuple[str, float, str, float, float | None]


def _milliseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)


def _measure(levels: int) -> Row:
    rng = np.random.default_rng(levels)
    codes = np.arange(ROWS) % levels
    model = lmw.lm("y ~ factor(g)", pd.DataFrame({"y": rng.normal(codes / levels), "g": codes}))
    times = []
    for _ in range(9):
        distributions.tukey.cache_clear()  # so that the time includes tabulating the distribution
        times.append(_milliseconds(lambda: model.pairwise("g")))
    table = model.pairwise("g")
    timed = table.iloc[np.linspace(0, len(table) - 1, PEER_PAIRS).astype(int)]
    peer, found = stats.studentized_range(levels, ROWS - levels), []
    p_values_ms = _milliseconds(lambda: found.extend(peer.sf(timed["t"].abs() * np.sqrt(2))))
    np.testing.assert_allclose(timed["p_value"], found, rtol=0, atol=1e-6)
    peer_ms = p_values_ms * len(table) / len(timed) + _milliseconds(lambda: peer.ppf(0.95))
    scaled = f", scaled up from {len(timed)} of {len(table):,} pairs" if len(timed) < len(table) else ""
    name = f"Tukey, {levels} levels (budget {BUDGET_MS[levels]} ms)"
    return name, statistics.median(times), f"scipy.stats.studentized_range{scaled}", peer_ms, None


def measure() -> list[Row]:
    """Rows of (name, our ms, peer, its ms, target ratio). The targets here are times, so no ratio is given."""
    return [_measure(levels) for levels in BUDGET_MS]


if __name__ == "__main__":
    for name, ours, peer, theirs, _ in measure():
        print(f"{name}: {ours:.1f} ms; {peer}: {theirs:,.0f} ms")
