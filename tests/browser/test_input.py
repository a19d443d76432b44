"""No click or key is misread, and none reaches the notebook."""

from benchmarks.lab import run, settle
from tests.browser.conftest import EXPLORER
from tests.browser.screen import control, estimate, expect, formula_in_use, open_tab, press, type_formula

CELLS = "jupyterapp.shell.currentWidget.content.widgets.map(cell => cell.model.sharedModel.source)"


def double_click(page, target, waits=True):
    """With `waits`, the screen changes between the two clicks, as it does under a real hand."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    page.mouse.move(box["x"] + min(20, box["width"] / 2), box["y"] + box["height"] / 2)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        if waits:
            settle(page)
    settle(page)


def button(page, name):
    return page.locator(".lmw").get_by_role("button", name=name, exact=True)


def test_a_double_click_acts_once_where_twice_would_harm(notebook):
    page = notebook()
    run(page, "ex.selection = [5]")
    double_click(page, button(page, "Exclude 1 row"))
    expect(page.get_by_text("1 excluded").first).to_be_visible()
    open_tab(page, "Coding")
    for waits in (True, False):
        press(page, "Add a contrast")
        expect(button(page, "Remove contrast 2")).to_be_visible()
        control(page, "Name of contrast 2").fill("second")
        control(page, "Name of contrast 2").press("Enter")
        settle(page)
        double_click(page, button(page, "Remove contrast 1"), waits)
        expect(control(page, "Name of contrast 1")).to_have_value("second")


def test_undo_checkboxes_and_pagers_take_quick_clicks(notebook):
    page = notebook()
    double_click(page, control(page, "sex"))
    assert run(page, "print(len(ex.model.terms))") == "2"
    control(page, "year").check()
    double_click(page, button(page, "Undo"))
    assert formula_in_use(page) == "mass ~ flipper + species + sex"
    run(page, "ex.selection = list(range(20))")
    double_click(page, button(page, "Next selected rows"))
    expect(page.get_by_text("7–9 of 20")).to_be_visible()


def test_arrow_keys_in_a_menu_apply_only_the_option_that_is_confirmed(notebook):
    page = notebook()
    menu = control(page, "Response")
    for key in ("ArrowUp", "ArrowUp", "Escape"):
        menu.press(key)
        assert formula_in_use(page) == "mass ~ flipper + species"
    expect(menu).to_have_value("mass")
    for key in ("ArrowUp", "ArrowUp", "Enter"):
        menu.press(key)
    assert formula_in_use(page) == "bill_depth ~ flipper + species"
    open_tab(page, "Coding")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        control(page, "Merge Adelie with").press(key)
    levels = control(page, "Reference level of species").locator("option")
    expect(levels).to_have_count(2)
    expect(levels.filter(has_text="Adelie")).to_contain_text("Gentoo")


def test_typed_text_is_kept_and_marked_until_it_is_applied(notebook):
    page = notebook()
    status = page.locator(".lmw").get_by_role("status")
    type_formula(page, "mass ~ flipper + sexx")
    control(page, "year").check()
    expect(status).to_contain_text("Formula not applied. In use: mass ~ flipper + species + year")
    expect(control(page, "Formula")).to_have_value("mass ~ flipper + sexx")
    press(page, "Discard Formula")
    expect(control(page, "Formula")).to_have_value("mass ~ flipper + species + year")

    press(page, "Rows")
    control(page, "Subset").fill("flipper > 200")
    open_tab(page, "ANOVA")
    expect(status).to_contain_text("Subset not applied")
    expect(control(page, "Subset")).to_have_css("border-top-style", "dashed")
    press(page, "Apply Subset")
    expect(page.get_by_text("148 of 344 rows used")).to_be_visible()
    expect(status).not_to_contain_text("not applied")
    expect(control(page, "Subset")).to_have_css("border-top-style", "solid")


def test_no_key_reaches_the_notebook_behind_a_presentation(notebook):
    page = notebook(EXPLORER + "\nex.selection = [5]\nex")
    cells = page.evaluate(CELLS)
    page.evaluate("window.heard = []; addEventListener('keydown', event => heard.push(event.key))")
    page.get_by_role("heading", name="Coefficients").click()
    page.keyboard.type("xdd")
    press(page, "Presentation mode")
    expect(page.locator(".lmw:popover-open")).to_be_visible()
    ways_to_lose_focus = [
        lambda: page.get_by_role("heading", name="Coefficients").click(),
        lambda: press(page, "Exclude 1 row"),
        lambda: page.evaluate("document.activeElement.blur()"),
        lambda: page.evaluate("document.querySelector('.jp-Cell').focus()"),
        lambda: control(page, "Formula").press("Shift+Tab"),
    ]
    for lose_focus in ways_to_lose_focus:
        lose_focus()
        page.keyboard.type("xdd")
        expect(page.locator(".lmw:focus-within")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(page.locator(".lmw:popover-open")).to_have_count(0)
    expect(estimate(page, "flipper")).to_be_visible()
    assert page.evaluate(CELLS) == cells
    assert page.evaluate("heard") == []
