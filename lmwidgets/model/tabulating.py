"""`table`, which sets models side by side."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from lmwidgets.errors import ModelError
from lmwidgets.export.labels import check_labels
from lmwidgets.export.regression_table import TableOptions, regression_table
from lmwidgets.export.report import RegressionTable
from lmwidgets.foreign import fit_of
from lmwidgets.model.base import Fitted


def table(
    models: Fitted | Sequence[Fitted] | Mapping[str, Fitted],
    *more: Fitted,
    uncertainty: Literal["se", "ci", "none"] | None = None,
    level: float = 0.95,
    stars: bool = False,
    exponentiate: bool = False,
    labels: Mapping[str, str] | None = None,
    hide: str | Iterable[str] | None = None,
    max_levels: int | None = 10,
    digits: int | None = None,
    measures: str | Iterable[str] | None = None,
    caption: str | None = None,
    notes: str | Iterable[str] | None = None,
    latex_label: str | None = None,
) -> RegressionTable:
    r"""Make a regression table for a paper, with a column for each model.

    Each model keeps its own rows, weights and errors, and the notes say where they differ. A factor's rows name
    their reference level, so models with different references never share a row.

    Parameters
    ----------
    models : Model, list or dict
        A dict's keys head the columns, and a list's are numbered. Explorers and statsmodels results serve too.
    *more : Model
        Further models, as in ``table(first, second)``.
    uncertainty : {"se", "ci", "none"}, optional
        What stands beneath each estimate. By default its standard error, or with `exponentiate` its interval.
    level : float
        The confidence level of the intervals.
    stars : bool
        Mark p < 0.05, 0.01 and 0.001 with one, two and three stars.
    exponentiate : bool
        Give ratios for the models that have a logged response, or a log or logit link. Others stay as they are.
    labels : dict, optional
        Text in place of the names of columns, terms or coefficients: ``{"mass": "Body mass (g)"}``.
    hide : str or list of str, optional
        Terms that get one row of "Yes" and "No" in place of their coefficients. "Intercept" gets no row.
    max_levels : int or None
        Terms with a factor of more levels than this are hidden too. None shows them all.
    digits : int, optional
        The decimals of every estimate. By default each has those that show two or three digits of its error.
    measures : str or list of str, optional
        The rows at the foot, such as ``["n", "r2", "bic"]``. By default those of the explorer's header. "loo_rmse"
        and "loo_r2" are from ``cross_validate("loo")``.
    caption : str, optional
        The table's title.
    notes : str or list of str, optional
        Sentences to add beneath the table.
    latex_label : str, optional
        The key for ``\ref``, such as "tab:models".

    Returns
    -------
    RegressionTable
        It shows in a notebook, prints as text, and has `to_markdown`, `to_html`, `to_latex`, `to_bytes` and `save`.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> simple = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
    >>> models = {"Simple": simple, "Adjusted": simple.update(". ~ . + sex", cov="HC3")}
    >>> lmw.table(models, labels={"flipper": "Flipper (mm)"}, hide="Intercept", measures=["n", "r2"])
    =======================================
                          Simple   Adjusted
    ---------------------------------------
    Flipper (mm)           49.7      47.0
                          (1.5)     (1.3)
    sex: male vs female              348
                                     (40)
    ---------------------------------------
    n                      342       333
    R^2                   0.759     0.806
    =======================================
    Response: mass. Standard errors are in parentheses. Simple:
    Standard errors assume independent errors with constant
    variance. Adjusted: Errors are heteroskedasticity-robust
    (HC3).
    """
    fits = {name: fit_of(model) for name, model in _named(models, more).items()}
    if not fits:
        raise ModelError("A table needs at least one model.")
    options = TableOptions(
        uncertainty=uncertainty,
        level=level,
        stars=stars,
        exponentiate=exponentiate,
        labels=check_labels(labels, fits.values()),
        hide=_texts(hide),
        max_levels=max_levels,
        digits=digits,
        measures=None if measures is None else _texts(measures),
        caption=str(caption or ""),
        notes=_texts(notes),
        latex_label=str(latex_label or ""),
    )
    return RegressionTable((regression_table(fits, options),))


def _named(models: Any, more: Sequence[Any]) -> dict[str, Any]:
    if more:
        if any(isinstance(each, Mapping | list | tuple | str) for each in (models, *more)):
            raise ModelError("Give the models one by one, or all in one list or dict, and give options by name.")
        models = [models, *more]
    if isinstance(models, Mapping):
        named = {str(name): model for name, model in models.items()}
        if len(named) < len(models):
            raise ModelError("Two of the models have names that read the same. Rename one.")
        return named
    if isinstance(models, Iterable) and not isinstance(models, str):
        return {f"({number})": model for number, model in enumerate(models, start=1)}
    return {"Estimate": models}


def _texts(given: str | Iterable[str] | None) -> list[str]:
    if given is None:
        return []
    return list(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else [str(given)]
