import numpy as np
import pytest
from pytest import approx
from scipy import stats

import lmwidgets as lmw
from lmwidgets.generalized.fit import Generalized
from lmwidgets.generalized.newton import NoConvergence
from tests.generalized.test_export import reopened


def test_subsets_agree_with_the_models_that_they_list(survey):
    model = lmw.glm("eggs ~ x * h + g + total + offset(log(area))", survey, "negative_binomial")
    table = model.subsets("aic", best=100)
    assert len(table) == 20 and table.aic.is_monotonic_increasing and table.weight.sum() == approx(1)
    chosen = model.submodel(table.iloc[3])
    assert chosen.fit_stats().aic == approx(table.aic[3]) and "all subsets" in " ".join(chosen.notes)
    assert repr(reopened(chosen, survey)) == repr(chosen)
    assert list(model.best_by_size("aic").aic) == approx(list(table.groupby(table.terms.map(len)).aic.min()))
    assert model.term_weights("aic").weight["g"] == approx(table.weight[["g" in terms for terms in table.terms]].sum())
    assert model.step().fit_stats().aic == approx(table.aic[0])


def test_subsets_state_their_limit(survey):
    with pytest.raises(lmw.ModelError, match="limit is 4,096"):
        lmw.glm("hit ~ (x + dose + area + total + w + site)^2", survey, "binomial").subsets()


def test_term_weights_over_the_best_few_know_what_they_miss(survey):
    model = lmw.glm("hit ~ x + g + h + area", survey, "binomial")
    every, few = model.subsets(best=16), model.term_weights(best=3)
    assert list(few["models"]) == [3] * 4 and few["missing"]["x"] == approx(every.weight[3:].sum())
    assert all("h" in terms for terms in model.subsets(keep="h").terms)


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("poisson", {"best": 0}, "from 1 to 1,000"),
        ("poisson", {"criterion": "adj_r2"}, "adj_r2"),
        ("quasipoisson", {}, "no likelihood"),
    ],
)
def test_subsets_refuse_with_the_reason(survey, family, options, message):
    with pytest.raises(lmw.ModelError, match=message):
        lmw.glm("count ~ x + g", survey, family).subsets(**options)


def test_a_subset_that_does_not_converge_is_left_out_and_counted(survey, monkeypatch):
    def refit(self, spec, table=None):
        if spec.formula.text == "count ~ g":
            raise NoConvergence("The fit did not converge.")
        return Generalized(table or self.table, spec)

    model = lmw.glm("count ~ x + g", survey, "poisson")
    monkeypatch.setattr(Generalized, "refit", refit)
    assert set(model.subsets().terms) == {(), ("x",), ("x", "g")}
    for table in (model.subsets(), model.best_by_size(), model.term_weights()):
        assert "The ranking leaves out 1 model that did not converge." in table.attrs["notes"]


def test_poisson_is_tested_on_the_edge_of_the_negative_binomial(survey):
    tight, loose = (lmw.glm("count ~ x + g", survey, family) for family in ("poisson", "negative_binomial"))
    ratio = 2 * (loose.fit_stats().log_lik - tight.fit_stats().log_lik)
    for pair in ((tight, loose), (loose, tight)):
        test = lmw.compare(*pair).iloc[1]
        assert [test.df, test.lr, np.log(test.p_value)] == approx([1, ratio, np.log(stats.chi2.sf(ratio, 1) / 2)])


def test_quasi_families_are_compared_by_f(survey):
    model = lmw.glm("eggs ~ x + total", survey, "quasipoisson")
    table = lmw.compare(model.update(". ~ x"), model)
    assert table.f.iloc[1] == approx(model.anova().f["total"]) and table.aic.isna().all()
    assert model.step(criterion="p").terms == ["x"]
    with pytest.raises(lmw.ModelError, match="criterion='p'"):
        model.step()


def test_only_likelihoods_on_one_scale_are_ranked(survey):
    def is_ranked(left, first, second):
        models = [lmw.glm(f"{left} ~ x", survey, **options) for options in (first, second)]
        return lmw.compare(models).delta_aic.notna().all()

    assert is_ranked("cost", {"family": "gamma"}, {"family": "gaussian"})
    assert is_ranked("hit", {"family": "binomial"}, {"family": "binomial", "link": "probit"})
    assert not is_ranked("count", {"family": "poisson"}, {"family": "gaussian"})
    assert not is_ranked("hit", {"family": "binomial"}, {"family": "binomial", "firth": True})
    assert not is_ranked("g", {"family": "binomial", "event": "a"}, {"family": "binomial", "event": "b"})


def test_the_figures_of_subsets_show_the_tables(survey):
    model = lmw.glm("hit ~ x + g + h", survey, "binomial")
    ticks = model.plot.subsets("bic", best=3).axes[0].get_yticklabels()
    assert [float(tick.get_text()) for tick in ticks] == approx(list(model.subsets("bic", best=3).bic), abs=0.05)
    assert model.plot.term_weights().caption == "Summed over all 8 models."


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (0, 2, 1)])
def test_a_quasi_family_does_not_stop_the_others_from_being_ranked(survey, order):
    families = [("poisson", "quasipoisson", "negative_binomial")[at] for at in order]
    models = {family: lmw.glm("eggs ~ x", survey, family) for family in families}
    table = lmw.compare(models)
    gap = models["poisson"].fit_stats().aic - models["negative_binomial"].fit_stats().aic
    assert list(table.delta_aic[["poisson", "negative_binomial"]]) == approx([gap, 0])
    assert np.isnan(table.aic["quasipoisson"]) and "leaves out quasipoisson" in " ".join(table.attrs["notes"])
    assert lmw.compare(models | {"normal": lmw.lm("eggs ~ x", survey)}).aic.isna().all()
