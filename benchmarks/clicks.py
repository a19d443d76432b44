"""Click to paint

Each timed click adds a predictor that has never been in the model, and is undone before the next.
"""

import statistics
import time
from pathlib import Path

from benchmarks.common import FORMULA, SIZES, Result
from benchmarks.lab import chromium, close, jupyterlab, run, settle, time_click

SPARE = 18
COEFFICIENTS = 'table[aria-label="Coefficients"]'
TARGETS = {1_000: (1.6, 1.0), 31_502: (2.5, 1.25), 1_000_000: (5, 2)}
PRELUDE = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})\n"

# The least that a widget can do: one message to the kernel, and one number back.
ECHO = """
import anywidget, traitlets

class Echo(anywidget.AnyWidget):
    _esm = '''export default { render({model, el}) {
      el.innerHTML = '<input type="checkbox" class="echo"> <span class="echoed">0</span>';
      el.firstChild.onchange = () => model.send({});
      model.on("change:count", () => { el.lastChild.textContent = model.get("count"); });
    } }'''
    count = traitlets.Int().tag(sync=True)

echo = Echo()
echo.on_msg(lambda *_: setattr(echo, "count", echo.count + 1))
echo
"""


def checkbox(name):
    return f'input[type=checkbox][aria-label="{name}"]'


def open_explorer(lab, browser, rows, spare, formula=FORMULA):
    source = f"from benchmarks.common import simulated\ndata = simulated({rows}, {4 + spare})\n"
    source += f"import time, lmwidgets as lmw\nlmw.explore\nstarted = time.time()\nlmw.explore({formula!r}, data)"
    page = lab.open(browser, PRELUDE + source, COEFFICIENTS)
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    page.first_paint_ms = 1000 * (time.time() - float(run(page, "print(started)")))
    settle(page)
    time.sleep(2)
    return page


def undo(page, name):
    settle(page)
    page.locator(checkbox(name)).evaluate("box => box.click()")
    settle(page)
    time.sleep(0.15)


def add_and_undo(page, name, watch, rest):
    ms = time_click(page, checkbox(name), watch, rest)
    undo(page, name)
    return ms


def take_turns(lab, browser, rows, rest, with_baseline=False):
    """The explorer and its peers are clicked in turn, so that all see the same load on the machine."""
    source = f"ROWS = {rows}\n" + Path(__file__).with_name("baseline_statsmodels.py").read_text(encoding="utf-8")
    usual = lab.open(browser, PRELUDE + source, ".timed img") if with_baseline else None
    echo = lab.open(browser, ECHO, ".echoed")
    page = open_explorer(lab, browser, rows, SPARE)
    ours, empty, baseline = [], [], []
    for at in range(SPARE):
        ours.append(add_and_undo(page, f"x{5 + at}", COEFFICIENTS, rest))
        empty += [time_click(echo, ".echo", ".echoed") for _ in range(2)]
        if usual and at % 2:
            baseline.append(time_click(usual, ".timed input[type=checkbox]", ".timed table, .timed img"))
            time.sleep(0.5)
    for each in filter(None, (page, echo, usual)):
        close(each)
    medians = (statistics.median(times[2:]) if times else None for times in (ours, empty, baseline))
    return *medians, page.first_paint_ms


def measure():
    with chromium() as browser, jupyterlab() as lab:
        for rows in SIZES:
            sudden, empty, baseline, first = take_turns(lab, browser, rows, 0, with_baseline=rows < 1_000_000)
            yield Result(f"{rows:,} rows, sudden", sudden, "empty round trip", empty, within=TARGETS[rows][0])
            rested, empty, _, _ = take_turns(lab, browser, rows, 0.25)
            yield Result(f"{rows:,} rows, rested", rested, "empty round trip", empty, within=TARGETS[rows][1])
            if baseline:
                peer = "ipywidgets, statsmodels, matplotlib"
                yield Result(f"{rows:,} rows, sudden", sudden, peer, baseline, faster=10)
                yield Result(f"{rows:,} rows, rested", rested, peer, baseline, faster=10)
            else:
                yield Result(f"{rows:,} rows, from explore() to first paint", first, "budget", 1500, within=1)
