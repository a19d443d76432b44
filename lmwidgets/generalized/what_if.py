"""Moving a row of a generalised model, whose response cannot be just any number."""

from __future__ import annotations

import numpy as np

from lmwidgets.fit.sample import Rows
from lmwidgets.generalized.families.gaussian import Gaussian
from lmwidgets.generalized.fit import Generalized
from lmwidgets.generalized.response import has_trials
from lmwidgets.spec.expression import Expr, column
from lmwidgets.spec.terms import variable_of
from lmwidgets.stats.what_if import Consequences, Move, moved_response, refitted, refitted_to, spread_over_table

_NEAR_ZERO = 0.1  # of the least response: how low a row may go where zero itself is impossible


def outcome_step(fit: Generalized, row: Rows) -> float:
    """The gap between the responses that a row can have, or 0 where there is none."""
    is_whole = fit.outcomes.extent.is_whole
    if not fit.family.has_events:
        return 1.0 if fit.family.is_discrete and is_whole else 0.0
    if is_whole and not has_trials(fit.response):
        return 1.0
    trials = fit.trials_or_weights(row)
    return 1 / float(trials[0]) if trials is not None and trials[0].is_integer() else 0.0


def nearest_outcome(fit: Generalized, row: Rows, response: float) -> float:
    if isinstance(fit.family, Gaussian):
        return response
    if step := outcome_step(fit, row):
        response = float(np.rint(response / step) * step)
    least = 0.0 if fit.family.is_discrete else _NEAR_ZERO * fit.outcomes.extent.low
    return min(max(least, response), 1.0 if fit.family.has_events else np.inf)


def refitted_outcomes(fit: Generalized, move: Move) -> Consequences:
    """A row of cbind(yes, no) keeps its number of trials."""
    if not has_trials(fit.response):
        return refitted(fit, move)
    trials = spread_over_table(fit, "trials", fit.sample.gather(fit.outcomes.trials)).stored
    shares = moved_response(fit, move)
    yes = spread_over_table(fit, f"{shares.name}: yes", (shares.stored * trials)[fit.sample.rows().index])
    no = spread_over_table(fit, f"{shares.name}: no", (trials - yes.stored)[fit.sample.rows().index])
    return refitted_to(fit, move, variable_of(Expr("cbind", (column(yes.name), column(no.name)))), [yes, no])
