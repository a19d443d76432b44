"""Properties that hold for every model."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmwidgets as lmw
from lmwidgets.spec.coding import CODINGS

RNG = np.random.default_rng(4)
FRAME = pd.DataFrame(
    {"y": RNG.normal(size=90), "x": RNG.normal(3, 1, 90), "z": RNG.uniform(1, 5, 90), "w": RNG.uniform(0.2, 3, 90)}
    | {"a": RNG.choice(list("pqr"), 90), "b": RNG.choice(list("stuv"), 90), "c": RNG.random(90) < 0.5}
)
FRAME.loc[[3, 40], "x"] = np.nan
FRAME.loc[(FRAME["a"] == "q") & (FRAME["b"] == "t"), "b"] = None  # leaves a cell empty

term = st.lists(st.sampled_from(["a", "b", "c", "x", "log(z)", "poly(w, 2)"]), min_size=1, max_size=3, unique=True)
terms = st.lists(term.map(":".join), min_size=1, max_size=4)
intercepts = st.sampled_from(["1", "0"])
weights = st.sampled_from([None, "w"])
codings = st.fixed_dictionaries(
    {
        "contrasts": st.fixed_dictionaries(
            dict.fromkeys("abc", st.sampled_from(sorted(CODINGS.keys() - {"poly_values"})))
        ),
        "reference": st.fixed_dictionaries({"a": st.sampled_from("pqr"), "b": st.sampled_from("stuv")}),
        "levels": st.fixed_dictionaries({"b": st.permutations("stuv")}),
    }
)


def fit(intercept, terms, frame=FRAME, **options):
    return lmw.lm(f"y ~ {intercept} + {' + '.join(terms)}", frame, **options)


def fitted(model):
    return (model.design_matrix() @ model.coefficients()["estimate"].fillna(0)).sort_index()


@given(intercepts, terms, weights, codings, st.randoms(use_true_random=False))
def test_fitted_values_ignore_coding_reference_row_order_and_term_order(intercept, terms, weights, coding, random):
    plain = fit(intercept, terms, weights=weights)
    other = fit(
        intercept, random.sample(terms, len(terms)), FRAME.sample(frac=1, random_state=0), weights=weights, **coding
    )
    assert other.fit_stats()["df_resid"] == plain.fit_stats()["df_resid"]
    np.testing.assert_allclose(fitted(other), fitted(plain), atol=1e-6)


@given(intercepts, terms, codings, st.sampled_from([1, 2]), st.sampled_from(["classical", "HC1"]))
def test_no_test_depends_on_the_coding(intercept, terms, coding, kind, cov):
    tables = [fit(intercept, terms, cov=cov, **options).anova(type=kind) for options in ({}, coding)]
    pd.testing.assert_frame_equal(*(table[["df", "sum_sq", "f"]] for table in tables), atol=1e-7)


@given(intercepts, terms, weights, codings, st.data())
def test_an_added_variable_slope_is_the_coefficient(intercept, terms, weights, coding, data):
    model = fit(intercept, terms, weights=weights, **coding)
    estimates = model.coefficients()["estimate"].dropna()
    name = data.draw(st.sampled_from(list(estimates.index)))
    points = model.added_variable(name)
    weighted = points["x"] * (FRAME.loc[points.index, "w"] if weights else 1)
    assert weighted @ points["y"] / (weighted @ points["x"]) == pytest.approx(estimates[name], abs=1e-8)


@given(intercepts, terms, term, codings)
def test_the_formula_gives_the_model_back(intercept, terms, dropped, coding):
    model = fit(intercept, [*terms, "z"], **coding).update(f". ~ . - {':'.join(dropped)}")
    again = lmw.lm(model.formula, FRAME, **coding)
    assert (again.formula, again.terms) == (model.formula, model.terms)
    pd.testing.assert_frame_equal(again.coefficients(), model.coefficients(), atol=1e-7)


def test_update_leaves_the_model_alone_and_none_clears_an_option():
    model = lmw.lm("z ~ x", FRAME, weights="w", subset="c")
    changed = model.update("log(.) ~ . * a", weights=None, subset=None)
    assert (model.formula, changed.formula) == ("z ~ x", "log(z) ~ x + a + x:a")
    pd.testing.assert_series_equal(changed.fit_stats(), lmw.lm(changed.formula, FRAME).fit_stats())


@pytest.mark.parametrize("method", ["coefficients", "coding", "added_variable", "partial_residuals", "update"])
@pytest.mark.parametrize("argument", ["typo", 95, pd.NA, np.arange(2)])
def test_odd_arguments_raise_model_errors(method, argument):
    with pytest.raises(lmw.ModelError):
        getattr(lmw.lm("y ~ x + a", FRAME), method)(argument)


def test_a_logical_column_can_be_the_response_and_then_a_factor(penguins):
    data = penguins.assign(heavy=penguins["mass"] > 4000)
    swapped = lmw.lm("heavy ~ flipper", data).update("flipper ~ heavy")
    assert swapped.coefficients().equals(lmw.lm("flipper ~ heavy", data).coefficients())


@pytest.mark.parametrize("formula", ["y ~ x * a + c", "I(1 / z) ~ 0 + a + poly(x, 2)"])
def test_plain_text_fits_any_code_page(formula):
    model = lmw.lm(formula, FRAME, cov="HC3")
    tables = [model.coefficients(effect_sizes=True), model.anova(), model.checks(), model.drop1(), model.equations()]
    for shown in (model, model.notes, model.report(), model.code("r"), model.code("python"), *tables):
        assert str(shown).isascii()


def test_a_dot_leaves_out_the_weights_and_the_clusters():
    assert lmw.lm("y ~ .", FRAME[["y", "x", "w", "b"]], weights="w", cluster="b").terms == ["x"]


@pytest.mark.parametrize(
    ("formula", "subset"),
    [
        ("y ~ Lot Area", None),
        ("Lot Area ~ y", None),
        ("y ~ log(Lot Area)", None),
        ("y ~ z", "Lot Area > 3"),
        ("y ~ z (cm)", None),
    ],
)
def test_an_odd_name_gets_the_advice_to_quote_it(formula, subset):
    with pytest.raises(lmw.ModelError, match=r"backticks: `(Lot Area|z \(cm\))`"):
        lmw.lm(formula, FRAME.rename(columns={"x": "Lot Area", "w": "z (cm)"}), subset=subset)


@pytest.mark.parametrize(
    ("guess", "ours"),
    [
        (lambda model: model.params, r'coefficients\(\)\["estimate"\]'),
        (lambda model: model.resid, r'observations\(\)\["residual"\]'),
        (lambda model: model.aic, r'fit_stats\(\)\["aic"\]'),
        (lambda model: model.fit(), "fitted already"),
        (lambda model: model.anova(typ=2), r"anova\(type=2\)"),
    ],
)
def test_a_guess_from_elsewhere_is_told_our_way(guess, ours):
    with pytest.raises((AttributeError, lmw.ModelError), match=ours):
        guess(lmw.lm("y ~ x", FRAME))


def test_options_complete_with_tab():
    from jedi import Interpreter

    names = [{"lmw": lmw, "model": lmw.lm("y ~ x", FRAME)}]
    for typed in ("lmw.lm('y ~ x', None, clus", "model.update(clus"):
        assert "cluster=" in [each.name for each in Interpreter(typed, names).complete()]
