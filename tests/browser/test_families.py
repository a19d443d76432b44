"""Logistic and count models, by clicks."""

from benchmarks.lab import run, settle
from tests.browser.conftest import PENGUINS
from tests.browser.screen import control, estimate, expect, figure, in_sight, open_tab, picture, press, type_formula


def choose(page, label, value):
    control(page, label).select_option(value)
    settle(page)


def test_a_logistic_model_from_the_response_menu(notebook):
    page = notebook(PENGUINS + "ex = lmw.explore('flipper ~ mass + species', penguins)\nex")
    choose(page, "Response", "sex")
    expect(control(page, "Family")).to_have_value("binomial")
    expect(control(page, "Family").locator("option[value=poisson]")).to_be_disabled()
    expect(estimate(page, "mass")).to_have_text("0.007373")
    for label in ("Family", "Event", "Coefficients"):
        assert in_sight(control(page, label)), label
    for label in ("Added variable", "Component + residual"):
        assert in_sight(figure(page, label).first.locator("canvas")), label
    assert in_sight(control(page, "Draw on the link's scale"))
    curves = picture(page, "ANCOVA")
    press(page, "Draw on the link's scale")
    expect(figure(page, "ANCOVA: log odds of sex = male")).to_be_visible()
    assert picture(page, "ANCOVA") != curves
    type_formula(page, "flipper ~ mass")
    expect(page.locator(".lmw").get_by_role("alert")).to_contain_text("from 0 to 1")
    assert run(page, "print(ex.model.formula)") == "sex ~ mass + species"


def test_overdispersed_counts_are_cured_in_one_click(notebook):
    page = notebook("import lmwidgets as lmw\nex = lmw.explore('ticks ~ humidity + habitat', lmw.datasets.ticks())\nex")
    choose(page, "Family", "poisson")
    choose(page, "Exposure", "metres")
    open_tab(page, "Diagnostics")
    poisson = picture(page, "Rootogram")
    press(page, "Use negative binomial")
    expect(control(page, "Family")).to_have_value("negative_binomial")
    assert picture(page, "Rootogram") != poisson
    press(page, "Undo")
    expect(page.get_by_text("Overdispersed", exact=True)).to_be_visible()


def test_the_subsets_of_a_logistic_model_are_searched_and_loaded(notebook):
    formula = "sex ~ mass + species + bill_depth + year"
    page = notebook(PENGUINS + f"ex = lmw.explore('{formula}', penguins, family='binomial')\nex")
    open_tab(page, "Select")
    page.locator(".lmw").get_by_text("All subsets", exact=True).click()
    expect(page.get_by_text("the limit is 4,096 models")).to_be_visible()
    press(page, "Run the search")
    best = control(page, "Best models")
    expect(best).to_contain_text("Pseudo-R²")
    assert in_sight(best.get_by_role("button").first)
    best.get_by_role("button").first.click()
    settle(page)
    assert run(page, "print(ex.model.formula)") == "sex ~ mass + bill_depth"  # as by AICc in R


def test_a_menu_that_is_put_back_at_once_is_not_lost(notebook):
    page = notebook(PENGUINS + "ex = lmw.explore('mass ~ flipper', penguins)\nex")
    control(page, "Transform of flipper").evaluate(
        """menu => {
          for (const option of ["log", "none"]) {
            menu.value = option;
            menu.dispatchEvent(new Event("change", {bubbles: true}));
          }
        }"""
    )
    settle(page)
    assert run(page, "print(ex.model.formula)") == "mass ~ flipper"
    press(page, "Undo")
    assert run(page, "print(ex.model.formula)") == "mass ~ log(flipper)"
