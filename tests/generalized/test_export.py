import json
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx

import lmwidgets as lmw
from tests.export.running import R_READER, check_python, check_r, run_r

R_VALUES = json.loads(Path(__file__).with_name("r_values.json").read_text(encoding="utf-8"))
CASES = {name: (case["formula"], case["options"]) for name, case in R_VALUES.items()}
CASES |= {
    "firth": ("alive ~ x + g", {"family": "binomial", "firth": True}),
    "firth-trials": ("cbind(dead, total - dead) ~ x", {"family": "binomial", "firth": True}),
    "comparison": ("I(count > 2) ~ x", {"family": "binomial", "event": False}),
    "one-against-the-rest": ("g ~ x", {"family": "binomial", "event": "b"}),
    "merged-event": ("g ~ x", {"family": "binomial", "merge": {"g": {"ac": ["a", "c"]}}, "event": "ac"}),
    "numbered-event": ("w ~ x", {"family": "binomial", "event": 2}),
    "aliased": ("count ~ x + I(2 * x) + g", {"family": "poisson", "exclude": [1, 5]}),
    "no-trials": ("cbind(hit * dead, hit * (total - dead)) ~ x", {"family": "quasibinomial"}),
    "poisson-limit": ("w ~ x", {"family": "negative_binomial"}),
    "negative-levels": ("I(level - 1.5) ~ x", {"family": "gaussian", "link": "log"}),
    "HC0": ("eggs ~ x + g", {"family": "negative_binomial", "cov": "HC0"}),
    "HC1": ("cost ~ x + g", {"family": "gamma", "cov": "HC1"}),
    "HC3": ("hit ~ x + g", {"family": "binomial", "link": "probit", "cov": "HC3"}),
    "clustered": ("count ~ x + g", {"family": "poisson", "cluster": "site", "cov": "HC1"}),
    "CR2": ("hit ~ x + g", {"family": "binomial", "cluster": "site"}),
    "CR2-counts": ("eggs ~ x + offset(log(area))", {"family": "quasipoisson", "cluster": "site"}),
    "CR2-gamma": ("cost ~ x", {"family": "gamma", "link": "inverse", "cluster": "site"}),
}


def fitted(name, survey):
    formula, options = CASES[name]
    return lmw.glm(formula, survey, **options)


@pytest.mark.filterwarnings("ignore:The InversePower link")
@pytest.mark.parametrize("name", CASES)
def test_python_script_gives_the_same_table(name, survey):
    check_python(fitted(name, survey), survey, 1e-5)


def test_r_scripts_give_the_same_tables(survey, tmp_path, rscript):
    survey.to_csv(tmp_path / "survey.csv", index=False)
    models = [fitted(name, survey) for name in CASES]
    answers = run_r([(model, tmp_path / "survey.csv", R_READER) for model in models], tmp_path)
    failures = []
    for model, answer in zip(models, answers, strict=True):
        try:
            check_r(model, answer, 1e-5)
        except AssertionError as error:
            failures.append(str(error))
    assert not failures, "\n\n".join(failures)


def reopened(model, data):
    def explore(source, *frame, **options):
        return lmw.lm(source, *frame, **options) if frame else source

    scope = {"lmw": SimpleNamespace(explore=explore, lm=lmw.lm, glm=lmw.glm), "data": data}
    return eval(model.code("lmwidgets"), scope)


@pytest.mark.parametrize("name", CASES)
def test_reopened_code_gives_the_same_model(name, survey):
    model = fitted(name, survey)
    assert repr(reopened(model, survey)) == repr(model)


def test_reopened_code_follows_a_change_of_family_after_a_search(survey):
    model = lmw.glm("hit ~ x + g + area", survey, "binomial", "probit").step().update(family="poisson")
    assert repr(reopened(model, survey)) == repr(model)


@pytest.mark.parametrize("name", CASES)
def test_to_statsmodels_has_the_same_table(name, survey):
    model = fitted(name, survey)
    table, result = model.coefficients().dropna(subset="estimate"), pickle.loads(pickle.dumps(model.to_statsmodels()))
    theirs = np.column_stack([result.params, result.bse, result.pvalues, result.conf_int()])
    assert theirs == approx(table[["estimate", "std_error", "p_value", "conf_low", "conf_high"]].to_numpy())
    assert result.deviance == approx(model.fit_stats()["deviance"])
    assert "GLM" in str(result.summary())
    if "offset" not in model.formula:
        assert list(result.predict(survey.iloc[:3])) == approx(list(model.predict(survey.iloc[:3])["estimate"]))


FAMILIES = sm.families
IMPORTS = {
    "logit": lambda data: smf.logit("hit ~ x + dose + g", data).fit(disp=0),
    "poisson": lambda data: smf.poisson("count ~ x + g", data, exposure=data["area"]).fit(disp=0),
    "labels": lambda data: smf.glm("alive ~ x + g", data, family=FAMILIES.Binomial()).fit(),
    "trials": lambda data: smf.glm("dead + I(total - dead) ~ x", data, family=FAMILIES.Binomial()).fit(),
    "probit": lambda data: smf.glm("hit ~ x", data, family=FAMILIES.Binomial(FAMILIES.links.Probit())).fit(),
    "offset": lambda data: smf.glm("count ~ dose", data, family=FAMILIES.Poisson(), offset=data["x"] / 2).fit(),
    "quasi": lambda data: smf.glm("eggs ~ x", data, family=FAMILIES.Poisson()).fit(scale="X2", use_t=True),
    "robust": lambda data: smf.glm("eggs ~ x", data, family=FAMILIES.Poisson()).fit(cov_type="HC3"),
    "gaussian": lambda data: smf.glm("level ~ x", data, var_weights=data["w"]).fit(use_t=True),
    "gamma": lambda data: smf.glm("cost ~ x", data, family=FAMILIES.Gamma(FAMILIES.links.Log())).fit(use_t=True),
}


@pytest.mark.parametrize("name", IMPORTS)
def test_statsmodels_results_import(name, survey):
    result = IMPORTS[name](survey)
    ours = lmw.compare(model=result).coefficients["model"]
    assert sorted(ours["estimate"]) == approx(sorted(result.params), rel=1e-4)
    assert sorted(ours["std_error"]) == approx(sorted(result.bse), rel=1e-3)


def test_a_given_alpha_is_refused_with_the_cause(survey):
    result = smf.glm("eggs ~ x", survey, family=FAMILIES.NegativeBinomial(alpha=5)).fit()
    with pytest.raises(lmw.ModelError, match="alpha as given"):
        lmw.compare(result)


def test_scripts_name_separation(survey):
    model = lmw.glm("I(count * (g != 'c')) ~ g", survey, "poisson")
    assert "no finite estimate of g[T.c]" in model.code("r") and "no finite estimate of g[T.c]" in model.code()
    with pytest.raises(lmw.ModelError, match="Separation"):
        model.to_statsmodels()
