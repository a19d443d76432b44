import numpy as np
import pytest
from pytest import approx
from scipy import stats

import lmwidgets as lmw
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
