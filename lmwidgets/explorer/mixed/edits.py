"""Changes to a model's random terms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from lmwidgets.explorer.state import predictor_name
from lmwidgets.spec.random_terms import RandomTerm
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term, Variable, arrange, term_label

Group = tuple[str, ...]  # the columns whose combinations are the groups


def groups_of(spec: Spec) -> dict[str, Group]:
    """By their names, in the formula's order. a:b and b:a are one."""
    groups: dict[frozenset[str], RandomTerm] = {}
    for term in spec.formula.random:
        groups.setdefault(frozenset(term.group), term)
    return {term.group_label: term.group for term in groups.values()}


def is_of(term: RandomTerm, group: Group) -> bool:
    return set(term.group) == set(group)


def terms_of(spec: Spec, group: Group) -> list[RandomTerm]:
    return [term for term in spec.formula.random if is_of(term, group)]


def slopes_of(spec: Spec, group: Group) -> list[Term]:
    return [slope for term in terms_of(spec, group) for slope in term.slopes]


def with_random(spec: Spec, terms: Iterable[RandomTerm]) -> Spec:
    """A term with nothing left to vary goes, and one effect alone has no correlation to leave out."""
    kept = (
        term if term.intercept + len(term.slopes) > 1 else replace(term, is_correlated=True)
        for term in terms
        if term.intercept or term.slopes
    )
    random = tuple(dict.fromkeys(kept))
    return replace(spec, formula=replace(spec.formula, random=random), reml=spec.reml or not random)


def without_group(spec: Spec, group: Group) -> Spec:
    return with_random(spec, (term for term in spec.formula.random if not is_of(term, group)))


def with_slopes(spec: Spec, group: Group, slopes: Iterable[Term], is_factor: bool) -> Spec:
    """They join the grouping's first term. A factor's effects cannot be uncorrelated."""
    first = terms_of(spec, group)[0]
    joined = replace(first, slopes=arrange([*first.slopes, *slopes]), is_correlated=first.is_correlated or is_factor)
    return with_random(spec, (joined if term is first else term for term in spec.formula.random))


def without_effects(spec: Spec, group: Group, slopes: Iterable[Term], intercept: bool = False) -> Spec:
    gone = set(slopes)

    def reduced(term: RandomTerm) -> RandomTerm:
        kept = tuple(slope for slope in term.slopes if slope not in gone)
        return replace(term, slopes=kept, intercept=term.intercept and not intercept)

    return with_random(spec, (reduced(term) if is_of(term, group) else term for term in spec.formula.random))


def in_step(before: Spec, after: Spec, renamed: Mapping[Variable, Variable] | None = None) -> Spec:
    """`after`, whose random slopes follow the fixed terms that it lost or `renamed`, and leave its response alone."""
    if not after.formula.random:
        return after
    renamed, response = renamed or {}, after.formula.response.columns
    lost = set(before.formula.variables) - set(after.formula.variables) - renamed.keys()

    def following(term: RandomTerm) -> RandomTerm:
        kept = (slope for slope in term.slopes if not any(v in lost or v.columns == response for v in slope))
        slopes = arrange(dict.fromkeys(tuple(renamed.get(v, v) for v in slope) for slope in kept))
        has_new_factor = any(v.expr.op == "factor" for v in renamed.values() if any(v in slope for slope in slopes))
        return replace(term, slopes=slopes, is_correlated=term.is_correlated or has_new_factor)

    return with_random(
        after, (following(term) for term in after.formula.random if set(term.group).isdisjoint(response))
    )


def slope_name(slope: Term) -> str:
    """That of its checkbox, which all the forms of one predictor share."""
    return predictor_name(slope[0]) if len(slope) == 1 else term_label(slope)
