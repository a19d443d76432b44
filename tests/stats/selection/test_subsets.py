import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import hadamard

import lmwidgets as lmw
from lmwidgets import limits
from lmwidgets.least_squares import branch_and_bound, subsets
from lmwidgets.work import CancellationToken, Cancelled, current_token

PIECES = ["a", "b", "c", "d", "g", "total", "a*h", "g*h", "b:g", "g:h", "poly(e, 2)", "a*b"]


@settings(max_examples=40)
@given(
    seed=st.integers(0, 1000),
    rows=st.sampled_from([14, 60]),
    pieces=st.lists(st.sampled_from(PIECES), min_size=2, max_size=5, unique=True),
    constant=st.sampled_from("1110"),
    criterion=st.sampled_from(["aic", "aicc", "bic"]),
    weights=st.sampled_from([None, "w"]),
    locks=st.lists(st.integers(0, 9), max_size=1),
    best=st.integers(1, 6),
)
def test_branch_and_bound_finds_what_enumeration_finds(
    simulate, every_submodel, seed, rows, pieces, constant, criterion, weights, locks, best
):
    model = lmw.lm(f"y ~ {constant} + " + " + ".join(pieces), simulate(seed, rows), weights=weights)
    keep = [model.terms[at % len(model.terms)] for at in locks]
    fitted = every_submodel(model, keep)
    values = {t: s[criterion] for t, s in fitted.items() if s["df_resid"] and not np.isnan(s[criterion])}
    with pytest.MonkeyPatch.context() as patch:
        # With many scouts and large batches, trees as small as these would never be pruned or split.
        patch.setattr(subsets, "_BEAM_WIDTH", 3)
        patch.setattr(branch_and_bound, "_BATCH_ELEMENTS", 200)
        table, sizes = model.subsets(criterion, best, keep=keep), model.best_by_size(criterion, keep=keep)
        summed = model.term_weights(criterion, keep=keep)
    assert table[criterion].tolist() == pytest.approx(sorted(values.values())[:best])
    assert table[criterion].tolist() == pytest.approx([values[terms] for terms in table["terms"]])
    least = {size: min(v for t, v in values.items() if len(t) == size) for size in set(map(len, values))}
    assert sizes[criterion].to_dict() == pytest.approx(least)
    shares = {terms: np.exp((min(values.values()) - value) / 2) for terms, value in values.items()}
    expected = [sum(s for t, s in shares.items() if term in t) / sum(shares.values()) for term in model.terms]
    assert summed["weight"].tolist() == pytest.approx(expected, abs=1e-9)
    assert set(summed["models"]) == {len(fitted)}


@pytest.mark.parametrize("blur", [0, 0.3])
def test_bounds_hold_where_they_are_tightest(every_submodel, monkeypatch, blur):
    """With orthogonal columns, the costs of dropping terms simply add up."""
    rng = np.random.default_rng(0)
    columns = hadamard(32)[:, 1:9] + blur * rng.normal(size=(32, 8))
    model = lmw.lm("y ~ .", pd.DataFrame(columns).add_prefix("x").assign(y=rng.normal(size=32)))
    monkeypatch.setattr(subsets, "_BEAM_WIDTH", 3)
    fitted = every_submodel(model)
    least = {size: min(s["aic"] for terms, s in fitted.items() if len(terms) == size) for size in range(9)}
    assert model.best_by_size("aic")["aic"].to_dict() == pytest.approx(least)
    assert model.subsets("aic", 20)["aic"].tolist() == pytest.approx(sorted(s["aic"] for s in fitted.values())[:20])


def test_ranks_by_adjusted_r2(frame, every_submodel):
    model = lmw.lm("y ~ a * h + b + g + d", frame)
    expected = sorted((stats["adj_r2"] for stats in every_submodel(model).values()), reverse=True)
    assert model.subsets("adj_r2", 5)["adj_r2"].tolist() == pytest.approx(expected[:5])


def test_a_row_becomes_a_model_that_has_its_own_rows_and_the_search(frame):
    model = lmw.lm("y ~ a + b + gappy", frame)
    table = model.subsets("bic")
    row = table[["gappy" not in terms for terms in table["terms"]]].iloc[0]
    chosen = model.submodel(row)
    assert chosen.fit_stats()["n"] == 80
    assert chosen.update(complete=["gappy"]).fit_stats()["bic"] == pytest.approx(row["bic"])
    assert "all subsets (BIC) on 68 rows" in " ".join(chosen.notes)


def test_the_smallest_perfect_fit_is_best(frame):
    model = lmw.lm("total ~ c + a + g + b", frame)
    assert model.subsets()["terms"][0] == ("a", "b")
    assert model.term_weights()["weight"][["a", "b"]].tolist() == [1, 1]


def test_badly_conditioned_columns_rank_as_their_own_fits_do(frame, every_submodel):
    model = lmw.lm("y ~ t + I(t^2) + I(t^3) + I(t^4) + b", frame.assign(t=2000 + 10 * frame.a))
    expected = sorted(stats["aicc"] for stats in every_submodel(model).values())
    assert model.subsets()["aicc"].tolist() == pytest.approx(expected[:10], abs=1e-3)


def test_weights_over_the_best_few_bound_what_is_missing(frame, monkeypatch):
    model = lmw.lm("y ~ a + b + c + d + e + g + h", frame)
    exact = model.term_weights()
    monkeypatch.setattr(limits, "WEIGHED_SUBSETS", 4)
    monkeypatch.setattr(limits, "BEST_SUBSETS", 20)
    rough = model.term_weights()
    assert "the best 20 of 128 models" in repr(rough)
    assert ((rough["weight"] - exact["weight"]).abs() <= rough["missing"]).all()


def test_searches_that_cannot_finish_point_to_stepwise():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 46))).add_prefix("x")
    for data in (wide, wide.iloc[:20, :30]):
        with pytest.raises(lmw.ModelError, match="stepwise"):
            lmw.lm("x0 ~ .", data).subsets()


def test_a_search_whose_bounds_cut_too_little_is_refused(frame, monkeypatch):
    monkeypatch.setattr(branch_and_bound, "_QUICK", 5)
    monkeypatch.setattr(limits, "SUBSET_NODES", 10)
    with pytest.raises(lmw.ModelError, match="stepwise"):
        lmw.lm("y ~ a + b + c + d + e + g + h", frame).subsets()


def test_a_search_reports_progress_and_can_be_cancelled(frame):
    model, token = lmw.lm("y ~ a + b + c + d + total", frame), CancellationToken()
    outer = current_token.set(token)
    try:
        model.subsets()
        assert 0 <= token.progress <= 1
        token.cancelled = True
        with pytest.raises(Cancelled):
            model.subsets()
    finally:
        current_token.reset(outer)


@pytest.mark.parametrize("options", [{"best": 0}, {"best": 2.5}, {"criterion": "cp"}, {"keep": ["c"]}, {"keep": [1]}])
def test_bad_options_are_refused(frame, options):
    with pytest.raises(lmw.ModelError):
        lmw.lm("y ~ a + b", frame).subsets(**options)
