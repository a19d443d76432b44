"""The engine, from a frame or a model to the coefficient table and fit statistics"""

import pandas as pd
import statsmodels.formula.api as smf

import lmwidgets as lmw
from benchmarks.common import FORMULA, SIZES, Result, median_ms, simulated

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
    data, times = simulated(rows), 5 if rows > 100_000 else 25
    first, later = TARGETS[rows]

    def result(name, ms, formula, target):
        peer_ms = median_ms(lambda: theirs(formula, data), times)
        return Result(f"{rows:,} rows, {name}", ms, "statsmodels", peer_ms, faster=target)

    yield result("first fit", median_ms(lambda: ours(lmw.lm(FORMULA, data)), times), FORMULA, first)
    for name, (formula, options, peer_formula) in CHANGES.items():
        ms = median_ms(
            lambda model, f=formula, o=options: ours(model.update(f, **o)), times, lambda: lmw.lm(FORMULA, data)
        )
        yield result(name, ms, peer_formula, first if name == "new column" else later)


def measure():
    for rows in SIZES:
        yield from at_size(rows)
    few, many = (simulated(1_000_000, levels=levels) for levels in (4, 100))
    slow, quick = (median_ms(lambda data=data: ours(lmw.lm(FORMULA, data))) for data in (many, few))
    yield Result("1,000,000 rows, a factor with 100 levels", slow, "4 levels", quick, within=3)
