import math
import sys

import numpy as np
import pytest

import lmwidgets as lmw
from lmwidgets.export.numbers import shown


def rows_of(table):
    """Each named row's cells, and beneath it under "name." those of the row that continues it."""
    rows, name = {}, ""
    for first, *cells in table.document[0].rows:
        name = first or f"{name}."
        rows[name] = cells
    return rows


def notes_of(table):
    return " ".join(table.document[0].notes)


def test_each_model_has_its_own_rows_and_numbers(penguins):
    simple = lmw.lm("mass ~ flipper", penguins)
    fuller = simple.update(". ~ . + sex")
    table = lmw.table({"Simple": simple, "Fuller": fuller})
    rows, male = rows_of(table), fuller.coefficients().loc["sex[T.male]"]
    assert table.document[0].header == ("", "Simple", "Fuller")
    assert rows["sex: male vs female"] == ["", f"{male.estimate:.0f}"]
    assert rows["sex: male vs female."] == ["", f"({male.std_error:.0f})"]
    assert rows["n"] == ["342", "333"]
    assert rows["R²"] == [f"{model.fit_stats().r2:.3f}" for model in (simple, fuller)]
    assert "AIC can be compared only" in notes_of(table)
    assert "AIC can be" not in notes_of(lmw.table([simple, lmw.lm("mass ~ species", penguins)]))


def test_rows_are_shared_only_by_the_same_comparison(penguins):
    first = lmw.lm("mass ~ species + flipper * sex", penguins)
    second = lmw.lm("mass ~ sex * flipper + species", penguins, reference={"species": "Gentoo"})
    rows = rows_of(lmw.table([first, second], uncertainty="none", measures=[]))
    pairs = ("Chinstrap vs Adelie", "Gentoo vs Adelie", "Adelie vs Gentoo", "Chinstrap vs Gentoo")
    assert list(rows)[1:5] == [f"species: {pair}" for pair in pairs]
    assert rows["species: Chinstrap vs Adelie"][1] == ""
    one, other = rows["flipper × sex: male vs female"]
    assert one == other != ""


def test_intervals_stars_and_digits(penguins):
    model = lmw.lm("mass ~ flipper + species", penguins)
    rows = rows_of(lmw.table(model, uncertainty="ci", level=0.9, stars=True, digits=2))
    gentoo = model.coefficients(0.9).loc["species[T.Gentoo]"]
    assert 0.001 < gentoo.p_value < 0.01
    assert rows["species: Gentoo vs Adelie"] == [f"{gentoo.estimate:.2f}**"]
    assert rows["species: Gentoo vs Adelie."] == [f"[{gentoo.conf_low:.2f}, {gentoo.conf_high:.2f}]"]


@pytest.mark.parametrize(("estimate", "error", "expected"), [
    (40.7054, 3.071, ("40.7", "3.1")), (1234567.8, 2345.6, ("1,234,568", "2346")),
    (201.6123, 0.0012, ("201.6123", "0.0012")),
    (0.00001, 0.25, ("0.000", "0.250")), (1.2346e-9, 2.1e-10, ("1.23e−9", "2.1e−10")),
    (math.inf, math.nan, ("∞", "–")), (math.nan, math.nan, ("–", "–")), (2.0, 0.0, ("2.000", "–")),
])  # fmt: skip
def test_digits_suit_the_error(estimate, error, expected):
    assert shown(estimate, error, estimate - 2 * error, estimate + 2 * error)[:2] == expected


def test_a_large_factor_is_one_row(penguins):
    simple = lmw.lm("mass ~ flipper", penguins.assign(nest=np.arange(344) % 11))
    models = [simple, simple.update(". ~ . + factor(nest) + sex")]
    assert rows_of(lmw.table(models))["nest"] == ["No", "Yes"]
    assert "nest: 10 vs 0" in rows_of(lmw.table(models, max_levels=None))
    rows = rows_of(lmw.table(models, hide=["sex", "Intercept"], measures="n"))
    assert list(rows) == ["flipper", "flipper.", "nest", "sex", "n"]


def test_labels_reach_columns_terms_and_coefficients(penguins):
    model = lmw.lm("log(mass) ~ flipper + I(flipper^2) + ns(bill_depth, df=2) + sex + factor(year)", penguins)
    labels = {"flipper": "Flipper", "mass": "Mass", "sex[T.male]": "Male", "factor(year)": "Season", "island": "unused"}
    table = lmw.table(model, labels=labels, uncertainty="none", measures=[])
    assert list(rows_of(table))[1:7] == [
        "Flipper", "Flipper²", "bill_depth (spline): part 1 of 2", "bill_depth (spline): part 2 of 2", "Male",
        "Season: 2008 vs 2007",
    ]  # fmt: skip
    assert "Response: log(Mass)." in notes_of(table)


def test_the_notes_name_the_models_that_differ(penguins):
    model = lmw.lm("mass ~ flipper + bill_depth", penguins)
    table = lmw.table([model, model.update(cov="HC3"), model.update(cluster="year", weights="bill_length").step()])
    for words in (
        "(1): Standard errors assume independent", "(2): Errors are heteroskedasticity-robust (HC3)",
        "(3): Errors are clustered by year (CR2)", "(3): Rows are weighted by bill_length",
        "(3): The terms were chosen",
    ):  # fmt: skip
        assert words in notes_of(table)
    assert rows_of(table)["Clusters"] == ["", "", "3"]
    assert "(1):" not in notes_of(lmw.table([model, model.update(". ~ . + sex")]))


def test_only_logs_of_ratios_are_exponentiated(penguins):
    logit = lmw.glm("sex ~ bill_depth", penguins, family="binomial")
    common_log, plain = lmw.lm("log10(mass) ~ bill_depth", penguins), lmw.lm("mass ~ bill_depth", penguins)
    slopes = [model.coefficients().estimate["bill_depth"] for model in (logit, common_log, plain)]
    table = lmw.table([logit, common_log, plain], exponentiate=True, digits=4)
    rows = rows_of(table)
    assert rows["bill_depth"] == [f"{math.exp(slopes[0]):.4f}", f"{10 ** slopes[1]:.4f}", f"−{-slopes[2]:.4f}"]
    assert rows["Response"] == ["sex = male", "log10(mass)", "mass"]
    assert rows["R²"][0] == "" and rows["Family"] == ["Binomial", "Gaussian", "Gaussian"]
    assert rows["Link"] == ["logit", "identity", "identity"]
    assert "(1): Estimates are exponentiated, to give odds ratios" in notes_of(table)
    assert "(3): Estimates are not exponentiated" in notes_of(table)


def test_what_cannot_be_estimated_is_explained(frame):
    table = lmw.table([lmw.lm("y ~ x + z + total", frame), lmw.lm("total ~ x + z", frame)], stars=True)
    assert rows_of(table)["total"] == ["–", ""] and rows_of(table)["x."][1] == ""
    assert "(1): A dash" in notes_of(table) and "(2): The fit is perfect" in notes_of(table)


def test_it_prints_on_any_code_page(penguins):
    lines = repr(lmw.table(lmw.lm("mass ~ flipper * sex", penguins), stars=True)).splitlines()
    assert all(line.isascii() for line in lines)
    assert lines[3].split() == ["Intercept", "-5444***"]


@pytest.mark.parametrize(("options", "named"), [
    ({"uncertainty": "sd"}, "uncertainty"), ({"level": 95}, "level"), ({"hide": "fliper"}, "flipper"),
    ({"labels": {"fliper": "F"}}, "flipper"), ({"labels": ["F"]}, "dict"), ({"measures": ["r3"]}, "r3"),
    ({"digits": -1}, "digits"), ({"exponentiate": True}, "logged"), ({"stars": [0.1]}, "stars"),
    ({"latex_label": "a}b"}, "latex_label"), ({"max_levels": "all"}, "max_levels"),
])  # fmt: skip
def test_bad_options_are_named(penguins, options, named):
    with pytest.raises(lmw.ModelError, match=named):
        lmw.table(lmw.lm("mass ~ flipper", penguins), **options)


@pytest.mark.parametrize("models", [[], {}, "y ~ x", [3], None])
def test_it_needs_models(models):
    with pytest.raises(lmw.ModelError, match=r"[Mm]odel"):
        lmw.table(models)


def test_word_without_its_library(penguins, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "docx", None)
    monkeypatch.delitem(sys.modules, "lmwidgets.export.writers.word", raising=False)
    with pytest.raises(lmw.ModelError, match=r"lmwidgets\[word\]"):
        lmw.table(lmw.lm("mass ~ flipper", penguins)).save(tmp_path / "table.docx")
    assert not list(tmp_path.iterdir())
