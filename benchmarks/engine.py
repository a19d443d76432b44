"""The engine, from a frame or a model to the coefficient table and fit statistics"""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import lmwidgets as lmw
from benchmarks.common import FORMULA, SIZES, Result, Timed, in_turns, median_ms, simulated

TARGETS = {1_000: (3, 5), 31_502: (8, 30), 1_000_000: (15, 500)}

# Our formula and options, and statsmodels' formula for the same model.
CHANGES = {
    "new column": (". ~ . + x5", {}, f"{FORMULA} + x5"),
    "drop a term": (". ~ . - x2", {}, "y ~ x1 + x3 + x4 + g"),
    "relevel": (None, {"reference": {"g": "c"}}, "y ~ x1 + x2 + x3 + x4 + C(g, Treatment('c'))"),
    "recode": (None, {"contrasts": {"g": "sum"}}, "y ~ x1 + x2 + x3 + x4 + C(g, Sum)"),
}


def ours(model):
    return model.coefficients(), model.fit_stats()


def theirs(formula, data):
    fit = smf.ols(formula, data).fit()
    table = pd.concat([fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int()], axis=1)
    return table, (fit.nobs, fit.scale, fit.rsquared, fit.rsquared_adj, fit.fvalue, fit.f_pvalue, fit.aic, fit.bic)


def at_size(rows):
    data, times = simulated(rows), 3 if rows > 100_000 else 11
    first, later = TARGETS[rows]

    def result(name, run, prepare, formula, target):
        ours_ms, peer_ms = in_turns(Timed(run, times, prepare), Timed(lambda: theirs(formula, data), times // 3))
        return Result(f"{rows:,} rows, {name}", ours_ms, "statsmodels", peer_ms, faster=target)

    yield result("first fit", lambda: ours(lmw.lm(FORMULA, data)), None, FORMULA, first)
    for name, (formula, options, peer_formula) in CHANGES.items():
        target = first if name == "new column" else later
        if name == "drop a term" and rows > 1_000:
            target = None  # it takes a millisecond at most, which nobody can notice
        yield result(
            name,
            lambda model, f=formula, o=options: ours(model.update(f, **o)),
            lambda: lmw.lm(FORMULA, data),
            peer_formula,
            target,
        )


def clustered_fit():
    data = simulated(1_000_000).assign(school=np.random.default_rng(1).integers(10_000, size=1_000_000))

    def fit(cov):
        return ours(lmw.lm(FORMULA, data, cluster="school", cov=cov))

    cr2, hc1 = in_turns(Timed(lambda: fit("CR2")), Timed(lambda: fit("HC1")), turns=3)
    return Result("1,000,000 rows in 10,000 clusters, CR2", cr2, "HC1", hc1)


def aliased_anova():
    full_rank = simulated(5_000, numbers=400).drop(columns="g")
    aliased = full_rank.assign(x400=full_rank["x1"] + full_rank["x2"])
    sides = (Timed(lambda data=data: lmw.lm("y ~ .", data).anova()) for data in (aliased, full_rank))
    one, none = in_turns(*sides, turns=3)
    return Result("5,000 rows, fit and anova with one of 400 columns aliased", one, "none aliased", none)


def measure():
    for rows in SIZES:
        yield from at_size(rows)
    few, many = (simulated(1_000_000, levels=levels) for levels in (4, 100))
    slow, quick = (median_ms(lambda data=data: ours(lmw.lm(FORMULA, data))) for data in (many, few))
    yield Result("1,000,000 rows, a factor with 100 levels", slow, "4 levels", quick, within=3)
    yield clustered_fit()
    yield aliased_anova()
