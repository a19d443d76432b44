"""Tables and reports say when a number is not what its name suggests."""

import pickle
import re

import numpy as np
import pytest

import lmwidgets as lmw
from lmwidgets.export.numbers import shown
from tests.export.test_table import notes_of, rows_of


def text_of(model, **options):
    return model.report(**options).to_markdown().replace("\\", "")


@pytest.fixture
def aliased(penguins):
    frame = penguins.assign(kind=np.where(penguins["species"] == "Adelie", "common", "other"))
    return lmw.lm("mass ~ flipper + kind + species", frame)


def test_a_report_marks_what_has_absorbed_an_aliased_coefficient(aliased):
    text = text_of(aliased)
    [row] = [line for line in text.splitlines() if line.startswith("| species: Chinstrap vs Adelie")]
    assert "†" in row and "0.001" not in row
    assert "† Cannot be told apart from the aliased species: Gentoo vs Adelie" in text


def test_terms_within_an_interaction_say_where_they_hold(penguins):
    model = lmw.lm("mass ~ flipper * sex + species", penguins)
    note = "estimates for flipper are at sex = female; those for sex are at flipper = 0."
    assert note in notes_of(lmw.table(model)) and note in text_of(model)
    assert "for Sex are at Flipper = 0" in notes_of(lmw.table(model, labels={"flipper": "Flipper", "sex": "Sex"}))
    assert "interactions" not in notes_of(lmw.table(lmw.lm("mass ~ flipper + sex", penguins)))


@pytest.mark.parametrize("term", ["scale(flipper)", "center(flipper)", "poly(flipper, 2)", "ns(flipper, 3)"])
def test_terms_that_are_learned_from_other_rows(penguins, term):
    model = lmw.lm(f"mass ~ {term}", penguins)
    assert "its own rows" in notes_of(lmw.table(model, model.update(subset="flipper > 190")))
    assert "its own rows" not in notes_of(lmw.table(model, lmw.lm(f"mass ~ {term} + species", penguins.copy())))


def test_models_one_by_one(penguins):
    first, second = lmw.lm("mass ~ flipper", penguins), lmw.lm("mass ~ sex", penguins)
    assert rows_of(lmw.table(first, second)) == rows_of(lmw.table([first, second]))
    with pytest.raises(lmw.ModelError, match="options by name"):
        lmw.table(first, "ci")


@pytest.mark.parametrize("formula", ["log(mass) ~ log(flipper) + species", "log(mass) ~ species * sex"])
def test_a_report_can_be_pickled(penguins, formula):
    report = lmw.lm(formula, penguins).report(labels={"mass": "Mass"})
    assert pickle.loads(pickle.dumps(report)).to_html() == report.to_html()


def test_an_offset_is_told_once_and_names_the_means(penguins):
    text = text_of(lmw.lm("log(mass) ~ species + offset(log(flipper))", penguins), labels={"mass": "Mass"})
    assert text.count("fixed at 1") == 1
    assert "geometric means of Mass per flipper" in text and "means of Mass (" not in text


def test_a_number_with_two_values_has_means(penguins):
    model = lmw.lm("mass ~ flipper + male", penguins.dropna().assign(male=lambda frame: 1 * (frame["sex"] == "male")))
    text = text_of(model)
    assert "for male = 1 vs 0" in text and "per unit of male" not in text


def test_findings_on_spread_under_robust_errors(penguins):
    model = lmw.lm("mass ~ island + species", penguins.assign(mass=penguins["mass"] ** 3))
    text = text_of(model.update(cov="HC3"))
    assert text.count("signs of unequal spread (Bartlett") == 2 and text.count("heavy tails") == 1
    assert "HC3 standard errors already allow for unequal spread" in text and "ω²" not in text
    assert "already allow" not in text_of(model)


def test_an_interval_shows_its_side_of_no_effect():
    assert shown(1.045, 0.023, 0.9997, 1.092, null=1).interval == "0.9997 to 1.092"
    assert shown(25.0, 12.0, -0.02, 50.0, null=0).low == "−0.02"


def test_a_script_says_when_its_fit_cannot_take_raw_rows(penguins):
    curved = lmw.lm("mass ~ ns(flipper, 3)", penguins)
    assert "to_statsmodels()" in curved.code() and "predict" not in lmw.lm("mass ~ flipper", penguins).code()
    new = penguins.dropna().head()
    np.testing.assert_allclose(curved.to_statsmodels().predict(new), curved.predict(new)["estimate"])


def test_a_table_marks_what_has_absorbed_an_aliased_coefficient(aliased):
    table = lmw.table(aliased, stars=True)
    rows = rows_of(table)
    for name in ("species: Chinstrap vs Adelie", "kind: other vs common"):
        assert rows[name][0].endswith("†")
    assert rows["flipper"][0].endswith("***") and "† Cannot be told apart" in notes_of(table)


def test_a_reversal_of_signs_is_told_with_the_estimates(penguins):
    model = lmw.lm("I(1/mass) ~ flipper + sex", penguins)
    assert "1 / mass falls as mass rises" in notes_of(lmw.table(model))
    text = text_of(model)
    assert text.count("falls as") == 1 and text.index("1 / mass falls as") < text.index("Table 1")


def test_leave_one_out_measures(penguins):
    model = lmw.lm("mass ~ flipper + species", penguins)
    errors, table = model.cross_validate("loo"), lmw.table(model, measures=["r2", "loo_rmse", "loo_r2"])
    assert rows_of(table)["Leave-one-out RMSE"] == [f"{errors['rmse']:.1f}"]
    assert rows_of(table)["Leave-one-out R²"] == [f"{errors['r2']:.3f}"]
    assert "leaving out one row at a time" in notes_of(table)


def test_a_logistic_report_has_odds_ratios_and_names_the_other_outcomes(penguins):
    model = lmw.glm("species ~ bill_depth", penguins, "binomial", event="Chinstrap")
    text, ratio = model.report().to_markdown(), model.coefficients(exponentiate=True).loc["bill_depth"]
    assert "species = Chinstrap, against Adelie and Gentoo together" in text
    [row] = [line for line in text.splitlines() if line.startswith("| bill_depth") and " to " in line]
    assert [cell.strip() for cell in row.split("|")[4:6]] == [
        f"{ratio.estimate:.2f}",
        f"{ratio.conf_low:.2f} to {ratio.conf_high:.2f}",
    ]


def test_advice_in_a_paper_holds_no_python(penguins):
    overdispersed = lmw.glm("ticks ~ habitat", lmw.datasets.ticks(), "poisson")
    separated = lmw.glm("(island == 'Biscoe') ~ species", penguins, "binomial")
    text = "".join(f"{model.report()}{lmw.table(model)}" for model in (overdispersed, separated))
    assert "overdispersed" in text and "Separation" in text
    assert not re.search(r"[a-z]=|negative_binomial|quasipoisson", text)


def test_an_exposure_in_other_units_takes_its_label():
    model = lmw.glm("ticks ~ habitat + offset(log(metres / 100))", lmw.datasets.ticks(), "poisson")
    assert "ticks per (Length / 100)" in model.report(labels={"metres": "Length"}).to_markdown()
