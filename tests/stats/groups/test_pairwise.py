from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmwidgets as lmw
from lmwidgets.stats.groups.letters import cover_with_cliques, letter_name

TWO = "mass ~ species * sex + flipper"


@pytest.mark.parametrize("adjust", ["holm", "bonferroni", "none", "tukey"])
def test_adjustments_within_another_factor(birds, agrees_with_r, adjust):
    table = lmw.lm(TWO, birds).pairwise("species", adjust, by="sex")
    agrees_with_r(table, adjust, *((1e-5, 1e-7) if adjust == "tukey" else ()))
    assert list(table.index) == ["female"] * 3 + ["male"] * 3


def test_robust_covariance(birds, agrees_with_r):
    with pytest.warns(UserWarning, match="interacts"):
        agrees_with_r(lmw.lm(TWO, birds, cov="HC3").pairwise("species", "holm"), "pairs_robust")


def test_ratios(birds, agrees_with_r):
    model = lmw.lm("log10(mass) ~ species + flipper", birds)
    agrees_with_r(model.pairwise("species", "bonferroni", back_transform=True), "ratios")


def test_dunnett_with_covariates(birds, agrees_with_r):
    model = lmw.lm("mass ~ g + flipper + bill_depth", birds.assign(g=birds["sex"] + " " + birds["species"]))
    table = model.pairwise("g", "dunnett")
    agrees_with_r(table, "dunnett", atol=3e-5)
    assert table.equals(model.pairwise("g", "dunnett", control="female Adelie"))
    assert set(model.update(reference={"g": "male Gentoo"}).pairwise("g", "dunnett")["versus"]) == {"male Gentoo"}


@pytest.mark.parametrize("adjust", ["tukey", "dunnett", "bonferroni", "none"])
def test_an_interval_touches_zero_at_its_own_p_value(birds, adjust):
    model = lmw.lm("mass ~ species + flipper", birds)
    p_value = model.pairwise("species", adjust)["p_value"][0]
    assert model.pairwise("species", adjust, level=1 - p_value)["conf_high"][0] == pytest.approx(0, abs=1e-4)


def test_only_estimable_pairs_count(birds):
    model = lmw.lm("mass ~ species * island", birds)
    table = model.pairwise("species", by="island")
    assert table["estimate"].notna().groupby("island").sum().tolist() == [1, 1, 0]
    np.testing.assert_allclose(table["p_value"], model.pairwise("species", "none", by="island")["p_value"])
    assert model.letters("species", by="island")["letters"].tolist() == ["a", "", "b", "a", "a", "", "", "", ""]


def test_differences_can_be_estimable_when_means_are_not(birds):
    model = lmw.lm("mass ~ sex + species * island", birds)
    assert model.means("sex")["estimate"].isna().all()
    assert model.pairwise("sex")["estimate"][0] == pytest.approx(model.coefficients()["estimate"]["sex[T.male]"])


@pytest.mark.parametrize("adjust", ["tukey", "holm", "bonferroni", "dunnett", "none"])
@pytest.mark.parametrize("repeats", [1, 2])
def test_no_residual_gives_no_test(adjust, repeats):
    frame = pd.DataFrame({"y": [1.0, 2, 4] * repeats, "g": list("abc") * repeats})
    table = lmw.lm("y ~ factor(g)", frame).pairwise("g", adjust)
    assert table["estimate"][:2].tolist() == pytest.approx([1, 3])
    assert table["p_value"].isna().all()


def test_letters_say_what_the_tests_say():
    rng = np.random.default_rng(1)
    codes = np.repeat(np.arange(40), rng.integers(2, 30, 40))
    model = lmw.lm("y ~ factor(g)", {"y": rng.normal(codes / 10), "g": codes})
    letters = model.letters("g")["letters"]
    for pair in model.pairwise("g").itertuples():
        assert set(letters[pair.level]).isdisjoint(letters[pair.versus]) == (pair.p_value < 0.05)


@given(st.integers(1, 12), st.floats(0, 1), st.integers(0, 1000))
def test_cliques_cover_any_graph_and_none_is_spare(size, density, seed):
    upper = np.triu(np.random.default_rng(seed).random((size, size)) < density)
    alike = upper | upper.T | np.eye(size, dtype=bool)
    cover = cover_with_cliques(alike)
    assert np.array_equal(cover.T @ cover, alike)
    for fewer in combinations(range(len(cover)), len(cover) - 1):
        assert not np.array_equal(cover[list(fewer)].T @ cover[list(fewer)], alike)


def test_letters_do_not_run_out():
    assert [letter_name(at) for at in (0, 26, 52, 105)] == ["a", "A", "a2", "b3"]


def test_bad_options(birds):
    model = lmw.lm("mass ~ species + flipper", birds)
    for call, message in [
        (lambda: model.pairwise("species", "scheffe"), "adjustment"),
        (lambda: model.pairwise("species", control="Gentoo"), "dunnett"),
        (lambda: model.pairwise("species", "dunnett", control="Emperor"), "no level"),
        (lambda: model.pairwise("flipper"), "numeric"),
        (lambda: model.letters("species", "dunnett"), "every pair"),
        (lambda: lmw.lm("y ~ factor(g)", {"y": range(1002), "g": [*range(501)] * 2}).pairwise("g"), "limit of 500"),
    ]:
        with pytest.raises(lmw.ModelError, match=message):
            call()
