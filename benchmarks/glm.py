"""Generalised linear models, with their table and fit statistics"""

from functools import partial
from importlib.util import find_spec

import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf

import lmwidgets as lmw
from benchmarks.common import Result, Timed, in_turns, simulated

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


def seen(frame):
    """A new model whose tables have been read, as they have when somebody changes its reference level."""
    model = lmw.glm(FORMULA, frame, "binomial")
    tables(model)
    return model


def recoded(model):
    return tables(model.update(reference={"g": "c"}))


def at_size(rows):
    frame, times = responses(rows, "binomial"), 3 if rows > 100_000 else 11
    sides = [
        Timed(partial(ours, frame), times),
        Timed(recoded, times, partial(seen, frame)),
        Timed(partial(with_statsmodels, frame, sm.families.Binomial()), times // 3),
    ]
    if find_spec("glum"):
        sides.append(Timed(partial(with_glum, frame), times // 3))
    own, recoding, statsmodels, *glum = in_turns(*sides, turns=5 if rows > 100_000 else 15)
    name, targets = f"Logistic, {rows:,} rows", TARGETS[rows]
    yield Result(name, own, "statsmodels", statsmodels, targets[0])
    yield Result(name, own, "glum", glum[0] if glum else None, targets[1])
    yield Result(f"A new reference, {rows:,} rows", recoding, "statsmodels", statsmodels, targets[2])


def against_statsmodels(name, frame, family, link, peer):
    own, theirs = in_turns(
        Timed(partial(ours, frame, family, link), 3), Timed(partial(with_statsmodels, frame, peer)), turns=3
    )
    return Result(f"{name}, {len(frame):,} rows", own, "statsmodels", theirs, faster=3)


def measure():
    for rows in TARGETS:
        yield from at_size(rows)
    rows = 100_000
    for (family, link), peer in OTHERS.items():
        yield against_statsmodels(f"{family}, {link}", responses(rows, family), family, link, peer)
    many = responses(rows, "binomial", levels=100)
    yield against_statsmodels("Logistic, 100 levels", many, "binomial", None, sm.families.Binomial())
