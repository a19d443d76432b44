import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw

FULL = "y ~ a * h + b * g + c + d + e"


@pytest.mark.parametrize("criterion", ["aic", "aicc", "bic"])
@pytest.mark.parametrize("direction", ["both", "forward", "backward"])
def test_each_step_takes_the_best_move_until_none_helps(frame, direction, criterion):
    chosen = lmw.lm(FULL, frame, weights="w").step(direction, criterion=criterion)
    path = chosen.path
    assert len(path) > 1
    for step in path.index:
        here, table = chosen.at_step(step), chosen.candidates(step)
        value = here.fit_stats()[criterion]
        assert value == pytest.approx(path.loc[step, criterion])
        deltas = pd.Series({m: here.update(f". ~ . {m}").fit_stats()[criterion] - value for m in table.index})
        np.testing.assert_allclose(table[f"delta_{criterion}"], deltas, atol=1e-8)
        assert deltas.idxmin() == path.loc[step + 1, "move"] if step < path.index[-1] else deltas.min() > 0


@pytest.mark.parametrize("cov", ["classical", "HC3"])
def test_p_value_limits_hold_at_the_end(frame, cov):
    chosen = lmw.lm("y ~ d + e", frame, cov=cov).step(scope=FULL, criterion="p", p_enter=0.1, p_remove=0.15)
    assert chosen.drop1()["p_value"].max() <= 0.15
    assert chosen.add1(FULL)["p_value"].min() >= 0.1


def test_candidate_tables_use_the_covariance(frame):
    model = lmw.lm(FULL, frame, cov="HC3")
    table = model.step().candidates(0).rename(lambda move: move[2:])
    assert table["f"].to_dict() == pytest.approx(model.drop1()["f"].to_dict())


def test_locked_terms_stay_with_their_margins(frame):
    for direction in ("backward", "forward"):
        assert {"b", "g", "b:g", "e"} <= set(lmw.lm(FULL, frame).step(direction, keep=["g:b", "e"]).terms)


def test_the_chosen_model_has_its_own_rows_and_says_how_it_was_chosen(frame):
    start = lmw.lm("y ~ 1", frame)
    chosen = start.step("forward", "~ a + b + c + gappy", "bic")
    assert "gappy" not in chosen.terms
    assert chosen.fit_stats()["n"] == 80
    assert "on 68 rows" in repr(chosen)
    assert "optimistic" in repr(chosen)
    assert start.path is None


def test_aliased_and_needless_terms_go_first(frame):
    assert lmw.lm("y ~ a + b + total + e", frame).step().path.loc[1, "move"] == "- total"
    for criterion in ("aic", "p"):
        assert lmw.lm("total ~ c + a + g + b", frame).step(criterion=criterion).terms == ["a", "b"]
        assert {"a", "b"} == set(lmw.lm("total ~ c + a + g + b", frame).step("forward", criterion=criterion).terms)


def test_more_columns_than_rows_can_only_be_searched_forward():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 30))).add_prefix("x")
    model = lmw.lm("y ~ .", wide.assign(y=wide.x29 + wide.pop("x0") / 10))
    assert model.step("forward", criterion="aicc").path.loc[1, "move"] == "+ x29"
    with pytest.raises(lmw.ModelError, match="forward"):
        model.step()


@pytest.mark.parametrize(
    "options",
    [{"direction": "up"}, {"criterion": "r2"}, {"criterion": "p", "p_enter": 0.5}, {"p_remove": 2}, {"scope": "~ z"}],
)
def test_bad_options_are_refused(frame, options):
    with pytest.raises(lmw.ModelError):
        lmw.lm("y ~ a", frame).step(**options)


def test_a_start_with_no_criterion_is_refused_with_its_size(penguins):
    model = lmw.lm("mass ~ flipper + bill_length + bill_depth", penguins.dropna().head(5))
    with pytest.raises(lmw.ModelError, match="With 4 coefficients on 5 rows, AICc is undefined"):
        model.step(criterion="aicc")
