from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import lmwidgets as lmw
from lmwidgets import limits
from tests.export.cases import CODINGS_OF_TEXT, EMPTY_CELL, ROWS, all_cases, make_frame
from tests.export.running import R_READER, check_python, check_r, reopened, run_r

CASES = all_cases()
FRAME = make_frame()
each_case = pytest.mark.parametrize("at", range(len(CASES)), ids=[name for name, _, _ in CASES])


@pytest.fixture(scope="module")
def r_answers(rscript, tmp_path_factory):
    scratch, files = tmp_path_factory.mktemp("r"), {}
    for _, _, data in CASES:
        if id(data) not in files:
            files[id(data)] = scratch / f"{len(files)}.csv"
            data.to_csv(files[id(data)], index=False)
    return run_r([(model, files[id(data)], R_READER) for _, model, data in CASES], scratch)


@each_case
def test_python_reproduces_the_model(at):
    check_python(*CASES[at][1:])


@each_case
def test_r_reproduces_the_model(at, r_answers):
    name, model, _ = CASES[at]
    # A file holds float32 values to seven digits.
    check_r(model, r_answers[at], 1e-5 if "32" in name or "single" in name else 1e-6)


@each_case
def test_the_explore_call_gives_the_same_spec(at):
    _, model, data = CASES[at]
    again, spec = reopened(model, data)._fit, model._fit.spec
    # A chain such as 2 < x < 8 comes back as two tests.
    assert replace(again.spec, subset=spec.subset) == spec
    assert again.inclusion == model._fit.inclusion


def test_a_simple_model_has_simple_code(penguins):
    model = lmw.lm("mass ~ flipper + species", penguins)
    assert model.code("python").splitlines() == [
        "import statsmodels.formula.api as smf",
        "",
        'fit = smf.ols("mass ~ flipper + species", data=data).fit()',
    ]
    assert model.code("R").splitlines() == [
        "d <- data",
        'd$species <- factor(d$species, levels = c("Adelie", "Chinstrap", "Gentoo"))',
        "fit <- lm(mass ~ flipper + species, data = d)",
    ]
    assert model.code("lmwidgets") == 'lmw.explore("mass ~ flipper + species", data)'


def test_python_reads_tuple_headers_and_arrow_columns(frame):
    tuples = frame[["y", "x", "g"]].set_axis(pd.MultiIndex.from_tuples([("y", ""), ("x", "mean"), ("g", "")]), axis=1)
    check_python(lmw.lm("y ~ x_mean + g", tuples), tuples)
    arrow = frame[["y", "gappy", "holes", "maybe", "day", "wait"]].convert_dtypes(dtype_backend="pyarrow")
    check_python(lmw.lm("y ~ .", arrow, subset="holes != 'u'"), arrow)


def test_bad_requests_are_refused(frame, monkeypatch):
    with pytest.raises(lmw.ModelError, match="no language 'julia'"):
        lmw.lm("y ~ x", frame).code("julia")
    monkeypatch.setattr(limits, "EXPORTED_ROW_RANGES", 10)
    with pytest.raises(lmw.ModelError, match="give subset= as an expression"):
        lmw.lm("y ~ x", frame, subset=np.arange(ROWS) % 2 == 0).code("r")


FACTORS = {"g": "abc", "h": ["low", "High"], "flag": [True, False], "dose": [1, 2, 10], "ordered": ["lo", "mid", "hi"]}
VARIABLES = [
    "g",
    "h",
    "flag",
    "factor(dose)",
    "ordered",
    "holes",
    "x",
    "scale(z)",
    "gappy",
    "poly(small, 2)",
    "I(w > 1)",
]


@st.composite
def models(draw):
    pool = draw(st.lists(st.sampled_from(VARIABLES), min_size=1, max_size=4, unique=True))
    term = st.lists(st.sampled_from(pool), min_size=1, max_size=3, unique=True)
    terms = [draw(st.sampled_from(":*")).join(each) for each in draw(st.lists(term, min_size=1, max_size=3))]
    formula = f"{draw(st.sampled_from(['y', 'log(y)']))} ~ {draw(st.sampled_from('110'))} + {' + '.join(terms)}"

    def by_factor(choose):
        return st.fixed_dictionaries({}, optional={name: choose(list(levels)) for name, levels in FACTORS.items()})

    optional = {
        "contrasts": by_factor(lambda _: st.sampled_from(CODINGS_OF_TEXT)),
        "reference": by_factor(st.sampled_from),
        "levels": by_factor(st.permutations),
        "subset": st.sampled_from([EMPTY_CELL, "holes != 'u'", "not gappy > 1"]),
        "exclude_positions": st.lists(st.integers(0, ROWS - 1), max_size=4),
        "complete": st.just(["maybe"]),
        "weights": st.just("w"),
        "cov": st.sampled_from(["HC0", "HC1", None]),
        "cluster": st.just("many"),
    }
    try:
        model = lmw.lm(formula, FRAME, **draw(st.fixed_dictionaries({}, optional=optional)))
    except lmw.ModelError:
        assume(False)
    # A coefficient that fits its rows exactly has a robust error of zero, which only rounding tells apart.
    assume(model.fit_stats()["df_resid"] > 5 and model.coefficients()["std_error"].min() > 1e-6)
    return model


@given(models())
def test_random_models_survive_export(model):
    check_python(model, FRAME)
    assert reopened(model, FRAME)._fit.spec == model._fit.spec
