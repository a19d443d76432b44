import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lmwidgets as lmw
from lmwidgets.data.table import Table
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows, Sample
from lmwidgets.stats.scales import response_scale


@pytest.fixture
def birds(penguins):
    return penguins.dropna().assign(late=lambda frame: 3.0 * (frame.year == 2009), flipper=lambda f: f.flipper * 1.0)


def by_brute_force(model, frame, back_transform, weights=None):
    """Differences of averaged predictions, and the delta method from the whole model matrix."""
    fit = model._fit
    scale, predictors = response_scale(fit, back_transform), Predictors.of(fit)

    def average(name, value):
        rows = Rows(fit.sample, Table(frame.assign(**{name: value}), like=fit.table), slice(None))
        matrix, linear = fit.design.matrix(rows), fit.linear_predictor(rows)
        return np.average(np.vstack([scale.inverse(linear), matrix * scale.slope(linear)]), axis=1, weights=weights)

    effects = []
    for name in predictors.names:
        if name in predictors.groups:
            reference, *others = sorted(frame[name].unique())
            effects += [average(name, level) - average(name, reference) for level in others]
        else:
            effects.append((average(name, frame[name] + 1e-4) - average(name, frame[name] - 1e-4)) / 2e-4)
    effects = np.array(effects)
    return effects[:, 0], fit.std_error(effects[:, 1:])


@pytest.mark.parametrize("back_transform", [None, True, "mean"])
@pytest.mark.parametrize(
    "formula",
    [
        "log(mass) ~ flipper * species + sex * late",
        "sqrt(mass) ~ ns(flipper, 3) * sex + log(bill_depth):bill_length + factor(year)",
        "I(-1 / mass) ~ poly(flipper, 2) + flipper:bill_depth + species * sex - 1",
        "log(mass) ~ log(flipper) + I((sex == 'male') * bill_depth) + sex + offset(log(flipper) + late / 9)+ late",
    ],
)
def test_effects_are_averaged_differences_of_predictions(birds, formula, back_transform, monkeypatch):
    model = lmw.lm(formula, birds, weights="bill_length", contrasts={"sex": "sum"})
    estimate, std_error = by_brute_force(model, birds, back_transform, birds.bill_length)
    monkeypatch.setattr(Sample.chunks, "__defaults__", (100, None))
    table = model.marginal_effects(back_transform=back_transform)
    assert list(table.estimate) == approx(list(estimate), rel=1e-5, abs=0)
    assert list(table.std_error) == approx(list(std_error), rel=1e-5, abs=0)


def test_in_an_additive_model_they_are_the_coefficients_with_their_own_df(birds):
    model = lmw.lm("mass ~ flipper + species", birds.assign(nest=np.arange(333) % 12), cluster="nest",
                   reference={"species": "Gentoo"})  # fmt: skip
    table, coefficients = model.marginal_effects(), model.coefficients()[1:]
    assert list(table.index) == ["flipper", "species: Adelie − Gentoo", "species: Chinstrap − Gentoo"]
    np.testing.assert_allclose(table, coefficients[table.columns])


def test_a_logarithm_has_its_slope_in_every_row_of_a_skewed_column():
    random = np.random.default_rng(0)
    x = np.exp(random.normal(0, 3, 500))
    model = lmw.lm("y ~ log(x)", pd.DataFrame({"x": x, "y": np.log(x) + random.normal(size=500)}))
    assert model.marginal_effects().estimate["x"] == approx(model.coefficients().estimate.iloc[1] * np.mean(1 / x))


def test_a_jump_is_no_slope(birds):
    model = lmw.lm("mass ~ flipper + floor(flipper / 10) + I(flipper > 200)", birds)
    assert model.marginal_effects().estimate["flipper"] == approx(model.coefficients().estimate["flipper"])


@pytest.mark.parametrize("right", ["I(flipper > 200)", "sqrt(flipper - 172)", "species * island"])
def test_what_has_no_effect_says_why(birds, right):
    table = lmw.lm(f"mass ~ {right} + bill_depth", birds).marginal_effects()
    assert np.isnan(table.estimate.iloc[0]) and np.isfinite(table.p_value["bill_depth"])
    assert "no estimate" in table.attrs["notes"][-1]
