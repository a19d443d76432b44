"""The methods of Model that take a model elsewhere."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from lmwidgets.export.code import code
from lmwidgets.export.prose import report_document
from lmwidgets.export.report import Report
from lmwidgets.model.base import Fitted


class Exporting(Fitted):
    def code(self, language: Literal["python", "r", "lmwidgets"] = "python") -> str:
        """Write a script that makes this model again from a frame named `data`, which it leaves unchanged.

        Rows are named by label where the index is unique.

        Parameters
        ----------
        language : {"python", "r", "lmwidgets"}
            "python" is plain statsmodels on a pandas frame, and "r" is plain R on what
            ``read.csv(check.names = FALSE)`` gives. Both leave the model in `fit`; with CR2 errors, Python leaves the
            tests in `tests`. "lmwidgets" reopens this model in the explorer, and runs its searches again.

        Returns
        -------
        str
            The script.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
        >>> "lm(mass ~ flipper" in model.code("r")
        True
        """
        return code(self._fit, language)

    def to_statsmodels(self) -> Any:
        """Give the same fit as a statsmodels result, with this model's names, weights, covariance and tests.

        Returns
        -------
        statsmodels result
            Aliased columns are left out. Its `predict` takes a frame with the original columns. It can be pickled,
            and the pickle holds the whole frame.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> result = lmw.lm("mass ~ flipper", lmw.datasets.penguins()).to_statsmodels()
        >>> round(float(result.params["flipper"]), 1)
        49.7
        """
        from lmwidgets.export.statsmodels_result import to_statsmodels

        return to_statsmodels(self._fit)

    def report(self, level: float = 0.95, *, labels: Mapping[str, str] | None = None, figure: bool = True) -> Report:
        """Write Methods and Results for a paper, with their tables and the main figure.

        The Results give the fit, Type II tests, the coefficients, what `checks` found, and every caution. Up to four
        factors of up to ten levels get adjusted means and Tukey's comparisons, in the response's own units. Checks
        and tests that would take long for a very large model are left out, and the report says so.

        Parameters
        ----------
        level : float
            The confidence level of every interval. A test is called significant at 1 − `level`.
        labels : dict, optional
            Text in place of the names of columns, terms or coefficients: ``{"mass": "Body mass (g)"}``.
        figure : bool
            Include the main figure. It is not drawn until the report is shown or saved.

        Returns
        -------
        Report
            It shows in a notebook, and has `to_markdown`, `to_html`, `to_latex`, `to_bytes` and `save`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> report = model.report(labels={"mass": "body mass (g)"})
        >>> "adjusted means of body mass (g)" in report.to_markdown()
        True
        """
        checks = getattr(self, "checks", None)
        return Report(report_document(self._fit, level, labels=labels, checks=checks, figure=figure))
