"""Finds an action by its name, and checks its arguments against its annotations."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from lmwidgets import limits
from lmwidgets.errors import ModelError, StaleSettingError, one_of
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.state import ModelKey, State
from lmwidgets.spec.spec import FactorSettings, Spec

F = TypeVar("F", bound=Callable[..., State])

_TYPES: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "bool": (bool,),
    "int": (int,),
    "float": (int, float),
    "SettingValue": (str, bool, int, float),
}
ACTIONS: dict[str, tuple[Callable[..., State], list[tuple[type, ...]]]] = {}


def action(function: F) -> F:
    parameters = list(inspect.signature(function).parameters.values())[1:]
    ACTIONS[function.__name__.rstrip("_")] = function, [_TYPES[parameter.annotation] for parameter in parameters]
    return function


def perform(context: Context, message: Any) -> State:
    if not isinstance(message, list | tuple) or not message:
        raise ModelError("An action is a list that starts with its name.")
    function, types = ACTIONS[one_of("action", message[0], ACTIONS)]
    arguments = message[1:]
    if len(arguments) != len(types) or not all(map(_is_valid, arguments, types)):
        raise ModelError(f"The action '{message[0]}' cannot take these values.")
    state = function(context, *arguments)
    if context.layout.predictors is not None and state.model.table == context.state.model.table:
        spec = state.spec
        used = [*spec.formula.columns, spec.weights, spec.cluster]
        if spec.subset and spec.subset != context.spec.subset:
            used += spec.subset.columns()
        # The columns of work that can be resumed were checked before it was offered.
        is_known = function.__name__ == "resume" or any(spec == visit.model.spec for visit in context.state.trail)
        for name in () if is_known else filter(None, used):
            one_of("offered column", name, context.offered)
    return state


def _is_valid(value: Any, types: tuple[type, ...]) -> bool:
    return type(value) in types and (len(value) <= limits.TEXT_LENGTH if isinstance(value, str) else abs(value) < 1e150)


def changed(context: Context, spec: Spec, **changes: Any) -> State:
    """The state after the user edits the model into `spec`."""
    return fitted(context, spec.edited_from(context.spec), **changes)


def fitted(context: Context, spec: Spec, **changes: Any) -> State:
    """The state with `spec` fitted. A remembered setting that no longer suits its factor gives way, and says so."""
    try:
        return context.showing(ModelKey.of(context.state.model.table, spec), **changes)
    except StaleSettingError as stale:
        name, setting = stale.factor, stale.setting
        if getattr(spec.settings(name), setting) != getattr(context.spec.settings(name), setting):
            raise
        what = "reference level" if setting == "reference" else "coding"
        notice = f"The {what} of {name} went back to the default, because its levels changed."
        return fitted(
            context,
            spec.with_settings(name, **{setting: getattr(FactorSettings(), setting)}),
            **changes | {"notice": notice},
        )
