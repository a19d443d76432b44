from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.spec.coding import CODINGS, level_in_words

MEANS = np.array([1.0, 4.0, 2.0, 9.0])
A, B, C, D = MEANS
NOISE = np.array([1, -1, 1, 0, -1, 2, -2, 1, -1])
FRAME = pd.DataFrame({"g": list("aabbbccdd"), "y": np.repeat(MEANS, [2, 3, 2, 2]) + NOISE})


def estimates(coding, **options):
    return lmw.lm("y ~ g", FRAME, contrasts={"g": coding}, **options).coefficients()["estimate"]


@pytest.mark.parametrize(
    ("coding", "reference", "expected"),
    [
        ("treatment", None, [A, B - A, C - A, D - A]),
        ("treatment", "c", [C, A - C, B - C, D - C]),
        ("simple", "c", [4, A - C, B - C, D - C]),
        ("sum", None, [4, A - 4, B - 4, C - 4]),
        ("sum", "a", [4, B - 4, C - 4, D - 4]),
        ("helmert", "c", [4, (B - A) / 2, (C - (A + B) / 2) / 3, (D - (A + B + C) / 3) / 4]),
        ("helmert_forward", None, [4, A - (B + C + D) / 3, B - (C + D) / 2, C - D]),
        ("difference", None, [4, B - A, C - B, D - C]),
        (
            "poly",
            None,
            [4, MEANS @ [-3, -1, 1, 3] / 20**0.5, MEANS @ [1, -1, -1, 1] / 2, MEANS @ [-1, 3, -3, 1] / 20**0.5],
        ),
    ],
)
def test_each_coding_estimates_what_it_says(coding, reference, expected):
    np.testing.assert_allclose(estimates(coding, reference={"g": reference}), expected, atol=1e-12)


def test_a_matrix_is_used_as_given():
    np.testing.assert_allclose(estimates(np.tril(np.ones((4, 3)), -1)), [A, B - A, C - B, D - C])


def test_a_labelled_matrix_follows_its_labels():
    matrix = lmw.lm("y ~ g", FRAME, contrasts={"g": "helmert"}).coding("g")
    np.testing.assert_allclose(estimates(matrix[::-1]), estimates("helmert"))


def test_planned_comparisons_need_not_be_orthogonal_or_complete():
    found = estimates({"late": {"d": 1, "a": -0.5, "b": -0.5}, "step": {"d": 1, "c": -1}})
    assert found[["g[late]", "g[step]"]].tolist() == pytest.approx([D - (A + B) / 2, D - C])
    assert len(found) == 4


@pytest.mark.parametrize(
    ("coding", "named"),
    [
        (np.eye(3), "4 × 3"),
        (np.ones((4, 3)), "dependent"),
        ([[1], [np.nan], [0], [0]], "finite"),
        ({"one": {"a": 1, "b": -2}}, "sum to"),
        ({"one": {"a": [1, -1]}}, "one weight"),
        ({"one": {"a": 1, "b": -1}, "two": {"a": -2, "b": 2}}, "'two'.*dependent"),
    ],
)
def test_impossible_codings_are_refused(coding, named):
    with pytest.raises(lmw.ModelError, match=named):
        estimates(coding)


@pytest.mark.parametrize(
    ("label", "words"),
    [("Adelie", "Adelie"), ("a + b", "(a + b)"), ("5-9", "(5-9)"), ("(-1, 0]", "(-1, 0]"), ("(a)/(b)", "((a)/(b))")],
)
def test_a_label_never_reads_as_arithmetic(label, words):
    assert level_in_words(label) == words


@pytest.mark.parametrize("coding", ["treatment", "simple", "sum", "helmert", "helmert_forward", "difference"])
def test_a_merged_level_is_bracketed(coding):
    model = lmw.lm("y ~ g", FRAME, contrasts={"g": coding}, merge={"g": {"a + b": ["a", "b"]}})
    words = " ".join(model.coefficients()["meaning"][1:])
    assert words.count("(a + b)") == words.count("a + b") > 0


@pytest.mark.parametrize("name", ["simple", "sum", "helmert", "helmert_forward", "difference"])
def test_the_numpy_source_gives_the_matrix(name):
    coding = CODINGS[name].apply(SimpleNamespace(name="g", levels=list("abcde")), None)
    np.testing.assert_allclose(eval(coding.numpy_matrix, {"np": np}), coding.matrix, atol=1e-15)


@pytest.mark.parametrize(
    "doses",
    [[1, 2, 8], ["1 mg", "2 mg", "8 mg"], pd.to_datetime(["2024-02-29", "2024-03-01", "2024-03-07"])],
    ids=["numbers", "labels", "dates"],
)
def test_poly_values_spaces_the_levels_by_their_numbers(doses):
    frame = pd.DataFrame({"dose": np.repeat(doses, 2), "y": [2, 4, 5, 7, 23, 25]})
    model = lmw.lm("y ~ factor(dose)", frame, contrasts={"dose": "poly_values"})
    from_r = [[-0.4980582, 0.6469966], [-0.3112864, -0.7548294], [0.8093446, 0.1078328]]
    np.testing.assert_allclose(model.coding("dose"), from_r, atol=1e-7)
    assert model.coefficients()["estimate"].iloc[2] == pytest.approx(0, abs=1e-12)


def test_poly_values_needs_a_number_for_each_level():
    with pytest.raises(lmw.ModelError, match="needs a number"):
        estimates("poly_values")
    doses = FRAME.assign(g=FRAME["g"].map(dict(zip("abcd", [1, 2, 4, 8], strict=True))))
    with pytest.raises(lmw.ModelError, match="merged"):
        lmw.lm("y ~ factor(g)", doses, contrasts={"g": "poly_values"}, merge={"g": {"3": [2, 4]}})
