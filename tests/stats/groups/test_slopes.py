import numpy as np
import pytest

import lmwidgets as lmw

LINES = "mass ~ flipper * species + sex"


def test_slopes_and_their_differences(birds, agrees_with_r):
    model = lmw.lm(LINES, birds, contrasts={"species": "helmert"})
    agrees_with_r(model.slopes("flipper", by="species"), "slopes")
    agrees_with_r(model.slope_differences("flipper", "species", "holm"), "slope_differences")


def test_a_curve_has_the_slope_of_its_tangent(birds, agrees_with_r):
    table = lmw.lm("mass ~ poly(flipper, 2) * species", birds).slopes("flipper", by="species")
    agrees_with_r(table, "slopes_curved", rtol=1e-4)
    assert "tangents" in table.attrs["notes"][0]


def test_slopes_per_unit_of_a_transform(birds, agrees_with_r):
    model = lmw.lm("mass ~ log(flipper) * species", birds)
    per_log = model.slopes("log(flipper)", by="species")
    agrees_with_r(per_log, "slopes_per_log")
    near_zero = model.slopes("flipper", by="species", at={"flipper": 0.001})
    np.testing.assert_allclose(near_zero["estimate"], per_log["estimate"] * 1000, rtol=1e-7)


def test_slopes_at_values_of_a_number(birds, agrees_with_r):
    model = lmw.lm("mass ~ flipper * bill_depth + sex", birds)
    agrees_with_r(model.slopes("flipper", by="bill_depth", at={"bill_depth": [14, 20]}), "slopes_by_number")


def test_parallel_lines(birds):
    model = lmw.lm("mass ~ flipper + species", birds)
    assert model.slopes("flipper")["estimate"]["flipper"] == pytest.approx(model.coefficients()["estimate"]["flipper"])
    table = model.slope_differences("flipper", "species")
    assert (table["estimate"] == 0).all() and table["p_value"].isna().all()
    assert "no flipper:species interaction" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    "right",
    ["flipper * species", "flipper + species", "species / flipper", "0 + species + flipper", "species", "flipper"],
)
def test_equal_slopes_is_the_same_from_any_of_the_models(penguins, agrees_with_r, right):
    model = lmw.lm(f"mass ~ {right} + sex", penguins)
    agrees_with_r(model.equal_slopes("flipper", "species"), "equal_slopes")
    agrees_with_r(model.update(cov="HC3").equal_slopes("flipper", "species"), "equal_slopes_robust")


@pytest.mark.parametrize("curve", ["poly(flipper, 2)", "flipper + I(flipper^2)"])
def test_equal_curves(birds, agrees_with_r, curve):
    agrees_with_r(lmw.lm(f"mass ~ {curve} + species", birds).equal_slopes("flipper", "species"), "equal_curves")


@pytest.mark.parametrize("cov", ["classical", "HC3"])
@pytest.mark.parametrize("moderator", ["m", "log(m)"])
def test_the_slope_is_just_significant_at_the_johnson_neyman_bounds(cov, moderator):
    rng = np.random.default_rng(2)
    x, m = rng.normal(size=200), rng.uniform(1, 5, 200)
    model = lmw.lm(f"y ~ x * {moderator}", {"y": rng.normal(x * (m - 3)), "x": x, "m": m}, cov=cov)
    table = model.johnson_neyman("x", "m")
    assert table["slope"].tolist() == ["negative", "unclear", "positive"]
    assert table["share_of_rows"][0] == np.mean(m < table["high"][0])
    np.testing.assert_allclose(model.slopes("x", by="m", at={"m": table.attrs["bounds"]})["p_value"], 0.05, rtol=1e-6)


def test_bad_options(birds):
    model = lmw.lm("mass ~ flipper + bill_depth + species + I(year > 2007)", birds)
    for call, message in [
        (lambda: model.slopes("species"), "is a factor"),
        (lambda: model.slopes("year"), "steps"),
        (lambda: model.slope_differences("flipper", None), "whose slopes"),
        (lambda: model.johnson_neyman("flipper", "bill_depth"), "do not interact"),
        (lambda: model.equal_slopes("flipper", "bill_length"), "numeric"),
        (lambda: model.equal_slopes("mass", "species"), "response"),
    ]:
        with pytest.raises(lmw.ModelError, match=message):
            call()
