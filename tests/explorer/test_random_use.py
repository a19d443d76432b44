"""Random clicks on awkward frames, and random messages."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lmwidgets as lmw
from lmwidgets.data.table import Table
from lmwidgets.explorer.actions import perform
from lmwidgets.explorer.actions.registry import ACTIONS
from lmwidgets.explorer.cache import FitCache
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.short_formula import short_formula
from lmwidgets.explorer.state import State
from lmwidgets.explorer.views.coefficients import coefficients
from lmwidgets.fitting import fit_model
from lmwidgets.wording import number
from tests.explorer.driver import Driver

FORMULAS = [
    "y ~ .", "y ~ 1", "y ~ 0 + g", "y ~ 0 + x", "y ~ x:g", "y ~ x * g * flag", "log(y) ~ log(x) * g", "y ~ x * z",
    "y ~ x + I(x^2) + g", "y ~ poly(x, 2) * g", "y ~ x + z + total", "total ~ x + z", "y ~ g * h", "y ~ when + g",
    "y ~ I(x > 5) + I(x * z)", "y ~ x + factor(dose) + dose", "y ~ x:I(g == 'a') + g", "flag ~ x", "y ~ g / h",
    "I(y / x) ~ z", "y ~ g", "sqrt(y) ~ ns(x, df=2) * g + flag", "log(y) ~ z + g + offset(log(x))", "I(1 / y) ~ g + h",
]  # fmt: skip
TYPED = ["y ~", "x > 4", "g != 'a'", "g == 'b'", "z < 0", "dose in [1, 2]", "", "1", "-1", "-1/2", "1e9", "x"]


def awkward(rows, seed):
    rng = np.random.default_rng(seed)
    x, z = rng.gamma(3, 2, rows).round(2), rng.normal(size=rows).round(2)
    frame = pd.DataFrame(
        {
            "y": np.exp(rng.normal(2 + x / 10, 0.3)),
            "x": x,
            "z": z,
            "total": x + z,
            "g": rng.choice(["a", "b ", "c"], rows),
            "h": ["<b>lone</b>", *rng.choice(["$u$", "v`"], rows - 1)],
            "flag": rng.random(rows) < 0.4,
            "dose": rng.choice([0, 1, 2], rows).astype("int8"),
            "gappy 50%": pd.array(np.where(rng.random(rows) < 0.3, None, rng.normal(size=rows)), dtype="Float64"),
            "kind": rng.choice(["p", "q", None], rows),
            "when": pd.Timestamp("2021-03-01") + pd.to_timedelta(rng.integers(400, size=rows), unit="D"),
            "utm": (6.2e6 + rng.normal(size=rows) * 50).astype("float32"),
            "count": rng.negative_binomial(2, 2 / (2 + x / 2)),
            "tries": rng.integers(30, 40, rows),
            "same": 1.0,
            "id": [f"row {at}" for at in range(rows)],
        }
    )
    return frame.set_axis(np.arange(rows) // 2)


def random_action(driver, rng):
    roll = rng.random()
    if roll < 0.12:
        return ["set", "tab", rng.choice(driver.screen["root"]["tabs"])]
    if roll < 0.24:
        return [*rng.choice(driver.find(type="textbox"))["action"], rng.choice(TYPED)]
    if roll < 0.30:
        return ["formula", rng.choice(FORMULAS)]
    if roll < 0.34 and (linked := driver.find(linked=True)):
        return [
            "brush",
            rng.choice(linked)["id"],
            -1e9,
            rng.uniform(0, 6),
            rng.uniform(-1, 10),
            1e9,
            rng.random() < 0.3,
        ]
    if roll < 0.37:
        return ["pick", rng.randrange(driver.fit.table.length), True]
    if roll < 0.42 and (dragged := [node for node in driver.find() if isinstance(node.get("drag"), dict)]):
        return [*rng.choice(dragged)["drag"]["action"], rng.uniform(-5, 30)]
    if roll < 0.45:
        return ["follow", rng.choice([*driver.fit.design.names, "x", "g"])]
    # Choosing the kind first keeps long menus from crowding out the buttons.
    actions = driver.actions()
    kind = rng.choice(sorted({action[0] for action in actions}) + ["set"] * 6 + ["predictor", "interaction"] * 2)
    return rng.choice([action for action in actions if action[0] == kind] or actions)


def check_against_a_fresh_fit(driver, frame):
    fit = driver.fit
    fresh = fit_model(Table(frame), fit.spec)
    assert driver.one(label="Family")["value"] == fit.spec.family
    np.testing.assert_allclose(
        fit.decomposition.r @ fit.coefficients @ (fit.decomposition.r @ fit.coefficients),
        np.sum(fresh.effects**2),
        rtol=1e-4 if fit.spec.is_least_squares else 1e-2,
        atol=0 if fit.spec.is_least_squares else 1e-2,
    )
    assert fit.design.names == fresh.design.names
    assert (fit.n, fit.rank) == (fresh.n, fresh.rank)
    assert driver.one(label="Formula")["value"] == short_formula(fresh)
    if driver.screen["root"]["tab"] == "Model" and not fresh.is_exact:
        cache = FitCache()
        state = State(cache.adopt(fresh), settings=driver.state.settings)
        context = Context(state, driver.explorer._channel.layout, cache)
        expected = [row["cells"] for row in coefficients(context)["children"][0]["rows"]]
        for shown, cells in zip(driver.table("Coefficients"), expected, strict=True):
            assert shown[0] == cells[0]["text"]
            is_rounding_error = (
                abs(fresh.coefficients[fresh.column(shown[0])]) * fresh.decomposition.norms[fresh.column(shown[0])]
                < 1e-6
            )
            numbers = [cell if isinstance(cell, str) else cell["text"] for cell in cells[1:3]]
            assert shown[1:3] == numbers or is_rounding_error or is_close(shown[1:3], numbers)


def is_close(shown, expected):
    """A value on the edge between two roundings may go either way."""
    first, second = ([float(text.replace("−", "-").replace(",", "")) for text in texts] for texts in (shown, expected))
    return first == pytest.approx(second, rel=1.1e-2) and number(first[0], 2) == number(second[0], 2)


def wander(driver, frame, rng, steps):
    for _ in range(steps):
        before, action = driver.state, random_action(driver, rng)
        driver.act(*action).settle()
        assert "fault in lmwidgets" not in json.dumps(driver.screen), (action, driver.formula)
        if driver.error:
            assert driver.state is before
        check_against_a_fresh_fit(driver, frame)
        if driver.fit.spec != before.spec and action[0] not in ("undo", "redo") and rng.random() < 0.2:
            after = driver.fit
            assert driver.act("undo").fit.spec == before.spec
            assert driver.formula == before.model.formula_text
            assert driver.act("redo").settle().fit.spec == after.spec


@pytest.mark.parametrize(("rows", "seed", "steps"), [(9, 1, 120), (24, 2, 120), (80, 3, 160), (40_000, 4, 25)])
def test_random_clicks_never_break_it(drive, rows, seed, steps):
    frame = awkward(rows, seed)
    wander(drive("y ~ x + g", frame), frame, random.Random(seed), steps)


@pytest.mark.parametrize(
    ("formula", "family", "rows", "steps"),
    [
        ("flag ~ x + g", "binomial", 14, 70),
        ("kind ~ x * g", "binomial", 90, 70),
        ("cbind(count, tries - count) ~ z + g", "quasibinomial", 30, 50),
        ("count ~ z + h + offset(log(x))", "poisson", 40, 70),
        ("count ~ x + g", "negative_binomial", 60, 50),
        ("y ~ x + g", "gamma", 30, 50),
        ("flag ~ x + g", "binomial", 12_000, 15),
    ],
)
def test_random_clicks_never_break_a_family(drive, formula, family, rows, steps):
    frame = awkward(rows, rows)
    wander(drive(formula, frame, family=family), frame, random.Random(rows), steps)


@pytest.mark.parametrize(
    ("formula", "family", "rows"),
    [
        ("flag ~ x * g + z", "binomial", 9),
        ("kind ~ x + z + total + `gappy 50%`", "binomial", 60),
        ("count ~ 0 + h + z + offset(log(x))", "negative_binomial", 40),
        ("y ~ 1", "gamma", 30),
    ],
)
def test_random_clicks_never_break_a_search_of_subsets(drive, formula, family, rows):
    frame, rng, loads = awkward(rows, rows), random.Random(rows), 0
    driver = drive(formula, frame, family=family)
    for _ in range(8):
        driver.tab("Select").act("set", "search kind", "subsets").act("set", "scope", "model")
        driver.act("search", "subsets").settle()
        assert "fault in lmwidgets" not in json.dumps(driver.screen), driver.formula
        if links := [action for action in driver.actions() if action[0] == "load"]:
            loads += not driver.act(*rng.choice(links)).settle().error
            check_against_a_fresh_fit(driver, frame)
        wander(driver, frame, rng, 2)
    assert loads


WORDS = st.sampled_from(
    ["x", "g", "a", "y", "x:g", "log", "sum", "tab", "Select", "step", "ancova/0", "Model 1", "mean"]
)
VALUES = st.one_of(WORDS, WORDS, st.text(max_size=12), st.booleans(), st.integers(), st.integers(-2, 5), st.floats())
JSON = st.recursive(
    st.none() | VALUES, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner), max_leaves=8
)
BY_TYPE = {
    str: st.one_of(WORDS, WORDS, st.text(max_size=12)),
    bool: st.booleans(),
    int: st.integers(-3, 30),
    float: st.floats(),
}
WELL_TYPED = st.sampled_from(sorted(ACTIONS)).flatmap(
    lambda name: st.tuples(
        st.just(name), *(st.one_of(*(BY_TYPE[kind] for kind in kinds)) for kinds in ACTIONS[name][1])
    )
)


@pytest.fixture(scope="module")
def shared():
    explorer = lmw.explore("y ~ x + g", awkward(30, 5))
    yield Driver(explorer)
    explorer.close()


@settings(max_examples=600)
@given(WELL_TYPED | JSON | st.tuples(st.sampled_from(sorted(ACTIONS)), VALUES, VALUES))
def test_an_action_gives_a_state_or_a_model_error(shared, action):
    channel = shared.explorer._channel
    try:
        assert isinstance(perform(channel._click_context(shared.state), action), State)
    except lmw.ModelError as error:
        assert str(error)


KEYS = ["level", "x", "by", "facet", "search", "anova", "compared", "within", "worked", "coded", "paired", "scope"]
KEYS += ["at x", "at g", "draft g", "values z", "page predictors", "page coefficients", "group x", "search kind"]
KEYS += ["subject", "units", "axes", "crossed", "bent", "open table", "file table", "page component plots"]


@settings(max_examples=60)
@given(
    st.sampled_from(["Model", "Coding", "Groups", "Predict", "Select"]), st.dictionaries(st.sampled_from(KEYS), VALUES)
)
def test_any_settings_still_give_a_frame(shared, tab, values):
    for key, value in [*values.items(), ("tab", tab)]:
        shared.act("set", key, value)
    assert shared.screen["root"]["cards"]
    assert "fault in lmwidgets" not in json.dumps(shared.screen)


@given(
    st.fixed_dictionaries(
        {}, optional=dict.fromkeys(["actions", "numbers", "client", "version", "row", "serial"], JSON)
    ),
    st.sampled_from(["act", "peek", "poll", "row", "hello", "other"]),
)
def test_malformed_messages_leave_the_model_alone(shared, fields, kind):
    before = shared.formula
    shared.send(kind=kind, **fields)
    assert shared.formula == before
