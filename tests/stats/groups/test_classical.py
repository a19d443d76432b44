import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw


@pytest.fixture
def visits():
    x = [1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30]
    y = [0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.07, 3.14, 1.28]
    z = [1.1, 0.9, 1.7, 2.2, 1.0, 2.3, 1.4, 3.3, 1.2]
    frame = pd.DataFrame({"v": x + y + z, "g": np.repeat(list("xyz"), 9), "id": list("abcdefghi") * 3})
    return frame.sample(frac=1, random_state=0)


def test_two_groups(penguins, agrees_with_r):
    table = lmw.group_tests("mass ~ sex", penguins)
    agrees_with_r(table, "two_groups")
    agrees_with_r(table.drop("Mann-Whitney"), "intervals")
    assert table.loc["Pooled t", "comparison"] == "female − male"
    assert table.equals(lmw.lm("mass ~ sex", penguins).group_tests())


def test_one_sided_and_exact(visits, agrees_with_r):
    table = lmw.group_tests("v ~ g", visits, subset="g != 'z'", alternative="greater")
    agrees_with_r(table, "two_small_groups")
    assert table.loc["Welch t", ["alternative", "conf_high"]].tolist() == ["mean of x > mean of y", np.inf]
    turned = lmw.group_tests("v ~ g", visits, subset="g != 'z'", alternative="less", reference={"g": "y"})
    np.testing.assert_allclose(turned["p_value"], table["p_value"])


def test_three_groups(birds, agrees_with_r):
    agrees_with_r(lmw.group_tests("mass ~ species", birds), "three_groups")


def test_rows_are_paired_by_id_and_not_by_order(visits, agrees_with_r):
    strays = pd.DataFrame({"v": [9.0, 8, 7], "g": list("xxy"), "id": ["j", None, None]})
    table = lmw.group_tests("v ~ g", pd.concat([visits, strays]), subset="g != 'z'", paired="id")
    agrees_with_r(table, "paired")
    assert "3 rows" in table.attrs["notes"][0]
    agrees_with_r(lmw.group_tests("v ~ g", visits, paired="id"), "repeated")


@pytest.mark.parametrize("factor", ["sex", "species"])
def test_a_robust_model_adds_its_own_test(birds, factor):
    model = lmw.lm(f"mass ~ {factor}", birds, cov="HC3")
    expected = model.fit_stats()["p_value"]
    assert model.group_tests().loc["Linear model, HC3", "p_value"] == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("y", "g"), [([1, 2, 3, 4], "aaab"), ([1, 1, 2, 2], "aabb"), ([1, 1, 2, 2, 3], "aabbc"), ([1, 2], "ab")]
)
def test_degenerate_groups_leave_the_rank_test(y, g):
    table = lmw.group_tests("y ~ factor(g)", {"y": y, "g": list(g)})
    assert np.isnan(table["p_value"].iloc[1]) and np.isfinite(table["p_value"].iloc[2])
    assert "undefined" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("mass ~ sex + species", {}, "one factor"),
        ("mass ~ year", {}, r"factor\(g\)"),
        ("mass ~ species", {"alternative": "less"}, "two levels"),
        ("mass ~ sex", {"weights": "flipper"}, "no weights"),
        ("mass ~ sex", {"paired": True}, "names the column"),
        ("mass ~ sex", {"paired": "island"}, "several rows"),
    ],
)
def test_bad_input(birds, formula, options, message):
    with pytest.raises(lmw.ModelError, match=message):
        lmw.group_tests(formula, birds, **options)
