"""The explorer outside JupyterLab, and with no kernel at all."""

import sys

import nbformat
from nbclient import NotebookClient

import lmwidgets as lmw
from benchmarks.lab import close, serve
from tests.browser.conftest import EXPLORER
from tests.browser.screen import control, estimate, expect, figure, open_tab, picture, press

MARIMO = """import marimo
app = marimo.App(width="full")

@app.cell
def _():
    import lmwidgets as lmw
    lmw.explore("mass ~ flipper + species", lmw.datasets.penguins())
    return
"""


def check_that_it_is_live(page):
    expect(estimate(page, "flipper")).to_have_text("40.71", timeout=90_000)
    before = picture(page, "ANCOVA")
    control(page, "sex").check()
    expect(estimate(page, "flipper")).to_have_text("20.02")
    assert picture(page, "ANCOVA") != before
    page.get_by_role("tab", name="Diagnostics").click()
    expect(control(page, "Checks")).to_contain_text("Breusch-Pagan")  # this one comes from the background thread


def test_notebook_7(lab, browser):
    page = lab.open(browser, EXPLORER, ready=".lmw", route="notebooks")
    check_that_it_is_live(page)
    close(page)


def test_voila(lab, page):
    page.goto(f"{lab.url}/voila/render/{lab.notebook(EXPLORER)}.ipynb?token={lab.token}")
    check_that_it_is_live(page)


def test_marimo(page, tmp_path):
    (tmp_path / "app.py").write_text(MARIMO)
    command = [sys.executable, "-m", "marimo", "run", str(tmp_path / "app.py"), "--headless", "--host=127.0.0.1"]
    folders = {name: str(tmp_path) for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")}
    with serve(lambda port: [*command, f"--port={port}"], {"MARIMO_SKIP_UPDATE_CHECK": "1", **folders}) as url:
        page.goto(url)
        check_that_it_is_live(page)


def executed_notebook():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(EXPLORER)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return NotebookClient(notebook).execute()


def test_a_saved_notebook_shows_its_last_frame_without_a_kernel(lab, page):
    nbformat.write(executed_notebook(), lab.root / "saved.ipynb")
    page.goto(f"{lab.url}/lab/workspaces/saved/tree/saved.ipynb?token={lab.token}")
    # Until the notebook is trusted, no widget runs and the plain table shows.
    expect(page.locator(".jp-RenderedHTML table")).to_contain_text("40.71", timeout=60_000)
    page.evaluate("void jupyterapp.commands.execute('notebook:trust')")
    page.locator(".jp-Dialog .jp-mod-accept").click()
    expect(estimate(page, "flipper")).to_have_text("40.71", timeout=60_000)
    expect(page.get_by_text("The controls need a running kernel")).to_be_visible()
    expect(control(page, "sex")).to_be_disabled()


def test_the_saved_page_works_offline(page, penguins, tmp_path):
    name = "</script><img src=x onerror=window.ran=1>"
    frame = penguins.rename(columns={"year": name})
    explorer = lmw.explore("mass ~ flipper + species", frame, predictors=["sex", name])
    path = explorer.to_html(tmp_path / "lesson.html", max_states=130)
    requests = []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    expect(estimate(page, "flipper")).to_have_text("40.71")

    control(page, name).check()
    expect(page.locator(".lmw-ghost").first).to_be_visible()
    control(page, "Reference level of species").select_option("Gentoo")
    expected = explorer.model.update(f". ~ . + `{name}`", reference={"species": "Gentoo"}).coefficients()["estimate"]
    expect(estimate(page, "species[T.Adelie]")).to_have_text(f"{expected['species[T.Adelie]']:.1f}".replace("-", "−"))
    expect(page.locator('[title="not in this saved page"]').first).to_be_visible()
    press(page, "Undo")
    press(page, "Undo")
    control(page, "Coding of species").select_option("sum")
    expect(estimate(page, "species[S.Adelie]")).to_have_text("−20.10")
    press(page, "Undo")
    open_tab(page, "Diagnostics")
    expect(figure(page, "Diagnostics")).to_have_count(7)
    assert requests == [path.as_uri()]
    assert page.evaluate("window.ran") is None
