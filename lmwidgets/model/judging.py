"""The methods of Model that help to judge it."""

from __future__ import annotations

import pandas as pd

from lmwidgets.model.base import Fitted
from lmwidgets.stats import alone, anova, collinearity, describe, influence
from lmwidgets.stats.noted import noted


class Judging(Fitted):
    def anova(self, type: int | str = 2) -> pd.DataFrame:
        """Sums of squares, F tests and effect sizes.

        Type 1 adds the terms in order. Type 2 adds each to all that do not contain it. Type 3 adds each to all of the
        others, under sum-to-zero coding.
        """
        return anova.anova(self._fit, type)

    def vif(self) -> pd.DataFrame:
        """Generalised variance inflation factors.

        The usual limits of 5 and 10 apply to `gvif_per_df`, which is GVIF^(1/df). `structural` marks a high value
        that comes only from an interaction or a power.
        """
        return collinearity.vif(self._fit)

    def observations(self, *, dfbetas: bool = False) -> pd.DataFrame:
        """Each row's fitted value, residuals, leverage and Cook's distance, and on request its DFBETAS."""
        return influence.observations(self._fit, dfbetas)

    def describe(self) -> pd.DataFrame:
        """Each column's missing values, skewness and normality, before and after its transform."""
        return describe.describe(self._fit)

    def correlations(self) -> pd.DataFrame:
        """Pearson correlations of the response and the numeric predictors, on the rows used."""
        variables = describe.numeric_variables(self._fit)
        labels = [variable.label for variable in variables]
        table = pd.DataFrame(describe.correlations(self._fit, variables), index=labels, columns=labels)
        return noted(table, ["A column that never varies has no correlation."] if table.isna().any(axis=None) else [])

    def slopes_alone(self, level: float = 0.95) -> pd.DataFrame:
        """Each main effect's coefficients when it is the only predictor, beside those in this model."""
        return alone.slopes_alone(self._fit, level)
