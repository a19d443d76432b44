"""Actions on the views' settings, and on models that have been on screen."""

from __future__ import annotations

from dataclasses import replace

from lmwidgets.errors import ModelError, one_of
from lmwidgets.explorer.actions.registry import action
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.settings import SettingValue
from lmwidgets.explorer.state import Snapshot, State
from lmwidgets.wording import clip

_MOST_KEPT = 26


@action
def set_(context: Context, key: str, value: SettingValue) -> State:
    return context.state.with_setting(key, value)


def _restored(context: Context, snapshot: Snapshot, past: tuple[Snapshot, ...], future: tuple[Snapshot, ...]) -> State:
    return replace(context.showing(snapshot.model), drafts=snapshot.drafts, past=past, future=future)


@action
def undo(context: Context) -> State:
    state = context.state
    if not state.past:
        return state
    return _restored(context, state.past[-1], state.past[:-1], (state.snapshot, *state.future))


@action
def redo(context: Context) -> State:
    state = context.state
    if not state.future:
        return state
    return _restored(context, state.future[0], (*state.past, state.snapshot), state.future[1:])


@action
def resume(context: Context) -> State:
    state = context.state
    if state.resumable is None or state.resumable.model.table != state.model.table:
        raise ModelError("There is no earlier work to resume.")
    return state.resuming(state.resumable)


@action
def visit(context: Context, position: int) -> State:
    if not 0 <= position < len(context.state.trail):
        raise ModelError("That model is no longer on the trail.")
    return context.showing(context.state.trail[position].model)


@action
def keep(context: Context) -> State:
    kept = context.state.kept
    if len(kept) >= _MOST_KEPT:
        raise ModelError(f"{_MOST_KEPT} models are kept already. Forget one first.")
    name = next(name for name in (f"Model {number}" for number in range(1, _MOST_KEPT + 2)) if name not in kept)
    return replace(context.state, kept={**kept, name: context.state.model})


@action
def rename(context: Context, old: str, new: str) -> State:
    kept, new = context.state.kept, clip(new.strip(), 60)
    if one_of("kept model", old, kept) != new and (not new or new in kept):
        raise ModelError("Each kept model needs a name of its own.")
    return replace(context.state, kept={new if name == old else name: model for name, model in kept.items()})


@action
def forget(context: Context, name: str) -> State:
    return replace(context.state, kept={other: model for other, model in context.state.kept.items() if other != name})


@action
def recall(context: Context, name: str) -> State:
    return context.showing(context.state.kept[one_of("kept model", name, context.state.kept)])
