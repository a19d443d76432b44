import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lmwidgets as lmw
from lmwidgets import limits, work
from lmwidgets.mixed import elimination, likelihood
from tests.mixed.cases import CASES, FOLDER, make_frame, make_model

LME4 = json.loads((FOLDER / "lme4.json").read_text())


@pytest.mark.filterwarnings("ignore:fertiliser interacts")
@pytest.mark.parametrize("is_blockwise", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_it_equals_lme4(monkeypatch, frame, name, is_blockwise):
    if is_blockwise:
        monkeypatch.setattr(elimination, "_DENSE_UP_TO", 0)
    model = make_model(name)
    table, tests, means = model.coefficients(), model.anova(3), model.means("fertiliser")
    groups = model.variance_components().index.unique("group")[:-1]
    effects = [model.random_effects(group).to_numpy() for group in groups]
    values, spreads = (np.concatenate([each[:, start::2].ravel() for each in effects]) for start in (0, 1))
    ours = {
        **table[["estimate", "std_error", "df"]],
        "log_lik": model.fit_stats()["log_lik"],
        "f": tests["f"],
        "f_df": tests["df_resid"],
        "f_in_order": model.anova(1)["f"],
        "mean": means["estimate"],
        "mean_error": means["std_error"],
        "mean_df": means["df"],
        "std_dev": np.sort(model.variance_components()["std_dev"]),
        "effect_range": [values.min(), values.max()],
        "spread_range": [spreads.min(), spreads.max()],
        "fitted": model.predict(frame[::20])["estimate"],
        "population": model.predict(frame[::20], random=False)["estimate"],
    }
    for measure, theirs in LME4[name].items():
        assert_allclose(ours[measure], theirs, rtol=2e-3 if "df" in measure else 2e-5, atol=1e-6, err_msg=measure)


def test_units_and_origins_change_no_test(frame):
    plain = lmw.lmer("height ~ week + (week | plant)", frame)
    moved = lmw.lmer(plain.formula, frame.assign(week=2000 + frame["week"] / 52, height=1e9 + 1e6 * frame["height"]))
    assert_allclose(*(each.coefficients()[["t", "df"]].iloc[1] for each in (plain, moved)), rtol=1e-4)


def test_a_new_coding_takes_no_step_of_the_optimiser(monkeypatch):
    model, points = make_model("slopes"), []
    reduce = elimination.Elimination.reduce
    monkeypatch.setattr(elimination.Elimination, "reduce", lambda *given: points.append(1) or reduce(*given))
    recoded = model.update(reference={"fertiliser": "none"})
    assert len(points) == 1
    assert recoded.fit_stats()["sigma"] == pytest.approx(model.fit_stats()["sigma"])


def test_a_singular_fit_is_a_result_in_words():
    model = make_model("singular")
    assert model.variance_components()["variance"].iloc[0] == 0
    assert "estimated as zero" in " ".join(model.notes)


def test_a_fit_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(likelihood, "_MOST_STEPS", 1)
    with pytest.raises(lmw.ModelError, match="did not converge"):
        make_model("weighted")


def test_a_slow_fit_reports_progress_and_can_be_cancelled(monkeypatch):
    monkeypatch.setattr(likelihood, "_SLOW_FROM", 0)
    token = work.CancellationToken()
    before = work.current_token.set(token)
    try:
        make_model("intercepts")
        assert 0 < token.progress <= 1
        token.cancelled = True
        with pytest.raises(work.Cancelled):
            make_model("intercepts")
    finally:
        work.current_token.reset(before)


@pytest.mark.parametrize(
    ("formula", "options", "reason"),
    [
        ("height ~ week + (1 | one)", {}, "one value"),
        ("height ~ week + (1 | row)", {}, "a group for every row"),
        ("height ~ week + (fertiliser | plant)", {}, "never varies within"),
        ("height ~ week + (factor(week) | plant)", {}, "can identify"),
        ("height ~ plant + (1 | plant)", {}, "is a fixed term"),
        ("height ~ week + (1 | plant) + (1 | bench:plant)", {}, "the same groups"),
        ("height ~ week + (side || plant)", {}, "numbers only"),
        ("height ~ week + (1 | plant) + (1 | week)", {}, "above the limit"),
        ("per_plant ~ week + (1 | plant)", {}, "explain the response exactly"),
        ("height ~ week + (1 | plant)", {"cov": "HC3"}, "takes no cov"),
        ("height ~ week", {}, "needs a random term"),
    ],
)
def test_bad_input_is_refused_with_its_cause(monkeypatch, frame, formula, options, reason):
    monkeypatch.setattr(limits, "CROSSED_EFFECTS", 5)
    frame = frame.assign(one="a", row=frame.index, per_plant=frame.groupby("plant")["height"].transform("mean"))
    with pytest.raises(lmw.ModelError, match=reason):
        lmw.lmer(formula, frame, **options)


def test_groups_as_people_type_them_are_the_same_groups(frame):
    clean = make_model("slopes")
    typed = frame.assign(plant=frame["plant"].where(frame.index % 3 > 0, frame["plant"] + " "))
    model = lmw.lmer(clean.formula, typed)
    pd.testing.assert_frame_equal(model.random_effects(), clean.random_effects())
    assert_allclose(model.predict(typed)["estimate"], clean.observations()["fitted"])


def test_numbered_groups_are_found_whatever_their_type(frame):
    frame["plant"] = frame["plant"].str[1:].astype(int)
    model = lmw.lmer("height ~ week + (1 | plant)", frame)
    for kind in (float, str):
        assert_allclose(model.predict(frame.astype({"plant": kind}))["estimate"], model.observations()["fitted"])


def test_update_changes_the_kind_of_model(frame):
    plain = lmw.lm("height ~ week", frame)
    grouped = plain.update(". ~ . + (1 | plant)")
    assert grouped.fit_stats()["icc"] > 0.5
    assert grouped.update(reml=False).fit_stats()["sigma"] < grouped.fit_stats()["sigma"]
    pd.testing.assert_frame_equal(grouped.update(". ~ . - (1 | plant)").coefficients(), plain.coefficients())


def test_it_can_be_pickled():
    model = make_model("weighted")
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).predict(), model.predict())


def test_variances_that_cannot_be_told_apart_are_refused():
    with pytest.raises(lmw.ModelError, match="cannot tell their variances apart"):
        lmw.lmer("leaf ~ side + (side | plant) + (1 | plant:side)", make_frame())
