import numpy as np
import pytest

import lmwidgets as lmw
from lmwidgets import limits
from lmwidgets.fit import orthonormal
from lmwidgets.fit.fit import Fit
from lmwidgets.stats import validation


@pytest.fixture
def birds(penguins):
    frame = penguins.dropna().iloc[::3]
    return frame.assign(nest=(frame["flipper"] % 7).astype(int), tag=(frame["mass"] // 25 % 40).astype(str) + "t")


def by_refitting(model, frame, held_out, weights=None):
    errors = []
    for labels in held_out:
        predicted = model.update(exclude=labels, cluster=None).predict(frame.loc[labels])["estimate"]
        errors.append(frame.loc[labels, "mass"] - predicted)
    errors = np.concatenate(errors)
    weights = None if weights is None else frame.loc[np.concatenate(held_out), weights]
    return [np.average(errors**2, weights=weights) ** 0.5, np.average(np.abs(errors), weights=weights)]


@pytest.mark.parametrize("weights", [None, "bill_depth"])
@pytest.mark.parametrize("cluster", [None, "nest"])
def test_leaving_one_out_equals_refitting(birds, weights, cluster):
    model = lmw.lm("mass ~ flipper * sex + species", birds, weights=weights, cluster=cluster)
    held_out = [list(labels) for labels in birds.groupby(cluster or birds.index).groups.values()]
    assert model.cross_validate("loo")[["rmse", "mae"]].tolist() == pytest.approx(
        by_refitting(model, birds, held_out, weights)
    )


@pytest.mark.parametrize("right", ["flipper + species", "flipper + factor(tag)", "species * island + flipper"])
@pytest.mark.parametrize("weights", [None, "bill_depth"])
def test_folds_without_refitting_equal_those_with(monkeypatch, birds, right, weights):
    monkeypatch.setattr(orthonormal, "CHUNK", 7)
    fit = lmw.lm(f"mass ~ {right}", birds, weights=weights)._fit
    folds = validation._assign(fit, 5, 0)
    quick, slow = (validation._errors(fit, way(fit, folds)) for way in (type(fit).held_out, Fit.held_out))
    assert vars(quick) == pytest.approx(vars(slow))


def test_folds_are_seeded_and_keep_clusters_whole(birds):
    model = lmw.lm("mass ~ flipper", birds, cluster="nest")
    assert model.cross_validate(3).equals(model.update().cross_validate(3))
    assert not model.cross_validate(3).equals(model.cross_validate(3, seed=1))
    assert model.cross_validate(7)["rmse"] == pytest.approx(model.cross_validate("loo")["rmse"])


def test_a_row_alone_in_its_level_is_counted_and_told(birds):
    birds.loc[birds.index[0], "island"] = "Lone"
    for folds in (5, "loo"):
        errors = lmw.lm("mass ~ island", birds).cross_validate(folds)
        assert errors["n"] == len(birds) - 1
        assert "1 row cannot be predicted" in repr(errors)


def test_scoring_the_models_own_rows_gives_its_r2(penguins):
    model = lmw.lm("log(mass) ~ flipper + sex", penguins, weights="year")
    scored = model.score(penguins)
    assert scored[["r2", "n"]].tolist() == pytest.approx(model.fit_stats()[["r2", "n"]].tolist())
    assert "11 rows left out" in repr(scored)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, _: model.cross_validate(500), "more than the model's 111 rows"),
        (lambda model, _: model.cross_validate(1), "2 or more"),
        (lambda model, _: model.cross_validate("all"), "'loo'"),
        (lambda model, _: model.cross_validate(seed=-1), "seed"),
        (lambda model, frame: model.score(frame.drop(columns="mass")), "need the column 'mass'"),
        (lambda model, frame: model.score(frame.assign(mass=0)), "undefined"),
        (lambda model, _: model.flexibility("sex"), "factor"),
        (lambda model, _: model.flexibility("flipper", most=50), "most="),
    ],
)
def test_bad_input_is_refused(birds, call, message):
    with pytest.raises(lmw.ModelError, match=message):
        call(lmw.lm("log(mass) ~ flipper + sex", birds), birds)


def test_too_many_refits_are_refused(monkeypatch, birds):
    monkeypatch.setattr(limits, "REFITTED_FOLDS", 20)
    with pytest.raises(lmw.ModelError, match="limit of 20"):
        next(Fit.held_out(lmw.lm("mass ~ flipper", birds)._fit, None))
    with pytest.raises(lmw.ModelError, match="each of 21 folds"):
        lmw.glm("mass ~ flipper", birds, "gamma").cross_validate(21)


def test_an_offset_does_not_count_as_explained(birds):
    model = lmw.lm("log(mass) ~ sex + offset(log(flipper))", birds)
    assert model.score(birds)["r2"] == pytest.approx(model.fit_stats()["r2"])
    assert model.cross_validate("loo")["r2"] < model.fit_stats()["r2"]


def test_score_can_leave_out_unseen_levels(birds):
    model = lmw.lm("mass ~ species", birds, subset="species != 'Gentoo'")
    assert model.score(birds, unseen="nan")["n"] == model.fit_stats()["n"]


def test_a_curve_replaces_the_predictors_terms_and_stops_where_the_data_do(birds):
    model = lmw.lm("mass ~ log(flipper) * sex + year", birds)
    table = model.flexibility("flipper", "poly", most=4)
    assert table.loc[2, "formula"] == "mass ~ poly(log(flipper), 2) + sex + year + poly(log(flipper), 2):sex"
    assert table.loc[1, "rmse"] == pytest.approx(model.cross_validate()["rmse"])
    assert table["training_rmse"].is_monotonic_decreasing
    assert list(model.flexibility("year", "poly").index) == [1, 2]


def test_a_generalised_model_is_also_scored_by_its_deviance(birds):
    model = lmw.glm("I(mass > 4000) ~ flipper", birds, family="binomial")
    assert model.score(birds)["mean_deviance"] == pytest.approx(model.fit_stats()["deviance"] / model.fit_stats()["n"])
    assert model.cross_validate()["mean_deviance"] > model.score(birds)["mean_deviance"]
