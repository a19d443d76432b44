"""The methods of Model that only least squares has."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal, Self

import pandas as pd

from lmwidgets.errors import ModelError
from lmwidgets.least_squares import (
    boxcox,
    checks,
    partition,
    subsets,
    tables,
)
from lmwidgets.least_squares.effect_sizes import with_effect_sizes
from lmwidgets.least_squares.fit import LeastSquares, as_least_squares
from lmwidgets.model.base import Fitted, Terms
from lmwidgets.stats.selection.scope import read_groups, read_terms

Ranking = Literal["aicc", "aic", "bic", "adj_r2"]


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

    def subsets(self, criterion: Ranking = "aicc", best: int = 10, *, keep: Terms = None) -> pd.DataFrame:
        """The best sub-models that respect marginality, on this model's rows. The search is exact.

        Parameters
        ----------
        criterion : {"aicc", "aic", "bic", "adj_r2"}
            What the models are ranked by.
        best : int
            How many to list.
        keep : list of str, optional
            Terms that are in every model, with their margins.

        Returns
        -------
        DataFrame
            `terms df_resid r2 adj_r2 aic aicc bic delta weight`, best first. `submodel` fits a row.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species + year", lmw.datasets.penguins())
        >>> model.subsets("bic", best=2)["terms"].tolist()
        [('flipper', 'species', 'year'), ('flipper', 'species')]
        """
        return tables.subsets_table(subsets.best_subsets(self._searched, criterion, best, self._locked(keep)))

    def best_by_size(self, criterion: Ranking = "aicc", *, keep: Terms = None) -> pd.DataFrame:
        """The best sub-model with each number of terms.

        Parameters
        ----------
        criterion, keep
            As for `subsets`.

        Returns
        -------
        DataFrame
            As for `subsets`, without `weight`, and indexed by the number of terms.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species + year", lmw.datasets.penguins())
        >>> model.best_by_size().loc[1, "terms"]
        ('flipper',)
        """
        return tables.subsets_table(subsets.best_by_size(self._searched, criterion, self._locked(keep)), by_size=True)

    def term_weights(
        self, criterion: Literal["aicc", "aic", "bic"] = "aicc", best: int | None = None, *, keep: Terms = None
    ) -> pd.DataFrame:
        """Each term's Akaike weights, summed over the sub-models that respect marginality.

        Parameters
        ----------
        criterion : {"aicc", "aic", "bic"}
            What the weights come from.
        best : int, optional
            Sum over only this many of the best. By default all; or the best thousand, if millions may carry weight.
        keep : list of str, optional
            Terms that are in every model, with their margins.

        Returns
        -------
        DataFrame
            The summed `weight`, over how many `models`, and the most that the `missing` ones can weigh.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species + year", lmw.datasets.penguins())
        >>> print(model.term_weights().loc["flipper", "weight"].round(2))
        1.0
        """
        return tables.weights_table(subsets.term_weights(self._searched, criterion, self._locked(keep), best))

    def submodel(self, row: pd.Series | Iterable[str], criterion: Ranking | None = None) -> Self:
        """One model from a search of subsets. It uses all of its own rows.

        Parameters
        ----------
        row : Series or list of str
            A row of `subsets` or `best_by_size`, or some terms.
        criterion : {"aicc", "aic", "bic", "adj_r2"}, optional
            What the notes say that a list of terms was judged by. A row knows its own.

        Returns
        -------
        Model
            Its notes and report say where it came from.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species + year", lmw.datasets.penguins())
        >>> model.submodel(model.best_by_size().loc[1]).formula
        'mass ~ flipper'
        """
        if isinstance(row, pd.DataFrame) or (isinstance(row, pd.Series) and "terms" not in row):
            raise ModelError("submodel takes one row, as in model.submodel(model.subsets().iloc[0]).")
        terms = read_terms(self._fit, row["terms"] if isinstance(row, pd.Series) else row, "submodel")
        return self._with(subsets.picked(self._searched, terms, getattr(row, "attrs", {}), criterion))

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

    @property
    def _searched(self) -> LeastSquares:
        return as_least_squares(self._fit, "A search of all subsets")

    def _with_effect_sizes(self, coefficients: pd.DataFrame) -> pd.DataFrame:
        return with_effect_sizes(as_least_squares(self._fit, "This set of effect sizes"), coefficients)
