"""Sample again, the ellipse and the line-up, in JupyterLab."""

import re

import pytest

from benchmarks.lab import settle
from tests.browser.conftest import PENGUINS
from tests.browser.screen import control, expect, figure, in_sight, open_tab, picture, press

MODELS = {
    "lm": "'mass ~ flipper + bill_depth + species', penguins",
    "glm": "'sex ~ mass + bill_depth', penguins, family='binomial'",
    "lmer": "'mass ~ flipper + sex + (1 | island:year)', penguins",
}


def alone(notebook, view, model=MODELS["lm"]):
    return notebook(f"{PENGUINS}lmw.explore({model}, views=['{view}'])")


def overflow(page, selector, side):
    return page.locator(selector).evaluate(f"box => box.scroll{side} - box.client{side}")


@pytest.mark.parametrize("kind", MODELS)
def test_each_fills_the_tab_without_scrolling(notebook, kind):
    page = notebook(f"{PENGUINS}lmw.explore({MODELS[kind]})")
    open_tab(page, "Demos")
    assert overflow(page, ".lmw-tabs", "Width") == 0
    assert in_sight(page.get_by_role("tab", name="Demos"))
    for title, label in {"Sample again": "Sample again", "Ellipse": "Confidence ellipse", "Line-up": "Line-up"}.items():
        control(page, "Demonstration").get_by_text(title, exact=True).click()
        expect(figure(page, label).first).to_be_visible()
        settle(page)
        assert overflow(page, ".lmw-pane", "Height") == 0, title
        assert in_sight(figure(page, label).last.locator("canvas")), title


def test_samples_pile_up_by_keyboard_and_in_presentation_mode(notebook):
    page = alone(notebook, "sample_again")
    press(page, "Presentation mode")
    before = picture(page, "Sample again")
    control(page, "Draw one sample").focus()
    for key in ("Enter", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(figure(page, "Sample again").last).to_contain_text(re.compile(r"\d+ of 12 cover"))
    assert picture(page, "Sample again") != before
    control(page, "How to sample").select_option("shuffle")
    expect(page.locator(".lmw-caption")).to_contain_text("makes the truth 0")


def test_a_long_run_shows_progress_and_can_be_stopped(notebook):
    page = alone(notebook, "sample_again", MODELS["lmer"])
    control(page, "Draw 1,000 more").dblclick()
    expect(page.locator(".lmw-demo")).to_contain_text(re.compile(r"Drawn [1-9]\d* of 2,000"))
    press(page, "Stop")
    expect(control(page, "Stop")).to_have_count(0)
    expect(figure(page, "Sample again").last).to_contain_text(re.compile(r"of \d{1,3} cover"))


def test_the_ellipse_follows_the_chosen_coefficients(notebook):
    page = alone(notebook, "ellipse", "'height ~ left_leg + right_leg + arm_span', lmw.datasets.legs()")
    expect(page.locator(".lmw-caption")).to_contain_text("either could be 0, but not both")
    before = picture(page, "Confidence ellipse")
    control(page, "Coefficient up").select_option("arm_span")
    expect(page.locator(".lmw-caption")).to_contain_text("Only the interval of left_leg")
    assert picture(page, "Confidence ellipse") != before


def test_the_line_up_gives_nothing_away_until_a_plot_is_picked(notebook):
    page = alone(notebook, "lineup")
    plots, revealed = figure(page, "Line-up"), page.locator('figure[aria-label$="the data"]')
    expect(plots).to_have_count(12)
    markup = plots.evaluate_all("figures => figures.map(figure => figure.outerHTML)")
    assert len({re.sub(r"[\d.]+", "", html) for html in markup}) == 1
    plots.nth(4).locator("canvas").click()
    expect(revealed).to_have_count(1)
    press(page, "New line-up")
    expect(revealed).to_have_count(0)
    control(page, "Pick plot 2").press("Enter")
    expect(revealed).to_have_count(1)
