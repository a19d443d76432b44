"""The methods of Model that only least squares has."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Self

import pandas as pd

from lmwidgets.errors import ModelError
from lmwidgets.least_squares import boxcox, checks, partition, subsets, tables
from lmwidgets.least_squares.effect_sizes import with_effect_sizes
from lmwidgets.least_squares.fit import LeastSquares, as_least_squares
from lmwidgets.model.base import Fitted, Terms
from lmwidgets.stats.selection.scope import read_groups, read_terms


class OnlyLeastSquares(Fitted):
    def checks(self) -> pd.DataFrame:
        """Tests of normality, equal spread, independence and outliers, each with a plain reading."""
        return checks.checks_table(as_least_squares(self._fit, "This set of checks"))

    def box_cox(self, level: float = 0.95) -> pd.DataFrame:
        """The log-likelihood of each power of the response, less that of the best one.

        `attrs` holds `best`, its interval `conf_low` to `conf_high`, and a familiar `suggestion` (0 is the log).
        """
        return boxcox.box_cox(as_least_squares(self._fit, "Box-Cox"), level).table()

    def subsets(self, criterion: str = "aicc", best: int = 10, *, keep: Terms = None) -> pd.DataFrame:
        """The best sub-models that respect marginality, best first, on this model's rows. The search is exact.

        `criterion` is "aicc", "aic", "bic" or "adj_r2". Terms in `keep` are in every model. `submodel` fits a row.
        """
        return tables.subsets_table(subsets.best_subsets(self._searched, criterion, best, self._locked(keep)))

    def best_by_size(self, criterion: str = "aicc", *, keep: Terms = None) -> pd.DataFrame:
        """The best sub-model with each number of terms."""
        return tables.subsets_table(subsets.best_by_size(self._searched, criterion, self._locked(keep)), by_size=True)

    def term_weights(self, criterion: str = "aicc", best: int | None = None, *, keep: Terms = None) -> pd.DataFrame:
        """Each term's Akaike weights, summed over all sub-models that respect marginality, or over the `best` few.

        If millions of models may carry weight, the sum is over the best thousand. The column `models` says over how
        many, and `missing` is the most that the others can weigh.
        """
        return tables.weights_table(subsets.term_weights(self._searched, criterion, self._locked(keep), best))

    def submodel(self, row: pd.Series | Iterable[str], criterion: str | None = None) -> Self:
        """The model in a row of `subsets` or `best_by_size`, or with these terms. It uses all of its own rows.

        `criterion` is what the model's notes say that a list of terms was judged by. A row knows its own.
        """
        if isinstance(row, pd.DataFrame) or (isinstance(row, pd.Series) and "terms" not in row):
            raise ModelError("submodel takes one row, as in model.submodel(model.subsets().iloc[0]).")
        terms = read_terms(self._fit, row["terms"] if isinstance(row, pd.Series) else row, "submodel")
        return self._with(subsets.picked(self._searched, terms, getattr(row, "attrs", {}), criterion))

    def partition(self, groups: Mapping[str, Terms], permutations: int = 999, seed: int = 0) -> pd.DataFrame:
        """Adjusted R² split among two to four groups of terms, as by vegan's varpart.

        The rows are each group's unique share, the shared ones, then `Residuals`. A share can be negative. Unique
        shares have an F test (`p_value`) and a permutation test (`p_permutation`). Terms in no group are left out.
        """
        fit = as_least_squares(self._fit, "Partitioning")
        return tables.partition_table(partition.partition(fit, read_groups(fit, groups), permutations, seed))

    @property
    def _searched(self) -> LeastSquares:
        return as_least_squares(self._fit, "A search of all subsets")

    def _with_effect_sizes(self, coefficients: pd.DataFrame) -> pd.DataFrame:
        return with_effect_sizes(as_least_squares(self._fit, "This set of effect sizes"), coefficients)
