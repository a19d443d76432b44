"""Generalised linear models, with their table and fit statistics"""

from functools import partial
from importlib.util import find_spec

import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf

import lmwidgets as lmw
from benchmarks.common import Result, median_ms, simulated

FORMULA = "y ~ x1 + x2 + x3 + x4 + x5 + g"
# For each number of rows: times statsmodels, times glum, and times statsmodels for a new reference level.
TARGETS = {1_000: (3, 3, 8), 31_502: (8, 3, 40), 1_000_000: (15, 4, 500)}
LINKS = sm.families.links
OTHERS = {
    ("binomial", "probit"): sm.families.Binomial(LINKS.Probit()),
    ("binomial", "cloglog"): sm.families.Binomial(LINKS.CLogLog()),
    ("poisson", "log"): sm.families.Poisson(),
    ("negative_binomial", "log"): sm.families.NegativeBinomial(alpha=0.5),  # which is spared the search for θ
    ("gamma", "log"): sm.families.Gamma(LINKS.Log()),
    ("gaussian", "log"): sm.families.Gaussian(LINKS.Log()),
}


def responses(rows, family, levels=4):
    frame, random = simulated(rows, levels=levels), np.random.default_rng(1)
    linear = (frame["y"] - 1.5).to_numpy() / 2
    if family == "binomial":
        return frame.assign(y=(random.logistic(size=rows) < linear).astype(int))
    amounts = random.gamma(4, np.exp(1 + linear / 2) / 4)
    return frame.assign(y=amounts if family in ("gamma", "gaussian") else random.poisson(amounts))


def tables(model):
    return model.coefficients(), model.fit_stats()


def ours(frame, family="binomial", link=None):
    return tables(lmw.glm(FORMULA, frame, family, link))


def with_statsmodels(frame, family):
    result = smf.glm(FORMULA, frame, family=family).fit()
    return result.params, result.bse, result.pvalues, result.conf_int(), result.aic, result.null_deviance


def with_glum(frame):
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(family="binomial", alpha=0, formula=FORMULA, drop_first=True, robust=False)
    return model.fit(frame, store_covariance_matrix=True).coef_table()


def recoded(model):
    return tables(model.update(reference={"g": "c"}))


def measure():
    for rows, (statsmodels, glum, recoding) in TARGETS.items():
        frame, times = responses(rows, "binomial"), 3 if rows > 100_000 else 15
        name, own = f"Logistic, {rows:,} rows", median_ms(partial(ours, frame), times)
        theirs = median_ms(partial(with_statsmodels, frame, sm.families.Binomial()), times)
        yield Result(name, own, "statsmodels", theirs, statsmodels)
        yield Result(
            name, own, "glum", median_ms(partial(with_glum, frame), times) if find_spec("glum") else None, glum
        )
        model = lmw.glm(FORMULA, frame, "binomial")
        yield Result(
            f"A new reference, {rows:,} rows", median_ms(partial(recoded, model)), "statsmodels", theirs, recoding
        )
    rows = 100_000
    for (family, link), peer in OTHERS.items():
        frame = responses(rows, family)
        own, theirs = (
            median_ms(partial(ours, frame, family, link), 3),
            median_ms(partial(with_statsmodels, frame, peer), 1),
        )
        yield Result(f"{family}, {link}, {rows:,} rows", own, "statsmodels", theirs)
    frame = responses(rows, "binomial", levels=100)
    theirs = median_ms(partial(with_statsmodels, frame, sm.families.Binomial()), 1)
    yield Result(f"Logistic, 100 levels, {rows:,} rows", median_ms(partial(ours, frame), 3), "statsmodels", theirs)
