import pickle
import tracemalloc

import numpy as np
import pytest
from statsmodels.stats.anova import anova_lm

import lmwidgets as lmw
from lmwidgets import limits
from lmwidgets.foreign import fit_of
from lmwidgets.stats.anova import anova
from tests.export.cases import all_cases

CASES = all_cases()


@pytest.mark.parametrize("at", range(len(CASES)), ids=[name for name, _, _ in CASES])
def test_the_result_is_the_model(at):
    _, model, data = CASES[at]
    result, table = model.to_statsmodels(), model.coefficients().dropna(subset="estimate")
    assert list(result.params.index) == list(table.index)
    ours = table[["estimate", "std_error", "p_value", "conf_low", "conf_high"]]
    np.testing.assert_allclose(
        np.column_stack([result.params, result.bse, result.pvalues, result.conf_int()]), ours, 1e-6
    )
    stats = model.fit_stats()
    np.testing.assert_allclose([result.rsquared, result.llf], stats[["r2", "log_lik"]], rtol=1e-6, atol=1e-9)
    used = data.iloc[model._fit.sample.rows().index, ~data.columns.duplicated()]
    np.testing.assert_allclose(result.predict(used.iloc[:9]), result.fittedvalues.iloc[:9], rtol=1e-6)
    assert fit_of(result).spec == model._fit.spec


def test_statsmodels_can_work_on_with_it(frame):
    model = lmw.lm("y ~ poly(x, 2) * g + h", frame, weights="w", contrasts={"g": "sum"})
    result = model.to_statsmodels()
    np.testing.assert_allclose(anova_lm(result, typ=2)["F"], anova(model._fit, 2)["f"])
    assert "g[S.a]" in str(result.summary())
    assert fit_of(result.model.fit(cov_type="HC3")).spec.cov == "HC3"
    gap = frame.head(3).assign(g=["a", None, "c"])
    assert result.predict(gap).isna().tolist() == [False, True, False]
    np.testing.assert_allclose(result.get_prediction(frame.head(3)).predicted_mean, result.predict(frame.head(3)))


def test_names_are_never_run(frame, tmp_path):
    name = f"x + open({str(tmp_path / 'ran')!r}, 'w').fileno() + z"
    data = frame[["y", "x"]].rename(columns={"x": name})
    result = lmw.lm("y ~ .", data).to_statsmodels()
    result.predict(data)
    assert pickle.loads(pickle.dumps(result)).predict(data).equals(result.predict(data))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("options", [{}, {"weights": "w", "cluster": "many"}])
def test_an_unpickled_result_predicts(frame, options):
    result = lmw.lm("log(y) ~ poly(x, 2) * g + factor(dose)", frame, **options).to_statsmodels()
    for original in (result, result.model.fit()):
        again = pickle.loads(pickle.dumps(original))
        np.testing.assert_allclose(again.predict(frame.head(5)), result.predict(frame.head(5)))
        np.testing.assert_allclose(again.pvalues, original.pvalues)


def test_clustered_tests_are_the_models(frame):
    model = lmw.lm("y ~ x + g", frame, cluster="many")
    result, table = model.to_statsmodels(), model.coefficients()
    assert result.t_test("x = 0").pvalue == pytest.approx(table["p_value"]["x"])
    assert result.f_pvalue == pytest.approx(model.fit_stats()["p_value"])
    assert anova_lm(result, typ=2)["PR(>F)"]["g"] == pytest.approx(model.anova()["p_value"]["g"])
    bands = result.get_prediction(frame.head(4)).conf_int()
    np.testing.assert_allclose(bands, result.t_test(result.model.exog[:4]).conf_int())
    assert "clustered by many (CR2)" in str(result.summary())
    np.testing.assert_allclose(result.get_robustcov_results("HC3").bse, result.model.fit(cov_type="HC3").bse)


def test_a_withheld_error_stays_withheld(frame):
    result = lmw.lm("y ~ x + four", frame, cluster="four").to_statsmodels()
    assert result.bse.notna().tolist() == [name == "x" for name in result.params.index]
    assert 0 < result.t_test("x").pvalue < 1
    assert np.isnan([result.f_pvalue, result.t_test("four[T.q]").pvalue]).all()
    assert "nan" in str(result.summary())


@pytest.mark.parametrize(("options", "matrices"), [({}, 1), ({"cov": "HC3", "weights": "w"}, 2)])
def test_memory_is_that_of_the_model_matrix(options, matrices):
    rng = np.random.default_rng(0)
    data = {"y": rng.normal(size=40_000), "w": rng.uniform(1, 2, 40_000), "g": np.arange(40_000) % 200}
    model = lmw.lm("y ~ factor(g)", data, **options)
    tracemalloc.start()
    result = model.to_statsmodels()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (matrices + 0.5) * result.model.exog.nbytes


def test_too_large_a_matrix_is_refused(frame, monkeypatch):
    model = lmw.lm("y ~ x + g", frame, weights="x")
    monkeypatch.setattr(limits, "MATRIX_ELEMENTS", 400)
    with pytest.raises(lmw.ModelError, match="90 × 4 values, above the limit of 200"):
        model.to_statsmodels()
