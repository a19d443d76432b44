"""Everything that decides what is on screen, as one value."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.fit_stats import fit_stats

_HISTORY = 200
_SETTINGS = 300
_EARLIER_TABLES = 4

Setting = str | bool | int | float


@dataclass(frozen=True)
class Visit:
    """A model that was on screen. It is small, and is fitted again on return."""

    table: Table
    spec: Spec
    n: int = field(compare=False)
    aic: float = field(compare=False)
    basis: int = field(compare=False)  # equal for models whose AICs can be compared

    @staticmethod
    def of(fit: Fit) -> Visit:
        return Visit(fit.table, fit.spec, fit.n, fit_stats(fit)["aic"], hash((fit.table, fit.response, fit.sample.key)))


@dataclass(frozen=True)
class Request:
    """A search that the user asked for. It stays with the model that it started from."""

    kind: str
    fit: Fit
    options: tuple[tuple[str, Hashable], ...]
    results: list[Any] = field(default_factory=list, compare=False)  # kept here, so that no cache can lose it


@dataclass(frozen=True, eq=False)
class State:
    fit: Fit
    previous: Fit | None = None
    past: tuple[Visit, ...] = ()
    future: tuple[Visit, ...] = ()
    trail: tuple[Visit, ...] = ()
    kept: Mapping[str, Fit] = field(default_factory=dict)
    forms: Mapping[str, tuple[Variable, ...]] = field(default_factory=dict)  # of predictors that are off, latest first
    order: tuple[str, ...] = ()  # where predictors go in the formula when they are turned on
    settings: Mapping[str, Setting] = field(default_factory=dict)
    selection: RowSet = field(default_factory=RowSet)
    request: Request | None = None
    notice: str = ""

    @staticmethod
    def starting(fit: Fit) -> State:
        return State(fit, trail=(Visit.of(fit),), order=tuple(predictors_of(fit.spec)))

    def showing(self, fit: Fit, **changes: Any) -> State:
        """The state after the model changes to `fit`, as one step that can be undone."""
        if fit.table is not self.fit.table:
            # Each table holds data and a cache, so only the last few stay within reach of undo.
            past = (*self.past, Visit.of(self.fit))[-_HISTORY:]
            tables = list(dict.fromkeys(visit.table for visit in reversed(past)))[:_EARLIER_TABLES]
            past = tuple(visit for visit in past if visit.table in tables)
            return replace(State.starting(fit), past=past, kept=self.kept, settings=self.settings, **changes)
        if is_same_model(fit, self.fit):
            return replace(self, **changes)
        before, after, visit = predictors_of(self.fit.spec), predictors_of(fit.spec), Visit.of(fit)
        forms = {name: variables for name, variables in before.items() if name not in after}
        forms |= {name: variables for name, variables in self.forms.items() if name not in after and name not in forms}
        step = {
            "fit": fit,
            "previous": self.fit,
            "past": (*self.past, Visit.of(self.fit))[-_HISTORY:],
            "future": (),
            "trail": self.trail if visit in self.trail else (*self.trail, visit)[-_HISTORY:],
            "forms": forms,
            "order": _merged_order(self.order, list(after)),
            "notice": "",
        }
        return replace(self, **(step | changes))  # type: ignore[arg-type]

    def with_setting(self, key: str, value: Setting) -> State:
        others = [item for item in self.settings.items() if item[0] != key]
        return replace(self, settings=dict([*others[-_SETTINGS:], (key, value)]))


def is_same_model(first: Fit, second: Fit) -> bool:
    return (first.table, first.spec, first.formula.text) == (second.table, second.spec, second.formula.text)


def predictor_name(variable: Variable) -> str:
    return variable.columns[0] if len(variable.columns) == 1 else variable.label


def predictors_of(spec: Spec) -> dict[str, tuple[Variable, ...]]:
    """What has a checkbox: a column with all that is made of it alone, or an expression in several columns."""
    found: dict[str, tuple[Variable, ...]] = {}
    for variable in spec.formula.variables:
        found[predictor_name(variable)] = (*found.get(predictor_name(variable), ()), variable)
    return found


def _merged_order(known: tuple[str, ...], current: list[str]) -> tuple[str, ...]:
    """The current predictors in their order, with the others keeping their places among them."""
    is_current, following = set(current), iter(current)
    return tuple(next(following) if name in is_current else name for name in dict.fromkeys([*known, *current]))
