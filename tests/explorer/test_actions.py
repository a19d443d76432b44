import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw


def test_a_predictor_takes_its_interactions_with_it(drive):
    explorer = drive("mass ~ flipper * species + sex")
    assert explorer.click("flipper").formula == "mass ~ species + sex"
    assert explorer.click("flipper").formula == "mass ~ flipper + species + sex"


def test_a_predictor_remembers_its_form_and_settings(drive):
    explorer = drive("mass ~ log(flipper) + species + bill_depth + I(bill_depth^2)")
    explorer.click("Reference level of species", "Gentoo").click("Coding of species", "simple")
    before = explorer.explorer.model.coefficients()
    for name in ["flipper", "species", "bill_depth", "bill_depth", "flipper", "species"]:
        explorer.click(name)
    pd.testing.assert_frame_equal(explorer.explorer.model.coefficients(), before)


def test_a_three_way_interaction_is_offered_once_its_parts_are_in(drive):
    explorer = drive("mass ~ flipper * species + sex + flipper:sex")
    assert not explorer.find(label="flipper:species:sex")
    assert explorer.click("species:sex").click("flipper:species:sex").formula.endswith("flipper:species:sex")
    assert explorer.click("flipper:sex").formula == "mass ~ flipper + species + sex + flipper:species + species:sex"


def test_a_bad_formula_keeps_the_last_good_model(drive):
    explorer = drive().click("Formula", "mass ~ fliper")
    assert "Did you mean 'flipper'" in explorer.error
    assert explorer.formula == "mass ~ flipper + species"
    assert not explorer.click("sex").error


def test_a_batch_goes_on_after_a_bad_action(drive):
    explorer = drive()
    explorer.send(
        kind="act",
        client="a",
        numbers=[1, 2, 3],
        actions=[["predictor", "sex", True], ["nonsense"], ["predictor", "year", True]],
    )
    assert explorer.formula == "mass ~ flipper + species + sex + year"
    assert explorer.screen["acknowledged"] == {"a": 3}
    assert "nonsense" in explorer.error


def test_undo_and_redo(drive):
    explorer = drive().click("sex").click("Coding of sex", "sum")
    assert explorer.click("Undo").one(label="Coding of sex")["value"] == "treatment"
    assert explorer.click("Undo").formula == "mass ~ flipper + species"
    assert explorer.one(label="Undo")["off"]
    assert explorer.click("Redo").click("year").one(label="Redo")["off"]


def changes(explorer):
    return {stat["key"]: stat["children"][2]["text"] for stat in explorer.find(style="stat")}


def test_aic_changes_only_between_comparable_models(drive):
    explorer = drive()
    assert changes(explorer.click("year"))["aic"].startswith("▼")
    assert changes(explorer.click("sex"))["aic"] == "not comparable"
    assert changes(explorer)["n"] == "▼ 9"
    shown = changes(explorer.click("Transform of mass", "log"))
    assert (shown["aic"], shown["r2"], shown["sigma"]) == ("not comparable", "", "")


def test_the_ghost_is_the_previous_estimate(drive):
    explorer = drive()
    before = explorer.table("Coefficients")[1][1]
    assert explorer.click("year").find(type="interval")[1]["label"].endswith(f"the estimate was {before}")
    assert all(each["ghost"] is None for each in explorer.click("Response", "bill_depth").find(type="interval"))


def test_recoding_says_that_the_fit_is_the_same(drive):
    explorer = drive()
    assert "the fit is the same" in explorer.click("Coding of species", "helmert").text()
    assert "the fit is the same" not in explorer.act("merge", "species", "Adelie", "Chinstrap").text()


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("log", "log(flipper)"),
        ("log_shifted", "log(flipper + 1)"),
        ("sqrt_reflected", "sqrt(232 - flipper)"),
        ("scale", "scale(flipper)"),
        ("poly3", "poly(flipper, 3)"),
        ("raw2", "poly(flipper, 2, raw=TRUE)"),
    ],
)
def test_a_transform_reaches_every_term_and_is_recognised(drive, kind, text):
    explorer = drive("mass ~ flipper * species").click("Transform of flipper", kind)
    assert explorer.formula == f"mass ~ {text} + species + {text}:species"
    assert explorer.one(label="Transform of flipper")["value"] == kind


def test_a_number_can_be_a_factor_and_back(drive):
    explorer = drive("mass ~ year").click("Transform of year", "factor").click("Reference level of year", "2008")
    assert list(explorer.explorer.model.coefficients().index) == [
        "Intercept",
        "factor(year)[T.2007]",
        "factor(year)[T.2009]",
    ]
    assert explorer.click("Transform of year", "none").formula == "mass ~ year"


def test_an_impossible_transform_is_disabled_with_the_reason(drive, penguins):
    explorer = drive("mass ~ x", penguins.assign(x=penguins["year"] - 2008))
    reasons = {value: reason for value, _, reason in explorer.one(label="Transform of x")["options"]}
    assert "−1" in reasons["log"] and "negative" in reasons["sqrt"] and "3 different" in reasons["poly3"]
    assert not reasons["log_shifted"] and not reasons["poly2"]


def test_a_frame_alone_marks_what_cannot_serve(drive, penguins):
    frame = penguins.assign(
        id=range(344), note=[f"bird {at}" for at in range(344)], site=1, depth=[f"{at},5" for at in range(344)]
    )
    explorer = drive(frame)
    assert explorer.formula == "bill_length ~ 1"
    reasons = {
        name: explorer.one(type="checkbox", label=name)["off"].split(".")[0]
        for name in ["id", "note", "site", "depth", "sex"]
    }
    assert reasons == {"id": "ID", "note": "ID or free text", "site": "constant", "depth": "misread as text", "sex": ""}
    assert ["species", "species", ""] in explorer.one(label="Response")["options"]


def test_a_wide_frame_is_searched(drive):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2000))).add_prefix("c")
    explorer = drive("c0 ~ c1500", frame)
    assert len(explorer.find(type="checkbox")) < 40
    assert explorer.one(type="checkbox", label="c1500")["checked"]
    assert explorer.click("Search columns", "C1999").click("c1999").formula == "c0 ~ c1500 + c1999"
    assert explorer.click("Response", "c1999").formula == "c1999 ~ c1500"


def test_brushing_selects_real_rows_and_one_click_excludes_them(drive, penguins):
    explorer = drive().brush("ancova/0", 225, 240, 0, 9000)
    expected = penguins.index[penguins["flipper"] >= 225]
    assert explorer.explorer.selection.equals(expected)
    assert explorer.table("Selected rows")[0][0] == str(expected[0])
    explorer.click(f"Exclude {len(expected)} rows")
    assert explorer.explorer.model.coefficients().equals(
        lmw.lm(explorer.formula, penguins, exclude=expected).coefficients()
    )
    assert f"{len(expected)} excluded" in explorer.text()
    assert explorer.click("Bring back the excluded rows").explorer.model.fit_stats()["n"] == 342


def test_brushing_a_density_selects_real_rows(drive):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.normal(size=400_000), "y": rng.normal(size=400_000)})
    explorer = drive("y ~ x", frame)
    assert "A sample of the 400,000 rows" in explorer.find(type="figures")[0]["status"]
    explorer.brush("ancova/0", 1, 2, 0, 1).settle()
    assert explorer.explorer.selection.equals(frame.query("1 <= x <= 2 and 0 <= y <= 1").index)
    assert not any(figures["status"] for figures in explorer.find(type="figures"))


def test_excluding_everything_is_refused(drive):
    explorer = drive("mass ~ flipper").brush("ancova/0", -1e9, 1e9, -1e9, 1e9).act("exclude")
    assert explorer.error
    assert explorer.explorer.model.fit_stats()["n"] == 342


def test_level_filters_and_the_subset_box_agree(drive):
    explorer = drive(reference={"species": "Gentoo"}).act("set", "open rows", True).click("Subset", "year > 2007")
    explorer.click("Rows with species = Gentoo")
    assert explorer.one(label="Subset")["value"] == "year > 2007 and species not in ['Gentoo']"
    assert "reference level of species went back to the default" in explorer.text()
    assert explorer.click("Rows with species = Gentoo").one(label="Subset")["value"] == "year > 2007"


def test_weights_and_errors(drive, penguins):
    explorer = (
        drive().act("set", "open errors", True).click("Weights", "bill_depth").click("Cluster errors by", "island")
    )
    expected = lmw.lm(explorer.formula, penguins, weights="bill_depth", cluster="island")
    assert explorer.explorer.model.coefficients().equals(expected.coefficients())
    assert "island" in explorer.act("cov", "HC3").error
    assert explorer.click("Standard errors", "HC0").one(label="Cluster errors by")["value"] == "island"


def test_the_lines_switch_keeps_the_covariates_form(drive):
    explorer = drive("mass ~ log(flipper) + species").settle()
    assert "Equal slopes: F(2, 336)" in explorer.text()
    assert explorer.click("Lines", "means").formula == "mass ~ species"
    assert explorer.one(label="Covariate of the ANCOVA plot")["value"] == "flipper"
    assert explorer.click("Lines", "separate").formula == "mass ~ log(flipper) + species + log(flipper):species"
    assert explorer.click("Lines", "parallel").formula == "mass ~ log(flipper) + species"


@pytest.mark.parametrize("name", ["year", "species", "flipper", "flipper:species"])
def test_the_preview_is_what_the_click_gives(drive, name):
    explorer = drive("mass ~ flipper + I(flipper^2) + species").settle()
    [line] = [line for line in explorer.find(style="line") if line["children"][0]["label"] == name]
    before = explorer.explorer.model.fit_stats()["aic"]
    change = explorer.click(name).explorer.model.fit_stats()["aic"] - before
    assert float(line["children"][1]["text"].replace("−", "-")) == pytest.approx(
        change, abs=0.5 if abs(change) > 100 else 0.05
    )


def test_reordering_changes_only_type_one(drive):
    explorer = drive().tab("ANOVA").click("Type of ANOVA", "all")
    before = {row[0]: row[2:] for row in explorer.table("ANOVA")}
    after = {row[0]: row[2:] for row in explorer.click("Move species up").table("ANOVA")}
    assert list(after) == ["species", "flipper", "Residuals"]
    assert after["species"][0] == "2" and after["species"][1] != before["species"][1]
    assert after["species"][4:] == before["species"][4:]


def test_levels_are_sorted_merged_and_split(drive):
    explorer = drive().tab("Coding").click("Sort the levels of species", "count")
    assert [row[0] for row in explorer.table("Levels of species")] == ["Adelie", "Gentoo", "Chinstrap"]
    explorer.click("Merge Adelie with", "Chinstrap")
    assert [row[:2] for row in explorer.table("Levels of species")] == [
        ["Adelie + Chinstrap", "219"],
        ["Gentoo", "123"],
    ]
    assert len(explorer.click("Split Adelie + Chinstrap").table("Levels of species")) == 3


def test_a_planned_contrast_equals_its_comparison(drive, penguins):
    explorer = drive("mass ~ species").tab("Coding")
    explorer.click("Weight of Gentoo in contrast 1", "1").click("Weight of Adelie in contrast 1", "-1/2")
    assert "does not sum to zero" in explorer.one(label="Use these contrasts")["off"]
    explorer.click("Weight of Chinstrap in contrast 1", "−0,5").click("Use these contrasts")
    expected = penguins.groupby("species")["mass"].mean() @ [-0.5, -0.5, 1]
    assert explorer.explorer.model.coefficients().loc["species[contrast 1]", "estimate"] == pytest.approx(expected)
    explorer.click("Add a contrast")
    for level, weight in {"Gentoo": "2", "Adelie": "-1", "Chinstrap": "-1"}.items():
        explorer.click(f"Weight of {level} in contrast 2", weight)
    assert "dependent" in explorer.one(label="Use these contrasts")["off"]


def test_the_profiler_follows_and_flags_extrapolation(drive, penguins):
    explorer = (
        drive()
        .tab("Predict")
        .act("hold", "flipper", 215)
        .act("hold", "species", 2)
        .act("move_level", "species", "Gentoo", -1)
        .settle()
    )
    expected = explorer.explorer.model.predict({"flipper": 215, "species": "Gentoo"})["estimate"].iloc[0]
    assert explorer.table("Prediction")[0][0] == f"{expected:.0f}"
    assert "Extrapolation" not in explorer.text()
    assert "this combination" in explorer.act("hold", "flipper", 175).settle().text()


def test_a_search_changes_nothing_until_a_model_is_loaded(drive):
    data = lmw.datasets.ecology()
    explorer = drive("biomass ~ .", data).tab("Select").click("Lock ph")
    full = explorer.formula
    assert explorer.click("Run the search").settle().formula == full
    expected = lmw.lm(full, data).step(keep=["ph"])
    assert explorer.click("Go to the end").formula == expected.formula
    assert "optimistic" in str(explorer.explorer.model.summary())
    assert explorer.one(label="Lock slope")


def test_a_search_can_be_cancelled(drive):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 35))).add_prefix("c")
    explorer = drive("c0 ~ .", frame).tab("Select").click("Kind of search", "subsets").click("Run the search")
    explorer.send(kind="poll", serial=explorer.screen["serial"])
    explorer.act(*explorer.one(type="working", text="Searching…")["cancel"]).settle()
    assert "Searching…" not in explorer.text()
    assert not explorer.find(label="Best models")


def test_the_trail_leads_back(drive):
    explorer = drive().click("year").click("sex").tab("Select")
    assert [row[5] for row in explorer.table("Trail")] == ["0.0", "not comparable", "not comparable"]
    assert explorer.click("mass ~ flipper + species + year").formula == "mass ~ flipper + species + year"


def test_only_the_showing_tab_is_computed(drive, monkeypatch):
    from lmwidgets.explorer.views import diagnostics

    calls = []
    monkeypatch.setattr(diagnostics, "leverage_summary", calls.append)
    explorer = drive().click("sex").settle().tab("ANOVA")
    assert not calls
    explorer.tab("Diagnostics")
    assert len(calls) == 1


@pytest.mark.parametrize("rows", [2, 30])
def test_a_perfect_fit_says_so_in_every_tab(drive, rows):
    explorer = drive("y ~ x", pd.DataFrame({"x": np.arange(rows), "y": 3.0 * np.arange(rows) + 1}))
    for tab in explorer.screen["root"]["tabs"]:
        assert ("fit is exact" if rows == 2 else "fit is perfect") in explorer.tab(tab).text()
        assert not explorer.find(type="working")


def test_a_brush_is_not_applied_to_the_plot_that_took_its_place(drive):
    explorer = drive("mass ~ flipper + bill_depth")
    before = explorer.one(key="added/0")["id"]
    assert "no longer showing" in explorer.click("flipper").act("brush", before, -9, 9, -999, 999, False).error


def test_brushing_a_rough_qq_plot_selects_from_all_rows(drive):
    rng = np.random.default_rng(1)
    explorer = drive("y ~ x", pd.DataFrame({"x": rng.normal(size=400_000), "y": rng.normal(size=400_000)}))
    explorer.act("set", "tab", "Diagnostics").brush("diagnostics/1", -9, 9, 2, 9)
    residuals = explorer.explorer.model.observations()["std_residual"]
    assert explorer.explorer.selection.equals(residuals.index[residuals >= 2])
