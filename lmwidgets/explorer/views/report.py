"""The Report tab: paragraphs for a paper, and code that makes the model again."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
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
    card = context.later(
        ("report", level), lambda: _written(Report(report_document(fit, level))), cost.of_testing_terms(fit)
    )
    return card or ui.card("Report", ui.working("Writing…"))


def _written(report: Report) -> ui.Node:
    parts = []
    for element in report.document:
        if isinstance(element, Heading | Paragraph):
            parts.append(ui.note(element.text, "strong" if isinstance(element, Heading) else "prose"))
        else:
            rest = len(element.rows) - _MOST_ROWS
            parts += [
                ui.note(element.caption),
                ui.table(element.caption[:60], element.header, element.rows[:_MOST_ROWS]),
            ]
            parts.append(ui.note(f"The copies have {rest:,} more rows.") if rest > 0 else None)
    forms = {"Markdown": report.to_markdown(), "HTML": report.to_html(), "LaTeX": report.to_latex()}
    return ui.card("Report", *parts, controls=[ui.copy(f"Copy {name}", text) for name, text in forms.items()])


def scripts(context: Context) -> ui.Node:
    fit, parts = context.fit, []
    if context.layout.is_saved and fit.spec.search:
        # A page does not hold what a search rejected, so its code goes straight to the chosen terms.
        fit = context.now("without the search", lambda: context.fit.refit(replace(context.spec, search=None)))
    for language, title in _LANGUAGES.items():
        try:
            text = context.later(("code", language), partial(code, fit, language), cost.of_reading_rows(fit))
            if text and len(text) > _MOST_CHARACTERS:
                raise ModelError(f"This script lists too many rows to show. Get it with model.code('{language}').")
            listing = ui.code(f"{language} code", str(text)) if text else ui.working("Writing…")
        except ModelError as error:
            listing = ui.note(str(error), "refusal") or {}
        parts += [ui.note(title, "strong"), listing]
    numbering = ", whose rows are numbered from 0" if context.layout.hides_labels else ""
    about = ui.text(f"Each reads a frame named data{numbering}.", "muted")
    return ui.card("Code", *parts, controls=[about])
