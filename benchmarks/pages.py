"""Saving each lesson's widgets as pages, with the default limits, in CPU time"""

import io
import re
import time
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import Result
from demo_notebooks.make_pages import LESSONS, run_cells, widgets_of

BUDGET_S = 5


def measure():
    for lesson in LESSONS:
        for number, explorer in enumerate(widgets_of(lesson, run_cells(lesson)).values(), 1):
            with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()) as said:
                start = time.process_time()
                explorer.to_html(Path(folder, "page.html"))
                seconds = time.process_time() - start
            states, size = re.match(r"Saved (.+?) to .* \((.+ MB)\)", said.getvalue()).groups()
            name = f"{lesson.stem}, widget {number}: {states}, {size}"
            yield Result(name, seconds, "budget", BUDGET_S, within=1, unit="s")
