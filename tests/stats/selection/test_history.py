import copy
import pickle

import pytest

import lmwidgets as lmw


@pytest.fixture
def model(frame):
    return lmw.lm("y ~ a + b + c + e + g", frame)


def told(model):
    """The notes and the report must tell the same story."""
    story = [note for note in model.notes if "search" in note or "by hand" in note or "VIF" in note]
    assert " ".join(story) in " ".join(getattr(part, "text", "") for part in model.report().document)
    return " ".join(story)


def test_only_a_searchs_own_choice_is_credited_to_it(model):
    assert "were chosen by stepwise search (BIC) on 80 rows" in told(model.step(criterion="bic").update(cov="HC3"))
    assert "were chosen by a search of all subsets (AICc)" in told(model.submodel(model.subsets().iloc[0]))


@pytest.mark.parametrize(
    ("take", "words"),
    [
        (
            lambda m: m.step().update(". ~ . + h"),
            "came from stepwise search (AIC) on 80 rows. That model was then edited",
        ),
        (lambda m: m.step().update("I(y^3) ~ ."), "then edited by hand"),
        (lambda m: m.step("forward").at_step(1), "picked by hand at step 1"),
        (lambda m: m.submodel(m.subsets().iloc[-1]), "ranked number 10"),
        (lambda m: m.submodel(m.subsets().iloc[::-1].reset_index().iloc[0]), "ranked number 10"),
        (lambda m: m.submodel(m.best_by_size().loc[1]), "the best with 1 term in"),
        (
            lambda m: m.submodel(["c"], "bic"),
            "picked by hand from the sub-models of y ~ a + b + c + e + g, judged by BIC",
        ),
    ],
)
def test_a_choice_by_hand_is_told_as_one(model, take, words):
    assert words in told(take(model))
    assert "were chosen by" not in told(take(model))
    assert "optimistic" in take(model).notes[-1]


def test_every_search_is_told_in_order(frame):
    story = told(lmw.lm("y ~ a + b + total + e", frame).screen_vif().step())
    assert story.index("VIF screening (limit 10) on 80 rows dropped total.") < story.index("stepwise")


def test_screening_that_drops_nothing_brings_no_caution(model):
    assert model.screen_vif().notes == ["VIF screening (limit 10) on 80 rows dropped no term."]


@pytest.mark.parametrize("clone", [lambda model: pickle.loads(pickle.dumps(model)), copy.deepcopy])
def test_a_copy_keeps_the_fit_and_the_path(model, clone):
    chosen = model.update(cov="HC3").step()
    copied = clone(chosen)
    assert copied.coefficients().equals(chosen.coefficients())
    assert copied.path.equals(chosen.path)
    assert copied.candidates(0).equals(chosen.candidates(0))
    assert copied.notes == chosen.notes
