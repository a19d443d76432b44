from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.stats.coding import model_equation
from lmwidgets.stats.meaning import meanings

RNG = np.random.default_rng(6)
FRAME = pd.DataFrame({name: RNG.uniform(1, 5, 48) for name in "xz"} | {"g": list("abc") * 16, "h": list("uv") * 24})
GM = "The geometric mean of y is"


def meaning(formula, y, name, **options):
    """`y` is the exact truth, so the numbers in the words are known."""
    frame = FRAME.assign(b=(FRAME["g"] == "b") * 1, c=(FRAME["g"] == "c") * 1, v=(FRAME["h"] == "v") * 1)
    return lmw.lm(formula, frame.assign(y=frame.eval(y)), **options).coefficients().loc[name, "meaning"]


@pytest.mark.parametrize("response", ["log(y)", "log2(y)", "log10(y)", "log(y, 3)", "I(100 * log(y))", "I(-log10(y))"])
def test_the_base_of_the_response_does_not_matter(response):
    words = meaning(f"{response} ~ x + g", "1.031 ** x", "x")
    assert words == f"{GM} 3.1% higher per unit of x, at equal g (change in {response} per unit of x)"


@pytest.mark.parametrize("term", ["log(x)", "log2(x)", "log10(x)", "log(x, 3)", "I(-log(x) / 2)"])
def test_nor_does_that_of_a_predictor(term):
    assert meaning(f"y ~ {term}", "-5 * log(x) / log(2)", term).startswith("Mean y is 5 lower per doubling of x (")
    assert meaning(f"log10(y) ~ {term}", "x ** 3", term).startswith(f"{GM} 8 times as high per doubling of x (")


@pytest.mark.parametrize(
    ("formula", "y", "name", "words"),
    [
        ("log(y) ~ g", "591 * 0.88 ** b", "Intercept", f"{GM} 591, at g = a (mean log(y))"),
        ("log(y) ~ g", "591 * 0.88 ** b", "g[T.b]", f"{GM} 12% lower for b than for a (b − a, in log(y))"),
        ("log(y) ~ 0 + g", "591 * 0.5 ** b", "g[a]", f"{GM} 591 in g = a"),
        ("log(y) ~ g", "0.003 ** b", "g[T.b]", f"{GM} 0.003 times as high for b as for a"),
        ("log(y) ~ g", "2e30 ** b", "g[T.b]", f"{GM} 2e30 times as high"),
        ("log(y) ~ I(x / 1000)", "3 ** x", "I(x / 1000)", "Change in log(y) per unit of I(x / 1000)"),
        ("log(y + 1) ~ x", "1.5 ** x - 1", "x", "The geometric mean of y + 1 is 50% higher per unit of x"),
        ("log1p(y) ~ log1p(x)", "x", "log1p(x)", "The geometric mean of y + 1 is 2 times as high per doubling of x +"),
        ("log(y) ~ x * h", "1.1 ** x * 1.2 ** (x * v)", "x", f"{GM} 10% higher per unit of x, at h = u"),
        ("log(y) ~ x * h", "1.2 ** (x * v)", "x:h[T.v]",
         "The geometric mean ratio of y per unit of x is 20% higher for v than for u"),
        ("log(y) ~ g * h", "3 ** (b * v)", "g[T.b]:h[T.v]",
         "The geometric mean ratio of y for b against a is 3 times as high for v as for u"),
        ("y ~ z * log2(x)", "4 * z * log(x) / log(2)", "z:log2(x)",
         "The change in y per doubling of x is 4 higher per unit of z"),
        ("log(y) ~ x * z * h", "2 ** (x * z * v)", "x:z:h[T.v]", "Difference in the change in the slope of x"),
        ("log(y) ~ x + I(x^2)", "2 ** x", "x", "Slope of x where it is 0"),
        ("y ~ x + log(x)", "x + log(x)", "log(x)", "The log(x) part of the curve in x"),
        ("log(y) ~ x + offset(log(z))", "z * 1.2 ** x", "x", "The geometric mean of y / z is 20% higher per unit"),
        ("log10(y) ~ x + offset(log(z))", "10 ** log(z) * 1.2 ** x", "x",
         "The geometric mean of y, apart from the offset, is 20% higher"),
        ("y ~ x + offset(x)", "3 * x", "x", "Change in y less the offset per unit of x"),
    ],
)  # fmt: skip
def test_words(formula, y, name, words):
    assert meaning(formula, y, name).startswith(words)


@pytest.mark.parametrize(
    ("coding", "name", "words"),
    [
        ("helmert", "g[H.b]", "4 times as high for b as for a"),
        ("helmert", "g[H.c]", "8 times as high for c as for the geometric mean of a and b"),
        ("sum", "g[S.a]", "0.25 times as high for a as for the geometric mean of all levels"),
        ("poly", "g.Linear", "16 times as high for c as for a"),
    ],
)
def test_other_codings(coding, name, words):
    assert meaning("log(y) ~ g", "4 ** b * 16 ** c", name, contrasts={"g": coding}).startswith(f"{GM} {words}")


def under_link(link, outcome, noun, right="g + x"):
    """A kind of model whose coefficients are known."""

    class Linked(LeastSquares):
        pass

    Linked.link, Linked.outcome, Linked.ratio_noun = SimpleNamespace(name=link), outcome, noun
    Linked.mean_label = f"P({outcome})" if noun == "odds" else outcome
    y = np.log(0.5 * 2.7 ** (FRAME["g"] == "b") * 0.96 ** FRAME["x"])
    plain = lmw.lm(f"y ~ {right}", FRAME.assign(y=y + np.log(FRAME["z"]) if "offset" in right else y))._fit
    return Linked(plain.table, plain.spec)


def test_odds():
    fit = under_link("logit", "survived = yes", "odds")
    intercept, level, _, slope = meanings(fit)
    odds = "The odds of survived = yes are"
    assert intercept == f"{odds} 0.5, at x = 0 and g = a (log odds)"
    assert level == f"{odds} 2.7 times as high for b as for a, at equal x (b − a, in log odds)"
    assert slope == f"{odds} 4% lower per unit of x, at equal g (change in log odds per unit of x)"
    assert model_equation(fit).startswith("logit P(survived = yes) = −0.6931")


def test_rates():
    fit = under_link("log", "claims", "rate", "g + x + offset(log(z))")
    assert meanings(fit)[1].startswith("The rate of claims per z is 2.7 times as high for b as for a, at equal x")


@pytest.mark.parametrize(("link", "scale"), [("probit", "probit"), ("inverse", "reciprocal of the mean")])
def test_links_that_give_no_ratio(link, scale):
    intercept, level, _, slope = meanings(under_link(link, "y", "mean"))
    assert intercept == f"{scale.capitalize()} of y, at x = 0 and g = a"
    assert level == f"b − a, in the {scale} of y, at equal x"
    assert slope == f"Change in the {scale} of y per unit of x, at equal g"
