"""The methods of Model that measure how well it predicts."""

from __future__ import annotations

from typing import Any, Literal

import pandas as pd

from lmwidgets.model.base import Fitted
from lmwidgets.stats import validation
from lmwidgets.stats.flexibility import flexibility_curve


class Validating(Fitted):
    def cross_validate(self, folds: int | Literal["loo"] = 10, seed: int = 0) -> pd.Series:
        """The error in predicting rows that the model was not fitted to.

        Clusters stay whole. So do the groups of a mixed model's first outermost grouping, which are then predicted as
        new ones; if there are no more of them than folds, each is left out in turn. In least squares, the knots and
        centres that were learned from all rows are kept. A frequency table's cases are dealt out one by one.

        Parameters
        ----------
        folds : int or "loo"
            The number of random folds; or "loo" to leave out one row, or one cluster, at a time.
        seed : int
            For dealing the rows into folds.

        Returns
        -------
        Series
            `rmse`, `mae`, `r2` and the `n` rows that could be predicted, weighted if the model is. They are on the
            scale of the formula's left side. A generalised linear model also has `mean_deviance`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> round(model.cross_validate("loo")["rmse"])
        377
        """
        return validation.cross_validate(self._fit, folds, seed)

    def score(self, frame: Any, *, unseen: Literal["error", "nan"] = "error") -> pd.Series:
        """The error in predicting new rows whose responses are known.

        Parameters
        ----------
        frame : pandas, polars or Arrow table
            It needs the response's and the predictors' columns, and the weights' if the model has any.
        unseen : {"error", "nan"}
            With "nan", rows with a level that the model has not seen are left out, and counted in a note.

        Returns
        -------
        Series
            As for `cross_validate`. `r2` is about the new rows' own mean, so it can be negative.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> penguins = lmw.datasets.penguins()
        >>> model = lmw.lm("mass ~ flipper + species", penguins, subset="year < 2009")
        >>> int(model.score(penguins[penguins.year == 2009])["n"])
        119
        """
        return validation.score(self._fit, frame, unseen)

    def flexibility(
        self,
        predictor: str,
        curve: Literal["spline", "poly"] = "spline",
        *,
        most: int = 8,
        folds: int | Literal["loo"] = 10,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Training and cross-validated error as a predictor's curve is allowed to bend more.

        Parameters
        ----------
        predictor : str
            A numeric predictor. The curve takes the place of its terms, in interactions too.
        curve : {"spline", "poly"}
            A natural spline, or a polynomial.
        most : int
            The most degrees of freedom to try. Fewer are tried if the predictor has too few values.
        folds, seed
            As for `cross_validate`.

        Returns
        -------
        DataFrame
            `training_rmse`, the cross-validated `rmse` and the `formula`, by degrees of freedom; 1 is a line.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
        >>> model.flexibility("flipper", "poly", most=3)["formula"].tolist()
        ['mass ~ flipper', 'mass ~ poly(flipper, 2)', 'mass ~ poly(flipper, 3)']
        """
        return flexibility_curve(self._fit, predictor, curve, most, folds, seed).table()
