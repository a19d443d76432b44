import numpy as np
import pytest

import lmwidgets as lmw
from lmwidgets.stats.selection.scope import read_terms
from lmwidgets.stats.selection.toggles import toggles

MODELS = ["a + g", "a * g + b", "0 + g + h + a", "g:h + a:g", "a + a:g", "a + b + total", "0 + a + a:h", "g:h + h:a:g"]


def change(before, after):
    """df, ΔAIC and F from two separate fits."""
    one, other = before.fit_stats(), after.fit_stats()
    small, large = sorted((one, other), key=lambda stats: -stats["df_resid"])
    df = small["df_resid"] - large["df_resid"]
    extra = small["sigma"] ** 2 * small["df_resid"] - large["sigma"] ** 2 * large["df_resid"]
    f = extra / df / large["sigma"] ** 2 if df else np.nan
    return pytest.approx([df, other["aic"] - one["aic"], f], abs=1e-8, nan_ok=True)


def clicks(model, names):
    return toggles(model._fit, read_terms(model._fit, names, "candidates"))


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("terms", MODELS)
def test_drop1_and_add1_equal_refitting(frame, terms, weights):
    model = lmw.lm(f"y ~ {terms}", frame, weights=weights)
    for sign, table in (("-", model.drop1()), ("+", model.add1("~ a * g * h + b + total + poly(c, 2)"))):
        assert len(table)
        for term, row in table.iterrows():
            assert row[["df", "delta_aic", "f"]].tolist() == change(model, model.update(f". ~ . {sign} {term}"))


def test_marginality_limits_the_moves(frame):
    model = lmw.lm("y ~ a * g + b", frame)
    assert model.drop1().index.tolist() == ["b", "a:g"]
    assert model.add1("~ . + b:g + c * b").index.tolist() == ["c", "g:b"]
    assert model.add1(model).empty


def test_add1_uses_one_set_of_rows(frame):
    table = lmw.lm("y ~ a", frame).add1(["b", "gappy"])
    assert table["n"].tolist() == [68, 68]
    assert "68 rows" in repr(table)


@pytest.mark.parametrize("options", [{"cov": "HC3"}, {"cluster": "site"}, {"cov": "HC1", "weights": "w"}])
@pytest.mark.parametrize("terms", ["a + g + h", "0 + h + g + a", "a + b + total + g + h"])
def test_robust_tests_are_those_of_the_larger_model(frame, terms, options):
    model = lmw.lm(f"y ~ {terms}", frame, **options)
    expected = pytest.approx(model.anova().loc["g", "f"])
    assert model.drop1().loc["g", "f"] == expected
    assert model.update(". ~ . - g").add1(["g", "c"]).loc["g", "f"] == expected
    assert clicks(model.update(". ~ . - g"), ["g"])[0].f == expected
    assert model.drop1().loc["h", "f"] == pytest.approx(
        lmw.lm(model.formula.replace("h + g", "g + h"), frame, **options).anova().loc["h", "f"]
    )


@pytest.mark.parametrize("cov", ["classical", "HC3"])
def test_toggles_agree_with_drop1_and_add1_when_there_are_no_gaps(frame, cov):
    model = lmw.lm("y ~ a * g + b", frame, cov=cov)
    for table in (model.drop1(), model.add1("~ . + c + h + total + b:g")):
        found = [[m.df, m.delta_aic, m.f, m.p_value, m.rows] for m in clicks(model, table.index)]
        np.testing.assert_allclose(found, table[["df", "delta_aic", "f", "p_value", "n"]])


@pytest.mark.parametrize("terms", MODELS)
def test_toggles_take_interactions_and_bring_margins(frame, refit, terms):
    model = lmw.lm(f"y ~ {terms}", frame)
    for move in clicks(model, ["a", "g", "h", "c:h", "a:g", "a:g:h"]):
        names = [variable.label for variable in move.term]
        left = [term for term in model.terms if not set(names) <= set(term.split(":"))]
        if move.adds:
            other = model.update(". ~ . + " + " * ".join(names))
        elif left or not terms.startswith("0"):
            other = refit(model, left)
        else:
            assert "needs a predictor" in move.reason
            continue
        assert [move.df, move.delta_aic, move.f] == change(model, other)


def test_each_toggle_has_its_own_rows_or_its_own_reason(frame):
    model = lmw.lm("y ~ a", frame.assign(name=[f"row {at}" for at in range(80)], same="k"))
    plain, gappy, name, same, logged = clicks(model, ["b", "gappy", "name", "same", "log(c)"])
    assert (plain.rows, gappy.rows) == (80, 68)
    assert [gappy.df, gappy.delta_aic, gappy.f] == change(model.update(complete=["gappy"]), model.update("~ . + gappy"))
    assert "ID" in name.reason and "only the level" in same.reason and "log(c)" in logged.reason


def test_toggles_leave_the_cache_alone(simulate):
    fit = lmw.lm("y ~ a", simulate(rows=400).assign(plot=np.arange(400) % 100))._fit
    before = list(fit.table.recall(("compressed", fit.sample.key)))
    moves = toggles(fit, read_terms(fit, ["factor(plot)", "a", "b", "g"], "candidates"))
    assert [move.df for move in moves] == [99, 1, 1, 2]
    assert fit.table.recall(("compressed", fit.sample.key)) == before


def test_toggles_skip_a_candidate_that_would_take_many_seconds(simulate):
    rows = np.arange(60_000)
    model = lmw.lm("y ~ a + factor(plot)", simulate(rows=60_000).assign(plot=rows % 701, site=rows % 709))
    crossed, plain = clicks(model, ["factor(site)", "b"])
    assert "too large to work out ahead" in crossed.reason
    assert (plain.df, plain.reason) == (1, "")


def test_perfect_fits_have_no_tests(frame):
    table = lmw.lm("total ~ a + b + c", frame).drop1()
    assert table["f"].isna().all()
    assert table.loc["a", "delta_aic"] == np.inf
    assert lmw.lm("total ~ a", frame).add1(["b"]).loc["b", "delta_aic"] == -np.inf
