"""The terms among which a search may choose."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sub_models import SubModels
from lmwidgets.spec.parse import parse_terms
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term, plain


def with_terms_added(spec: Spec, terms: Iterable[Term]) -> Spec:
    present = {frozenset(term): term for term in spec.formula.terms}
    for term in terms:
        present.setdefault(frozenset(term), term)
    return spec.with_terms(present.values())


def within_scope(fit: Fit, scope: Sequence[Term]) -> SubModels:
    """The sub-models of the fit with all of `scope` added, on the rows that are complete in that."""
    largest = with_terms_added(fit.spec, scope)
    is_same = len(largest.formula.terms) == len(fit.formula.terms)
    return (fit if is_same else fit.refit(largest.classical())).sub_models([fit.formula.terms])


def read_terms(fit: Fit, given: Any, what: str) -> list[Term]:
    """The terms of a Model, in a formula, or in a list of names and formulas. A dot stands for the model's own."""
    if given is None:
        return []
    if isinstance(larger := getattr(given, "_fit", None), Fit):
        given = larger.formula.text
    items = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    terms: list[Term] = []
    for item in items:
        if not isinstance(item, str):
            raise ModelError(f"{what} takes a formula or a list of terms as text, not {type(item).__name__}.")
        try:
            terms.append(fit.block(item).term)
        except ModelError:
            terms += [(plain(item),)] if item in fit.table.position_of else parse_terms(item, fit.table, fit.formula)
    if any(fit.response in term for term in terms):
        raise ModelError(f"'{fit.response.label}' is the response, so it cannot be in {what}.")
    return terms


def read_groups(fit: Fit, groups: Any) -> dict[str, list[Term]]:
    if not isinstance(groups, Mapping):
        raise ModelError("Give the groups as a dict, as in {'climate': ['rain', 'heat'], 'soil': ['ph']}.")
    return {str(name): read_terms(fit, given, f"the group '{name}'") for name, given in groups.items()}
