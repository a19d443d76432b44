"""The actions of Sample again, and the run of samples that its settings describe."""

from __future__ import annotations

from lmwidgets import limits
from lmwidgets.errors import ModelError
from lmwidgets.explorer.actions.registry import action
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.settings import SAMPLE_SIZES
from lmwidgets.explorer.state import State
from lmwidgets.stats.resampling.repeated import METHODS, Plan, Repetition, least_size, predictor_of, sampled_columns
from lmwidgets.stats.resampling.resampler import Resampler, resampler_of


def _resampler(context: Context) -> Resampler:
    return context.now("resampler", lambda: resampler_of(context.fit))


def methods(context: Context) -> dict[str, str]:
    """Those that suit the model, with their words."""
    resampler = _resampler(context)
    suits = {
        "model": resampler.can_draw_responses,
        "bootstrap": not resampler.why_no_bootstrap,
        "shuffle": bool(sampled_columns(context.fit, "shuffle")),
    }
    return {method: words for method, words in METHODS.items() if suits[method]}


def method_of(context: Context) -> str:
    offered = methods(context)
    return context.choice("sampling", offered, next(iter(offered)))


def coefficients(context: Context) -> dict[str, int]:
    return {context.fit.design.names[at]: at for at in sampled_columns(context.fit, method_of(context))}


def column_of(context: Context) -> int:
    offered = coefficients(context)
    return offered[context.choice("sampled", offered, next(iter(offered)))]


def sizes(context: Context) -> dict[str, int]:
    """For each multiple of the data's size that can be fitted, its number of rows, clusters or groups."""
    fit, units, rows = context.fit, _resampler(context).units.count, _resampler(context).units.rows
    least = context.now("least sample", lambda: least_size(fit))
    most = max(units, units * limits.RESAMPLED_ELEMENTS // (rows * fit.rank))
    every = {multiple: round(float(multiple) * units) for multiple in SAMPLE_SIZES}
    return {multiple: size for multiple, size in every.items() if least <= size <= most}


def size_words(context: Context) -> dict[str, str]:
    units = _resampler(context).units
    return {multiple: f"{size:,} {units.kind}s" for multiple, size in sizes(context).items()}


def repetition_of(context: Context) -> Repetition:
    fit, method, offered = context.fit, method_of(context), sizes(context)
    shuffled = predictor_of(fit, column_of(context)) if method == "shuffle" else None
    plan = Plan(method, offered[context.choice("sample size", offered)], shuffled or "", _seed(context))
    return context.now(plan, lambda: Repetition(fit, plan))


def samples_wanted(context: Context) -> int:
    return min(max(int(context.setting("samples") or 0), 0), limits.DRAWS)


def _seed(context: Context) -> int:
    return abs(int(context.setting("sample seed") or 0))


@action
def sample_more(context: Context, more: int) -> State:
    if samples_wanted(context) + more > limits.DRAWS:
        raise ModelError(f"That would be more than the limit of {limits.DRAWS:,} samples. Start again.")
    return context.state.with_setting("samples", samples_wanted(context) + more)


@action
def stop_sampling(context: Context) -> State:
    """Keeps the samples that are done."""
    return context.state.with_setting("samples", min(repetition_of(context).done, samples_wanted(context)))


@action
def restart_sampling(context: Context) -> State:
    return context.state.with_setting("samples", 0).with_setting("sample seed", _seed(context) + 1)
