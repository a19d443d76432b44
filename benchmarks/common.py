"""The data, the clock and the result that the benchmarks share."""

import statistics
import time
import uuid
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

FORMULA = "y ~ x1 + x2 + x3 + x4 + g"
SIZES = (1_000, 31_502, 1_000_000)


class Result(NamedTuple):
    """`faster` is how many times faster than the peer we aim to be; `within` is the most times its value."""

    name: str
    ours: float
    peer: str
    theirs: float | None
    faster: float | None = None
    within: float | None = None
    unit: str = "ms"


def simulated(rows, numbers=5, levels=4, seed=0):
    """Correlated predictors x1, x2, ..., a factor g and a response y."""
    random = np.random.default_rng(seed)
    shared, g = 0.5 * random.normal(size=rows), random.integers(levels, size=rows)
    columns, y = {}, random.normal(size=rows) + g % 4
    for at in range(numbers):
        columns[f"x{at + 1}"] = random.normal(size=rows) + shared
        y += (1, 0.5, -0.5, 0.25, 0.8)[at % 5] / (1 + at // 5) * columns[f"x{at + 1}"]
    labels = list("abcd") if levels == 4 else [f"g{at:03}" for at in range(levels)]
    return pd.DataFrame({**columns, "g": pd.Categorical.from_codes(g, labels), "y": y}, copy=False)


def click(explorer, action):
    """Send an action as the browser would."""
    explorer._channel.receive({"kind": "act", "client": uuid.uuid4().hex, "numbers": [1], "actions": [action]})


def complete_screen(explorer):
    """Poll as the browser would, until the screen lacks nothing."""
    channel = explorer._channel
    while channel.screen.jobs:
        channel.receive({"kind": "poll", "serial": channel._serial})
        time.sleep(0.005)


def median_ms(run, times=7, prepare=None):
    """The median time of `run`. It is given what `prepare` returns, which is made afresh and is not timed."""
    samples = []
    for _ in range(times):
        arguments = () if prepare is None else (prepare(),)
        start = time.perf_counter()
        run(*arguments)
        samples.append(1000 * (time.perf_counter() - start))
    return statistics.median(samples)


class Timed(NamedTuple):
    """The arguments of `median_ms`."""

    run: Callable
    times: int = 1
    prepare: Callable | None = None


def in_turns(*sides, turns=5):
    """Each side's median time. Taking turns keeps a slow spell of the machine from falling on one of them."""

    def turn(side):
        time.sleep(0.3)  # OpenBLAS's threads spin for a while after the other side's last call
        median_ms(side.run, 1, side.prepare)  # idle memory is slow to touch again, which would count against the peer
        return median_ms(*side)

    times = [[turn(side) for side in sides] for _ in range(turns)]
    return [statistics.median(own) for own in zip(*times, strict=True)]
