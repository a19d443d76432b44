"""The methods of Model that only least squares has."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from lmwidgets.least_squares import boxcox, checks, partition, tables
from lmwidgets.least_squares.effect_sizes import with_effect_sizes
from lmwidgets.least_squares.fit import as_least_squares
from lmwidgets.model.base import Fitted, Terms
from lmwidgets.stats.selection.scope import read_groups


class OnlyLeastSquares(Fitted):
    def checks(self) -> pd.DataFrame:
        """Tests of normality, equal spread, independence and outliers. For least squares.

        Returns
        -------
        DataFrame
            `statistic df p_value`, and a `reading` in plain words.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.checks().loc["Skewness", "reading"]
        'Nearly symmetric.'
        """
        return checks.checks_table(as_least_squares(self._fit, "This set of checks"))

    def box_cox(self, level: float = 0.95) -> pd.DataFrame:
        """Which power of the response the predictors fit best. For least squares.

        Parameters
        ----------
        level : float
            The confidence level.

        Returns
        -------
        DataFrame
            `log_lik` by power, less its maximum. `attrs` holds `best`, its interval `conf_low` to `conf_high`, and a
            familiar `suggestion`, where 0 is the log.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.box_cox().attrs["suggestion"]
        1.0
        """
        return boxcox.box_cox(as_least_squares(self._fit, "Box-Cox"), level).table()

    def partition(self, groups: Mapping[str, Terms], permutations: int = 999, seed: int = 0) -> pd.DataFrame:
        """Adjusted R² split among groups of terms, as by vegan's varpart. For least squares.

        Parameters
        ----------
        groups : dict
            Two to four names, each with a list of terms. Terms in no group are left out.
        permutations : int
            For the permutation test of each unique share; 0 for none.
        seed : int
            For the permutations.

        Returns
        -------
        DataFrame
            `adj_r2 df f p_value p_permutation` for each group's unique share, then the shared ones and `Residuals`. A
            share can be negative.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> list(model.partition({"size": ["flipper"], "kind": ["species"]}).index)
        ['size', 'kind', 'size & kind', 'Residuals']
        """
        fit = as_least_squares(self._fit, "Partitioning")
        return tables.partition_table(partition.partition(fit, read_groups(fit, groups), permutations, seed))

    def _with_effect_sizes(self, coefficients: pd.DataFrame) -> pd.DataFrame:
        return with_effect_sizes(as_least_squares(self._fit, "This set of effect sizes"), coefficients)
