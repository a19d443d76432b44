"""The sub-models of a generalised linear fit. Each is fitted in full, so that a preview agrees with the click."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from lmwidgets.fit.sub_models import Change, Move, SubModels
from lmwidgets.generalized.newton import NoConvergence


class RefittedSubModels(SubModels):
    def score(self, mask: int) -> Mapping[str, float]:
        measures = self.fitted(mask).measures()
        return {name: measures[name] for name in ("df_resid", "deviance", "aic", "aicc", "bic")}

    def _move(self, current: int, change: Change, criterion: str) -> Move:
        term, adds, changed = self.terms[change.position], not change.mask & current, self.terms_in(change.mask)
        if current == change.mask and not self.intercept:
            return Move(term, adds, changed, self.fit.n, reason="A model with no intercept needs a predictor.")
        try:
            move = super()._move(current, change, criterion)
        except NoConvergence as error:
            return Move(term, adds, changed, self.fit.n, reason=str(error))
        deviance = self.fitted(current ^ change.mask).measures()["deviance"]
        return replace(move, measures={"deviance": deviance, "deviance_change": move.measures["deviance_change"]})
