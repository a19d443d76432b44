"""Finds the best sub-models of a generalised linear fit. Each model is fitted, so there can be far fewer of them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

from lmwidgets import limits
from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.measures import CRITERIA
from lmwidgets.generalized.fit import Generalized
from lmwidgets.generalized.newton import NoConvergence
from lmwidgets.stats.selection.subsets import Goodness, Scored, SubsetFinder, akaike_weights, finder_of, summed_weights
from lmwidgets.wording import count
from lmwidgets.work import checkpoint

_MEASURES = ("df_resid", "deviance", "pseudo_r2", *CRITERIA)
_TIED_DECIMALS = 7  # of a criterion; beyond them, aliased models differ only by where their iterations stopped


class FittingEach(SubsetFinder):
    GOODNESS = Goodness("pseudo_r2", Generalized.MEASURES["pseudo_r2"].label)

    def __init__(self, fit: Generalized) -> None:
        if not fit.family.has_likelihood:
            raise ModelError(
                f"A {fit.family.title} model has no likelihood to rank subsets by. "
                "Use stepwise search (step) by p-values."
            )
        super().__init__(fit)
        affordable = limits.REFITTED_SUBSET_VALUES // (fit.n * fit.design.width)
        self._most = min(limits.REFITTED_SUBSETS, max(affordable, 2))

    def describe_limit(self) -> str:
        return f"Every subset must be fitted, and at this size the limit is {self._most:,} models."

    def count(self, locked: int) -> int:
        return len(self._masks(locked))

    def best(self, criterion: str, locked: int, how_many: int) -> list[Scored]:
        return self._ranked(criterion, locked)[:how_many]

    def best_of_each_size(self, criterion: str, locked: int) -> list[Scored]:
        best_of_size: dict[int, Scored] = {}
        for model in self._ranked(criterion, locked):
            best_of_size.setdefault(model.mask.bit_count(), model)
        return [best_of_size[size] for size in sorted(best_of_size)]

    def weights_over_all(self, criterion: str, locked: int) -> Floats:
        return summed_weights(self.fit, self._ranked(criterion, locked))

    def weight_beyond(self, criterion: str, locked: int, best: Sequence[Scored]) -> float:
        return float(akaike_weights(self._ranked(criterion, locked))[len(best) :].sum())

    def cautions(self, locked: int) -> list[str]:
        failed = self.count(locked) - len(self._measured(locked))
        return [f"The ranking leaves out {count(failed, 'model')} that did not converge."] if failed else []

    def _ranked(self, criterion: str, locked: int) -> list[Scored]:
        """Best first, and the smaller of two that tie."""
        measured = self._measured(locked)
        values = {mask: each[criterion] for mask, each in measured.items() if not math.isnan(each[criterion])}
        least = min(values.values(), default=0.0)
        ranking = sorted(values, key=lambda mask: round(values[mask], _TIED_DECIMALS))
        # Perfect fits all have a criterion of minus infinity, and tie.
        return [Scored(mask, measured[mask], values[mask] - least if values[mask] > least else 0.0) for mask in ranking]

    def _measured(self, locked: int) -> dict[int, Mapping[str, float]]:
        """Kept with the fit, so that another criterion or listing costs nothing."""
        return self.fit.once((FittingEach, locked), lambda: self._fit_all(locked))

    def _fit_all(self, locked: int) -> dict[int, Mapping[str, float]]:
        fit, masks, table = self.fit, self._masks(locked), self.fit.table.scratch()
        measured: dict[int, Mapping[str, float]] = {}
        for done, mask in enumerate(masks):
            checkpoint(done / len(masks))
            with suppress(NoConvergence):
                measures = fit.refit(self.sub_models.spec(mask, fit.spec).classical(), table).measures()
                measured[mask] = {name: measures[name] for name in _MEASURES}
        return measured

    def _masks(self, locked: int) -> list[int]:
        """The sub-models that respect marginality, smallest first. A term's margins come before it."""
        masks = [locked]
        for at, margins in enumerate(self.sub_models.margins):
            if not locked >> at & 1:
                masks += [mask | 1 << at for mask in masks if not margins & ~mask]
            if len(masks) > self._most:
                raise ModelError(
                    f"There are too many subsets. {self.describe_limit()} "
                    "Lock some terms in (keep=), drop some, or use stepwise search (step)."
                )
        return sorted((mask for mask in masks if mask or self.sub_models.intercept), key=int.bit_count)


finder_of.register(Generalized, FittingEach)
