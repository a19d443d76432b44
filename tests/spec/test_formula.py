import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lmwidgets as lmw
from lmwidgets import limits

RNG = np.random.default_rng(1)
FRAME = pd.DataFrame(
    {"y": RNG.normal(size=60), "x": RNG.normal(size=60), "z": RNG.uniform(1, 5, 60)}
    | {"a": np.resize(list("pqr"), 60), "b": np.resize(list("uv"), 60)}
)


def estimates(formula):
    return lmw.lm(formula, FRAME).coefficients()["estimate"].to_numpy()


# R: attr(terms(formula, data = frame), "term.labels")
@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("x * a", "x a x:a"),
        ("a:x + x + a", "x a a:x"),
        ("a / b / x", "a a:b a:b:x"),
        ("(a + b) / x", "a b a:b:x"),
        ("a + x %in% a", "a a:x"),
        ("(x + z + a)^2 - x:z", "x z a x:a z:a"),
        ("(x + z)**5", "x z x:z"),
        (". - z", "x a b"),
        ("x + x + x:x", "x"),
        ("x - x + z", "z"),
        ("1", ""),
    ],
)
def test_terms_expand_as_in_r(right, terms):
    assert lmw.lm(f"y ~ {right}", FRAME).terms == terms.split()


@pytest.mark.parametrize(
    ("right", "intercept"), [("0 + x", 0), ("x - 1", 0), ("-1 + x", 0), ("x + 0", 0), ("x - 1 + 1", 1), ("x - 0", 1)]
)
def test_the_last_word_on_the_intercept_counts(right, intercept):
    assert len(estimates(f"y ~ {right}")) == 1 + intercept


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("I(x^2 + 1)", "x**2 + 1"),
        ("I(-z^2)", "-(z**2)"),
        ("I(2^-z)", "2 ** (-z)"),
        ("I(z %% 2)", "z % 2"),
        ("np.log(z)", "log(z)"),
        ("log(z, 3)", "log(z) / log(3)"),
        ("log(z, base = 10)", "log(z) / log(10)"),
        ("np.power(z, 3)", "z**3"),
        ("np.square(x)", "x**2"),
        ("scale(x)", "(x - x.mean()) / x.std()"),
        ("scale(x, scale = FALSE)", "x - x.mean()"),
        ("poly(z, 1, raw = T)", "z"),
        ('Q("x")', "x"),
        ("I(x * (a == 'p'))", "x * (a == 'p')"),
    ],
)
def test_expressions(written, value):
    column = lmw.lm(f"y ~ {written}", FRAME).design_matrix().iloc[:, 1]
    np.testing.assert_allclose(column, FRAME.eval(value, engine="python"))


@pytest.mark.parametrize(
    ("formula", "named"),
    [
        ("x + z", "needs a response"),
        ("y ~", "Nothing follows"),
        ("y ~ x - typo", "typo"),
        ("y ~ x + y", "is the response"),
        ("a ~ x", "numbers"),
        ("y ~ x^2", r"I\(x\^2\)"),
        ("y ~ 1/x", "reciprocal"),
        ("y ~ x - -z", "minus"),
        ("y ~ x + (1 | a)", "Use lmw.lmer"),
        ("y ~ poly(x, z, degree = 2)", "takes one column"),
        ("y ~ log(x)", "undefined"),
        ("y ~ log(a)", "labels"),
        ("y ~ (x", "brackets"),
        ("y ~ 0", "needs a predictor"),
        ("y ~ eval('x')", "no function"),
        ("y ~ I(x.__class__)", "no column"),
        ("y ~ I([x][0])", "Only columns"),
        ("y ~ I(" + "0 < (" * 25 + "x" + ") < 1" * 25 + ")", "Join comparisons"),
    ],
)
def test_mistakes_are_named(formula, named):
    with pytest.raises(lmw.ModelError, match=named):
        lmw.lm(formula, FRAME)


def joined(operator, count):
    return operator.join(f"v{at}" for at in range(count))


@pytest.mark.parametrize(
    "right",
    [
        ".",
        f"({joined('+', 100)})^50",
        joined(":", limits.VARIABLES_IN_A_TERM + 1),
        "v0" + " " * limits.TEXT_LENGTH,
        "(" * (limits.BRACKET_DEPTH + 1) + "v0" + ")" * (limits.BRACKET_DEPTH + 1),
        f"I({joined('+', limits.EXPRESSION_DEPTH + 2)})",
        "poly(v0, 20):poly(v1, 20):poly(v2, 20)",
    ],
    ids=["dot", "expansion", "interaction", "length", "brackets", "chain", "columns"],
)
def test_limits_refuse(right):
    wide = pd.DataFrame(np.random.default_rng(2).normal(size=(30, limits.TERMS + 2))).add_prefix("v")
    with pytest.raises(lmw.ModelError, match="limit"):
        lmw.lm(f"v{limits.TERMS} ~ {right}", wide)


@pytest.mark.parametrize(
    "factor", ["C(a, Sum)", "C(a, Treatment('q'))", "relevel(a, ref = 'r')", "factor(a, levels = c('r', 'q', 'p'))"]
)
def test_options_inside_a_formula_survive_its_text(factor):
    model = lmw.lm(f"y ~ {factor} * x", FRAME).update(". ~ . + z")
    assert not np.allclose(estimates(model.formula), estimates("y ~ a * x + z"))
    pd.testing.assert_frame_equal(lmw.lm(model.formula, FRAME).coefficients(), model.coefficients())


def test_an_overridden_option_leaves_the_text():
    model = lmw.lm("y ~ C(a, Sum)", FRAME)
    assert model.update(reference={"a": "p"}).formula == "y ~ C(a, Sum)"
    assert model.update(contrasts={"a": "helmert"}).formula == "y ~ factor(a)"


WORDS = "x z a b y . 0 1 1e308 'p' `x` + - * : / ^ ** %in% ~ ( ) [ ] , = == < & | ! not in I( log( C( poly( c( scale("
soup = st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join) | st.text(max_size=12)
leaves = st.sampled_from(["x", "z", "a", "b", "1", "0", "2", "'p'", "TRUE", "1e200"])
operators = st.sampled_from(["+", "-", "*", ":", "/", "^", "%in%", "==", "<", "&", "|", ","])
calls = st.sampled_from(["", "", "I", "-", "!", "log", "exp", "scale", "poly", "factor", "is.na", "C", "c"])
trees = st.recursive(
    leaves,
    lambda inner: st.builds("{}({})".format, calls, inner) | st.builds("{} {} {}".format, inner, operators, inner),
    max_leaves=6,
)


@settings(max_examples=400)
@given(soup | trees, st.sampled_from(["y ~ {}", "y ~ I({})", "{} ~ x"]))
@pytest.mark.filterwarnings("error")
def test_any_formula_is_refused_or_reads_back(text, pattern):
    try:
        model = lmw.lm(pattern.format(text), FRAME)
    except lmw.ModelError:
        return
    pd.testing.assert_frame_equal(lmw.lm(model.formula, FRAME).coefficients(), model.coefficients())


@settings(max_examples=400)
@given(soup | trees)
@pytest.mark.filterwarnings("error")
def test_any_subset_is_refused_or_accounts_for_its_rows(text):
    try:
        model = lmw.lm("y ~ x", FRAME, subset=text)
    except lmw.ModelError:
        return
    lost = len(FRAME) - int(model.fit_stats()["n"])
    assert not lost or model.notes[0].startswith(f"{lost} row")
