import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf

import lmwidgets as lmw
from lmwidgets.foreign import fit_of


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
    np.testing.assert_allclose(table["p_value"], np.asarray(result.pvalues)[order], rtol=1e-6)


@pytest.mark.parametrize(
    "right",
    [
        "np.log(flipper) * sex + I(bill_depth**2)",
        "C(species, Sum)",
        "C(species, Helmert) + C(year, Diff)",
        "C(species, Treatment(reference='Gentoo'))",
        "0 + island",
        "island",
        "C(island, Poly) * flipper",
        "center(flipper)",
        "bs(flipper, df=5)",
        "bs(flipper, knots=[190, 210], degree=2, include_intercept=False) * C(year)",
        "bs(flipper, df=4, lower_bound=150, upper_bound=250)",
        "dose",
        "C(dose, Helmert)",
        "C(dose, Diff)",
        "C(dose, Poly)",
        "C(dose, Sum)",
    ],
)
def test_formulas(engine, penguins, right):
    # statsmodels sorts "biscoe" last, and so has another reference level.
    frame = penguins.dropna(subset="mass").replace("Biscoe", "biscoe")
    frame["dose"] = frame["year"].map({2007: "5 mg", 2008: "10 mg", 2009: " 20 mg"})
    assert_same(smf.ols(f"mass ~ {right}", frame).fit())


@pytest.mark.parametrize("cov", ["nonrobust", "HC0", "hc3"])
def test_weights_that_are_no_column_with_gaps(engine, penguins, cov):
    assert_same(
        smf.wls("mass ~ flipper + sex", penguins, weights=1 / (penguins["year"] - 2000)).fit(cov_type=cov, use_t=True)
    )


def test_subset_and_clusters(engine, penguins):
    assert_same(smf.ols("mass ~ flipper", penguins, subset=penguins["year"] > 2007).fit())
    groups = 10**17 + penguins.dropna(subset="mass").index // 10
    assert_same(smf.ols("mass ~ flipper", penguins).fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True))


def test_what_cannot_be_reproduced_is_refused(penguins):
    frame = penguins.dropna()
    model = smf.ols("mass ~ flipper + year", frame)
    refused = {
        "OLS, WLS, GLM": smf.rlm("mass ~ flipper", frame).fit(),
        "no formula": sm.OLS(frame["mass"], frame["flipper"]).fit(),
        "HAC": model.fit(cov_type="HAC", cov_kwds={"maxlags": 1}),
        "correction": model.fit(cov_type="cluster", cov_kwds={"groups": frame["year"], "use_correction": False}),
        "df_correction": model.fit(cov_type="cluster", cov_kwds={"groups": frame["year"], "df_correction": False}),
        "weight zero": smf.wls("mass ~ flipper", frame, weights=frame["year"] - 2007).fit(),
        "another fit": smf.ols("mass ~ flipper + year", frame, drop_cols=["year"]).fit(),
    }
    for named, result in refused.items():
        with pytest.raises(lmw.ModelError, match=named):
            fit_of(result)


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("mass ~ standardize(flipper)", "standardize.flipper. would be another.*n − 1"),
        ("standardize(mass) ~ flipper", "n − 1"),
        ("mass ~ center(flipper) + sex", "before it drops incomplete rows"),
        ("mass ~ species:sex", "codes the terms in another way"),
        ("mass ~ species * island", "arbitrary values"),
    ],
)
def test_the_same_fit_with_other_coefficients_is_refused(engine, penguins, formula, cause):
    with pytest.raises(lmw.ModelError, match=cause):
        fit_of(smf.ols(formula, penguins.dropna(subset="mass")).fit())


def test_an_exact_fit_is_taken_in(penguins):
    assert fit_of(smf.ols("I(2 * flipper) ~ flipper + species", penguins).fit()).coefficients[1] == pytest.approx(2)


def test_tests_by_the_normal_distribution_do_not_change_in_silence(penguins):
    with pytest.warns(UserWarning, match="use_t=True"):
        fit_of(smf.ols("mass ~ flipper", penguins).fit(cov_type="HC3"))


def test_knots_from_rows_that_were_then_dropped_are_refused(penguins):
    frame = penguins.dropna(subset="flipper")
    frame = frame.assign(mass=frame["mass"].where(frame["flipper"] > 185))
    with pytest.raises(lmw.ModelError, match="places its knots"):
        fit_of(smf.ols("mass ~ bs(flipper, df=6)", frame).fit())


def test_an_offset_goes_to_statsmodels_and_back(penguins):
    model = lmw.lm("mass ~ sex + offset(20 * flipper)", penguins)
    result = model.to_statsmodels()
    assert result.model.formula == "I(mass - 20 * flipper) ~ sex"
    assert result.rsquared == pytest.approx(model.fit_stats()["r2"])
    assert fit_of(result.model.fit()).formula == fit_of(model).formula
