"""What dropping or adding terms would do to a model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sub_models import Move, SubModels
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term
from lmwidgets.stats.selection.scope import within_scope
from lmwidgets.work import checkpoint


def drop1(fit: Fit) -> list[Move]:
    models = fit.sub_models()
    current = models.everything
    return retest(models, current, models.moves(current, models.droppable(current)), fit.spec)


def add1(fit: Fit, scope: Sequence[Term]) -> list[Move]:
    """All candidates are judged on the rows that are complete in the whole scope."""
    models = within_scope(fit, scope)
    current = models.mask(fit.formula.terms)
    return retest(models, current, models.moves(current, models.addable(current)), fit.spec)


def retest(models: SubModels, current: int, moves: Sequence[Move], like: Spec) -> list[Move]:
    """The moves with F tests under the covariance of `like`. Each larger model takes a pass over the rows."""
    if like.cov == "classical":
        return list(moves)
    present: SubModels | None = None
    tested = []
    for move in moves:
        checkpoint()
        other = current ^ models.mask(move.changed)
        try:
            if move.adds:
                larger = _with_robust_errors(models, other, current, like)
            else:
                larger = present = present or _with_robust_errors(models, current, current, like)
        except ModelError as error:
            tested.append(replace(move, f=math.nan, p_value=math.nan, reason=str(error)))
            continue
        test = larger.fit.wald(larger.beyond(larger.mask(models.terms_in(current & other))))
        df_resid = test.df_resid if larger.fit.has_own_df else math.nan
        tested.append(replace(move, f=test.f, p_value=test.p_value, df_resid=df_resid, why_no_test=test.reason))
    return tested


def _with_robust_errors(models: SubModels, mask: int, within: int, like: Spec) -> SubModels:
    is_fitted = mask == models.everything and models.fit.is_robust
    fit = models.fit if is_fitted else models.fit.refit(models.spec(mask, like))
    return fit.sub_models([models.terms_in(within)])
