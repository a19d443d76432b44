import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmwidgets as lmw

GAP = "species[T.Gentoo] - species[T.Chinstrap]"
MODEL = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins().dropna())


@pytest.mark.parametrize(
    ("cov", "single", "joint"),
    [
        # linearHypothesis(m, "speciesGentoo - speciesChinstrap = 100"), and c("speciesGentoo = 200", "flipper = 45")
        ("classical", (20.087462677, 1.0226499207e-05), (1.30099379613, 0.27365800022)),
        # The same, with white.adjust = "hc3"
        ("HC3", (22.140422372, 3.7376418670e-06), (1.53138974357, 0.21777223705)),
    ],
)
def test_agrees_with_car(cov, single, joint):
    model = MODEL.update(cov=cov)
    row = model.test(f"{GAP} = 100").iloc[0]
    assert (row["t"] ** 2, row["p_value"]) == pytest.approx(single, rel=1e-8)
    for table in [
        model.test("species[T.Gentoo] = 200, flipper = 45"),
        model.test(["species[T.Gentoo] = 200", "flipper = 45", "2 flipper = 90"]),
        model.test([{"species[T.Gentoo]": 1}, {"flipper": 1}], value=[200, 45]),
        model.test(np.eye(4)[[3, 1]], value=[200, 45]),
    ]:
        assert table.iloc[0][["f", "p_value", "df"]].tolist() == pytest.approx([*joint, 2], rel=1e-8)


@pytest.mark.parametrize(
    ("hypothesis", "value"),
    [
        (GAP, 100),
        ("species[T.Gentoo] == 1e2 + `species[T.Chinstrap]`", 0),
        ("-(2*species[T.Chinstrap] − species[T.Gentoo]*2)/2 - 100", 0),
        ({"species[T.Gentoo]": 1, "species[T.Chinstrap]": -1}, 100),
        (pd.Series({"species[T.Gentoo]": 1, "species[T.Chinstrap]": -1}), 100),
        ([0, 0, -1, 1], 100),
    ],
)
def test_every_form_gives_the_same(hypothesis, value):
    assert MODEL.test(hypothesis, value).equals(MODEL.test(f"{GAP} = 100"))


def test_one_sided():
    both, less, greater = (MODEL.test(GAP, 400, side).iloc[0] for side in ("two-sided", "less", "greater"))
    assert (greater["p_value"], less["p_value"]) == pytest.approx((both["p_value"] / 2, 1 - both["p_value"] / 2))
    assert greater["conf_low"] == pytest.approx(MODEL.test(GAP, level=0.9)["conf_low"].item())
    assert (less["conf_low"], greater["conf_high"]) == (-np.inf, np.inf)


def test_names_can_hold_anything():
    rng = np.random.default_rng(0)
    frame = {"y": rng.normal(size=30), "g": ["a", "b] = 1, `c`", "d - 2*e"] * 10}
    frame |= {name: rng.normal(size=30) for name in ("x", "x-1", "2")}
    model = lmw.lm("y ~ g + x + `x-1` + `2`", frame)
    b = model.coefficients()["estimate"].to_numpy()
    row = model.test("g[T.b] = 1, `c`] - g[T.d - 2*e] + x-1 + 2 * `2` = x-10").iloc[0]
    assert (row["estimate"], row["value"]) == pytest.approx((b[1] - b[2] + b[4] + 2 * b[5] - b[3], -10))


def test_only_estimable_sums_are_tested(penguins):
    model = lmw.lm("mass ~ flipper + twice", penguins.assign(twice=2 * penguins["flipper"]))
    assert model.test("flipper")["p_value"].isna().all()
    assert model.test("flipper = twice = 0")["p_value"].isna().all()
    assert model.test("flipper + 2 twice")["t"].item() == pytest.approx(model.coefficients()["t"]["flipper"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fliper = 1"], "Did you mean 'flipper'"),
        (["print(1)"], "no coefficient"),
        (["flipper * flipper"], "not linear"),
        (["flipper / 0"], "divides by zero"),
        (["flipper > 0"], "alternative="),
        (["flipper = 1", 2], "not in both"),
        (["flipper = 1, flipper = 2"], "contradict"),
        (["flipper - flipper"], "not zero"),
        (["flipper, Intercept", 0, "less"], "no direction"),
        (["flipper = 1e999"], "finite"),
        (["(" * 100 + "flipper"], "deep"),
        ([""], "lacks"),
        ([[1, 2]], "4 coefficients"),
        ([None], "finite"),
        (["flipper", [1, 2]], "one number"),
    ],
)
def test_bad_hypotheses(arguments, message):
    with pytest.raises(lmw.ModelError, match=message):
        MODEL.test(*arguments)


@given(st.lists(st.sampled_from([*"+-*/()=,` 2.", "flipper", "Intercept"]), max_size=8).map("".join))
def test_any_text_is_tested_or_refused(text):
    try:
        table = MODEL.test(text)
    except lmw.ModelError:
        return
    assert 0 <= table["p_value"].item() <= 1
