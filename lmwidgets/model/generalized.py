"""The methods of Model that only generalised linear models have."""

from __future__ import annotations

import pandas as pd

from lmwidgets.fit.fit import Fit
from lmwidgets.generalized import diagnostics, observations
from lmwidgets.generalized.fit import Generalized, as_generalized
from lmwidgets.model.base import Fitted
from lmwidgets.stats import influence


def row_measures(fit: Fit) -> influence.RowMeasures:
    return observations.row_measures(fit) if isinstance(fit, Generalized) else influence.row_measures(fit)


class OnlyGeneralized(Fitted):
    def calibration(self, bins: int = 10, level: float = 0.95) -> pd.DataFrame:
        """The observed share of events beside the predicted one, for a binomial model.

        Parameters
        ----------
        bins : int
            How many groups of about equal size to make, by predicted probability. Equal predictions stay together.
        level : float
            The confidence level of Wilson's interval for the observed share.

        Returns
        -------
        DataFrame
            `n predicted observed conf_low conf_high`, with a row for each bin.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.glm("sex ~ mass + species", lmw.datasets.penguins(), family="binomial")
        >>> model.calibration(bins=3)["observed"].round(1).tolist()
        [0.1, 0.5, 1.0]
        """
        return diagnostics.calibration(as_generalized(self._fit, "Calibration"), bins, level)

    def roc(self) -> pd.DataFrame:
        """The receiver operating characteristic of a binomial model, on its own rows.

        Returns
        -------
        DataFrame
            The `sensitivity` and `specificity` of predicting the event from each `threshold` of probability upwards.
            ``attrs["auc"]`` is the area under the curve.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.glm("sex ~ mass + species", lmw.datasets.penguins(), family="binomial")
        >>> round(model.roc().attrs["auc"], 2)
        0.94
        """
        return diagnostics.roc(as_generalized(self._fit, "A ROC curve"))

    def rootogram(self) -> pd.DataFrame:
        """How often each count occurs, and how often a Poisson or negative binomial model expects it.

        Returns
        -------
        DataFrame
            `observed` and `expected` for the counts from `low` to `high`. The last row has all that are larger.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.glm("flipper ~ species", lmw.datasets.penguins(), family="poisson")
        >>> model.rootogram()[["observed", "expected"]].sum().round().tolist()
        [342.0, 342.0]
        """
        return diagnostics.rootogram(as_generalized(self._fit, "A rootogram"))
