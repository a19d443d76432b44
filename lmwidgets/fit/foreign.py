"""Takes in a model that statsmodels fitted."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.options import make_spec
from lmwidgets.spec.spec import COVARIANCES


def fit_of(model: Any) -> Fit:
    """The Fit behind a Model, an explorer or a statsmodels result."""
    fit = getattr(model, "_fit", model)
    return fit if isinstance(fit, Fit) else _from_statsmodels(model)


def _from_statsmodels(result: Any) -> Fit:
    model: Any = getattr(result, "model", None)
    if type(model).__name__ not in ("OLS", "WLS") or not hasattr(result, "cov_type"):
        raise ModelError(f"Expected a Model or a fitted statsmodels OLS or WLS result, not {type(result).__name__}.")
    if not isinstance(getattr(model, "formula", None), str):
        raise ModelError("This statsmodels result has no formula. Fit it with statsmodels.formula.api.ols or wls.")
    frame = pd.DataFrame(model.data.frame)
    used = ~np.isin(np.arange(len(frame)), getattr(model.data, "missing_row_idx", []))
    if used.sum() != len(model.endog):
        used = frame.index.isin(model.data.row_labels)
    options: dict[str, Any] = {}
    if type(model).__name__ == "WLS" and np.any(model.weights != 1):
        frame, options["weights"] = _with_column(frame, used, model.weights, "weights")
    if result.cov_type == "cluster" and np.ndim(result.cov_kwds["groups"]) == 1:
        if not result.cov_kwds.get("use_correction", True):
            raise ModelError("Clustered errors always have their small-sample correction here. Refit with it.")
        frame, options["cluster"] = _with_column(frame, used, np.asarray(result.cov_kwds["groups"]), "cluster")
    elif result.cov_type.upper() in COVARIANCES:
        options["cov"] = result.cov_type
    elif result.cov_type != "nonrobust":
        raise ModelError(f"Errors of type '{result.cov_type}' are not supported. Use HC0 to HC3, or one-way clusters.")
    table = Table(frame)
    fit = Fit(table, make_spec(table, model.formula, options))
    fit = _with_same_levels(fit)
    ours = fit.sample.gather(fit.fitted)
    theirs = np.asarray(result.fittedvalues)[np.asarray(model.weights) > 0]
    if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=1e-6, atol=1e-4 * np.std(model.endog)):
        raise ModelError(
            f"'{model.formula}' gives another fit here than in statsmodels. Its frame may have changed since, or have "
            "dates, or labels that are blank or differ only by spaces. Pass the formula and the frame instead."
        )
    return fit


def _with_column(frame: pd.DataFrame, used: Any, values: Any, name: str) -> tuple[pd.DataFrame, str]:
    """The column that holds these values, added to the frame if there is none."""
    for existing, column in frame.items():
        if np.array_equal(column.to_numpy()[used], values):
            return frame, str(existing)
    while name in frame:
        name += "_"
    spread = pd.Series(values, np.flatnonzero(used)).reindex(np.arange(len(frame)))
    return frame.assign(**{name: spread.to_numpy()}), name


def _with_same_levels(fit: Fit) -> Fit:
    """statsmodels sorts capitals first. Its order decides the reference level, so it is kept."""
    spec = fit.spec
    for factor in fit.design.factors.values():
        name = factor.variable.column
        if name is None or factor.settings.order or factor.source.numbers is not None:
            continue
        if not isinstance(fit.table.series(name).dtype, pd.CategoricalDtype) and sorted(factor.levels) != list(
            factor.levels
        ):
            spec = spec.with_settings(name, order=tuple(sorted(factor.levels)))
    return fit if spec is fit.spec else fit.refit(spec)
