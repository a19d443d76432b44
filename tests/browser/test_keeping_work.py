import json
import sys

from playwright.sync_api import expect

from benchmarks import lab as labs
from tests.browser.conftest import EXPLORER, PENGUINS
from tests.browser.screen import control, formula_in_use, press

FIRST = "mass ~ flipper + species"
IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"


def tick(page, scope, name):
    """And wait until the browser has stored the change."""
    control(scope, name).check()
    page.wait_for_function("name => Object.values(localStorage).some(text => text.includes(`+ ${name}`))", arg=name)


def run_all(page, explorers=1):
    page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    expect(page.locator(".lmw")).to_have_count(0)
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(page.locator(".lmw")).to_have_count(explorers, timeout=90_000)
    labs.settle(page)


def restart(page):
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    page.wait_for_function(IDLE)


def save_and_reload(page):
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    page.reload()
    page.wait_for_function(IDLE)


def test_a_restart_and_resume(notebook):
    page = notebook()
    tick(page, page, "sex")
    labs.run(page, "ex.keep('with sex')")
    tick(page, page, "year")
    restart(page)
    save_and_reload(page)
    run_all(page)
    assert formula_in_use(page) == FIRST
    tick(page, page, "island")
    assert page.locator(".lmw-header").bounding_box()["height"] < 45
    press(page, "Resume")
    assert formula_in_use(page) == f"{FIRST} + sex + year"
    assert labs.run(page, "print(*ex.models)") == "with sex"
    expect(control(page, "Resume")).to_have_count(0)
    press(page, "Undo")
    assert formula_in_use(page) == f"{FIRST} + island"


def test_two_explorers_are_not_confused(notebook):
    page = notebook(PENGUINS + f"for _ in range(2): display(lmw.explore('{FIRST}', penguins, views=['coefficients']))")
    first, second = page.locator(".lmw").nth(0), page.locator(".lmw").nth(1)
    tick(page, second, "sex")
    run_all(page, explorers=2)
    control(second, "Resume").click()
    expect(control(second, "Formula")).to_have_value(f"{FIRST} + sex")
    expect(control(first, "Resume")).to_have_count(0)


def test_a_visitor_is_offered_only_their_own_work(lab, browser):
    name = lab.notebook(EXPLORER)
    voila = [sys.executable, "-m", "voila", "--no-browser", "--Voila.ip=127.0.0.1", f"{lab.root}/{name}.ipynb"]
    with (
        labs.serve(lambda port: [*voila, f"--port={port}"]) as url,
        browser.new_page() as one,
        browser.new_page() as other,
    ):
        one.goto(url)
        control(one, "sex").wait_for(timeout=90_000)
        tick(one, one, "sex")
        other.goto(url)
        control(other, "year").wait_for(timeout=90_000)
        tick(other, other, "year")
        expect(control(other, "Resume")).to_have_count(0)
        one.reload()
        control(one, "Resume").click(timeout=90_000)
        expect(control(one, "Formula")).to_have_value(f"{FIRST} + sex")


def test_storage_is_bounded_and_may_be_full(notebook):
    page = notebook()
    fill = "() => { for (let at = 0; at < 30; at++) localStorage[`lmwidgets work/k${at}/r/${at}`] = 'x'.repeat(1e5) }"
    page.evaluate(fill)
    tick(page, page, "sex")
    assert page.evaluate("Object.keys(localStorage).filter(name => name.startsWith('lmwidgets')).length") == 20
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') } }")
    control(page, "year").check()
    expect(page.get_by_text("Not saved", exact=True)).to_be_visible()
    assert formula_in_use(page) == f"{FIRST} + sex + year"


def test_the_copied_code_runs(notebook):
    page = notebook(PENGUINS + f"ex = lmw.explore('{FIRST}', penguins.dropna(), views=['Model'], exclude=[0])\nex")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tick(page, page, "sex")
    press(page, "Copy code")
    code = page.evaluate("navigator.clipboard.readText()").replace("lmw.explore(", "pasted = lmw.explore(")
    assert 'views=["Model"]' in code
    assert labs.run(page, code + "\nprint(pasted.model.coefficients().equals(ex.model.coefficients()))") == "True"


def test_a_notebook_without_its_kernel_shows_the_last_model(notebook, lab):
    page = notebook()
    table = page.locator(".lmw-last-model")
    page.locator(".lmw").evaluate("explorer => { explorer.dataset.first = 'yes' }")
    control(page, "sex").check()
    expect(table).to_contain_text("sex")
    expect(table).to_be_hidden()
    expect(page.locator(".lmw")).to_be_visible()
    expect(page.locator(".lmw")).to_have_attribute("data-first", "yes")
    restart(page)
    save_and_reload(page)
    expect(table).to_be_visible()
    expect(table).to_contain_text("sex")
    expect(page.get_by_text("model not found")).to_be_hidden()
    saved = json.loads((lab.root / page.evaluate("jupyterapp.shell.currentWidget.context.path")).read_text())
    assert sum("text/html" in output["data"] for output in saved["cells"][0]["outputs"]) == 1


def test_the_last_model_is_still_recorded_after_a_reload(notebook, lab):
    page = notebook()
    save_and_reload(page)
    control(page, "sex").check()
    expect(page.locator(".lmw-last-model")).to_contain_text("sex")
    expect(page.locator(".lmw-last-model")).to_be_hidden()
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    saved = json.loads((lab.root / page.evaluate("jupyterapp.shell.currentWidget.context.path")).read_text())
    assert "sex" in "".join(saved["cells"][0]["outputs"][-1]["data"]["text/plain"])
