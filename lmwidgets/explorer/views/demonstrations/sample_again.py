"""Sample again: the study is repeated, and its lines, estimates and intervals pile up."""

from __future__ import annotations

import math

from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.actions import sampling
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.plots.scenes import sample_again as scenes
from lmwidgets.stats.resampling.repeated import Repetition

_TITLE = "Sample again"
_STEPS = (10, 100, 1000)
_SECONDS_BETWEEN_PICTURES = 0.3
_COST_OF_A_FIT = 40_000  # beside reading its rows; so ten small samples are drawn while the click waits


def sample_again(context: Context) -> ui.Node:
    column, names = sampling.column_of(context), context.fit.design.names
    menus = [
        context.pick("sampling", "How to sample", sampling.methods(context), sampling.method_of(context))[1],
        context.pick("sampled", "Coefficient to follow", list(sampling.coefficients(context)), names[column])[1],
        context.pick("sample size", "Sample size", sampling.size_words(context))[1],
    ]
    wanted, level = sampling.samples_wanted(context), context.level
    try:
        run = sampling.repetition_of(context)
        done = _samples_done(context, run, wanted)
    except ModelError as error:
        return ui.card(_TITLE, ui.note(str(error), "refusal"), controls=menus)
    key = ("sample again", run.plan, done, column, level)
    plots = still(context, key, lambda: scenes.sample_again(run, done, column, level))
    return ui.card(_TITLE, _buttons(done, wanted), plots, controls=menus)


def _samples_done(context: Context, run: Repetition, wanted: int) -> int:
    """A long run is a series of short jobs, and the screen is drawn again after each."""
    done = run.done
    if done >= wanted:
        return wanted
    work = (wanted - done) * (_COST_OF_A_FIT + cost.of_reading_rows(run.fit) * run.size / run.units.count)
    seconds = math.inf if context.layout.is_saved or cost.is_quick(work) else _SECONDS_BETWEEN_PICTURES
    reached = context.later((run, done, wanted), lambda: run.extend(wanted, seconds), work)
    return done if reached is None else _samples_done(context, run, wanted)


def _buttons(done: int, wanted: int) -> ui.Node:
    draws = [ui.button("Draw one", ["sample_more", 1], "Draw one sample", "primary")]
    draws += [ui.button(f"+{more:,}", ["sample_more", more], f"Draw {more:,} more") for more in _STEPS]
    progress = [ui.button("Stop", ["stop_sampling"]), ui.text(f"Drawn {done:,} of {wanted:,}…", "muted")]
    return ui.box(
        "wrap",
        *(button | {"repeatable": True} for button in draws),
        ui.button("Start again", ["restart_sampling"], off="" if wanted else "there are no samples yet"),
        *(progress if done < wanted else ()),
    )
