"""No click is lost or applied twice, whatever the kernel and the connection do."""

import pytest

from benchmarks.lab import run, settle
from tests.browser.conftest import EXPLORER
from tests.browser.screen import control, estimate, expect, formula_in_use, open_tab, press

KERNEL = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
ALL_TICKED = "mass ~ flipper + species + sex + year + island"

NO_THREADS = """import threading, zmq
zmq.Frame(bytes(100_000), copy=False)  # starts the thread that this kernel, unlike Pyodide's, sends large messages with
def refuse(_):
    raise RuntimeError("can't start new thread")
threading.Thread.start = refuse
"""

# A faulty line: it loses what goes to the kernel, or what comes back, until it is mended or hung up.
TAP = f"""() => {{
  const send = WebSocket.prototype.send;
  window.line = {{loses: null}};
  WebSocket.prototype.send = function (data) {{
    if (!line.socket && this.url.includes("/api/kernels/")) {{
      const receive = this.onmessage;
      line.socket = this;
      this.onmessage = event => line.loses === "answers" || receive(event);
    }}
    if (this !== line.socket || line.loses !== "clicks") send.call(this, data);
  }};
  return {KERNEL}.requestKernelInfo().then(() => {{}});
}}"""

RECORD = f"""() => {{
  window.traffic = [];
  {KERNEL}.anyMessage.connect((_, {{msg, direction}}) => traffic.push({{direction, ...msg.content.data?.content}}));
}}"""


def occupy_kernel(page, gate):
    """Run a cell that lasts until the file `gate` exists."""
    code = f"import os, time\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.02)"
    page.evaluate(f"code => void {KERNEL}.requestExecute({{code}})", code)


def click_about(page):
    """The last two cancel out, but only if each is applied once and in order."""
    for name in ("sex", "year", "island", "bill_depth"):
        control(page, name).check()
    control(page, "bill_depth").uncheck()


def check_that_all_arrived(page):
    expect(control(page, "Formula")).to_have_value(ALL_TICKED, timeout=60_000)
    assert formula_in_use(page) == ALL_TICKED
    assert run(page, "print(len(ex._channel.session.state.past))") == "5"
    expect(page.locator(".lmw").get_by_role("status")).to_be_empty()


def wait_for_guess(page, name):
    """Needs RECORD."""
    arrived = "name => traffic.some(m => m.direction === 'recv' && m.kind === 'peek' && m.action[1] === name)"
    page.wait_for_function(arrived, arg=name)
    page.wait_for_timeout(200)


def table_straight_after_clicking(page, name):
    return control(page, name).evaluate("box => (box.click(), document.querySelector('.lmw table').textContent)")


def test_a_cell_run_after_clicks_on_a_busy_kernel_sees_them_all(notebook, tmp_path):
    page = notebook()
    occupy_kernel(page, tmp_path / "go")
    click_about(page)
    page.evaluate(
        f"""() => {{
          const future = {KERNEL}.requestExecute({{code: "print(ex.model.formula)"}});
          future.onIOPub = ({{content}}) => {{ window.printed ??= content.text; }};
        }}"""
    )
    expect(page.locator(".lmw").get_by_role("status")).to_contain_text("The kernel is busy")
    (tmp_path / "go").touch()
    assert page.wait_for_function("window.printed").json_value().strip() == ALL_TICKED
    check_that_all_arrived(page)


def test_a_reload_keeps_the_clicks_on_a_busy_kernel(notebook, tmp_path):
    page = notebook()
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    occupy_kernel(page, tmp_path / "go")
    click_about(page)
    page.reload()
    (tmp_path / "go").touch()
    check_that_all_arrived(page)


@pytest.mark.parametrize("loses", ["clicks", "answers"])
@pytest.mark.parametrize("ending", ["line.socket.close()", "line.loses = null"], ids=["hung up", "mended unnoticed"])
def test_the_widget_recovers_from_a_dropped_connection(notebook, loses, ending):
    page = notebook()
    page.evaluate(TAP)
    page.evaluate("loses => { line.loses = loses; }", loses)
    click_about(page)
    expect(page.locator(".lmw").get_by_role("status")).to_contain_text("kernel")
    page.evaluate(ending)
    check_that_all_arrived(page)
    press(page, "Undo")
    expect(estimate(page, "bill_depth")).to_be_visible()


def test_a_change_made_while_the_connection_was_down_shows(notebook):
    page = notebook()
    page.evaluate(TAP)
    page.evaluate("line.loses = 'answers'")
    page.evaluate(f"void {KERNEL}.requestExecute({{code: 'ex.model = ex.model.update(\"mass ~ year\")'}})")
    page.wait_for_timeout(1000)
    page.evaluate("line.socket.close()")
    expect(control(page, "Formula")).to_have_value("mass ~ year")


def test_a_drag_on_a_busy_kernel_queues_no_screens(notebook, tmp_path):
    page = notebook()
    open_tab(page, "Predict")
    before, serial = control(page, "Prediction").text_content(), int(run(page, "print(ex._channel._serial)"))
    occupy_kernel(page, tmp_path / "go")
    box = page.locator(".lmw-draggable").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2, steps=40)
    page.mouse.up()
    (tmp_path / "go").touch()
    settle(page)
    expect(control(page, "Prediction")).not_to_have_text(before)
    assert int(run(page, "print(ex._channel._serial)")) - serial <= 4


def test_a_sudden_click_needs_no_kernel_to_paint_and_is_never_stale(notebook):
    page = notebook()
    page.evaluate(RECORD)
    for formula in ("mass ~ bill_depth", "mass ~ bill_length"):
        page.evaluate("traffic.length = 0")
        run(page, f"ex.model = ex.model.update({formula!r})")
        wait_for_guess(page, "island")
    shown = table_straight_after_clicking(page, "island")
    assert "island" in shown and "bill_length" in shown and "bill_depth" not in shown
    assert run(page, "print(ex.model.formula)") == "mass ~ bill_length + island"

    page.evaluate("traffic.length = 0")
    wait_for_guess(page, "bill_depth")
    page.wait_for_timeout(2000)
    page.evaluate("traffic.length = 0")
    page.wait_for_timeout(2000)
    assert page.evaluate("traffic") == [], "an idle explorer should fall silent"


def test_with_no_threads_results_arrive_and_a_search_can_be_cancelled(notebook):
    page = notebook(NO_THREADS + EXPLORER)
    control(page, "sex").check()
    open_tab(page, "Diagnostics")
    expect(control(page, "Checks")).to_contain_text("Breusch-Pagan")
    open_tab(page, "Select")
    press(page, "Run the search")
    expect(control(page, "Path")).to_be_visible()

    endless = "from lmwidgets.work import checkpoint\ndef endless(*_):\n    while True: checkpoint(0.5)\n"
    run(page, endless + "import lmwidgets.explorer.actions.searches as searches\nsearches._run = endless")
    control(page, "year").check()
    page.get_by_role("button", name="Run the search").click()
    expect(control(page, "Searching…")).to_have_attribute("value", "0.5")
    page.wait_for_timeout(2000)
    cancel = page.locator(".lmw").get_by_role("button", name="Cancel")
    assert "Searching" not in cancel.evaluate("button => (button.click(), document.querySelector('.lmw').textContent)")
    settle(page)
    assert run(page, "print(ex._channel.session.state.search)") == "None"
    assert run(page, "print(any(thread.name == 'lmwidgets' for thread in threading.enumerate()))") == "False"
