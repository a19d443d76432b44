"""Memory

The peak at 10,000,000 rows is the resident size above what the process had with the frame made, while it fits,
opens an explorer, adds a predictor and draws every tab in full, but for a logistic model's Select tab.
Growth is over 2,000 random actions in JupyterLab, after 1,000 that fill the caches and the history.
"""

import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor

import psutil

from benchmarks.clicks import least_squares, open_explorer
from benchmarks.common import FORMULA, Result, click, complete_screen, simulated
from benchmarks.lab import chromium, close, jupyterlab, run

ROWS = 10_000_000

WANDER = """async ([count, seed]) => {
  const random = (size) => (seed = (seed * 48271) % 2147483647) % size;
  const root = document.querySelector(".lmw");
  const controls = '.lmw-sidebar :is(input[type=checkbox], select), [role=tab], .lmw-history button';
  for (let step = 0; step < count; step++) {
    const all = [...root.querySelectorAll(controls)].filter((each) => !each.disabled && each.ariaLabel !== "Response");
    const control = all[random(all.length)];
    if (control.options) {
      const open = [...control.options].filter((option) => !option.disabled);
      control.value = open[random(open.length)].value;
      control.dispatchEvent(new Event("change", {bubbles: true}));
    } else control.click();
    while (root.ariaBusy === "true") await new Promise((done) => setTimeout(done, 2));
  }
}"""


def draw_everything(explorer, action):
    click(explorer, action)
    complete_screen(explorer)


def peak_megabytes(case):
    import lmwidgets as lmw

    data, process = simulated(ROWS), psutil.Process()
    family = "binomial" if case == "logistic" else "gaussian"
    if case == "with gaps":
        data["x1"] = data["x1"].mask(data.index % 97 == 0)
    if case == "logistic":
        data["y"] = data["y"] > 1.5
    small = lmw.explore(FORMULA, data.head(100), family=family)
    draw_everything(small, ["set", "tab", "Diagnostics"])  # imports are not data
    before = peak = process.memory_info().rss
    done = threading.Event()

    def watch():
        nonlocal peak
        while not done.wait(0.002):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch).start()
    explorer = lmw.explore(FORMULA, data, family=family)
    draw_everything(explorer, ["predictor", "x5", True])
    for tab in explorer._channel.layout.tabs:
        if not (case == "logistic" and tab == "Select"):  # its cross-validation is 88 fits
            draw_everything(explorer, ["set", "tab", tab])
    done.set()
    return (peak - before) / 1e6, float(data.memory_usage().sum()) / 1e6


def sizes(page):
    devtools = page.context.new_cdp_session(page)
    devtools.send("HeapProfiler.collectGarbage")
    kernel = run(page, "import gc, psutil; gc.collect(); print(psutil.Process().memory_info().rss)")
    return float(kernel) / 1e6, devtools.send("Runtime.getHeapUsage")["usedSize"] / 1e6


def measure():
    for case in ("least squares", "with gaps", "logistic"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            peak, columns = fresh.submit(peak_megabytes, case).result()
        name = f"peak at {ROWS:,} rows, {case}"
        yield Result(name, peak, "columns in use + 500 MB", columns + 500, within=1, unit="MB")
    with chromium() as browser, jupyterlab() as lab:
        page = open_explorer(lab, browser, least_squares(1000, 2))
        page.evaluate(WANDER, [1000, 1])
        before = sizes(page)
        page.evaluate(WANDER, [2000, 2])
        for name, now, then in zip(("kernel", "page's heap"), sizes(page), before, strict=True):
            yield Result(f"{name} after 2,000 more actions", now, "before them", then, within=1.1, unit="MB")
        close(page)
