import pickle

import numpy as np
import pytest
from statsmodels.stats.anova import anova_lm

import lmwidgets as lmw
from lmwidgets.fit.foreign import fit_of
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
    assert pickle.loads(pickle.dumps(result)).params.equals(result.params)
    assert not (tmp_path / "ran").exists()
