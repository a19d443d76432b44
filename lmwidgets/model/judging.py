"""The methods of Model that help to judge it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from lmwidgets.model.base import Fitted
from lmwidgets.model.generalized import row_measures
from lmwidgets.model.help import answers_keywords
from lmwidgets.stats import alone, anova, collinearity, describe, influence
from lmwidgets.stats.noted import noted
from lmwidgets.stats.selection.history import search_history


class Judging(Fitted):
    @answers_keywords(typ="type=2", ss_type="type=2")
    def anova(self, type: Literal[1, 2, 3, "I", "II", "III"] = 2) -> pd.DataFrame:
        """A test of each term.

        Parameters
        ----------
        type : {1, 2, 3}
            Type 1 adds the terms in order. Type 2 adds each to all that do not contain it. Type 3 adds each to all of
            the others, under sum-to-zero coding.

        Returns
        -------
        DataFrame
            `df sum_sq mean_sq f p_value eta_sq partial_eta_sq omega_sq partial_omega_sq`, with a last row for the
            residuals. With clusters, `df_resid` has each test's own degrees of freedom. For `glm`, `df deviance
            p_value`: likelihood-ratio tests, or `f` tests where the dispersion is estimated. Robust errors make them
            Wald tests.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.anova()["df"].tolist()
        [1, 2, 338]
        """
        table = anova.anova(self._fit, type)
        table.attrs["notes"] += search_history(self._fit.spec)[-1:]
        return table

    def vif(self) -> pd.DataFrame:
        """Generalised variance inflation factors.

        Returns
        -------
        DataFrame
            `gvif df gvif_per_df structural` for each term. The usual limits of 5 and 10 apply to `gvif_per_df`,
            which is GVIF^(1/df). `structural` marks a high value that comes only from an interaction or a power.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.vif()["gvif_per_df"].round(1).tolist()
        [4.5, 2.1]
        """
        return collinearity.vif(self._fit)

    def observations(self, *, dfbetas: bool = False, columns: bool | Sequence[str] = False) -> pd.DataFrame:
        """Each row's fit and influence.

        Parameters
        ----------
        dfbetas : bool
            Add a DFBETAS column for each coefficient.
        columns : bool or list of str
            Columns of the data to put first: True for all of them.

        Returns
        -------
        DataFrame
            `fitted residual std_residual student_residual leverage cooks_d`, for each row used. For `glm`, `fitted` is
            on the response's scale and `residual` is the deviance residual; `pearson_residual` and a seeded
            `quantile_residual`, which is standard normal if the model is right, come too.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.observations(columns=["species"]).nlargest(1, "cooks_d")["species"].tolist()
        ['Adelie']
        """
        return influence.observations(self._fit, dfbetas, columns, row_measures(self._fit))

    def describe(self) -> pd.DataFrame:
        """The shape of each of the model's columns, before and after its transform.

        Returns
        -------
        DataFrame
            `missing skewness normality_p transform skewness_after normality_p_after`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> table = lmw.lm("log(mass) ~ flipper", lmw.datasets.penguins()).describe()
        >>> table.loc["mass", ["skewness", "skewness_after"]].astype(float).round(2).tolist()
        [0.47, 0.17]
        """
        return describe.describe(self._fit)

    def correlations(self) -> pd.DataFrame:
        """Pearson's correlations among the response and the numeric predictors, on the rows used.

        Returns
        -------
        DataFrame
            A row and a column for each.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> print(model.correlations().loc["mass", "flipper"].round(2))
        0.87
        """
        variables = describe.numeric_variables(self._fit)
        labels = [variable.label for variable in variables]
        table = pd.DataFrame(describe.correlations(self._fit, variables), index=labels, columns=labels)
        return noted(table, ["A column that never varies has no correlation."] if table.isna().any(axis=None) else [])

    def slopes_alone(self, level: float = 0.95) -> pd.DataFrame:
        """Each predictor's effect when it is the only one, beside its effect in this model.

        The effect of a predictor that bends or interacts is taken in the middle of the data.

        Parameters
        ----------
        level : float
            The confidence level.

        Returns
        -------
        DataFrame
            `alone` and `in_model`, each also with `_std_error`, `_conf_low` and `_conf_high`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("bill_depth ~ bill_length + species", lmw.datasets.penguins())
        >>> model.slopes_alone().loc["bill_length", ["alone", "in_model"]].round(2).tolist()
        [-0.09, 0.2]
        """
        return alone.slopes_alone(self._fit, level)
