import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import lmwidgets as lmw
from lmwidgets.generalized import overdispersion


def rates(random, spread=0.0):
    frame = pd.DataFrame({"x": random.normal(size=200), "t": random.lognormal(0, 1.5, 200)})
    frailty = random.gamma(1 / spread, spread, 200) if spread else 1
    frame["y"] = random.poisson(0.1 * frame.t * np.exp(0.5 * frame.x) * frailty)
    return lmw.glm("y ~ x + offset(log(t))", frame, "poisson")


def rare_events(random, spread=0.0):
    frame = pd.DataFrame({"x": random.normal(size=100), "n": random.integers(1, 30, 100)})
    frame["y"] = random.binomial(frame.n, 1 / (1 + np.exp(3 - 2 * frame.x + random.normal(0, spread, 100))))
    return lmw.glm("cbind(y, n - y) ~ x", frame, "binomial")


def alarms(draw, samples, spread=0.0):
    random = np.random.default_rng(0)
    return sum("overdispersed" in " ".join(draw(random, spread).notes) for _ in range(samples))


@pytest.mark.parametrize("draw", [rates, rare_events])
def test_sparse_counts_raise_few_false_alarms_and_most_true_ones(draw):
    assert alarms(draw, 150) <= 4
    assert alarms(draw, 20, spread=1.5) >= 12


def test_large_counts_get_pearsons_test():
    random = np.random.default_rng(2)
    frame = pd.DataFrame({"y": random.poisson(1e6, 40), "g": np.arange(40) % 20})
    model = lmw.glm("y ~ factor(g)", frame, "poisson")
    pearson = stats.chi2.sf(20 * model.fit_stats().dispersion, 20)
    assert overdispersion._p_value(model._fit) == approx(pearson, rel=1e-3)
