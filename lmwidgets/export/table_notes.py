"""The notes beneath a regression table. Each names its models, unless it is true of them all."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lmwidgets.export.labels import Labels
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.measures import CRITERIA, Measure, with_decimals
from lmwidgets.spec.tree import Expr
from lmwidgets.stats.coefficients import coefficient_estimates, row_index
from lmwidgets.stats.notes import reversals
from lmwidgets.stats.scales import Differences, has_link
from lmwidgets.stats.selection.history import search_history
from lmwidgets.stats.validation import cross_validate
from lmwidgets.wording import MISSING, listing, percent

if TYPE_CHECKING:
    from lmwidgets.export.regression_table import TableOptions

STARS = {"***": 0.001, "**": 0.01, "*": 0.05}  # as R marks them
# Measures that may need refits, so a table has them only if it is asked to.
LEFT_OUT = {"loo_rmse": Measure("Leave-one-out RMSE"), "loo_r2": Measure("Leave-one-out R²", with_decimals(3))}


class Column(NamedTuple):
    name: str
    fit: Fit
    labels: Labels
    ratios: Differences | None  # if its estimates are exponentiated


def notes(
    columns: Sequence[Column], shown: Sequence[Sequence[int]], options: TableOptions, measures: Sequence[str]
) -> Iterator[str]:
    if len(outcomes := {column.labels.outcome for column in columns}) == 1:
        yield f"Response: {outcomes.pop()}."
    yield from _by_model(columns, [_estimates(c, at, options) for c, at in zip(columns, shown, strict=True)])
    yield from _by_model(columns, [c.labels.caveats(at, c.labels.phrase) for c, at in zip(columns, shown, strict=True)])
    yield from _learned_apart(columns)
    if options.beneath == "se":
        yield "Standard errors are in parentheses."
    elif options.beneath == "ci":
        yield f"{percent(options.level)} confidence intervals are in brackets."
    if options.beneath != "none" or options.stars:
        yield from _by_model(columns, [[] if column.fit.is_exact else [_errors(column)] for column in columns])
    yield from _by_model(columns, [_cautions(column, at) for column, at in zip(columns, shown, strict=True)])
    if {"log_lik", *CRITERIA} & set(measures) and not _share_their_data([column.fit for column in columns]):
        likelihoods = [columns[0].fit.MEASURES[name].label for name in measures if name in ("log_lik", *CRITERIA)]
        yield f"{listing(likelihoods)} can be compared only between models of the same response on the same rows."
    if LEFT_OUT.keys() & set(measures):
        yield from _by_model(columns, map(_left_out, columns))
    if options.stars:
        yield "; ".join(f"{stars} p < {limit}" for stars, limit in reversed(STARS.items())) + "."


def _by_model(columns: Sequence[Column], sentences: Iterable[Iterable[str]]) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for column, own in zip(columns, sentences, strict=True):
        for sentence in own:
            names.setdefault(sentence, []).append(column.name)
    for sentence, models in names.items():
        yield sentence if len(models) == len(columns) else f"{listing(models, len(models))}: {sentence}"


def _estimates(column: Column, shown: Sequence[int], options: TableOptions) -> Iterator[str]:
    fit = column.fit
    if column.ratios:
        first, _, rest = column.ratios.noun.partition(" of ")
        nouns = f"{first}s of {rest}" if rest else f"{first}s"
        has_baseline = any(all(part.every_level for part in fit.design.block_of[at].parts) for at in shown)
        baselines = "; an intercept is a baseline, not a ratio" if has_baseline else ""
        yield f"Estimates are exponentiated, to give {nouns}{baselines}."
        if options.beneath == "se":
            yield "Their standard errors are by the delta method."
    elif has_link(fit):
        yield f"Estimates are on the {fit.link.name} scale."
    elif options.exponentiate:
        yield "Estimates are not exponentiated."
    blocks = dict.fromkeys(fit.design.block_of[at] for at in shown)
    if column.ratios and any(sum(not part.every_level for part in block.parts) > 1 for block in blocks):
        yield "An interaction is a ratio of such ratios."
    if fit.spec.firth:
        yield "The likelihood has Firth's penalty."
    if fit.spec.weights:
        yield f"Rows are weighted by {column.labels.column(fit.spec.weights)}."


def _learned_apart(columns: Sequence[Column]) -> Iterator[str]:
    """scale(x), poly(x) and ns(x) have one name in every model, but take their meaning from its rows."""
    versions: dict[Expr, set[bytes]] = {}
    names: dict[Expr, str] = {}
    for column in columns:
        fit = column.fit
        for variable in (fit.response, *fit.formula.variables):
            learned = [fit.sample.learned[node] for node in variable.expr.walk() if node in fit.sample.learned]
            versions.setdefault(variable.expr, set()).add(pickle.dumps(learned))  # arrays within have no plain ==
            names[variable.expr] = column.labels.variable(variable)
    if differing := [names[expr] for expr, own in versions.items() if len(own) > 1]:
        yield (
            f"Each model takes the centre, scale or knots of {listing(differing)} from its own rows, so estimates "
            "side by side may differ in their units or origin."
        )


def _left_out(column: Column) -> Iterator[str]:
    first, *cautions = cross_validate(column.fit, "loo").attrs["notes"]
    yield f"Leave-one-out measures are of {first[0].lower()}{first[1:]}"
    yield from cautions


def _errors(column: Column) -> str:
    fit = column.fit
    if fit.sandwich and fit.spec.cluster:
        return f"Errors are clustered by {column.labels.column(fit.spec.cluster)} ({fit.spec.cov})."
    if fit.is_robust:
        return f"Errors are heteroskedasticity-robust ({fit.spec.cov})."
    return fit.assumptions()


def _cautions(column: Column, shown: Sequence[int]) -> Iterator[str]:
    fit = column.fit
    estimates = coefficient_estimates(fit)
    estimate, std_error = estimates.estimate[shown], estimates.std_error[shown]
    if np.isnan(estimate).any():
        yield f"A dash ({MISSING}) marks a coefficient that is aliased with others and cannot be estimated."
    if fit.is_exact or np.isnan(std_error[np.isfinite(estimate)]).any():
        yield fit.why_no_error
    yield from map(column.labels.caution, [*reversals(fit), *fit.cautions()])
    if history := search_history(fit.spec):
        yield "The terms were chosen from the data."
        yield from (sentence for sentence in history[-1:] if "p-values" in sentence)


def _share_their_data(fits: Sequence[Fit]) -> bool:
    first, *others = fits
    return all(
        fit.response == first.response
        and (fit.has_rows_of(first) or (fit.n == first.n and row_index(fit).equals(row_index(first))))
        for fit in others
    )
