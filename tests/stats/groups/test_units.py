"""Means, comparisons and curves in the data's units, over cells, and with offsets."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lmwidgets as lmw
from lmwidgets.stats.effect import Effect
from lmwidgets.stats.scales import response_scale

pytestmark = pytest.mark.filterwarnings("ignore:.*interacts with")


def test_cells_of_two_factors(birds, agrees_with_r):
    model, cells = lmw.lm("mass ~ species * sex + flipper", birds), ["species", "sex"]
    agrees_with_r(model.means(cells), "cell_means")
    pairs = model.pairwise(cells)
    order = {":".join(cell): at for at, cell in enumerate(model.means(cells).index)}
    agrees_with_r(pairs.sort_values(["level", "versus"], key=lambda own: own.map(order)), "cell_pairs", 1e-5, 1e-8)
    letters = model.letters(cells).letters.set_axis(list(order))
    for pair in pairs.itertuples():
        assert bool(set(letters[pair.level]) & set(letters[pair.versus])) == (pair.p_value >= 0.05)


@pytest.mark.parametrize("control", [("Gentoo", "male"), "Gentoo:male"])
def test_a_cell_as_the_control(birds, control):
    model = lmw.lm("mass ~ species * sex + factor(year)", birds)
    pairs = model.pairwise(["species", "sex"], "dunnett", by="year", control=control)
    assert len(pairs) == 15 and set(pairs.versus) == {"Gentoo:male"}


def test_cohens_d_needs_one_residual_sd(birds):
    assert "cohens_d" not in lmw.lm("mass ~ species", birds, weights="flipper").pairwise("species")
    assert "cohens_d" not in lmw.lm("mass ~ species * flipper", birds).slope_differences("flipper", "species")


def test_roots_are_undone_in_means_but_not_in_differences(birds, agrees_with_r):
    model = lmw.lm("sqrt(mass) ~ species + sex + flipper", birds)
    means = model.means("species", back_transform=True)
    agrees_with_r(means, "means_of_roots")
    assert list(means.raw_mean) == approx(list(np.sqrt(birds.mass).groupby(birds.species).mean() ** 2))
    pairs = model.pairwise("species", back_transform=True)
    assert list(pairs.estimate) == approx(list(model.pairwise("species").estimate))
    assert "stay on the scale of sqrt(mass)" in " ".join(pairs.attrs["notes"])
    smeared = model.means("species", back_transform="mean")
    assert list(smeared.estimate) == approx(list(means.estimate + (model.observations().residual ** 2).mean()))
    assert list(smeared.raw_mean) == approx(list(birds.mass.groupby(birds.species).mean()))


@pytest.mark.parametrize("response", ["scale(mass)", "I(10 - mass / 1000)"])
def test_a_change_of_units_is_undone_everywhere(birds, response):
    changed, plain = (lmw.lm(f"{left} ~ species + flipper", birds) for left in (response, "mass"))
    for call in ("means", "pairwise", "letters"):
        undone = getattr(changed, call)("species", back_transform=True)
        pd.testing.assert_frame_equal(undone, getattr(plain, call)("species"))
    pd.testing.assert_frame_equal(changed.marginal_effects(back_transform=True), plain.marginal_effects())


def test_means_take_the_offset_as_zero(birds, agrees_with_r):
    model = lmw.lm("log(mass) ~ species + ns(bill_depth, 3) + offset(log(flipper))", birds)
    means = model.means("species", back_transform=True)
    agrees_with_r(means, "means_with_offset")
    assert "log(flipper) at 0" in means.attrs["held"]
    assert list(np.log(means.raw_mean)) == approx(
        list(np.log(birds.mass / birds.flipper).groupby(birds.species).mean())
    )


def test_adjusted_points_lose_the_offset(birds):
    fit = lmw.lm("log(mass) ~ bill_depth + offset(log(flipper))", birds)._fit
    points = Effect(fit, "bill_depth").adjusted_on(response_scale(fit, True), fit.sample.rows())
    assert points == approx((birds.mass / birds.flipper).to_numpy())


def test_curves_at_chosen_values(birds, agrees_with_r):
    model = lmw.lm("sqrt(mass) ~ species + sex + flipper", birds)
    lines = model.curves("flipper", "species", {"flipper": [180, 220]}, back_transform=True)
    assert list(lines) == ["flipper", "species", "estimate", "conf_low", "conf_high"]
    agrees_with_r(lines, "curves")


@pytest.mark.parametrize("term", ["flipper", "log(flipper)", "bs(flipper, df=4)"])
def test_each_curve_spans_its_own_group(birds, term):
    model = lmw.lm(f"mass ~ {term} * sex + species", birds)
    lines = model.curves("flipper", ["species", "sex"], points=7)
    ranges = [frame.groupby(["species", "sex"], observed=True).flipper.agg(["min", "max"]) for frame in (lines, birds)]
    assert ranges[0].to_numpy().tolist() == ranges[1].to_numpy().tolist() and len(lines) == 42
    assert list(lines.conf_high) == approx(list(model.predict(lines).conf_high))


def test_curves_keep_dates_as_dates():
    days = pd.date_range("2024-03-01", periods=9, tz="Europe/Paris")
    lines = lmw.lm("y ~ day", pd.DataFrame({"day": days, "y": np.arange(9) % 4})).curves("day", points=9)
    assert list(lines.day) == list(days)
