"""Each tab, from a hurried click that adds a new predictor to its repaint"""

import statistics

from benchmarks.clicks import HURRIED, add_and_undo, least_squares, open_explorer
from benchmarks.common import Result
from benchmarks.lab import chromium, close, jupyterlab, settle

TABS = ("Coding", "Diagnostics", "ANOVA", "Groups", "Predict", "Select", "Data", "Report")
BUDGETS = {1_000: 100, 31_502: 250}
CLICKS = 7


def measure():
    with chromium() as browser, jupyterlab() as lab:
        for rows, budget in BUDGETS.items():
            for tab in TABS:
                page = open_explorer(lab, browser, least_squares(rows, CLICKS))
                page.get_by_role("tab", name=tab, exact=True).click()
                settle(page)
                # The statistics change in the same paint as the tab's tables and plots.
                times = [add_and_undo(page, f"x{5 + at}", ".lmw-stats", HURRIED) for at in range(CLICKS)]
                close(page)
                yield Result(f"{tab}, {rows:,} rows", statistics.median(times), "budget", budget, within=1)
