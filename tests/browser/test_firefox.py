"""The explorer in JupyterLab in Firefox, also when it resists fingerprinting and so reads every canvas as noise."""

import io
import shutil

import numpy as np
import pytest
from matplotlib.image import imread
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.browser.conftest import EXPLORER, missing

IDLE = "return window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
TABLE = "return document.querySelector('.lmw[aria-busy=false] table[aria-label=Coefficients]')?.textContent ?? ''"
GENTOO = np.array([0x00, 0x95, 0x6B]) / 255


@pytest.fixture(params=[False, True], ids=["default", "resisting"])
def resists(request):
    return request.param


@pytest.fixture
def firefox(resists):
    binary, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (binary and driver):
        missing("Firefox and geckodriver must both be on PATH.")
    options = webdriver.FirefoxOptions()
    options.binary_location = binary
    options.add_argument("-headless")
    options.set_preference("privacy.resistFingerprinting", resists)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as opened:
        opened.set_window_size(1366, 768)
        yield opened
        opened.execute_script("return window.jupyterapp?.serviceManager.sessions.shutdownAll().catch(() => {})")


def test_plots_are_drawn_and_the_controls_work(lab, firefox, resists):
    def wait_for(condition):
        WebDriverWait(firefox, 90).until(lambda _: condition())

    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def plot():
        return imread(io.BytesIO(find('figure[aria-label^="ANCOVA"] canvas').screenshot_as_png))[..., :3]

    name = lab.notebook(EXPLORER)
    firefox.get(f"{lab.url}/lab/workspaces/{name}/tree/{name}.ipynb?token={lab.token}")
    wait_for(lambda: firefox.execute_script(IDLE))
    wait_for(lambda: not firefox.find_elements(By.ID, "jupyterlab-splash"))
    firefox.execute_script("jupyterapp.commands.execute('notebook:run-all-cells')")
    wait_for(lambda: "40.71" in firefox.execute_script(TABLE))
    before = plot()
    assert (before.min(axis=2) > 0.98).mean() > 0.6  # mostly paper, which noise is not
    assert (np.abs(before - GENTOO).max(axis=2) < 0.15).sum() > 100

    find('input[aria-label="sex"]').click()
    wait_for(lambda: "20.02" in firefox.execute_script(TABLE))
    assert not np.array_equal(plot(), before)

    find('select[aria-label="Response"]').send_keys(Keys.ARROW_UP, Keys.ARROW_UP)
    wait_for(lambda: "press Enter" in find(".lmw [role=status]").text)
    assert find('textarea[aria-label="Formula"]').get_property("value").startswith("mass ~")
    find('select[aria-label="Response"]').send_keys(Keys.ENTER)
    wait_for(lambda: find('textarea[aria-label="Formula"]').get_property("value").startswith("bill_depth ~ flipper"))

    if resists:
        firefox.execute_script("arguments[0].click()", find('[aria-label="Save as PNG"]'))
        wait_for(lambda: "Save it as SVG" in find(".lmw [role=status]").text)
