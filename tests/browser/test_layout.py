"""The whole job on one screen."""

import pytest

import lmwidgets as lmw
from benchmarks.lab import run, settle
from tests.browser.conftest import PENGUINS
from tests.browser.screen import (
    control,
    drag,
    estimate,
    expect,
    figure,
    in_sight,
    open_tab,
    picture,
    press,
    resize,
    type_formula,
)
from tests.browser.test_explorer import TABS

THREE = PENGUINS + "ex = lmw.explore('mass ~ flipper + bill_depth + species', penguins)\nex"
LEAST_SIZES = {"ANCOVA": (280, 190), "Added variable": (140, 110), "Component + residual": (140, 110)}
CUT_OFF = (
    "[...document.querySelectorAll('.lmw-scroll, .lmw-pane')].filter(e => e.scrollWidth > e.clientWidth + 1).length"
)


@pytest.mark.parametrize("window", [(1366, 680), (1440, 790)])
def test_controls_table_and_plots_are_in_sight_at_once(notebook, window):
    page = notebook(THREE)
    resize(page, *window)
    expect(page.locator(".jp-FileBrowser")).to_be_visible()
    for label in (
        "Formula",
        "flipper",
        "bill_depth",
        "Reference level of species",
        "Coding of species",
        "Coefficients",
    ):
        assert in_sight(control(page, label)), label
    for label, (width, height) in LEAST_SIZES.items():
        canvas = figure(page, label).first.locator("canvas")
        box = canvas.bounding_box()
        assert in_sight(canvas), label
        assert box["width"] >= width
        assert box["height"] >= height
    panel = page.locator(".lmw").bounding_box()
    for tab in TABS:
        open_tab(page, tab)
        page.locator(".lmw-pane").evaluate("pane => pane.scrollTo(0, 1e4)")
        assert page.locator(".lmw").bounding_box() == panel, tab
        assert in_sight(control(page, "flipper")), tab
        assert in_sight(page.get_by_role("tab", name=tab, exact=True))


def test_more_room_shows_more(notebook):
    page = notebook(THREE)
    expect(figure(page, "Added variable")).to_have_count(1)
    expect(page.locator(".lmw-meaning")).to_contain_text("flipper: Change in mass")
    resize(page, 1920, 1000)
    expect(figure(page, "Added variable")).to_have_count(3)
    assert in_sight(control(page, "Coefficients"))
    assert control(page, "Coefficients").get_by_text("per unit of bill_depth").bounding_box()["width"] > 200


def test_small_panels_follow_the_click_and_the_pointer_and_nothing_moves(notebook):
    page = notebook(THREE)
    places = [control(page, "year"), figure(page, "ANCOVA"), figure(page, "Added variable")]
    control(page, "year").scroll_into_view_if_needed()
    before = [place.bounding_box() for place in places]
    control(page, "year").check()
    expect(figure(page, "Added variable: year")).to_be_visible()
    expect(figure(page, "Component + residual: year")).to_be_visible()
    settle(page)
    assert [place.bounding_box() for place in places] == before
    estimate(page, "species[T.Gentoo]").hover()
    expect(figure(page, "Added variable: species[T.Gentoo]")).to_be_visible()
    expect(figure(page, "Component + residual: species")).to_be_visible()
    press(page, "Previous added variable plot")
    expect(figure(page, "Added variable: species[T.Chinstrap]")).to_be_visible()


def test_the_arrows_reach_every_panel_of_a_long_model(notebook):
    page = notebook(PENGUINS + "ex = lmw.explore('mass ~ (flipper + bill_depth) * species * sex', penguins)\nex")
    names = run(page, "print(*ex.model.coefficients().index[1:])").split()
    assert len(names) == 17
    for name in names:
        expect(figure(page, f"Added variable: {name}: ")).to_be_visible()
        page.get_by_role("button", name="Next added variable plot").dispatch_event("click")
    for name in reversed(names):
        expect(figure(page, f"Added variable: {name}: ")).to_be_visible()
        page.get_by_role("button", name="Previous added variable plot").dispatch_event("click")


def test_pointing_fetches_a_panel_that_was_not_sent(notebook):
    page = notebook(THREE.replace("+ species", "+ species + sex + year"))
    estimate(page, "sex[T.male]").hover()
    expect(figure(page, "Added variable: sex[T.male]")).to_be_visible()
    expect(figure(page, "Component + residual: sex")).to_be_visible()


def test_more_columns_and_a_search_leave_the_plots_in_sight(notebook):
    page = notebook(THREE.replace("+ species", "+ species + island"))
    control(page, "t and limits").check()
    expect(control(page, "Coefficients")).to_contain_text("Lower")
    for label in LEAST_SIZES:
        assert in_sight(figure(page, label).first.locator("canvas")), label
    open_tab(page, "Select")
    press(page, "Run the search")
    press(page, "Next step")
    for scrolled in (0, 10_000):
        page.locator(".lmw-pane").evaluate("(pane, down) => pane.scrollTo(0, down)", scrolled)
        assert in_sight(figure(page, "ANCOVA").locator("canvas"))
        assert in_sight(estimate(page, "flipper"))


def test_a_click_on_the_errors_bends_the_line_and_the_table_is_saved(notebook):
    page = notebook(THREE)
    open_tab(page, "Select")
    plot = figure(page, "Flexibility").locator(".lmw-surface")
    plot.click(position={"x": plot.bounding_box()["width"] - 12, "y": 40})
    expect(control(page, "Transform of flipper")).to_have_value("spline8")
    press(page, "Regression table")
    with page.expect_download() as saved:
        press(page, "Save table.md")
    assert saved.value.path().read_text(encoding="utf-8").count("flipper") >= 8


def test_a_saved_plot_has_its_legends_title_and_ticks_in_the_datas_units(notebook):
    page = notebook(THREE.replace("mass ~ flipper", "log(mass) ~ log(flipper)"))
    figure(page, "ANCOVA").hover()
    with page.expect_download() as saved:
        control(figure(page, "ANCOVA"), "Save as SVG").click()
    drawing = saved.value.path().read_text(encoding="utf-8")
    for words in ("species", "flipper (log scale)", "200"):
        assert f">{words}<" in drawing


def test_an_enlarged_plot_follows_the_controls(notebook):
    page = notebook(THREE)
    control(figure(page, "Added variable"), "Enlarge").click()
    large = page.locator(".lmw-enlarged")
    expect(large.locator("figcaption")).to_contain_text("flipper")
    assert large.locator("canvas").bounding_box()["width"] > 600
    before = picture(large, "Added variable")
    control(page, "sex").check()
    settle(page)
    expect(large.locator("figcaption")).to_contain_text("flipper")
    assert picture(large, "Added variable") != before
    page.keyboard.press("Escape")
    expect(control(page, "Coefficients")).to_be_visible()


def test_a_plot_out_of_sight_is_drawn_when_it_scrolls_in(notebook):
    page = notebook(PENGUINS + "ex = lmw.explore('mass ~ flipper * species', penguins)\nex")
    open_tab(page, "Groups")
    last = page.locator(".lmw figure canvas").last
    assert last.get_attribute("width") is None
    page.locator(".lmw figure").last.scroll_into_view_if_needed()
    expect(last).to_have_attribute("width", str(int(last.locator("..").bounding_box()["width"])))


def test_errors_and_the_selection_appear_in_sight(notebook):
    page = notebook(THREE)
    open_tab(page, "Diagnostics")
    page.locator(".lmw-pane").evaluate("pane => pane.scrollTo(0, 1e4)")
    type_formula(page, "mass ~ nothing")
    assert in_sight(page.locator(".lmw").get_by_role("alert"))
    control(page, "Formula").press("Escape")
    open_tab(page, "Model")
    for label in ("ANCOVA", "Added variable"):
        before = figure(page, label).bounding_box()
        drag(page, figure(page, label), (0.5, 0.1), (0.9, 0.6))
        assert in_sight(control(page, "Selected rows"))
        assert in_sight(page.get_by_role("button", name="Clear selection"))
        assert figure(page, label).bounding_box() == before
        press(page, "Clear selection")


def test_no_table_is_cut_off_in_a_narrow_window(notebook):
    page = notebook(THREE)
    resize(page, 1100, 680)
    for tab in TABS:
        open_tab(page, tab)
        if tab == "ANOVA":
            press(page, "Side by side")
            expect(control(page, "ANOVA")).to_contain_text("Type III p")
        page.wait_for_function(f"{CUT_OFF} === 0")


def test_a_few_views_are_only_as_tall_as_they_need(notebook):
    page = notebook(PENGUINS + "lmw.explore('mass ~ flipper', penguins, views=['coefficients'], controls=['formula'])")
    assert in_sight(control(page, "Coefficients"))
    assert page.locator(".lmw").bounding_box()["height"] < 260


def test_the_saved_page_fits_a_phone(page, penguins, tmp_path):
    path = lmw.explore("mass ~ flipper + species", penguins).to_html(tmp_path / "lesson.html", max_states=30)
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto(path.as_uri())
    expect(estimate(page, "flipper")).to_have_text("40.71")
    page.wait_for_function(f"{CUT_OFF} === 0")
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [375, 667]
    figure(page, "ANCOVA").scroll_into_view_if_needed()
    assert in_sight(figure(page, "ANCOVA").locator("canvas"))
    assert in_sight(control(page, "Formula"))
