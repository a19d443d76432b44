import os

import pytest

from benchmarks import lab as labs

PENGUINS = "import lmwidgets as lmw\npenguins = lmw.datasets.penguins()\n"
EXPLORER = PENGUINS + "ex = lmw.explore('mass ~ flipper + species', penguins)\nex"


def missing(reason):
    (pytest.fail if os.environ.get("LMWIDGETS_REQUIRE_TOOLS") else pytest.skip)(reason)


@pytest.fixture(scope="package")
def browser():
    if not labs.CHROMIUM:
        missing("Chromium is not on PATH. Install it, or name it in the environment variable CHROMIUM.")
    with labs.chromium() as opened:
        yield opened


@pytest.fixture(scope="package")
def lab():
    with labs.jupyterlab() as running:
        yield running


@pytest.fixture
def notebook(lab, browser):
    """Runs a cell in a new notebook. The widget's own script, which is loaded as a blob, may raise no error."""
    pages, errors = [], []

    def open_notebook(source=EXPLORER):
        pages.append(lab.open(browser, source, ready=".lmw"))
        pages[-1].on("pageerror", lambda error: errors.append(error.stack or ""))
        labs.settle(pages[-1])
        return pages[-1]

    yield open_notebook
    for page in pages:
        labs.close(page)
    assert not [stack for stack in errors if "blob:" in stack]


@pytest.fixture
def page(browser):
    opened = browser.new_page(viewport=labs.VIEWPORT)
    yield opened
    opened.close()
