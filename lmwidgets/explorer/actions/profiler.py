"""Actions that set the predictors in the profiler."""

from __future__ import annotations

from dataclasses import replace

from lmwidgets.explorer.actions.registry import action
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.state import State
from lmwidgets.fit.predictors import Predictors
from lmwidgets.stats.values import read_number, rounded


@action
def hold(context: Context, name: str, value: float) -> State:
    """A drag. It stops at the data's range, since the axis follows the value and would run away from the pointer."""
    predictors = Predictors.of(context.fit)
    name = predictors.name(name)
    if factor := predictors.factors.get(name):
        # A level comes as its place on the axis, but is remembered by its name.
        place = min(max(round(value), 0), len(factor.levels) - 1)
        return context.state.with_setting(f"at {name}", factor.levels[place])
    spread = predictors.spread(name)
    inside = min(max(value, spread.low), spread.high)
    return context.state.with_setting(f"at {name}", float(rounded(context.fit, name, inside)))


@action
def hold_typed(context: Context, name: str, text: str) -> State:
    """A typed value is used as it is, even beyond the data. An empty box goes back to the default."""
    name = Predictors.of(context.fit).number(name)
    if not text.strip():
        return _without_settings(context.state, {f"at {name}"})
    return context.state.with_setting(f"at {name}", read_number(context.fit, name, text))


@action
def reset_profiler(context: Context) -> State:
    return _without_settings(context.state, {key for key in context.state.settings if key.startswith("at ")})


def _without_settings(state: State, keys: set[str]) -> State:
    return replace(state, settings={key: value for key, value in state.settings.items() if key not in keys})
