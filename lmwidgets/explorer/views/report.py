"""The Report tab: paragraphs for a paper, and code that makes the model again."""

from __future__ import annotations

from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.export.code import code
from lmwidgets.export.document import Heading, Paragraph
from lmwidgets.export.prose import report_document
from lmwidgets.export.report import Report

_LANGUAGES = {"lmwidgets": "Reopen this model in lmwidgets", "python": "Python (statsmodels)", "r": "R"}
_MOST_ROWS = 60
_MOST_CHARACTERS = 200_000


def write_up(context: Context) -> ui.Node:
    fit, level = context.fit, context.level
    is_quick = fit.design.width < 100 and (context.is_small or not fit.is_robust)
    found = context.later(("report", level), lambda: _written(Report(report_document(fit, level))), is_quick)
    return found or ui.card("Report", ui.working("Writing…"))


def _written(found: Report) -> ui.Node:
    parts = []
    for element in found.document:
        if isinstance(element, Heading | Paragraph):
            parts.append(ui.note(element.text, "strong" if isinstance(element, Heading) else "prose"))
        else:
            rest = len(element.rows) - _MOST_ROWS
            parts += [
                ui.note(element.caption),
                ui.table(element.caption[:60], element.header, element.rows[:_MOST_ROWS]),
            ]
            parts.append(ui.note(f"The copies have {rest:,} more rows.") if rest > 0 else None)
    forms = {"Markdown": found.to_markdown(), "HTML": found.to_html(), "LaTeX": found.to_latex()}
    return ui.card("Report", *parts, controls=[ui.copy(f"Copy {name}", text) for name, text in forms.items()])


def scripts(context: Context) -> ui.Node:
    fit, parts = context.fit, []
    for language, title in _LANGUAGES.items():
        try:
            text = context.later(("code", language), lambda name=language: str(code(fit, name)), context.is_small)  # type: ignore[misc]
            if text and len(text) > _MOST_CHARACTERS:
                raise ModelError(f"This script lists too many rows to show. Get it with model.code('{language}').")
            listing = ui.code(f"{language} code", text) if text else ui.working("Writing…")
        except ModelError as error:
            listing = ui.note(str(error), "refusal") or {}
        parts += [ui.note(title, "strong"), listing]
    about = ui.text("Each reads a frame named data.", "muted")
    return ui.card("Code", *parts, controls=[about])
