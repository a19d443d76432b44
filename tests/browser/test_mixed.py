"""A mixed model, built by clicking on a laptop's screen."""

from playwright.sync_api import expect

from benchmarks.lab import run, settle
from tests.browser.screen import control, drag, figure, formula_in_use, in_sight, picture, press, type_formula

SEEDLINGS = "import lmwidgets as lmw\nex = lmw.explore({!r}, lmw.datasets.seedlings())\nex"


def tick(page, label):
    control(page, label).click()
    settle(page)


def test_groupings_slopes_and_pooling(notebook):
    page = notebook(SEEDLINGS.format("height ~ week"))
    page.get_by_text("Random effects", exact=True).click()
    tick(page, "Group by plant")
    tick(page, "Random slope of week in plant")
    expect(control(page, "Formula")).to_have_value("height ~ week + (week | plant)")
    assert in_sight(figure(page, "ANCOVA")) and in_sight(control(page, "Pooling"))

    shrunk = picture(page, "ANCOVA")
    control(page, "Pooling").get_by_text("None").click()
    expect(page.locator(".lmw-ancova")).to_contain_text("their own rows alone")
    assert picture(page, "ANCOVA") != shrunk

    type_formula(page, "height ~ week + (fertiliser | plant)")
    expect(page.locator(".lmw")).to_contain_text("never varies within a group")
    assert formula_in_use(page) == "height ~ week + (week | plant)"
    press(page, "Undo")
    assert formula_in_use(page) == "height ~ week + (1 | plant)"


def test_the_caterpillar_selects_whole_groups(notebook):
    page = notebook(SEEDLINGS.format("height ~ week + (1 | plant)"))
    plot = figure(page, "Random effects")
    picture(page, "Random effects")
    plot.locator("[tabindex]").first.focus()
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Exclude 5 rows")).to_be_visible()
    assert run(page, "print(*ex.selected_rows['plant'].unique())") == "P02"
    press(page, "Clear selection")
    drag(page, plot, (0.25, 0.4), (0.97, 0.55))
    sizes = "lmw.datasets.seedlings()['plant'].isin(ex.selected_rows['plant']).sum()"
    assert run(page, f"print(len(ex.selected_rows) == {sizes} > 8)") == "True"
