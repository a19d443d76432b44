import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets import limits
from lmwidgets.spec.expression import as_text, parse_expression
from lmwidgets.spec.functions import FUNCTIONS, function_of
from tests.export.running import R_READER, check_python, check_r, run_r

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"y": RNG.normal(size=40), "p": RNG.uniform(0.05, 0.95, 40), "x": RNG.normal(3, 3, 40)})
OPERANDS = {"acosh": "1 + p", "pmin": "x - 1, p", "pmax": "x - 2, 0", "poly": "x + p, 3", "ns": "x, 4", "bs": "x, 5"}
OPERANDS |= dict.fromkeys(("sign", "floor", "ceiling", "trunc", "round", "abs"), "x - 3")
CALLS = [f"{name}({OPERANDS.get(name, '1 - p')})" for name in FUNCTIONS if name != "cbind"]  # only a response
FORMULAS = [f"y ~ {call}" for call in CALLS] + [
    "logit(p) ~ I(2 / plogis(x)^2) + as.numeric(x > 3)",
    "y ~ ns(x) + bs(log(p))",
    "y ~ ns(x, knots=c(-0.5, 4)) * p",
    "y ~ ns(x, df=3, Boundary.knots=c(0, 5))",
    "y ~ bs(x, df=4, degree=2, Boundary.knots=c(0, 5))",
    "y ~ bs(x, knots=3, degree=1)",
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_python_spells_each_function(formula):
    check_python(lmw.lm(formula, FRAME), FRAME)


def test_r_spells_each_function(rscript, tmp_path):
    FRAME.to_csv(tmp_path / "data.csv", index=False)
    models = [lmw.lm(formula, FRAME) for formula in FORMULAS]
    answers = run_r([(model, tmp_path / "data.csv", R_READER) for model in models], tmp_path)
    for model, answer in zip(models, answers, strict=True):
        check_r(model, answer)


@pytest.mark.parametrize("call", CALLS)
def test_each_function_reads_back_and_its_inverse_undoes_it(call):
    expr = parse_expression(call)
    assert parse_expression(as_text(expr)) == expr
    function, values = function_of(expr), np.linspace(0.1, 0.9, 9) + (expr.op == "acosh")
    learned = function.learn(expr, values, call)
    undone = function.invert(function.evaluate(expr, [values] * len(expr.args), learned), learned)
    assert undone is None or undone == pytest.approx(values)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("np.arcsin(np.sqrt(p))", "asin(sqrt(p))"),
        ("qlogis(p)", "logit(p)"),
        ("scipy.special.expit(x)", "plogis(x)"),
        ("np.maximum(x, −1.5e−3)", "pmax(x, -0.0015)"),
        ("np.ceil(x)", "ceiling(x)"),
    ],
)
def test_other_spellings(written, meant):
    assert as_text(parse_expression(written)) == meant


@pytest.mark.parametrize(("typo", "meant"), [("lgo", "log"), ("Log", "log"), ("sqrtt", "sqrt"), ("factr", "factor")])
def test_a_typo_gets_a_suggestion(typo, meant):
    with pytest.raises(lmw.ModelError, match=f"Did you mean '{meant}'"):
        lmw.lm(f"y ~ {typo}(x)", FRAME)


@pytest.mark.parametrize("name", ["probit", "log3", "log1", "loglog", "cot", "sqr", "exp2", "polym", "dlogis", "sinpi"])
def test_another_function_is_not_taken_for_a_typo(name):
    with pytest.raises(lmw.ModelError, match=f"no function '{name}'. Compute it as a column"):
        lmw.lm(f"y ~ {name}(x)", FRAME)


def test_logit_of_percentages_says_what_to_do():
    with pytest.raises(lmw.ModelError, match="divide percentages"):
        lmw.lm("logit(100 * p) ~ x", FRAME)


@pytest.mark.parametrize("operator", ["+", "*", "^", "%%"])
def test_the_longest_chain_works_throughout(operator):
    names = [f"a{at}" for at in range(limits.EXPRESSION_DEPTH)]
    frame = FRAME.join(pd.DataFrame(RNG.uniform(0.9, 1.1, (40, len(names))), columns=names))
    frame[names[1:]] += 5 * np.arange(1, len(names)) * (operator == "%%")
    text = f"I({operator.join(names)})"
    expr, model = parse_expression(text), lmw.lm(f"y ~ {text}", frame)
    assert pickle.loads(pickle.dumps(expr)) == copy.deepcopy(expr) == parse_expression(as_text(expr)) == expr
    assert expr.columns() == tuple(names)
    assert all(names[-1] in model.code(language) for language in ("r", "python", "lmwidgets"))


def test_nested_functions_do_not_multiply_the_code():
    model = lmw.lm(f"y ~ poly({'scale(' * 25}x{')' * 25}, 2)", FRAME)
    assert len(model.code("python")) < 5000
    check_python(model, FRAME)


def test_tests_nested_past_what_pandas_code_can_hold_are_refused():
    model = lmw.lm("y ~ x", FRAME, subset="(" * 14 + "log(abs(x)) > 0" + ") + x > 0" * 14)
    with pytest.raises(lmw.ModelError, match="nests too many"):
        model.code("python")
