import numpy as np
import pytest

import lmwidgets as lmw


def test_a_sequence_is_tested_with_the_largest_variance_in_either_order(frame):
    models = [lmw.lm(f"y ~ {terms}", frame) for terms in ("1", "a", "a + g")]
    expected = models[-1].anova(type=1).iloc[:2]
    np.testing.assert_allclose(lmw.compare(*models)[["f", "p_value"]][1:], expected[["f", "p_value"]])
    np.testing.assert_allclose(lmw.compare(models[::-1])["f"][1:], expected["f"][::-1])


def test_differences_weights_likelihood_ratio_and_coefficients(frame):
    small, large = lmw.lm("y ~ a", frame), lmw.lm("y ~ a + d", frame)
    table, gap = lmw.compare(small=small, large=large), large.fit_stats() - small.fit_stats()
    assert table["delta_aic"].max() == pytest.approx(abs(gap["aic"]))
    assert table.loc["small", "weight_bic"] == pytest.approx(1 / (1 + np.exp(-gap["bic"] / 2)))
    assert table.loc["large", "lr"] == pytest.approx(2 * gap["log_lik"])
    np.testing.assert_allclose(table.coefficients["large"], large.coefficients()[["estimate", "std_error"]])
    assert np.isnan(table.coefficients.loc["d", ("small", "estimate")])


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"cov": "HC3"}])
def test_nesting_is_judged_by_column_space(frame, options):
    def compare(*sides):
        return lmw.compare([lmw.lm(f"y ~ {side}", frame, **options) for side in sides]).iloc[1]

    expected = lmw.lm("y ~ total + a", frame, **options).anova().loc["a", "f"]
    assert compare("total", "a + b")["f"] == pytest.approx(expected)
    assert compare("total + a", "total")["f"] == pytest.approx(expected)
    assert compare("site", "factor(site)")["df"] == 10
    assert compare("poly(a, 2)", "a + I(a^2)")["df"] == 0
    assert np.isnan(compare("e", "a + b + c + g")["f"])


@pytest.mark.parametrize("shuffled", [False, True])
def test_models_are_refitted_on_the_rows_that_they_share(frame, shuffled):
    other = frame[frame.site > 1].sample(frac=1, random_state=0) if shuffled else frame
    small, large = lmw.lm("y ~ total", frame, exclude=[2, 3]), lmw.lm("y ~ a + b + gappy", other, subset="site > 1")
    shared = frame.drop([2, 3]).query("site > 1").dropna()
    table, expected = lmw.compare(small, large), lmw.compare([lmw.lm(m.formula, shared) for m in (small, large)])
    np.testing.assert_allclose(table[["n", "aic", "f"]], expected[["n", "aic", "f"]])
    assert table["f"].iloc[1] > 0
    assert f"the {len(shared)} rows that all share" in repr(table)


def test_a_column_that_changed_between_fits_is_not_the_same_term(frame):
    table = lmw.compare(lmw.lm("y ~ e", frame), lmw.lm("y ~ e + a + b + c", frame.assign(e=frame.d)))
    assert table["f"].isna().all()


def test_different_responses_and_weights_are_not_ranked(frame):
    model = lmw.lm("y ~ a", frame)
    others = {
        "responses differ": model.update("exp(y) ~ a + b"),
        "weights differ": model.update(weights="w"),
        "different values of y": lmw.lm("y ~ a + b", frame.assign(y=frame.y * 2)),
    }
    for reason, other in others.items():
        table = lmw.compare(model, other)
        assert table[["aic", "delta_aic", "weight_aic", "f"]].isna().all(axis=None)
        assert reason in repr(table)


def test_names_stay_text(frame):
    model = lmw.lm("y ~ a", frame)
    assert "<b>" not in lmw.compare({"one": model, "<b>": model})._repr_html_()


def test_what_cannot_be_compared_is_refused(frame):
    halves = [lmw.lm("y ~ a", frame, subset=f"h == '{level}'") for level in "uv"]
    for models in ([], [halves[0], "y ~ b"], halves):
        with pytest.raises(lmw.ModelError):
            lmw.compare(*models)
