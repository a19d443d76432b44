"""What a summary and a report say of a generalised linear fit.

The explorer shows the same sentences beside its menus, so advice names a method or a family, and never an option.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from lmwidgets.generalized.families import FAMILIES
from lmwidgets.generalized.families.negative_binomial import NegativeBinomial
from lmwidgets.generalized.links.logit import LOGIT
from lmwidgets.generalized.overdispersion import dispersion_of_cases, is_overdispersed, looser_families
from lmwidgets.generalized.response import has_trials, is_fraction
from lmwidgets.spec.expression import as_text
from lmwidgets.spec.terms import variable_of
from lmwidgets.wording import count, fixed, listing, number

if TYPE_CHECKING:
    from lmwidgets.generalized.fit import Generalized

SATURATED = "There are as many coefficients as rows, so the dispersion is unknown and nothing can be tested."
PERFECT = "The fit is perfect, to rounding error, so there are no tests. Is the response made from the predictors?"

_SIGNS_EXAMINED = 12  # each takes a linear programme


def outcome(fit: Generalized) -> str:
    response = fit.outcomes
    if response.event is not None:
        is_comparison = fit.response.column is None and response.event == "True"
        return fit.response.label if is_comparison else f"{fit.response.name} = {response.event}"
    if has_trials(fit.response):
        return variable_of(fit.response.expr.args[0]).label
    return f"{response.label} = 1" if fit.family.has_events and response.extent.is_binary else response.label


def event(fit: Generalized) -> str:
    return f"an event in {fit.outcome}" if _is_proportion(fit) else fit.outcome


def mean_label(fit: Generalized) -> str:
    if not fit.family.has_events:
        return fit.outcome
    if _is_proportion(fit):
        return f"proportion of {fit.outcome}" if has_trials(fit.response) else fit.outcome
    return f"P({as_text(fit.response.expr) if fit.outcome == fit.response.label else fit.outcome})"


def _is_proportion(fit: Generalized) -> bool:
    return fit.family.has_events and not fit.has_single_trials


def _against_the_rest(fit: Generalized) -> str:
    levels = fit.outcomes.factor.levels if fit.outcomes.factor else ()
    others = [level for level in levels if level != fit.outcomes.event]
    return f", against {listing(others, 12)} together" if len(others) > 1 else ""


def description(fit: Generalized) -> str:
    """Such as "Binomial family, logit link, event survived = yes"."""
    parts = [f"{fit.family.title[0].upper()}{fit.family.title[1:]} family", f"{fit.link.name} link"]
    if fit.family.has_events:
        parts.append(f"{'events in' if _is_proportion(fit) else 'event'} {fit.outcome}")
    return ", ".join([*parts, "Firth's method"] if fit.spec.firth else parts)


def method(fit: Generalized) -> Iterator[str]:
    family, weights = fit.family, fit.spec.weights
    how = "maximum likelihood" if family.has_likelihood else "quasi-likelihood"
    if fit.spec.firth:
        how = "Firth's penalised likelihood"
    yield (
        f"We fitted the generalised linear model {fit.formula.text}, with a {family.title} family and "
        f"{'an' if fit.link.name[0] in 'aeiou' else 'a'} {fit.link.name} link, by {how}."
    )
    if family.has_events:
        yield f"It models the probability of {fit.event}{_against_the_rest(fit)}."
    if fit.cases:
        yield _frequencies(fit)
    elif weights:
        are_trials = family.has_events and not has_trials(fit.response)
        yield f"The {'numbers of trials' if are_trials else 'prior weights'} were {weights}."
    if isinstance(family, NegativeBinomial):
        yield "The shape θ was estimated with the coefficients, whose standard errors take it as known."


def _frequencies(fit: Generalized) -> str:
    assert fit.cases
    return (
        f"With {fit.spec.weights} as frequencies, the {fit.n:,} rows stand for {fit.cases.n:,} cases; n, the degrees "
        "of freedom, AICc and BIC count the rows."
    )


def assumptions(fit: Generalized) -> str:
    units = "cases" if fit.cases and not fit.family.estimates_dispersion else "rows"
    sentence = f"Standard errors assume independent {units}, with a variance {fit.family.variance_words}"
    if not fit.family.estimates_dispersion:
        return f"{sentence}."
    weighted = " at equal weight" if fit.spec.weights else ""
    return f"{sentence}{weighted}; the dispersion was estimated from Pearson's χ²."


def goodness(fit: Generalized) -> Iterator[str]:
    measures = fit.measures()
    sentence = f"The residual deviance was {number(fit.deviance)} on {count(fit.df_resid, 'degree')} of freedom"
    if fit.formula.terms and math.isfinite(measures["pseudo_r2"]):
        sentence += (
            f", against a null deviance of {number(measures['null_deviance'])} "
            f"(deviance pseudo-R² = {fixed(measures['pseudo_r2'], 3)})"
        )
    yield f"{sentence}."
    if isinstance(fit.family, NegativeBinomial) and math.isfinite(fit.family.theta):
        yield f"The estimate of θ was {number(fit.family.theta, 3)}."
    elif "dispersion" in fit.HEADLINE and fit.df_resid:
        yield f"The dispersion (Pearson's χ² over its degrees of freedom) was {number(fit.dispersion, 3)}."
    if math.isfinite(measures["aic"]):
        yield f"AIC was {fixed(measures['aic'], 1)}."


def unlogged_exposure(fit: Generalized) -> str | None:
    """The likeliest reason that a fit with a plain column as its offset fails."""
    for offset in fit.formula.offsets if fit.link.name in ("log", "cloglog") else ():
        if offset.column and fit.sample.spread(offset.column).low >= 0:
            return (
                f"The fit did not converge. An offset is on the {fit.link.name} scale, so if {offset.label} is an "
                f"exposure, write offset(log({offset.text}))."
            )
    return None


def cautions(fit: Generalized) -> Iterator[str]:
    family = fit.family
    if fit.untried:
        yield f"{count(fit.untried, 'row')} dropped for having no trials."
    may_be_a_table = family.is_discrete and not family.has_events and fit.outcomes.extent.is_whole
    cases = fit.possible_cases if may_be_a_table else fit.cases
    if cases:
        yield from _rows_taken_for_cases(fit, cases.n)
    if fit.separation:
        yield from _separation(fit)
    if is_overdispersed(fit):
        harm = "AIC favours large models" if fit.is_robust else "the standard errors and p-values are too small"
        others = listing((FAMILIES[name].title for name in looser_families(fit)), last="or")
        yield (
            f"The response is overdispersed: it varies {number(dispersion_of_cases(fit), 3)} times as much as the "
            f"{family.title} family allows, so {harm}. A {others} family allows for that."
        )
    if isinstance(family, NegativeBinomial) and math.isinf(family.theta):
        yield "The counts vary no more than Poisson counts would, so θ is infinite and this is the Poisson fit."
    if family.has_events and family.has_likelihood and _has_fractional_events(fit):
        yield (
            f"{fit.response.label} times {fit.spec.weights} is not always a whole number, but the binomial family "
            "takes weights for numbers of trials. If they are not, use the quasi-binomial family."
        )


def _rows_taken_for_cases(fit: Generalized, cases: int) -> Iterator[str]:
    """R's conventions, which suit sampling weights but not a frequency table."""
    if fit.spec.cluster or not (fit.is_robust or fit.family.estimates_dispersion):
        return
    method = f"{fit.spec.cov} errors take" if fit.is_robust else f"The {fit.family.title} dispersion takes"
    yield (
        f"{method} each row for one observation. If {fit.spec.weights} counts {cases:,} independent cases, the "
        "standard errors are too large: give each case a row of its own."
    )


def _has_fractional_events(fit: Generalized) -> bool:
    def look() -> bool:
        events = (fit.observed(rows) * rows.numbers(name) for rows in fit.sample.chunks())
        return any(is_fraction(each).any() for each in events)

    if not (name := fit.spec.weights or "") or has_trials(fit.response):
        return False
    return fit.outcomes.cached("fractional events", look)


def _separation(fit: Generalized) -> Iterator[str]:
    assert fit.separation
    names, unbounded = fit.design.names, np.flatnonzero(np.isinf(fit.estimates))
    which = "every row" if fit.separation.rows == fit.n else count(fit.separation.rows, "row")
    cause = f"the outcome of {which} can be predicted perfectly"
    if not fit.family.has_events:
        cause = f"{which} with a response of zero can be fitted with a mean of zero"
    can_use_firth = fit.family.name == "binomial" and fit.link is LOGIT
    yield (
        f"Separation: {cause}, so {listing(names[at] for at in unbounded)} {'have' if len(unbounded) > 1 else 'has'} "
        "no finite estimate. Any other coefficients, and the tests of deviance, are their limits. "
        + (
            "Firth's method gives finite estimates."
            if can_use_firth
            else "Merging levels or dropping a term may end it."
        )
    )
    each = np.eye(len(names))
    examined = unbounded[: _SIGNS_EXAMINED if fit.separation.basis.shape[1] > 1 else 0]
    if unsure := [names[at] for at in examined if fit.separation.could_go(each[at], -np.sign(fit.estimates[at]))]:
        yield f"The data do not even settle the sign of {listing(unsure)}."
