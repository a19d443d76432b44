import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf

import lmwidgets as lmw
from lmwidgets.fit.foreign import fit_of


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request, monkeypatch):
    if hasattr(statsmodels.formula, "options"):
        monkeypatch.setattr(statsmodels.formula.options, "formula_engine", request.param)
    elif request.param != "patsy":
        pytest.skip("this statsmodels has only patsy")


def assert_same(result):
    table = lmw.Model(fit_of(result)).coefficients().sort_values("estimate")
    order = np.argsort(np.asarray(result.params))
    np.testing.assert_allclose(table["estimate"], np.asarray(result.params)[order])
    np.testing.assert_allclose(table["std_error"], np.asarray(result.bse)[order])


@pytest.mark.parametrize(
    "right",
    [
        "np.log(flipper) * sex + I(bill_depth**2)",
        "C(species, Sum)",
        "C(species, Helmert) + C(year, Diff)",
        "C(species, Treatment(reference='Gentoo'))",
        "0 + island",
        "island",
    ],
)
def test_formulas(engine, penguins, right):
    # statsmodels sorts "biscoe" last, and so has another reference level.
    assert_same(smf.ols(f"mass ~ {right}", penguins.replace("Biscoe", "biscoe")).fit())


@pytest.mark.parametrize("cov", ["nonrobust", "HC0", "hc3"])
def test_weights_that_are_no_column_with_gaps(engine, penguins, cov):
    assert_same(smf.wls("mass ~ flipper + sex", penguins, weights=1 / (penguins["year"] - 2000)).fit(cov_type=cov))


def test_subset_and_clusters(engine, penguins):
    assert_same(smf.ols("mass ~ flipper", penguins, subset=penguins["year"] > 2007).fit())
    groups = penguins.dropna(subset="mass").index // 10
    assert_same(smf.ols("mass ~ flipper", penguins).fit(cov_type="cluster", cov_kwds={"groups": groups}))


def test_what_cannot_be_reproduced_is_refused(penguins):
    frame = penguins.dropna()
    model = smf.ols("mass ~ flipper + year", frame)
    refused = {
        "OLS or WLS": smf.glm("mass ~ flipper", frame).fit(),
        "no formula": sm.OLS(frame["mass"], frame["flipper"]).fit(),
        "HAC": model.fit(cov_type="HAC", cov_kwds={"maxlags": 1}),
        "correction": model.fit(cov_type="cluster", cov_kwds={"groups": frame["year"], "use_correction": False}),
        "another fit": smf.ols("mass ~ flipper + year", frame, drop_cols=["year"]).fit(),
    }
    for named, result in refused.items():
        with pytest.raises(lmw.ModelError, match=named):
            fit_of(result)
