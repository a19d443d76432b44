"""The Report tab: paragraphs for a paper, and code that makes the model again."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.views import publication
from lmwidgets.export.code import code
from lmwidgets.export.document import Picture
from lmwidgets.export.renaming import reading_frame
from lmwidgets.export.reopen import explore_call
from lmwidgets.fit.fit import Fit
from lmwidgets.model import Model

_LANGUAGES = {"lmwidgets": "Reopen this model in lmwidgets", "python": "Python (statsmodels)", "r": "R"}
_MOST_CHARACTERS = 200_000


def write_up(context: Context) -> ui.Node:
    model, level = Model(context.fit), context.level
    report = context.later(("report", level), lambda: model.report(level))
    if report is None:
        return ui.card("Report", ui.working("Writing…"))
    copies = context.now(("copies of the report", level), lambda: publication.copies(report))
    exports = None
    if files := publication.downloads(context, report, level, "report"):
        has_figure = any(isinstance(element, Picture) for element in report.document)
        exports = ui.box(
            "wrap", files, ui.text("Word and HTML files hold the figure.", "muted") if has_figure else None
        )
    return ui.card("Report", exports, *publication.elements(context, report, level, "Table"), controls=copies)


def _script(fit: Fit, language: str, frame: str) -> str:
    """R has its own session, in which the frame has no name yet."""
    if language == "lmwidgets":
        return explore_call(fit, frame)
    script = str(code(fit, language))
    return reading_frame(script, frame) if language == "python" else script


def scripts(context: Context) -> ui.Node:
    fit, parts = context.fit, []
    if context.layout.is_saved and fit.spec.search:
        # A page does not hold what a search rejected, so its code goes straight to the chosen terms.
        fit = context.now("without the search", lambda: context.fit.refit(replace(context.spec, search=None)))
    frame = context.layout.name_of_frame(context.state.model) or "data"
    for language, title in _LANGUAGES.items():
        try:
            text = context.later(
                ("code", language, frame), partial(_script, fit, language, frame), cost.of_reading_rows(fit)
            )
            if text and len(text) > _MOST_CHARACTERS:
                raise ModelError(f"This script lists too many rows to show. Get it with model.code('{language}').")
            listing = ui.code(f"{language} code", str(text)) if text else ui.working("Writing…")
        except ModelError as error:
            listing = ui.note(str(error), "refusal") or {}
        parts += [ui.note(title, "strong"), listing]
    numbering = ", whose rows are numbered from 0" if context.layout.hides_labels else ""
    reader = "Each" if frame == "data" else "The R code"
    about = ui.text(f"{reader} reads a frame named data{numbering}.", "muted")
    return ui.card("Code", *parts, controls=[about])
