import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets import limits
from lmwidgets.fit import clusters, cr2

CASES = json.loads(Path(__file__).with_name("cr2.json").read_text())


@pytest.fixture
def nests(penguins):
    """The columns that cr2.R adds."""
    frame = penguins.dropna()
    nest = "n" + (frame["flipper"] % 14).astype(int).astype(str)
    return frame.assign(
        nest=nest,
        pair=np.arange(1, len(frame) + 1) // 2,
        day="d" + (frame["mass"] // 25 % 24).astype(int).astype(str),
        lopsided=np.where(nest == "n0", 3000, 1) * (frame["bill_length"] - 44),
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['formula']} {case['cluster']} {case['weights']}")
@pytest.mark.parametrize("in_pieces", [False, True])
def test_errors_and_tests_equal_clubsandwich(monkeypatch, nests, case, in_pieces):
    if in_pieces:
        monkeypatch.setattr(cr2, "_ELEMENTS_AT_ONCE", 40)
        monkeypatch.setattr(clusters, "_ROWS_AT_ONCE", 7)
    model = lmw.lm(case["formula"], nests, cluster=case["cluster"], weights=case["weights"])
    table, test = model.coefficients().iloc[1:4], model.anova().loc[case["term"]]
    for column in ("std_error", "df"):
        assert table[column].tolist() == pytest.approx(case[column], rel=1e-5)
    for column in ("f", "df_resid", "p_value"):
        assert test[column] == pytest.approx(case[column], rel=1e-4, abs=0)


def test_every_table_gives_the_same_joint_test(nests):
    small = lmw.lm("mass ~ flipper", nests, cluster="nest")
    large = small.update(". ~ . + species")
    p_values = [
        large.drop1().loc["species", "p_value"],
        small.add1("species").loc["species", "p_value"],
        large.anova(1).loc["species", "p_value"],
        large.test(["species[T.Chinstrap] = 0", "species[T.Gentoo] = 0"])["p_value"].item(),
        lmw.compare(small, large)["p_value"].iloc[1],
        large.partition({"size": "flipper", "kind": "species"}).loc["kind", "p_value"],
    ]
    assert p_values == pytest.approx([CASES[0]["p_value"]] * 6, rel=1e-5)


def test_many_fixed_effects_leave_the_slope_its_error():
    """With a dummy for each cluster, CR2 is that of the rows less their cluster's means."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"c": np.arange(600) // 5, "x": random.normal(size=600), "y": random.normal(size=600)})
    within = frame[["x", "y"]] - frame.groupby("c").transform("mean")
    dummies = lmw.lm("y ~ x + factor(c)", frame, cluster="c").coefficients()
    centred = lmw.lm("y ~ 0 + x", within.assign(c=frame["c"]), cluster="c").coefficients()
    assert dummies.loc["x", ["std_error", "df"]].tolist() == pytest.approx(
        centred.loc["x", ["std_error", "df"]].tolist()
    )
    assert dummies["std_error"].drop("x").isna().all()


@pytest.mark.parametrize("cov", ["CR2", "HC0", "HC1"])
def test_what_rests_on_one_cluster_has_no_error_and_says_why(penguins, cov):
    model = lmw.lm("mass ~ species", penguins, cluster="species", cov=cov)
    assert model.coefficients()[["std_error", "df", "p_value"]].isna().all(axis=None)
    assert model.vcov().isna().all(axis=None)
    assert np.isnan(model.anova().loc["species", "p_value"])
    for table in (model.coefficients(), model.anova(), model.drop1(), model.fit_stats(), model.vcov(), model):
        assert "rests on a single cluster of species" in repr(table)


def test_four_clusters_hold_their_level():
    random, cluster, rejections = np.random.default_rng(1), np.arange(60) // 15, 0
    for _ in range(200):
        x, y = random.normal(size=(2, 4))[:, cluster] + random.normal(size=(2, 60))
        model = lmw.lm("y ~ x", {"x": x, "y": y, "c": cluster}, cluster="c")
        rejections += model.coefficients().loc["x", "p_value"] < 0.05
    assert rejections <= 24


def test_too_few_clusters_for_a_joint_test_say_so(penguins):
    stats = lmw.lm("mass ~ species + flipper + sex", penguins, cluster="year").fit_stats()
    assert np.isnan(stats["f"])
    assert "3 clusters are too few to test 4 coefficients" in repr(stats)


def test_sizes_past_the_limits_are_refused(monkeypatch, nests):
    monkeypatch.setattr(limits, "HTZ_OPERATIONS", 10)
    assert "above the limit" in repr(lmw.lm("mass ~ species", nests, cluster="nest").anova())
    monkeypatch.setattr(limits, "MATRIX_ELEMENTS", 10_000)
    with pytest.raises(lmw.ModelError, match="HC1"):
        lmw.lm("bill_depth ~ day", nests, cluster="flipper")
