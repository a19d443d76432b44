"""The methods of Model that predict."""

from __future__ import annotations

from typing import Any, Literal

import pandas as pd

from lmwidgets.model.base import Fitted
from lmwidgets.model.group_tables import with_test_named
from lmwidgets.stats import prediction
from lmwidgets.stats.groups.curves import curves
from lmwidgets.stats.groups.grid import At, By, Weights
from lmwidgets.stats.marginal import marginal_effects
from lmwidgets.stats.scales import BackTransform


class Predicting(Fitted):
    def predict(
        self,
        frame: Any = None,
        interval: Literal["confidence", "prediction"] | None = "confidence",
        level: float = 0.95,
        *,
        back_transform: BackTransform = None,
        unseen: Literal["error", "nan"] = "error",
        random: bool = True,
    ) -> pd.DataFrame:
        """Predictions for new rows, or for the model's own.

        Parameters
        ----------
        frame : pandas, polars or Arrow table, or dict, optional
            The new rows, with the predictors' columns and any offset's. A row with a missing value gives NaN.
        interval : {"confidence", "prediction"} or None
            For the mean, for a new row, or none. It is made on the model's scale, and then transformed.
        level : float
            The confidence level of each interval.
        back_transform : {None, True, False, "mean"}
            None undoes a link, but not a transform written in the formula, such as ``log(y)``. True undoes both, and
            False neither. Undoing a written transform gives medians; "mean" gives means, by Duan's smearing.
        unseen : {"error", "nan"}
            What a level that the model has not seen gives.
        random : bool
            In a mixed model, add the predicted effects of each row's groups. For a new group, or with False, they count
            as zero: the estimate is the population's, and a prediction interval takes in the variance among groups.

        Returns
        -------
        DataFrame
            `estimate`, `std_error`, `conf_low`, `conf_high` and `extrapolation`; with clusters or groups, also `df`.
            A row is an extrapolation if one of its numbers is outside the data's range, or if it has more
            leverage than any row of the data.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("log(mass) ~ flipper", lmw.datasets.penguins())
        >>> predicted = model.predict({"flipper": [200, 250]}, back_transform=True)
        >>> predicted.estimate.round().tolist(), predicted.extrapolation.tolist()
        ([4084.0, 7268.0], [False, True])
        """
        return prediction.predict(self._fit, frame, interval, level, back_transform, unseen, random)

    def curves(
        self,
        x: str,
        by: By = None,
        at: At = None,
        *,
        weights: Weights = "equal",
        back_transform: BackTransform = None,
        level: float = 0.95,
        points: int = 100,
    ) -> pd.DataFrame:
        """The lines of the ANCOVA plot, with their confidence bands, as a tidy frame.

        Parameters
        ----------
        x : str
            The predictor along the lines. Each line spans its own group's values; a factor gives a row for each level.
        by : str or list of str, optional
            Predictors whose levels each get a line. A number is taken at its `at` values, or at typical ones.
        at : dict, optional
            Values or levels at which to hold other predictors, or the values of `x` itself. Otherwise numbers are at
            their means, factors are averaged, and an offset is 0.
        weights : {"equal", "proportional"}
            As for `means`.
        back_transform : {None, True, False, "mean"}
            As for `predict`.
        level : float
            The confidence level of the bands, at each point on its own.
        points : int
            How many rows each line has.

        Returns
        -------
        DataFrame
            The columns of `x` and `by`, then `estimate`, `conf_low` and `conf_high`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + sex", lmw.datasets.penguins())
        >>> model.curves("flipper", by="sex", points=2).round().values.tolist()[0]
        [172.0, 'female', 2671.0, 2580.0, 2761.0]
        """
        return curves(self._fit, x, by, at, weights=weights, back_transform=back_transform, level=level, points=points)

    def marginal_effects(self, *, back_transform: BackTransform = None, level: float = 0.95) -> pd.DataFrame:
        """Each predictor's effect on the prediction, averaged over the rows used, with their weights.

        A number gives its slope per unit of its own column, through any transform, spline or interaction. A factor, or
        a number with two values, gives each other level minus the reference, with every row put at both in turn.

        Parameters
        ----------
        back_transform : {None, True, False, "mean"}
            As for `predict`. So by default, a logistic regression gives changes in probability.
        level : float
            The confidence level of each interval.

        Returns
        -------
        DataFrame
            `estimate`, `std_error` (by the delta method), `t` or `z`, `p_value`, `conf_low` and `conf_high`, in the
            formula's order; with clusters, also `df`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper * sex", lmw.datasets.penguins())
        >>> model.marginal_effects().estimate.round(1).to_dict()
        {'flipper': 47.0, 'sex: male − female': 347.7}
        """
        return with_test_named(self._fit, marginal_effects(self._fit, back_transform, level))
