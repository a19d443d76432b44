"""Saved pages in a browser, and each lesson's exercises on its own."""

import html
import re

import pytest
from playwright.sync_api import expect

import lmwidgets as lmw
from demo_notebooks.make_pages import LESSONS, exercises_of, write_lesson
from tests.browser.screen import control, drag, estimate, figure, in_sight
from tests.explorer.saved_page import SavedPage


def use(widget, step):
    if step.label == "Views":
        widget.get_by_role("tab", name=step.value, exact=True).click()
    elif step.label == "Formula":
        menu = control(widget, "Saved models")
        options = menu.locator("option").all_text_contents()
        menu.select_option(index=next(at for at, text in enumerate(options) if _is_model(text, step.value)))
    elif step.value is None:
        control(widget, step.label).or_(widget.get_by_role("button", name=step.label, exact=True)).first.click()
    elif control(widget, step.label).evaluate("element => element.tagName") == "SELECT":
        control(widget, step.label).select_option(step.value)
    else:
        control(widget, step.label).locator(f'button[value="{step.value}"]').click()


def _is_model(title, formula):
    """A title spells out each `*`, so it is known by its words."""
    title = re.sub(r" \((\w+: |\d+ excluded).*\)$", "", title)
    return set(re.findall(r"\w+", title)) == set(re.findall(r"\w+", formula))


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)
def test_a_lesson_can_be_done_on_its_page(page, tmp_path, lesson):
    path = write_lesson(lesson, tmp_path, max_states=8)
    widgets = dict(re.findall(r'id="cell-(\d+)".*?srcdoc="(.*?)"', path.read_text(encoding="utf-8"), re.DOTALL))
    assert widgets
    for widget in widgets.values():
        SavedPage(html.unescape(widget)).check()

    errors = []
    page.on("pageerror", errors.append)
    page.set_default_timeout(10_000)
    page.goto(path.as_uri())
    for at in widgets:
        widget = page.frame_locator(f"#cell-{at}").locator(".lmw")
        expect(widget.locator(".lmw-card").first).to_be_visible()
        for step in exercises_of(lesson).get(int(at), ()):
            use(widget, step)
            expect(widget).to_contain_text(step.shows)
            expect(widget.get_by_role("status").first).not_to_contain_text("saved page")
    assert errors == []


@pytest.fixture(scope="module")
def small_page(tmp_path_factory):
    explorer = lmw.explore(
        "mass ~ flipper + species", lmw.datasets.penguins(), views=["Model", "ANOVA"], predictors=["sex"]
    )
    return explorer.to_html(tmp_path_factory.mktemp("pages") / "small.html", max_states=28).as_uri()


def test_undo_keeps_the_tab(page, small_page):
    page.goto(small_page)
    control(page, "sex").check()
    page.get_by_role("tab", name="ANOVA").click()
    control(page, "Undo").click()
    expect(control(page, "Formula")).to_have_value("mass ~ flipper + species")
    expect(page.get_by_role("tab", name="ANOVA")).to_have_attribute("aria-selected", "true")
    control(page, "Redo").click()
    page.get_by_role("tab", name="Model").click()
    expect(estimate(page, "flipper")).to_have_text("20.02")


def test_controls_that_lead_nowhere_are_left_out_and_dragging_says_what_it_needs(page, small_page):
    page.goto(small_page)
    expect(control(page, "Reference level of species")).to_be_enabled()
    for label in ("Response", "Effect sizes", "Covariate of the ANCOVA plot"):
        expect(control(page, label)).to_have_count(0)
    drag(page, figure(page, "ANCOVA"), (0.3, 0.3), (0.6, 0.6))
    expect(page.get_by_text("Dragging needs a running kernel")).to_be_visible()


def test_a_tap_on_a_control_that_has_run_out_says_so(browser, small_page):
    with browser.new_context(viewport={"width": 375, "height": 667}, has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        page.goto(small_page)
        control(page, "sex").tap()
        for name, kind in (("flipper", "label"), ("Separate slopes", "button")):
            target = page.locator(kind).filter(has_text=re.compile(f"^{name}$"))
            expect(target).to_have_attribute("title", "not in this saved page")
            target.tap(force=True)
            message = page.get_by_text(f"{name}: not in this saved page.")
            expect(message).to_be_visible()
            assert in_sight(message)
        control(page, "Formula").tap()
        expect(page.get_by_text("Formula: typing here needs a kernel.")).to_be_visible()
