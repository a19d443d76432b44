"""Where a click's time goes (median ms after the click)"""

import statistics
from collections import defaultdict

from benchmarks.clicks import COEFFICIENTS, ECHO, RESTED, SPARE, checkbox, least_squares, open_explorer, undo
from benchmarks.lab import chromium, jupyterlab, time_click

STAGES = {
    "answered": "The kernel has its answer",
    "arrived": "The answer is in the browser",
    "updated": "The page is updated and the plots are drawn",
    "painted": "The browser has laid out and painted the page",
    "presented": "It has rasterised, composited and presented the frame",
}

CASES = {
    "1,000 rows, not fetched": (1_000, 0),
    "31,502 rows, not fetched": (31_502, 0),
    "1,000 rows, rested": (1_000, RESTED.rest),
}

# Keeps the explorer from fetching ahead while idle, as it does not in a tab that is hidden.
NO_GUESSES = "Object.defineProperty(document, 'hidden', {value: true}); 0"

WATCH = """selector => {
  window.marks = [];
  const mark = (name, time = performance.now()) => marks.push([name, time]);
  jupyterapp.shell.currentWidget.sessionContext.session.kernel.anyMessage.connect((_, {msg: {header}, direction}) => {
    if (direction !== "recv" || header.msg_type !== "comm_msg") return;
    mark("answered", Date.parse(header.date) - performance.timeOrigin);
    mark("arrived");
  });
  new MutationObserver(() => {
    mark("updated");
    const {port1, port2} = new MessageChannel();
    port1.onmessage = () => mark("painted");
    requestAnimationFrame(() => port2.postMessage(0));
  }).observe(document.querySelector(selector), {subtree: true, childList: true, characterData: true});
}"""


def record(times, page, click, watch, rest=0.0):
    times["presented"].append(time_click(page, click, watch, rest))
    since = page.evaluate("marks.splice(0).map(([name, time]) => [name, time - clickedAt])")
    firsts = dict(reversed([(name, ms) for name, ms in since if ms > 0]))
    for name in ("updated", "painted") if rest else firsts:
        times[name].append(firsts[name])


def table():
    times = {name: defaultdict(list) for name in ("Empty widget", *CASES)}
    with chromium() as browser, jupyterlab() as lab:
        echo = lab.open(browser, ECHO, ".echoed")
        echo.evaluate(WATCH, ".echoed")
        pages = {name: open_explorer(lab, browser, least_squares(rows)) for name, (rows, _) in CASES.items()}
        for page in pages.values():
            page.evaluate(NO_GUESSES)
            page.locator(checkbox("x1")).evaluate("box => box.click()")  # drops what it has fetched already
            undo(page, "x1")
            page.evaluate(WATCH, COEFFICIENTS)
        for at in range(SPARE):
            for name, page in pages.items():
                record(times[name], page, checkbox(f"x{5 + at}"), COEFFICIENTS, CASES[name][1])
                undo(page, f"x{5 + at}")
                record(times["Empty widget"], echo, ".echo", ".echoed")
    yield f"| Stage | {' | '.join(times)} |\n|---|{'--:|' * len(times)}"
    for stage, words in STAGES.items():
        cells = (f"{statistics.median(own[stage]):.0f}" if own[stage] else "" for own in times.values())
        yield f"| {words} | {' | '.join(cells)} |"
