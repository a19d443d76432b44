"""Which families a response can have, for a menu."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.fit.inclusion import Inclusion, included_rows
from lmwidgets.fit.sample import Sample
from lmwidgets.generalized.families import FAMILIES, link_names
from lmwidgets.generalized.families.base import Family
from lmwidgets.generalized.response import Response, has_trials, with_trials_only
from lmwidgets.spec.spec import Spec


class FamilyChoice(NamedTuple):
    name: str
    title: str
    links: list[str]  # the default first
    reason: str | None  # why the response cannot have it
    events: tuple[str, ...] = ()  # the labels that event= can name


def family_choices(table: Table, spec: Spec) -> list[FamilyChoice]:
    """For the response of `spec` on its rows, whatever family it has now. Nothing is fitted."""
    inclusion = included_rows(table, spec)
    return [_choice(table, inclusion, spec.with_family(name), family) for name, family in FAMILIES.items()]


def _choice(table: Table, inclusion: Inclusion, spec: Spec, family: Family) -> FamilyChoice:
    sample, variable = Sample.of(table, inclusion.rows, spec.weights), spec.formula.response
    choice = FamilyChoice(family.name, family.title, link_names(family), None)
    try:
        if has_trials(variable) and family.has_events:
            sample = Sample.of(table, with_trials_only(sample, variable, inclusion).rows, spec.weights)
        if replace(spec, link=None).is_least_squares and not has_trials(variable):
            response = Response.of_numbers(sample, variable)
        else:
            response = family.read(sample, spec)
    except ModelError as error:
        return choice._replace(reason=str(error))
    if response.factor:
        return choice._replace(events=response.factor.levels)
    is_zero_or_one = family.has_events and not has_trials(variable) and response.extent.is_binary
    return choice._replace(events=("0", "1")) if is_zero_or_one else choice
