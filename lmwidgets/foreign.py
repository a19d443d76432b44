"""Takes in a model that statsmodels fitted. It is fitted again, and refused unless that gives the same numbers."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.arrays import Bools
from lmwidgets.data.column import label_of
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.inclusion import included_rows
from lmwidgets.fit.sample import Sample
from lmwidgets.fitting import fit_model
from lmwidgets.spec.functions import function_of, learns
from lmwidgets.spec.options import make_spec
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.tokens import quote_name, tokenize
from lmwidgets.wording import clip, listing

_HC_TYPES = ("HC0", "HC1", "HC2", "HC3")
# statsmodels transforms float32 columns in single precision, which is good to about seven digits.
_TOLERANCE = 1e-5
_ITERATED_TOLERANCE = 1e-3  # its iterations stop early, and its errors are those of the step before the last
_GENERALIZED = ("GLM", "Logit", "Poisson")
_FAMILIES = {"Binomial": "binomial", "Poisson": "poisson", "NegativeBinomial": "negative_binomial"}
_FAMILIES |= {"Gamma": "gamma", "Gaussian": "gaussian"}
_LINKS = {name: name for name in ("logit", "probit", "cloglog", "log", "identity")}
_LINKS |= {"inversepower": "inverse", "inverse_power": "inverse"}
_ADVICE = "Pass the formula and the frame instead, to fit it by the conventions here."


def fit_of(model: Any) -> Fit:
    """The Fit behind a Model, an explorer or a statsmodels result."""
    fit = getattr(model, "_fit", model)
    return fit if isinstance(fit, Fit) else _from_statsmodels(model)


def _from_statsmodels(result: Any) -> Fit:
    model: Any = getattr(result, "model", None)
    if type(model).__name__ not in ("OLS", "WLS", *_GENERALIZED) or not hasattr(result, "cov_type"):
        raise ModelError(
            f"Expected a Model or a fitted statsmodels OLS, WLS, GLM, Logit or Poisson result, "
            f"not {type(result).__name__}."
        )
    if not isinstance(getattr(model, "formula", None), str):
        raise ModelError("This statsmodels result has no formula. Fit it with statsmodels.formula.api.")
    source, cov = getattr(model, "source", None), _covariance(result)
    if isinstance(source, Fit) and result.cov_type != "cluster":  # one of ours, fitted again by statsmodels
        fit = source.refit(replace(source.spec, cov=cov, cluster=None))
    else:
        fit = _from_formula(result, cov)
    _check_fitted_values(fit, result)
    _check_coefficients(fit, result)
    if not result.use_t and fit.covariance.df != np.inf:
        warnings.warn(
            "This result takes its p-values from the normal distribution. Here they come from t, as with "
            "fit(use_t=True), and so are larger.",
            stacklevel=4,
        )
    return fit


def _from_formula(result: Any, cov: str) -> Fit:
    model, options = result.model, {"cov": cov}
    frame = pd.DataFrame(model.data.frame)
    used = ~np.isin(np.arange(len(frame)), getattr(model.data, "missing_row_idx", []))
    if used.sum() != len(model.endog):
        used = frame.index.isin(model.data.row_labels)
    formula, weights = model.formula, getattr(model, "weights", 1)
    if _is_generalized(result):
        options |= _family_options(result)
        frame, formula = _generalized_formula(model, frame, used)
        weights = getattr(model, "var_weights", 1) * getattr(model, "freq_weights", 1)
    if np.any(weights == 0):
        raise ModelError(f"statsmodels counts rows of weight zero in its degrees of freedom. {_ADVICE}")
    if np.any(weights != 1):
        frame, options["weights"] = _with_column(frame, used, weights, "weights")
    if result.cov_type == "cluster":
        frame, options["cluster"] = _with_column(frame, used, np.asarray(result.cov_kwds["groups"]), "cluster")
    table = Table(frame)
    spec = make_spec(table, formula, options)
    if spec.family.endswith("binomial") and spec.formula.response.expr.op != "cbind":
        spec = replace(spec, event=_event(table, spec, np.flatnonzero(used)[np.argmax(model.endog)]))
    return _with_same_levels(fit_model(table, spec))


def _is_generalized(result: Any) -> bool:
    return type(result.model).__name__ in _GENERALIZED


def _family_options(result: Any) -> dict[str, str]:
    model = result.model
    if type(model).__name__ != "GLM":
        return {"family": "binomial" if type(model).__name__ == "Logit" else "poisson"}
    their_family, their_link = type(model.family).__name__, type(model.family.link).__name__
    family, link = _FAMILIES.get(their_family), _LINKS.get(their_link.lower())
    if family is None or link is None:
        raise ModelError(f"The {their_family} family with the {their_link} link is not supported.")
    if family in ("binomial", "poisson") and result.scale != 1:
        family = f"quasi{family}"
    if np.any(model.freq_weights != 1) and result.scale != 1:
        raise ModelError(f"statsmodels counts freq_weights as rows when it estimates a dispersion. {_ADVICE}")
    return {"family": family, "link": link}


def _generalized_formula(model: Any, frame: pd.DataFrame, used: Bools) -> tuple[pd.DataFrame, str]:
    """With `yes + no` as cbind(yes, no), and with the offset and the exposure, which statsmodels keeps apart."""
    left, _, right = model.formula.partition("~")
    if np.shape(model.data.orig_endog)[1:] == (2,) and len(sides := _summands(left)) == 2:
        left = f"cbind({sides[0]}, {sides[1]}) "
    if getattr(model, "offset", None) is not None:
        frame, name = _with_column(frame, used, np.asarray(model.offset), "offset")
        right += f" + offset({quote_name(name)})"
    if getattr(model, "exposure", None) is not None:  # stored as its logarithm
        exposure = np.exp(np.asarray(model.exposure))
        numbers = frame[used].select_dtypes("number").astype(float)
        same = [name for name, values in numbers.items() if np.allclose(values, exposure, rtol=1e-14, atol=0)]
        frame, name = (frame, str(same[0])) if same else _with_column(frame, used, exposure, "exposure")
        right += f" + offset(log({quote_name(name)}))"
    return frame, f"{left}~{right}"


def _summands(text: str) -> list[str]:
    """The parts between plus signs that no bracket encloses."""
    parts, start, depth = [], 0, 0
    for token in tokenize(text):
        depth += (token.text == "(") - (token.text == ")")
        if token.text == "+" and not depth:
            parts.append(text[start : token.start].strip())
            start = token.end
    return [*parts, text[start:].strip()]


def _event(table: Table, spec: Spec, position: int) -> str | None:
    """statsmodels predicts the first of two labels, even False. `position` is a row that it counts as an event."""
    response = spec.formula.response
    sample = Sample.of(table, included_rows(table, spec).rows, spec.weights)
    levels = sample.levels(response)
    return None if levels is None else levels.labels[sample.rows_at(np.array([position])).codes(response)[0]]


def _covariance(result: Any) -> str:
    """Our name for the result's errors."""
    if result.cov_type == "nonrobust":
        return "classical"
    if result.cov_type.upper() in _HC_TYPES:
        return "HC0" if _is_generalized(result) else result.cov_type.upper()  # it corrects only least squares
    if result.cov_type != "cluster" or np.ndim(result.cov_kwds["groups"]) != 1:
        raise ModelError(f"Errors of type '{result.cov_type}' are not supported. Use HC0 to HC3, or one-way clusters.")
    if not (result.cov_kwds["use_correction"] and result.cov_kwds["adjust_df"]):
        raise ModelError(
            "Clustered errors always have their small-sample corrections here. "
            "Refit without use_correction=False or df_correction=False."
        )
    return "HC1"


def _with_column(frame: pd.DataFrame, used: Bools, values: Any, name: str) -> tuple[pd.DataFrame, str]:
    """The column that holds these values, added to the frame if there is none."""
    for existing, column in frame.items():
        if not column[used].hasnans and np.array_equal(column[used].to_numpy(), values):
            return frame, str(existing)
    while name in frame:
        name += "_"
    # A nullable array, since floats would merge long IDs when the unused rows are filled with gaps.
    in_every_row = pd.Series(pd.array(values), np.flatnonzero(used)).reindex(np.arange(len(frame)))
    return frame.assign(**{name: in_every_row.array}), name


def _with_same_levels(fit: Fit) -> Fit:
    """statsmodels sorts text by code point: capitals first, and "10 mg" before "5 mg". Its order is kept."""
    spec = fit.spec
    for factor in fit.design.factors.values():
        name = factor.variable.column
        if name is None or factor.settings.order or factor.source.numbers is not None:
            continue
        cells = fit.table.series(name)
        if isinstance(cells.dtype, pd.CategoricalDtype):
            continue
        cell_of = {label_of(cell): cell for cell in cells.dropna().unique()}
        is_text = all(isinstance(cell, str) for cell in cell_of.values())
        if is_text and (order := tuple(sorted(factor.levels, key=cell_of.__getitem__))) != factor.levels:
            spec = spec.with_settings(name, order=order)
    return fit if spec is fit.spec else fit.refit(spec)


def _check_fitted_values(fit: Fit, result: Any) -> None:
    if fit.has_infinite_estimates:
        raise ModelError(f"Separation makes some coefficients infinite, though statsmodels gives numbers. {_ADVICE}")
    if _is_generalized(result):
        ours, theirs = fit.sample.gather(fit.fitted), np.asarray(result.predict())
    else:
        ours = fit.sample.gather(lambda rows: fit.fitted(rows) - fit.offset(rows))  # as to_statsmodels() hands it over
        theirs = np.asarray(result.fittedvalues)
    if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=1e-6, atol=1e-4 * np.std(result.model.endog)):
        cause = _known_cause(fit) or (
            "Its frame may have changed since, or have dates, or labels that are blank or differ only by spaces."
        )
        raise ModelError(f"'{result.model.formula}' gives another fit here than in statsmodels. {cause} {_ADVICE}")


def _check_coefficients(fit: Fit, result: Any) -> None:
    """Equal fitted values do not make equal coefficients: a column may be scaled or coded in another way."""
    estimates, errors = np.asarray(result.params), np.asarray(result.bse)
    if len(estimates) > fit.rank:
        raise ModelError(
            f"Only {fit.rank} of this result's {len(estimates)} coefficients can be estimated, as when a level has no "
            f"rows or a column follows from others, and statsmodels gives arbitrary values for them. {_ADVICE}"
        )
    our_estimates, our_errors = fit.estimates, fit.std_error(np.eye(fit.design.width))
    # What is left of an exact fit is rounding, which two programs need not share.
    size = np.abs(getattr(result.model, "wendog", 1.0)).max()
    rounding = 1e-9 * size * np.sqrt(np.diag(result.normalized_cov_params))
    tolerance = _ITERATED_TOLERANCE if _is_generalized(result) else _TOLERANCE
    unmatched = []
    # The two programs name and order their columns differently, so coefficients are paired by value.
    for name, estimate, error, noise in zip(result.model.exog_names, estimates, errors, rounding, strict=True):
        same_estimate = np.abs(our_estimates - estimate) <= tolerance * np.nansum([abs(estimate), error]) + noise
        other_error = np.abs(our_errors - error) > tolerance * error + noise  # false where ours is withheld
        if not (same_estimate & ~other_error).any():
            unmatched.append(clip(name, 60))
    if unmatched:
        cause = _known_cause(fit) or "statsmodels codes the terms in another way, or lost digits in solving."
        raise ModelError(
            f"The estimate or error of {listing(unmatched, 4)} would be another here than in statsmodels. "
            f"{cause} {_ADVICE}"
        )


def _known_cause(fit: Fit) -> str:
    expressions = [variable.expr for variable in (fit.response, *fit.formula.variables)]
    functions = dict.fromkeys(function_of(node) for expr in expressions for node in expr.walk())
    causes = [function.unlike_statsmodels for function in functions if function and function.unlike_statsmodels]
    if any(map(learns, expressions)) and fit.n < fit.table.length:
        causes.append(
            "statsmodels centres a column, or places its knots, before it drops incomplete rows, and lmwidgets after."
        )
    if fit.spec.family == "negative_binomial":
        causes.append("statsmodels' GLM takes alpha as given, and lmwidgets estimates θ = 1 / alpha.")
    if fit.is_robust and fit.link.name not in ("identity", "logit"):
        causes.append("Unless the link is canonical, statsmodels makes robust errors from another information than R.")
    return " ".join(causes)


def named_fits(models: Iterable[Any], named: Mapping[str, Any]) -> dict[str, Fit]:
    """From models given singly, in lists or in dicts, and by keyword. Those with no name are numbered."""
    entries: list[tuple[Any, Any]] = []
    for given in (*models, named):
        if isinstance(given, Mapping):
            entries += given.items()
        else:
            entries += [(None, model) for model in (given if isinstance(given, list | tuple) else [given])]
    fits: dict[str, Fit] = {}
    for number, (name, model) in enumerate(entries, 1):
        label = f"model {number}" if name is None else str(name)
        if label in fits:
            raise ModelError(f"Two models are named '{label}'. Give each a name of its own.")
        fits[label] = fit_of(model)
    return fits
