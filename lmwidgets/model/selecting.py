"""The methods of Model that choose between models, and `compare`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Self

import pandas as pd

from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.model.base import Fitted
from lmwidgets.spec.spec import Search, Spec
from lmwidgets.spec.terms import Term
from lmwidgets.stats.selection import compare as comparing
from lmwidgets.stats.selection import moves, partition, screening, stepwise, subsets, tables
from lmwidgets.stats.selection.space import read_terms

Terms = str | Iterable[str] | None


def compare(*models: Fitted | Mapping[str, Fitted] | Iterable[Fitted], **named: Fitted) -> pd.DataFrame:
    """Models side by side, on the rows that they all share.

    Each is tested against the one before it if the columns of either lie within the other's, with the variance of
    the largest model that contains both. Models with different responses or weights are not ranked.

    Parameters
    ----------
    *models, **named
        Models, a list of them, or models by name in a dict or as keywords.

    Returns
    -------
    DataFrame
        A row for each model. Its `coefficients` are the estimates side by side, and its `notes` say which rows were
        used and why a test or ranking is missing.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> line = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
    >>> lmw.compare(line=line, parallel=line.update(". ~ . + species"))["df_resid"].tolist()
    [340, 338]
    """
    entries: list[tuple[Any, Any]] = []
    for given in (*models, named):
        if isinstance(given, Mapping):
            entries += given.items()
        else:
            entries += [(None, model) for model in (given if isinstance(given, list | tuple) else [given])]
    fits: dict[str, Fit] = {}
    for number, (name, model) in enumerate(entries, 1):
        if not isinstance(model, Fitted):
            raise ModelError(f"compare takes models made by lm, not {type(model).__name__}.")
        label = f"model {number}" if name is None else str(name)
        if label in fits:
            raise ModelError(f"Two models are named '{label}'. Give each a name of its own.")
        fits[label] = model._fit
    return tables.comparison_table(comparing.compare(fits))


class Selecting(Fitted):
    def drop1(self) -> pd.DataFrame:
        """What dropping each term would do, for the terms that are in no interaction, on this model's rows."""
        return tables.moves_table(moves.drop1(self._fit))

    def add1(self, scope: Terms | Fitted) -> pd.DataFrame:
        """What adding each term of `scope` would do, once its margins are in, on the rows complete in all of them.

        `scope` is a formula such as ``"~ . + sex + island"`` or ``"~ .^2"``, a list of terms, or a larger model.
        """
        return tables.moves_table(moves.add1(self._fit, self._scope(scope)))

    def step(
        self,
        direction: str = "both",
        scope: Terms | Fitted = None,
        criterion: str = "aic",
        *,
        keep: Terms = None,
        p_enter: float = 0.05,
        p_remove: float = 0.10,
    ) -> Self:
        """The model that a stepwise search arrives at.

        The search compares models on the rows that are complete in the whole scope. The result uses all of its own.

        Parameters
        ----------
        direction : {"both", "backward", "forward"}
            The search starts from this model; but a forward one with no `scope` starts from `keep`.
        scope : str, list of str or Model, optional
            The largest model. This one by default.
        criterion : {"aic", "aicc", "bic", "p"}
        keep : list of str, optional
            Terms that are in every model, with their margins.
        p_enter, p_remove : float
            With ``criterion="p"``, a term enters below the first and leaves above the second.

        See Also
        --------
        path, candidates, at_step
        """
        terms, locked = None if scope is None else self._scope(scope), self._locked(keep)
        return self._with(stepwise.stepwise(self._fit, direction, terms, criterion, locked, p_enter, p_remove))

    def screen_vif(self, limit: float = 10, *, keep: Terms = None) -> Self:
        """The model left after dropping the term with the highest GVIF^(1/df) until none is over `limit`.

        Inflation from interactions and powers does not count, but a term loses those before it goes itself. Terms in
        `keep` stay.
        """
        return self._with(screening.screen_vif(self._fit, limit, self._locked(keep)))

    @property
    def path(self) -> pd.DataFrame | None:
        """The steps by which `step` or `screen_vif` arrived at this model, or at the one that it updates; or None."""
        search = self._fit.spec.search
        return tables.path_table(search) if search and search.steps else None

    def candidates(self, step: int = -1) -> pd.DataFrame:
        """The choices that were open from one row of `path`."""
        return tables.candidates_table(*self._step(step))

    def at_step(self, step: int) -> Self:
        """The model in one row of `path`."""
        return self._with(self._step(step)[0].spec)

    def subsets(self, criterion: str = "aicc", best: int = 10, *, keep: Terms = None) -> pd.DataFrame:
        """The best sub-models that respect marginality, best first, on this model's rows. The search is exact.

        `criterion` is "aicc", "aic", "bic" or "adj_r2". Terms in `keep` are in every model. `submodel` fits a row.
        """
        return tables.subsets_table(subsets.best_subsets(self._fit, criterion, best, self._locked(keep)))

    def best_by_size(self, criterion: str = "aicc", *, keep: Terms = None) -> pd.DataFrame:
        """The best sub-model with each number of terms."""
        return tables.subsets_table(subsets.best_by_size(self._fit, criterion, self._locked(keep)), by_size=True)

    def term_weights(self, criterion: str = "aicc", best: int | None = None, *, keep: Terms = None) -> pd.DataFrame:
        """Each term's Akaike weights, summed over all sub-models that respect marginality, or over the `best` few.

        If millions of models may carry weight, the sum is over the best thousand. The column `models` says over how
        many, and `missing` is the most that the others can weigh.
        """
        return tables.weights_table(subsets.term_weights(self._fit, criterion, self._locked(keep), best))

    def submodel(self, row: pd.Series | Iterable[str], criterion: str | None = None) -> Self:
        """The model in a row of `subsets` or `best_by_size`, or with these terms. It uses all of its own rows.

        `criterion` is what the model's notes say that a list of terms was judged by. A row knows its own.
        """
        if isinstance(row, pd.DataFrame) or (isinstance(row, pd.Series) and "terms" not in row):
            raise ModelError("submodel takes one row, as in model.submodel(model.subsets().iloc[0]).")
        terms = read_terms(self._fit, row["terms"] if isinstance(row, pd.Series) else row, "submodel")
        return self._with(subsets.picked(self._fit, terms, getattr(row, "attrs", {}), criterion))

    def partition(self, groups: Mapping[str, Terms], permutations: int = 999, seed: int = 0) -> pd.DataFrame:
        """Adjusted R² split among two to four groups of terms, as by vegan's varpart.

        The rows are each group's unique share, the shared ones, then `Residuals`. A share can be negative. Unique
        shares have an F test (`p_value`) and a permutation test (`p_permutation`). Terms in no group are left out.
        """
        if not isinstance(groups, Mapping):
            raise ModelError("Give the groups as a dict, as in {'climate': ['rain', 'heat'], 'soil': ['ph']}.")
        terms = {str(name): read_terms(self._fit, given, f"the group '{name}'") for name, given in groups.items()}
        return tables.partition_table(partition.partition(self._fit, terms, permutations, seed))

    def _with(self, spec: Spec) -> Self:
        return type(self)(self._fit.refit(spec))

    def _scope(self, scope: Terms | Fitted) -> list[Term]:
        return read_terms(self._fit, scope._fit.formula.text if isinstance(scope, Fitted) else scope, "scope=")

    def _locked(self, keep: Terms) -> list[Term]:
        return read_terms(self._fit, keep, "keep=")

    def _step(self, step: int) -> tuple[Any, Search]:
        search = self._fit.spec.search
        if not search or not search.steps:
            raise ModelError("This model has no path. One that comes from step() or screen_vif() does.")
        if not isinstance(step, Integral) or not -len(search.steps) <= step < len(search.steps):
            raise ModelError(f"The path has the steps 0 to {len(search.steps) - 1}, but no step {step!r}.")
        return search.steps[step], search
