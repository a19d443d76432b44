"""Writes each lesson as one page that needs no kernel and no network: python -m demo_notebooks.make_pages FOLDER"""

from __future__ import annotations

import argparse
import ast
import base64
import io
import json
import re
import time
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mistune
from matplotlib.figure import Figure

import lmwidgets as lmw
from demo_notebooks.exercises import EXERCISES, Step
from lmwidgets.explorer import ui
from lmwidgets.explorer.actions import perform
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.screen import render

LESSONS = sorted(Path(__file__).parent.glob("*.ipynb"))

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }}
body {{ max-width: 1100px; margin: 0 auto; padding: 0 8px 3em }}
p, li {{ max-width: 48em }}
pre, .output {{ overflow-x: auto; font-size: 14px }}
pre, aside {{ padding: 0.5em; background: #8881 }}
table {{ border: 0; border-collapse: collapse }}
th, td {{ padding: 0.15em 0.6em; border: 0; border-bottom: 1px solid #8884 }}
img {{ max-width: 100% }}
iframe {{ width: 100%; height: min(92vh, 640px); border: 0 }}
</style>
<aside>This is a saved copy of the lesson, so there are no cells to run. Where it says to type a formula, choose that
formula from <b>Saved models</b>. Dragging, and changing the code, need the notebook.</aside>
{body}
</html>
"""


@dataclass(frozen=True)
class Cell:
    is_code: bool
    source: str
    printed: str = ""
    result: Any = None


def _read(lesson: Path) -> list[Cell]:
    cells = json.loads(lesson.read_text(encoding="utf-8"))["cells"]
    return [Cell(cell["cell_type"] == "code", "".join(cell["source"])) for cell in cells if cell["source"]]


def run_cells(lesson: Path) -> list[Cell]:
    names: dict[str, Any] = {}
    cells = _read(lesson)
    with TemporaryDirectory() as folder, chdir(folder):
        return [_run(cell.source, names) if cell.is_code else cell for cell in cells]


def _run(source: str, names: dict[str, Any]) -> Cell:
    module, result = ast.parse(source), None
    last = module.body.pop() if isinstance(module.body[-1], ast.Expr) else None
    with redirect_stdout(io.StringIO()) as printed:
        exec(compile(module, "<cell>", "exec"), names)
        if isinstance(last, ast.Expr):
            result = eval(compile(ast.Expression(last.value), "<cell>", "eval"), names)
    return Cell(True, source, printed.getvalue(), result)


def widgets_of(lesson: Path, cells: list[Cell]) -> dict[int, lmw.Explorer]:
    """By their cells' positions, with their exercises done. Those that share a model become one, with tabs."""
    sharing: dict[object, dict[int, lmw.Explorer]] = {}
    for at, cell in enumerate(cells):
        if isinstance(cell.result, lmw.Explorer):
            sharing.setdefault(cell.result._channel.session, {})[at] = cell.result
    widgets = {min(group): _joined(list(group.values())) for group in sharing.values()}
    for at, steps in exercises_of(lesson).items():
        _rehearse(widgets[at], steps)
    return widgets


def exercises_of(lesson: Path) -> dict[int, list[Step]]:
    """By the positions of their widgets' cells."""
    exercises = {}
    for code, steps in EXERCISES.get(lesson.stem, {}).items():
        places = [at for at, cell in enumerate(_read(lesson)) if cell.is_code and code in cell.source]
        if not places:
            raise LookupError(f"No cell of {lesson.name} has the code {code}.")
        exercises[places[0]] = steps
    return exercises


def _joined(explorers: list[lmw.Explorer]) -> lmw.Explorer:
    """A lesson's data are public, so its page may offer every column that its widget does."""
    first, layouts = explorers[0], [explorer._channel.layout for explorer in explorers]
    views = [view for layout in layouts for views in layout.tabs.values() for view in views]
    controls = [control for layout in layouts for control in layout.controls]
    predictors = layouts[0].predictors or first._fit.table.names
    return lmw.explore(first, views=views, controls=controls, predictors=predictors)


def _rehearse(explorer: lmw.Explorer, steps: list[Step]) -> None:
    """Visit each step's state, so that the page holds it, and then go back to the start."""
    session = explorer._channel.session
    opening = session.state
    for step in steps:
        while (screen := render(context := Context(session.state, explorer._channel.layout, session.cache))).jobs:
            screen.jobs[0].run()
        session.move_to(perform(context, _action(screen.root, step)))
    session.move_to(replace(opening, trail=session.state.trail))


def _action(root: ui.Node, step: Step) -> list[Any]:
    if step.label == "Views":
        return ["set", "tab", step.value]
    controls = (node for node in _nodes(root) if "action" in node)
    control = next((node for node in controls if node.get("label", node.get("title")) == step.label), None)
    if control is None:
        raise LookupError(f"There is no control labelled '{step.label}' on the screen.")
    if control["type"] in ("checkbox", "disclosure"):
        return [*control["action"], not control.get("checked", control.get("open"))]
    return list(control["action"]) if step.value is None else [*control["action"], step.value]


def _nodes(tree: Any) -> Iterator[ui.Node]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    if isinstance(tree, list | tuple):
        for branch in tree:
            yield from _nodes(branch)


def _frame(explorer: lmw.Explorer, at: int, **limits: Any) -> str:
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        page = explorer.to_html(Path(folder, "widget.html"), **limits).read_text(encoding="utf-8")
    title = escape(explorer.model.formula)
    return f'<iframe id="cell-{at}" title="{title}" allow="fullscreen" srcdoc="{escape(page)}"></iframe>'


def _output(result: Any) -> str:
    if result is None:
        return ""
    if isinstance(result, lmw.Explorer):
        return "<p><i>In this copy, these views are a tab of the widget above.</i></p>"
    if isinstance(result, Figure):
        result.savefig(picture := io.BytesIO(), format="png", dpi=110)
        return f'<img alt="The figure" src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}">'
    html = result._repr_html_() if hasattr(result, "_repr_html_") else None
    return f'<div class="output">{html}</div>' if html else f"<pre>{escape(repr(result))}</pre>"


def write_lesson(lesson: Path, folder: Path, **limits: Any) -> Path:
    """`limits` are those of `Explorer.to_html`, for each widget."""
    cells, parts = run_cells(lesson), []
    widgets = widgets_of(lesson, cells)
    for at, cell in enumerate(cells):
        if cell.is_code:
            parts += [f"<pre>{escape(text)}</pre>" for text in (cell.source, cell.printed) if text]
            parts.append(_frame(widgets[at], at, **limits) if at in widgets else _output(cell.result))
        else:
            parts.append(str(mistune.html(re.sub(r"\((\w+)\.ipynb\)", r"(\1.html)", cell.source))))
    title = cells[0].source.splitlines()[0].lstrip("# ")
    path = folder / f"{lesson.stem}.html"
    path.write_text(_PAGE.format(title=escape(title), body="\n".join(parts)), encoding="utf-8")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for lesson in LESSONS:
        start = time.monotonic()
        path = write_lesson(lesson, folder)
        print(f"{path}: {path.stat().st_size / 1e6:.1f} MB in {time.monotonic() - start:.0f} s")


if __name__ == "__main__":
    main()
