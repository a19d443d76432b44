"""Click to paint

Each timed click adds a predictor that has never been in the model, and is undone before the next. A sudden
click comes with no hover, a second after the screen is complete. A rested one comes 250 ms after the pointer arrives.
A hurried one comes as soon as the screen is complete, so its own has seldom been fetched ahead.
"""

import statistics
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import FORMULA, SIZES, Result
from benchmarks.lab import chromium, close, jupyterlab, run, settle, time_click

SPARE = 9
COEFFICIENTS = 'table[aria-label="Coefficients"]'
SUDDEN_TARGETS = {1_000: 1.5, 31_502: 1.5, 1_000_000: 3}
QUIET_SECONDS = 2.5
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


class Manner(NamedTuple):
    """The seconds before a click: with the pointer elsewhere, and then on the control."""

    pause: float
    rest: float


SUDDEN, RESTED, HURRIED = Manner(pause=1, rest=0), Manner(pause=0, rest=0.25), Manner(pause=0, rest=0)


class Times(NamedTuple):
    ours: float
    empty: float
    baseline: float | None
    first_paint: float


def checkbox(name):
    return f'input[type=checkbox][aria-label="{name}"]'


def least_squares(rows, spare=SPARE):
    """The source of `data` and of the `formula` to explore."""
    return f"from benchmarks.common import simulated\ndata, formula = simulated({rows}, {4 + spare}), {FORMULA!r}"


def open_explorer(lab, browser, case):
    source = f"{case}\nimport time, lmwidgets as lmw\nlmw.explore\nstarted = time.time()\nlmw.explore(formula, data)"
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


def look_at(page, name, manner):
    page.locator(checkbox(name)).scroll_into_view_if_needed()
    time.sleep(manner.pause)


def add_and_undo(page, name, watch, manner):
    look_at(page, name, manner)
    ms = time_click(page, checkbox(name), watch, manner.rest)
    undo(page, name)
    return ms


def take_turns(lab, browser, case, manner, baseline_rows=None):
    """The explorer and its peers are clicked in turn, so that all see the same load on the machine."""
    source = Path(__file__).with_name("baseline_statsmodels.py").read_text(encoding="utf-8")
    usual = lab.open(browser, f"{PRELUDE}ROWS = {baseline_rows}\n{source}", ".timed img") if baseline_rows else None
    echo = lab.open(browser, ECHO, ".echoed")
    page = open_explorer(lab, browser, case)
    ours, empty, baseline = [], [], []
    for at in range(SPARE):
        if at % 3 == 0:
            time.sleep(QUIET_SECONDS)  # an explorer that is still fetching ahead would slow its peers
            empty += [time_click(echo, ".echo", ".echoed") for _ in range(6)]
            if usual:
                baseline.append(time_click(usual, ".timed input[type=checkbox]", ".timed table, .timed img"))
                time.sleep(0.5)
            # The timed click has no more than its own pause since the screen last changed.
            page.locator(checkbox("x1")).evaluate("box => box.click()")
            undo(page, "x1")
        ours.append(add_and_undo(page, f"x{5 + at}", COEFFICIENTS, manner))
    for each in filter(None, (page, echo, usual)):
        close(each)
    medians = (statistics.median(times[2:]) if times else None for times in (ours, empty, baseline))
    return Times(*medians, page.first_paint_ms)


def sudden_and_hurried(lab, browser, name, case, within):
    for words, manner in (("sudden", SUDDEN), ("hurried", HURRIED)):
        times = take_turns(lab, browser, case, manner)
        yield Result(f"{name}, {words}", times.ours, "empty round trip", times.empty, within=within)


def at_size(lab, browser, rows):
    sudden = take_turns(lab, browser, least_squares(rows), SUDDEN, rows if rows < 1_000_000 else None)
    yield Result(f"{rows:,} rows, sudden", sudden.ours, "empty round trip", sudden.empty, within=SUDDEN_TARGETS[rows])
    rested = take_turns(lab, browser, least_squares(rows), RESTED)
    yield Result(f"{rows:,} rows, rested", rested.ours, "empty round trip", rested.empty, within=1)
    hurried = take_turns(lab, browser, least_squares(rows), HURRIED)
    yield Result(f"{rows:,} rows, hurried", hurried.ours, "empty round trip", hurried.empty)
    if sudden.baseline:
        peer = "ipywidgets, statsmodels, matplotlib"
        yield Result(f"{rows:,} rows, sudden", sudden.ours, peer, sudden.baseline, faster=10)
        yield Result(f"{rows:,} rows, rested", rested.ours, peer, sudden.baseline, faster=10)
    else:
        yield Result(f"{rows:,} rows, from explore() to first paint", sudden.first_paint, "budget", 1500, within=1)


def measure():
    with chromium() as browser, jupyterlab() as lab:
        for rows in SIZES:
            yield from at_size(lab, browser, rows)
