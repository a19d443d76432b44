import pytest

import lmwidgets as lmw


def test_the_worst_goes_until_all_are_under_the_limit(frame):
    screened = lmw.lm("y ~ a + b + c + d + e + g + gappy", frame).screen_vif(1.6)
    assert len(screened.path) > 1
    for step in screened.path.index[1:]:
        before = screened.at_step(step - 1).vif()["gvif_per_df"]
        assert screened.path.loc[step, "move"] == f"- {before.idxmax()}"
        assert screened.candidates(step - 1)["gvif_per_df"].to_dict() == pytest.approx(before.to_dict())
    assert screened.vif()["gvif_per_df"].max() <= 1.6


def test_locks_decide_which_aliased_term_goes(frame):
    model = lmw.lm("y ~ a + b + total", frame)
    assert model.screen_vif().terms == ["a", "b"]
    assert model.screen_vif(keep="total").terms == ["a", "total"]
    assert model.screen_vif(keep=model.terms).terms == model.terms


def test_interactions_go_before_their_margins_and_lost_rows_come_back(frame):
    screened = lmw.lm("y ~ a + near * h", frame.assign(near=frame.a + frame.gappy / 100)).screen_vif(keep="a")
    assert screened.path["move"].tolist() == ["start", "- near:h", "- near"]
    assert screened.fit_stats()["n"] == 80


def test_a_limit_that_nothing_can_meet_is_refused(frame):
    with pytest.raises(lmw.ModelError, match="above 1"):
        lmw.lm("y ~ a + b", frame).screen_vif(0.5)


@pytest.mark.parametrize(
    "right", ["far + I(far^2)", "I(far^2) + far", "far * b", "far + b + I(far * b)", "0 + g + far"]
)
def test_structural_inflation_drops_nothing(frame, right):
    model = lmw.lm(f"y ~ {right}", frame.assign(far=frame.a + 50))
    assert model.screen_vif().terms == model.terms


def test_a_square_goes_before_a_column_that_is_really_collinear(frame):
    screened = lmw.lm("y ~ a + near + I(near^2)", frame.assign(near=frame.a + frame.e / 100)).screen_vif()
    assert screened.path["move"].tolist() == ["start", "- I(near^2)", "- near"]
