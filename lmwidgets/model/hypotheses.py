"""The methods of Model that test hypotheses, and `group_tests`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd

from lmwidgets.data.table import Table
from lmwidgets.fit.fit import Fit
from lmwidgets.fitting import fit_model
from lmwidgets.model.base import Fitted
from lmwidgets.model.group_tables import with_test_named
from lmwidgets.spec.options import Options, make_spec
from lmwidgets.stats.groups.classical import classical_tests
from lmwidgets.stats.hypothesis import FTest, TTest, linear_test, read_hypothesis
from lmwidgets.stats.noted import noted

Alternative = Literal["two-sided", "less", "greater"]


class Hypotheses(Fitted):
    def test(
        self, hypothesis: Any, value: Any = 0, alternative: Alternative = "two-sided", *, level: float = 0.95
    ) -> pd.DataFrame:
        """Test a linear hypothesis about the coefficients: by t, or by a joint F for several.

        Parameters
        ----------
        hypothesis : str, dict, vector, or a list or matrix of these
            An equation such as ``"species[T.Gentoo] - species[T.Chinstrap] = 100"``, which is never run as code; or
            weights on the coefficients, by name or in their order. Backticks mark a name that could be misread.
        value : float or list of float
            What the weighted sums equal under the hypothesis, unless the text says so.
        alternative : {"two-sided", "less", "greater"}
            Whether the left side is less or greater than the right. The interval is then one-sided too.
        level : float
            The confidence level of the interval.

        Returns
        -------
        DataFrame
            One row. For one hypothesis: `alternative`, `estimate`, `value`, `std_error`, `t` or `z`, `df_resid`,
            `p_value`, `conf_low` and `conf_high`. For several: `f`, `df`, `df_resid` and `p_value`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
        >>> model.test("flipper = 50").p_value.round(3).item()
        0.836
        """
        test = linear_test(self._fit, hypothesis, value, alternative, level)
        table = with_test_named(self._fit, pd.DataFrame([asdict(test)]).set_index("hypothesis"))
        return noted(table, _why_untested(self._fit, test, hypothesis, value))

    def group_tests(
        self, *, alternative: Alternative = "two-sided", paired: str | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """For a model with one factor and nothing else, the table of `lmwidgets.group_tests`.

        Parameters
        ----------
        alternative, paired, level
            As for `lmwidgets.group_tests`.

        Returns
        -------
        DataFrame
            As for `lmwidgets.group_tests`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ sex", lmw.datasets.penguins())
        >>> model.group_tests().index.tolist()
        ['Pooled t', 'Welch t', 'Mann-Whitney', 'Variance ratio']
        """
        result = classical_tests(self._fit, alternative, paired, level)
        table = pd.DataFrame(map(asdict, result.tests)).set_index("name").rename_axis("test")
        table = table[[*table.columns.drop("alternative"), "alternative"]]
        if not table["comparison"].any():
            table = table.drop(columns=["comparison", "estimate", "conf_low", "conf_high"])
        unused = "In a test that has a p-value, NaN stands for a quantity that it does not have."
        return noted(table, [*result.notes, unused], n=result.n)


def group_tests(
    formula: str,
    data: Any,
    *,
    alternative: Alternative = "two-sided",
    paired: str | None = None,
    level: float = 0.95,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """The classical tests of whether groups differ, side by side.

    For two groups: the pooled and Welch's t, Mann-Whitney and the variance ratio. For more: the one-way and Welch's F,
    Kruskal-Wallis and Bartlett's test. As in R, a difference is the first level minus the second, which is the
    opposite of the model's treatment coefficient; the table says so in the levels' names.

    Parameters
    ----------
    formula : str
        A response and one factor: ``"mass ~ sex"``.
    data : pandas, polars or Arrow table
        The rows. Those with a missing value in a column that is used are left out.
    alternative : {"two-sided", "less", "greater"}
        Whether the first level is less or greater than the second. Variances are always tested both ways.
    paired : str, optional
        The column that says which rows belong together. The tests are then the paired t and Wilcoxon's signed-rank,
        or for more groups the repeated-measures F, with the Greenhouse-Geisser correction, and Friedman's.
    level : float
        The confidence level of each interval.
    **options
        As for `lm`, such as `subset`, `levels` and `reference`, which puts a level first.

    Returns
    -------
    DataFrame
        A row for each test: `symbol`, `statistic`, `p_value`, `df`, `df_denominator` and `alternative`; for two groups,
        also `comparison`, `estimate`, `conf_low` and `conf_high`.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> lmw.group_tests("mass ~ sex", lmw.datasets.penguins()).loc["Welch t", "comparison"]
    'female − male'
    """
    table = Table(data)
    fit = fit_model(table, make_spec(table, formula, options))
    return Hypotheses(fit).group_tests(alternative=alternative, paired=paired, level=level)


def _why_untested(fit: Fit, test: TTest | FTest, hypothesis: Any, value: Any) -> list[str]:
    if not np.isnan(test.p_value):
        return []
    return [fit.joint_test(*read_hypothesis(fit, hypothesis, value)).reason or fit.why_no_error]
