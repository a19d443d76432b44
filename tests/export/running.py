"""Runs exported scripts and compares them with their models, for the tests and for .ci/check_exported_code.py."""

import os
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pandas as pd
import statsmodels.formula

import lmwidgets as lmw
from lmwidgets.export.literals import string

ENGINES = ("patsy", "formulaic") if hasattr(statsmodels.formula, "options") else ("patsy",)

R_READER = "read.csv(file, check.names = FALSE)"
R_RUNNER = """
run <- function(script, file, answer, read) {
  result <- tryCatch({
    scope <- new.env()
    scope$data <- before <- read(file)
    tests <- eval(parse(script, encoding = "UTF-8"), scope)
    stopifnot(identical(scope$data, before))
    fit <- scope$fit
    is_mixed <- inherits(fit, "merMod")
    estimate <- if (is_mixed) coef(summary(fit))[, 1] else coef(fit)[!is.na(coef(fit))]
    covariance <- if (is.null(scope$covariance)) as.matrix(vcov(fit, complete = FALSE)) else scope$covariance
    if (is.null(scope$covariance)) tests <- coef(summary(fit))
    p <- if (is.data.frame(tests)) tests$p_Satt else tests[, ncol(tests)]
    sub("NA", "nan", sprintf("%.17g", c(df.residual(fit), estimate, sqrt(diag(covariance)), p)))
  }, error = function(e) paste("error:", conditionMessage(e)))
  writeLines(result, answer)
}
"""


@contextmanager
def formula_engine(name):
    if len(ENGINES) == 1:
        yield
        return
    options = statsmodels.formula.options
    before, options.formula_engine = options.formula_engine, name
    try:
        yield
    finally:
        options.formula_engine = before


def assert_agree(table, estimates, errors, p_values, tolerance):
    """To `tolerance` of each coefficient, or of its standard error where it is near zero."""
    assert len(estimates) == len(table), f"{len(estimates)} coefficients, not {len(table)}"
    ours, spread = table["estimate"].to_numpy(), table["std_error"].to_numpy()
    assert np.all(np.abs(estimates - ours) <= tolerance * np.nansum([np.abs(ours), spread], axis=0)), (
        f"{estimates} is not {ours}"
    )
    np.testing.assert_allclose(errors, spread, rtol=10 * tolerance)
    np.testing.assert_allclose(p_values, table["p_value"], atol=100 * tolerance)


def check_python(model, data, tolerance=1e-6):
    script, table = model.code("python"), model.coefficients().dropna(subset="estimate")
    ours = model.design_matrix()[table.index].to_numpy()
    for engine in ENGINES:
        scope = {"data": data.copy()}
        with formula_engine(engine):
            try:
                exec(script, scope)
                pd.testing.assert_frame_equal(scope["data"], data)
                fit = scope["fit"]
                assert fit.model.exog.shape == ours.shape
                # The engines have their own order and names, so columns are paired by their values.
                theirs = np.asarray(fit.model.exog, dtype=float)
                order = [np.abs(theirs - column[:, None]).max(axis=0).argmin() for column in ours.T]
                assert len(set(order)) == len(order)
                p_values = scope["tests"]["p_value"] if "tests" in scope else fit.pvalues
                numbers = (np.asarray(values)[order] for values in (fit.params, fit.bse, p_values))
                assert_agree(table, *numbers, tolerance)
                assert fit.df_resid == model.fit_stats()["df_resid"]
                if "tests" in scope:
                    np.testing.assert_allclose(scope["tests"]["df"].iloc[order], table["df"], rtol=10 * tolerance)
            except Exception as error:
                raise AssertionError(f"With {engine}: {error!r}\n{script}") from error


def reopened(model, data):
    """The model that the explorer would open on `data`."""

    def explore(source, *frame, **options):
        return lmw.lm(source, *frame, **options) if frame else source

    before, call = model.code("lmwidgets").split("lmw.explore(", 1)
    scope = {"lmw": SimpleNamespace(explore=explore, lm=lmw.lm), "data": data}
    exec(f"{before}model = lmw.explore({call}", scope)
    return scope["model"]


def run_r(models, scratch):
    """Runs the script of each (model, CSV file, R code that reads `file`) in one R process. Returns what each wrote."""
    calls = []
    for at, (model, file, reader) in enumerate(models):
        (scratch / f"{at}.R").write_text(model.code("r"), encoding="utf-8")
        paths = (scratch / f"{at}.R", file, scratch / f"{at}.txt")
        calls.append(f"run({', '.join(string(str(path)) for path in paths)}, function(file) {{{reader}}})")
    (scratch / "all.R").write_text("\n".join([R_RUNNER, *calls]), encoding="utf-8")
    command = ["Rscript", "--vanilla", str(scratch / "all.R")]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C.UTF-8"})
    assert done.returncode == 0, done.stderr
    return [(scratch / f"{at}.txt").read_text(encoding="utf-8") for at in range(len(models))]


def check_r(model, answer, tolerance=1e-6):
    """The coefficients must also come in the model's order."""
    try:
        assert not answer.startswith("error"), answer
        df_resid, *values = map(float, answer.split())
        assert_agree(model.coefficients().dropna(subset="estimate"), *np.reshape(values, (3, -1)), tolerance)
        assert df_resid == model.fit_stats().get("df_resid", df_resid)  # a mixed model has none
    except Exception as error:
        raise AssertionError(f"{error!r}\n{model.code('r')}") from error
