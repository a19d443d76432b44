"""When two states are the same screen to a saved page, so that it spends nothing on repeats."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from lmwidgets.explorer.cache import FitCache
from lmwidgets.explorer.settings import SettingValue, declared
from lmwidgets.explorer.state import ModelKey, State
from lmwidgets.fit.fit import Fit
from lmwidgets.plots.scenes.ancova import default_roles
from lmwidgets.spec.spec import Spec


class Place(NamedTuple):
    model: int  # the same for every way of asking for one model
    terms: int  # the same also where only the order of the terms, or how they were found, differs
    tab: str
    settings: frozenset[tuple[str, SettingValue]]  # but for the tab, and those that say only what the default is
    search: Hashable

    @property
    def in_any_order(self) -> Place:
        return self._replace(model=-1)


class _Model(NamedTuple):
    number: int
    terms: int
    default_roles: dict[str, str | None]


def outline(spec: Spec) -> Hashable:
    """What needs no fit, and is the same for all models whose places have the same `terms`."""
    formula = spec.formula
    codings = (own.coding for name, own in spec.factors if own.coding != "treatment" and name in formula.columns)
    return formula.response, frozenset(map(frozenset, formula.terms)), frozenset(codings), spec.family


class Places:
    def __init__(self, cache: FitCache) -> None:
        self._cache = cache
        self._models: dict[ModelKey, _Model] = {}
        self._numbers: dict[Hashable, int] = {}

    def of(self, state: State) -> Place:
        """A model that cannot be fitted raises its error here."""
        if state.model not in self._models:
            self._models[state.model] = self._identify(self._cache.fit(state.model))
        model = self._models[state.model]
        settings = {key: value for key, value in state.settings.items() if value != declared(key).default}
        tab = str(settings.pop("tab"))
        if all(settings.get(role, name) == name for role, name in model.default_roles.items()):
            settings = {key: value for key, value in settings.items() if key not in model.default_roles}
        request = state.search
        search = request and tuple((vars(request) | {"start": request.start.formula_text}).values())
        return Place(model.number, model.terms, tab, frozenset(settings.items()), search)

    def _identify(self, fit: Fit) -> _Model:
        spec, factors = fit.spec, fit.design.factors.values()
        codings = frozenset((f.name, f.levels, f.settings.coding, f.coding.reference) for f in factors)
        bare = replace(spec, formula=replace(spec.formula, terms=()), factors=(), search=None, complete=())
        terms = (bare, frozenset(map(frozenset, spec.formula.terms)), codings, fit.inclusion.rows)
        in_use = {factor.name for factor in factors}
        waiting = frozenset(item for item in spec.factors if item[0] not in in_use)
        model = (terms, spec.formula.terms, waiting, spec.search and spec.search.method)
        roles = default_roles(fit, None, None, None)
        return _Model(self._number(model), self._number(terms), {"x": roles.x, "by": roles.by})

    def _number(self, identity: Hashable) -> int:
        return self._numbers.setdefault(identity, len(self._numbers))
