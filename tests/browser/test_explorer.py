"""The explorer in real JupyterLab."""

import xml.etree.ElementTree as ElementTree

from axe_playwright_python.sync_playwright import Axe

from benchmarks.lab import run, settle
from tests.browser.conftest import EXPLORER, PENGUINS
from tests.browser.screen import control, drag, estimate, expect, figure, open_tab, picture, press, type_formula

TABS = ["Model", "Coding", "Diagnostics", "ANOVA", "Groups", "Predict", "Select", "Data", "Report"]


def test_toggle_relevel_recode_and_undo(notebook):
    page = notebook()
    expect(estimate(page, "flipper")).to_have_text("40.71")
    expect(figure(page, "Added variable: flipper")).to_be_visible()
    expect(figure(page, "Component + residual: flipper")).to_be_visible()
    parallel = picture(page, "ANCOVA")

    control(page, "flipper:species").check()
    expect(control(page, "Formula")).to_have_value("mass ~ flipper + species + flipper:species")
    assert picture(page, "ANCOVA") != parallel
    expect(page.locator(".lmw-ghost").first).to_be_visible()
    control(page, "flipper").uncheck()
    expect(control(page, "Formula")).to_have_value("mass ~ species")

    control(page, "Reference level of species").select_option("Gentoo")
    expect(estimate(page, "species[T.Adelie]")).to_have_text("−1375")
    page.locator(".lmw-legend").get_by_role("button", name="Chinstrap").click()
    expect(control(page, "Reference level of species")).to_have_value("Chinstrap")
    control(page, "Coding of species").select_option("sum")
    expect(estimate(page, "species[S.Gentoo]")).to_have_text("906.1")
    expect(page.get_by_text("Only the coding changed")).to_be_visible()

    for _ in range(5):
        press(page, "Undo")
    assert picture(page, "ANCOVA") == parallel
    press(page, "Redo")
    assert run(page, "print(ex.model.formula)") == "mass ~ flipper + species + flipper:species"


def test_a_bad_formula_shows_its_message_and_can_be_mended(notebook):
    page = notebook()
    type_formula(page, "mass ~ flipper + sexx")
    expect(page.locator(".lmw").get_by_role("alert")).to_contain_text("Did you mean 'sex'?")
    expect(estimate(page, "flipper")).to_have_text("40.71")
    expect(control(page, "Formula")).to_have_value("mass ~ flipper + sexx")
    type_formula(page, "mass~flipper*sex")
    expect(page.locator(".lmw").get_by_role("alert")).to_have_count(0)
    expect(control(page, "Formula")).to_have_value("mass ~ flipper + sex + flipper:sex")
    expect(control(page, "flipper:sex")).to_be_checked()


def test_fast_clicks_lose_none(notebook):
    page = notebook()
    names = ["sex", "year", "island", "year", "bill_depth", "flipper", "year", "bill_length", "island", "flipper"]
    for pause in (0, 12):
        page.evaluate(
            """async ([names, pause]) => {
              for (const name of names) {
                document.querySelector(`input[aria-label="${name}"]`).click();
                if (pause) await new Promise(done => setTimeout(done, pause));
              }
            }""",
            [names, pause],
        )
        settle(page)
        expected = ["flipper", "species", *["sex", "year", "bill_depth", "bill_length"] * (not pause)]
        assert run(page, "print(*sorted(ex.model.terms))").split() == sorted(expected)
    assert run(page, "print(len(ex._channel.session.state.past))") == "20"


def test_a_click_after_resting_needs_no_kernel_to_paint(notebook):
    page = notebook()
    control(page, "year").hover()
    page.wait_for_timeout(1500)
    shown = control(page, "year").evaluate("box => (box.click(), document.querySelector('.lmw table').textContent)")
    assert "year" in shown
    settle(page)
    assert run(page, "print(ex.model.formula)") == "mass ~ flipper + species + year"


def test_two_views_and_a_box_follow_python(notebook):
    page = notebook(EXPLORER + "\nimport ipywidgets\ndisplay(ex, ipywidgets.HBox([ipywidgets.Label('hi'), ex]))")
    views = page.locator(".lmw")
    expect(views).to_have_count(2)
    assert views.last.bounding_box()["width"] > 700
    control(views.last, "sex").check()
    expect(control(views.first, "sex")).to_be_checked()
    run(page, "ex.model = ex.model.update('log(mass) ~ bill_depth')")
    for view in views.all():
        expect(control(view, "Formula")).to_have_value("log(mass) ~ bill_depth")


def test_brush_the_outlier_exclude_it_and_undo(notebook):
    page = notebook("import lmwidgets as lmw\nex = lmw.explore('log(volume) ~ log(girth)', lmw.datasets.trees())\nex")
    before = estimate(page, "Intercept").text_content()
    open_tab(page, "Diagnostics")
    drag(page, figure(page, "Diagnostics: Residuals against fitted"), (0.99, 0.4), (0.05, 0.0))
    assert run(page, "print(*ex.selection)") == "17"
    expect(control(page, "Selected rows").locator("tbody th")).to_have_text(["17"])
    open_tab(page, "Model")
    press(page, "Exclude 1 row")
    expect(estimate(page, "Intercept")).not_to_have_text(before)
    expect(page.get_by_text("89 of 90 rows used, 1 excluded")).to_be_visible()
    press(page, "Undo")
    expect(estimate(page, "Intercept")).to_have_text(before)


def test_pointing_at_a_point_shows_its_row_in_every_plot(notebook):
    page = notebook()
    plot = figure(page, "ANCOVA").get_by_role("application")
    plot.press("ArrowUp")
    expect(page.get_by_role("tooltip")).to_contain_text("Row 169")
    expect(page.get_by_role("tooltip")).to_contain_text("6300")
    expect(page.locator(".lmw-ring:visible")).to_have_count(3)
    ring = figure(page, "Added variable").first.locator(".lmw-ring").bounding_box()
    plot.blur()
    expect(page.get_by_role("tooltip")).to_have_count(0)
    page.mouse.move(ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2)
    expect(page.get_by_role("tooltip")).to_contain_text("Row 169")
    page.mouse.down()
    page.mouse.up()
    settle(page)
    assert run(page, "print(*ex.selection)") == "169"


def test_pointing_at_a_coefficient_draws_it(notebook):
    page = notebook()
    plain = picture(page, "ANCOVA")
    estimate(page, "species[T.Gentoo]").hover()
    gap = picture(page, "ANCOVA")
    control(page, "Coefficients").locator("tbody tr").nth(1).focus()
    assert len({plain, gap, picture(page, "ANCOVA")}) == 3


def test_typing_a_planned_contrast_and_dragging_the_profiler(notebook):
    page = notebook()
    open_tab(page, "Coding")
    control(page, "Weight of Adelie in contrast 1").click()
    for weight in ("-1/2", "-1/2", "1"):
        page.keyboard.type(weight)
        page.keyboard.press("Tab")
    settle(page)
    press(page, "Use these contrasts")
    expect(control(page, "Estimates of the contrasts")).to_contain_text("370.1")
    open_tab(page, "Predict")
    before = control(page, "Prediction").text_content()
    drag(page, figure(page, "Profiler").first, (0.5, 0.5), (0.92, 0.5))
    expect(control(page, "Prediction")).not_to_have_text(before)
    expect(page.get_by_text("Extrapolation")).to_be_visible()


def test_keep_two_models_and_compare_them(notebook):
    page = notebook()
    open_tab(page, "Select")
    press(page, "Keep this model")
    control(page, "flipper:species").check()
    settle(page)
    press(page, "Keep this model")
    control(page, "Name of Model 2").fill("separate")
    control(page, "Name of Model 2").press("Enter")
    expect(control(page, "Comparison").locator("thead")).to_contain_text("separate")
    f = float(run(page, "print(lmw.compare(ex.models)['f']['separate'])"))
    expect(control(page, "Comparison")).to_contain_text(f"F = {f:.2f}")


def test_walk_a_stepwise_path_and_load_a_subset(notebook):
    source = "import lmwidgets as lmw\nfull = lmw.lm('biomass ~ .', lmw.datasets.ecology())\nex = lmw.explore(full)\nex"
    page = notebook(source)
    open_tab(page, "Select")
    press(page, "Run the search")
    for step in (1, 2):
        before = picture(page, "ANCOVA")
        press(page, "Next step")
        expect(control(page, "Formula")).to_have_value(run(page, f"print(full.step().at_step({step}).formula)"))
        expect(control(page, f"Candidates at step {step}")).to_be_visible()
        assert picture(page, "ANCOVA") != before
    run(page, "ex.model = full")
    press(page, "All subsets")
    press(page, "Run the search")
    control(page, "Best models").get_by_role("button").nth(1).click()
    expect(control(page, "Formula")).to_have_value(run(page, "print(full.submodel(full.subsets().iloc[1]).formula)"))
    expect(page.get_by_text("optimistic")).to_be_visible()


def test_hostile_names_stay_text(notebook):
    page = notebook(
        PENGUINS
        + """name = "<img src=x onerror=window.ran=1>"
frame = penguins.rename(columns={"flipper": name, "mass": "$a_b$"}).replace({"Adelie": "</text><script>ran=1</script>"})
lmw.explore(f"`$a_b$` ~ `{name}` * species", frame)"""
    )
    expect(control(page, "Coefficients")).to_contain_text("<img src=x onerror=window.ran=1>")
    figure(page, "ANCOVA").hover()
    with page.expect_download() as saved:
        control(figure(page, "ANCOVA"), "Save as SVG").click()
    texts = [node.text for node in ElementTree.parse(saved.value.path()).iter()]
    assert {"$a_b$", "</text><script>ran=1</script>"} <= set(texts)
    for tab in TABS:
        open_tab(page, tab)
        expect(page.locator(".lmw :is(img, script, mjx-container)")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_saving_a_plot_and_copying(notebook):
    page = notebook()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    figure(page, "ANCOVA").hover()
    with page.expect_download() as saved:
        control(figure(page, "ANCOVA"), "Save as PNG").click()
    assert saved.value.path().read_bytes().startswith(b"\x89PNG")
    control(page, "Coefficients").hover()
    press(page, "Copy Coefficients")
    assert "\nIntercept\t-4031\t584\t<0.001\t-5181 to -2882\n" in page.evaluate("navigator.clipboard.readText()")
    open_tab(page, "Report")
    press(page, "Copy r code")
    assert page.evaluate("navigator.clipboard.readText()").strip() == run(page, "print(ex.model.code('r'))")


def test_the_keyboard_works_and_spares_the_notebook(notebook):
    page = notebook()
    control(page, "sex").focus()
    page.keyboard.type(" dd")
    expect(estimate(page, "sex[T.male]")).to_be_visible()
    page.get_by_role("tab", name="Model", exact=True).press("ArrowRight")
    expect(control(page, "Coding matrix")).to_be_visible()
    press(page, "Presentation mode")
    expect(page.locator(".lmw")).to_have_css("font-size", "17px")
    assert page.locator(".lmw").bounding_box()["width"] == page.evaluate("innerWidth")
    page.keyboard.press("Escape")
    expect(page.locator(".lmw")).to_have_css("font-size", "13px")


def test_no_serious_accessibility_finding_in_either_theme(notebook):
    page = notebook(PENGUINS + "lmw.explore('mass ~ flipper * species + sex', penguins, subset='year > 0', cov='HC1')")
    for theme, paper in (("Light", "rgb(255, 255, 255)"), ("Dark", "rgb(25, 29, 35)")):
        page.evaluate(f"jupyterapp.commands.execute('apputils:change-theme', {{theme: 'JupyterLab {theme}'}})")
        expect(page.locator(".lmw")).to_have_css("background-color", paper)
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        for tab in TABS:
            open_tab(page, tab)
            found = Axe().run(page, context=".lmw").response["violations"]
            serious = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
            assert not serious, (theme, tab)
    page.evaluate("jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Light'})")
    expect(page.locator(".lmw")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_reload_brings_back_the_state_and_a_dead_kernel_shows(notebook):
    page = notebook()
    control(page, "sex").check()
    open_tab(page, "ANOVA")
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    page.reload()
    expect(control(page, "ANOVA")).to_contain_text("sex")
    control(page, "year").check()
    expect(control(page, "ANOVA")).to_contain_text("year")
    page.evaluate("void jupyterapp.shell.currentWidget.sessionContext.session.kernel.restart()")
    expect(page.get_by_text("The controls need a running kernel")).to_be_visible()
    expect(control(page, "sex")).to_be_disabled()
    expect(control(page, "ANOVA")).to_contain_text("year")
