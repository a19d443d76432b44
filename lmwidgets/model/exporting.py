"""The methods of Model that take a model elsewhere."""

from __future__ import annotations

from typing import Any

from lmwidgets.export.code import code
from lmwidgets.export.prose import report_document
from lmwidgets.export.report import Report
from lmwidgets.model.base import Fitted


class Exporting(Fitted):
    def code(self, language: str = "python") -> str:
        """A script that makes this model again from a frame named `data`, which it leaves unchanged.

        Parameters
        ----------
        language : {"python", "r", "lmwidgets"}
            "python" is plain statsmodels on a pandas frame, and "r" is plain R on what
            ``read.csv(check.names = FALSE)`` gives. Both leave the model in `fit`. "lmwidgets" is the call that
            reopens this model in the explorer.
        """
        return code(self._fit, language)

    def to_statsmodels(self) -> Any:
        """The same fit as a statsmodels result, with these names, weights and covariance.

        Aliased columns are left out. Its `predict` takes a frame with the original columns.
        """
        from lmwidgets.export.statsmodels_result import to_statsmodels

        return to_statsmodels(self._fit)

    def report(self, level: float = 0.95) -> Report:
        """Methods and Results paragraphs with the coefficient and ANOVA tables, as Markdown, HTML or LaTeX.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> report = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins()).report()
        >>> report.to_markdown().splitlines()[0]
        '## Methods'
        """
        return Report(report_document(self._fit, level))
