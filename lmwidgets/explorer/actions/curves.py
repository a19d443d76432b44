"""The action that gives a predictor one of the curves whose errors were compared."""

from __future__ import annotations

from typing import cast

from lmwidgets.errors import ModelError, one_of
from lmwidgets.explorer.actions.registry import action, changed
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.executor import Priority
from lmwidgets.explorer.state import State
from lmwidgets.explorer.subject import with_subject
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.stats.flexibility import Curve, Flexibility, flexibility_curve
from lmwidgets.stats.validation import Folds


def bendable(fit: Fit) -> list[str]:
    """The numbers that have a line or a curve of their own."""
    predictors = Predictors.of(fit)
    return [name for name in predictors.covariates if any(v.columns == (name,) for v in predictors.variables(name))]


def errors_of(context: Context, name: str) -> Flexibility | None:
    """None while they are worked out. The curves that are compared all have the same ones, so a click keeps them."""
    fit, curve, previous = context.fit, cast(Curve, context.choice("curve")), context.state.previous
    folds: Folds = "loo" if context.choice("folds") == "loo" else int(context.choice("folds"))
    key = ("errors by flexibility", name, curve, folds)
    if previous and previous.table == context.state.model.table:
        earlier = context.cache.entry(previous).results.get(key)
        if isinstance(earlier, Flexibility) and context.spec in earlier.specs:
            return context.now(key, lambda: earlier)
    return context.later(key, lambda: flexibility_curve(fit, name, curve, folds=folds), priority=Priority.LOW)


@action
def bend(context: Context, name: str, size: int) -> State:
    errors = errors_of(context, one_of("numeric predictor", name, bendable(context.fit)))
    if errors is None or size not in errors.sizes:
        raise ModelError("That curve is not among those that were compared. Wait for the plot, and click again.")
    return with_subject(context, changed(context, errors.specs[size - 1]), name)
