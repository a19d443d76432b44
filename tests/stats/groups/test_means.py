import numpy as np
import pytest

import lmwidgets as lmw

TWO = "mass ~ species * sex + flipper"


def test_means_within_another_factor(birds, agrees_with_r):
    table = lmw.lm(TWO, birds).means("species", by="sex")
    agrees_with_r(table, "means_by")
    raw = birds.groupby(["sex", "species"])["mass"]
    np.testing.assert_allclose(table["raw_mean"], raw.mean())
    assert table["n"].to_dict() == raw.size().to_dict()


def test_means_at_chosen_values(birds, agrees_with_r):
    table = lmw.lm(TWO, birds).means("species", at={"flipper": 190, "sex": "male"}, level=0.9)
    agrees_with_r(table, "means_at")
    assert table["n"].sum() == (birds["sex"] == "male").sum()
    assert table.attrs["held"] == "at flipper = 190 and sex = male"


def test_proportional_weights_follow_the_joint_frequencies(birds, agrees_with_r):
    model = lmw.lm("mass ~ species + sex * factor(year) + flipper", birds, weights="bill_depth")
    agrees_with_r(model.means("species", weights="proportional"), "means_proportional")
    agrees_with_r(model.means("species", weights="proportional", at={"sex": "male"}), "means_proportional_at")


def test_averaging_over_an_interaction_warns(birds, agrees_with_r):
    with pytest.warns(UserWarning, match="interacts with sex") as caught:
        table = lmw.lm(TWO, birds, cov="HC3").means("species")
    agrees_with_r(table, "means_robust")
    assert table.attrs["notes"][0] == str(caught[0].message)
    assert caught[0].filename == __file__


def test_empty_cells_are_gaps(birds, agrees_with_r):
    table = lmw.lm("mass ~ species * island", birds).means("species", by="island")
    agrees_with_r(table, "means_empty_cells")
    assert table["raw_mean"].isna().equals(table["n"] == 0)


def test_geometric_means(birds, agrees_with_r):
    agrees_with_r(
        lmw.lm("log10(mass) ~ species + flipper", birds).means("species", back_transform=True), "means_logged"
    )


@pytest.mark.parametrize(
    ("response", "slope", "shift"),
    [
        ("log(mass)", 1, 0),
        ("log2(mass)", 1, 0),
        ("log1p(mass)", 1, 1),
        ("log(mass - 2000)", 1, -2000),
        ("log(7000 - mass)", -1, 7000),
        ("I(-log(7000 - mass))", -1, 7000),
        ("I(10 * log10(mass / 1000) + 3)", 0.001, 0),
    ],
)
def test_each_kind_of_logarithm_is_undone(birds, response, slope, shift):
    model = lmw.lm(f"{response} ~ sex", birds)
    table = model.means("sex", back_transform=True)
    geometric = np.exp(np.log(slope * birds["mass"] + shift).groupby(birds["sex"]).mean())
    np.testing.assert_allclose(table["estimate"], (geometric - shift) / slope)
    np.testing.assert_allclose(table["raw_mean"], table["estimate"])
    assert ((table["conf_low"] < table["estimate"]) & (table["estimate"] < table["conf_high"])).all()
    ratio = model.pairwise("sex", back_transform=True).iloc[0]
    assert ratio["estimate"] == pytest.approx(geometric["male"] / geometric["female"])
    assert np.sign(ratio["t"]) == np.sign(ratio["estimate"] - 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"back_transform": "median"}, "None, True, False"),
        ({"weights": "cells"}, "weighting"),
        ({"by": "species"}, "within itself"),
        ({"at": {"flipper": "long"}}, "holds numbers"),
        ({"at": {"flipper": np.inf}}, "finite number"),
        ({"at": {"flipper": [1, 2]}}, "one value"),
        ({"at": {"sex": "mal"}}, "Did you mean 'male'"),
        ({"at": 3}, "takes a dict"),
        ({"level": 95}, "confidence level"),
    ],
)
def test_bad_options(birds, options, message):
    with pytest.raises(lmw.ModelError, match=message):
        lmw.lm("sqrt(mass) ~ species + sex + flipper", birds).means("species", **options)
