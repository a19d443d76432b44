"""Runs exported scripts and compares them with their models, for the tests and for .ci/check_exported_code.py."""

import os
import subprocess
from contextlib import contextmanager

import numpy as np
import pandas as pd
import statsmodels.formula

from lmwidgets.export.literals import string

ENGINES = ("patsy", "formulaic") if hasattr(statsmodels.formula, "options") else ("patsy",)

R_RUNNER = """
run <- function(script, file, answer) {
  result <- tryCatch({
    scope <- new.env()
    scope$data <- before <- read.csv(file, check.names = FALSE)
    eval(parse(script, encoding = "UTF-8"), scope)
    stopifnot(identical(scope$data, before))
    fit <- scope$fit
    estimate <- coef(fit)[!is.na(coef(fit))]
    covariance <- if (is.null(scope$covariance)) vcov(fit, complete = FALSE) else scope$covariance
    sprintf("%.17g", c(df.residual(fit), estimate, sqrt(diag(covariance))))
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


def assert_agree(table, estimates, errors, tolerance):
    """To `tolerance` of each coefficient, or of its standard error where it is near zero."""
    assert len(estimates) == len(table), f"{len(estimates)} coefficients, not {len(table)}"
    ours, spread = table["estimate"].to_numpy(), table["std_error"].to_numpy()
    assert np.all(np.abs(estimates - ours) <= tolerance * (np.abs(ours) + spread)), f"{estimates} is not {ours}"
    np.testing.assert_allclose(errors, spread, rtol=10 * tolerance)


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
                assert_agree(table, np.asarray(fit.params)[order], np.asarray(fit.bse)[order], tolerance)
                assert fit.df_resid == model.fit_stats()["df_resid"]
                np.testing.assert_allclose(np.asarray(fit.pvalues)[order], table["p_value"], atol=100 * tolerance)
            except Exception as error:
                raise AssertionError(f"With {engine}: {error!r}\n{script}") from error


def run_r(models, scratch):
    """Runs the script of each (model, CSV file) in one R process, and returns what each wrote."""
    calls = []
    for at, (model, file) in enumerate(models):
        (scratch / f"{at}.R").write_text(model.code("r"), encoding="utf-8")
        paths = (scratch / f"{at}.R", file, scratch / f"{at}.txt")
        calls.append(f"run({', '.join(string(str(path)) for path in paths)})")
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
        estimates, errors = np.reshape(values, (2, -1))
        assert_agree(model.coefficients().dropna(subset="estimate"), estimates, errors, tolerance)
        assert df_resid == model.fit_stats()["df_resid"]
    except Exception as error:
        raise AssertionError(f"{error!r}\n{model.code('r')}") from error
