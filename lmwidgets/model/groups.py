"""The methods of Model that compare groups and test hypotheses, and `group_tests`."""

from __future__ import annotations

import warnings
from dataclasses import asdict
from typing import Any, Unpack

import numpy as np
import pandas as pd

from lmwidgets.data.table import Table
from lmwidgets.fit.fit import Fit
from lmwidgets.fitting import fit_model
from lmwidgets.model.base import Fitted
from lmwidgets.spec.options import Options, make_spec
from lmwidgets.stats.groups.classical import classical_tests
from lmwidgets.stats.groups.grid import At, By
from lmwidgets.stats.groups.letters import lettered_means
from lmwidgets.stats.groups.means import Means, factor_grid, means
from lmwidgets.stats.groups.pairwise import Pairs, pairwise
from lmwidgets.stats.groups.parallel import equal_slopes
from lmwidgets.stats.groups.slopes import JohnsonNeyman, Slopes, johnson_neyman, slope_differences, slopes
from lmwidgets.stats.hypothesis import FTest, TTest, linear_test, read_hypothesis
from lmwidgets.stats.noted import noted
from lmwidgets.stats.values import describe_value
from lmwidgets.wording import listing

_MEANS = ("estimate", "std_error", "df", "conf_low", "conf_high", "raw_mean", "n")
_TESTS = ("estimate", "std_error", "df", "t", "p_value", "conf_low", "conf_high")
_SIGNS = {-1: "negative", 0: "unclear", 1: "positive"}


class Groups(Fitted):
    def means(
        self,
        factor: str,
        by: By = None,
        *,
        weights: str = "equal",
        at: At = None,
        back_transform: bool = False,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Adjusted means of a factor's levels, beside their raw means and counts.

        Parameters
        ----------
        factor : str
            A factor, or a number with two values. One that is nested is shown only within its own outer levels.
        by : str or list of str, optional
            Predictors within which to give the means. A number is taken at its `at` values, or at typical ones.
        weights : {"equal", "proportional"}
            How to average over the other factors and two-valued numbers: equally, or by how often their combinations
            occur. A nested factor is averaged over the levels that exist in each outer level.
        at : dict, optional
            Values or levels at which to hold other predictors. A number is otherwise at its mean.
        back_transform : bool
            For a logged response, give geometric means on its own scale.
        level : float
            The confidence level of each interval.

        Returns
        -------
        DataFrame
            `estimate`, `std_error`, `conf_low`, `conf_high`, `raw_mean` and `n`; with clusters, also `df`. What cannot
            be estimated is NaN. The notes, shown beneath the table and kept in ``attrs["notes"]``, say why.
        """
        adjusted = means(self._fit, factor, by, weights=weights, at=at, back_transform=back_transform, level=level)
        return _explained(_by_level(adjusted, _MEANS), adjusted, "Means are")

    def pairwise(
        self,
        factor: str,
        adjust: str = "tukey",
        by: By = None,
        *,
        weights: str = "equal",
        at: At = None,
        control: object = None,
        back_transform: bool = False,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Differences between adjusted means: `level` minus `versus`.

        Parameters
        ----------
        adjust : {"tukey", "holm", "bonferroni", "dunnett", "none"}
            For both p-values and intervals, within each group of `by`. Holm's intervals are Bonferroni's.
        control : optional
            Compare only with this level. For Dunnett's method it is the reference level unless given.
        back_transform : bool
            For a logged response, give ratios of geometric means.
        factor, by, weights, at, level
            As for `means`.
        """
        pairs = pairwise(
            self._fit, factor, adjust, by,
            weights=weights, at=at, control=control, back_transform=back_transform, level=level,
        )  # fmt: skip
        return _explained(_by_pair(pairs), pairs, "Means are compared", pairs.adjustment_note)

    def letters(
        self,
        factor: str,
        adjust: str = "tukey",
        by: By = None,
        *,
        weights: str = "equal",
        at: At = None,
        back_transform: bool = False,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The table of `means`, with `letters`: levels that share one were not found to differ by `pairwise`.

        Parameters
        ----------
        adjust : {"tukey", "holm", "bonferroni", "none"}
            How the tests allow for their number. They are at 1 − `level`.
        factor, by, weights, at, back_transform, level
            As for `means`.
        """
        adjusted, marks = lettered_means(factor_grid(self._fit, factor, by, weights, at), adjust, back_transform, level)
        table = _by_level(adjusted, _MEANS).assign(letters=marks.text[adjusted.exists])
        return _explained(table, adjusted, "Means are", *marks.notes)

    def slopes(
        self, covariate: str, by: By = None, *, weights: str = "equal", at: At = None, level: float = 0.95
    ) -> pd.DataFrame:
        """The slope of a numeric predictor in each level of a factor, or at values of another number.

        Where the fit is curved, this is the slope of the tangent at the covariate's mean, or at its value in `at`.

        Parameters
        ----------
        covariate : str
            A numeric column. Name a transform, as in ``"log(x)"``, for the slope per unit of that.
        by, weights, at, level
            As for `means`.
        """
        each = slopes(self._fit, covariate, by, weights=weights, at=at, level=level)
        return _explained(_by_level(each, _TESTS), each, "Slopes are")

    def slope_differences(
        self,
        covariate: str,
        by: By,
        adjust: str = "tukey",
        *,
        weights: str = "equal",
        at: At = None,
        control: object = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Differences between the `slopes` in the levels of `by`: `level` minus `versus`.

        Parameters
        ----------
        covariate : str
            As for `slopes`.
        by : str or list of str
            The predictor whose levels are compared. Of several, the last is compared within the others.
        adjust, weights, at, control, level
            As for `pairwise`.
        """
        pairs = slope_differences(
            self._fit, covariate, by, adjust, weights=weights, at=at, control=control, level=level
        )
        return _explained(_by_pair(pairs), pairs, "Slopes are compared", pairs.adjustment_note)

    def equal_slopes(self, covariate: str, factor: str) -> pd.DataFrame:
        """The F test of parallel lines against separate slopes, whichever of them this model has.

        Parameters
        ----------
        covariate, factor : str
            The columns, which need not be in the model yet.
        """
        test = equal_slopes(self._fit, covariate, factor)
        row = {name: getattr(test, name) for name in ("f", "df", "df_resid", "p_value", "n")}
        formulas = {"parallel": test.models.parallel.formula.text, "separate": test.models.separate.formula.text}
        table = pd.DataFrame(row | formulas, index=[f"{test.models.covariate}:{test.models.factor}"])
        return noted(table, [test.reason] if test.reason else [])

    def johnson_neyman(
        self, covariate: str, moderator: str, *, weights: str = "equal", at: At = None, level: float = 0.95
    ) -> pd.DataFrame:
        """The stretches of a moderator's range in which a covariate's slope is negative, unclear or positive.

        ``attrs["bounds"]`` lists where the slope's interval touches zero. Where a formula gives them (a straight
        moderator, and no CR2 errors), that includes any such value outside the data.

        Parameters
        ----------
        covariate : str
            As for `slopes`.
        moderator : str
            A numeric predictor with more than two values that interacts with it.
        weights, at, level
            As for `means`.
        """
        result = johnson_neyman(self._fit, covariate, moderator, weights=weights, at=at, level=level)
        table = pd.DataFrame(
            [(region.low, region.high, _SIGNS[region.sign], region.share) for region in result.regions],
            columns=["low", "high", "slope", "share_of_rows"],
        )
        notes = []
        if getattr(self._fit.table[result.moderator], "unit", "") == "date":
            edges = (describe_value(self._fit, result.moderator, edge) for edge in np.union1d(table.low, table.high))
            notes.append(f"low and high count days from 1970. As dates, they are {listing(edges)}.")
        table = _explained(table, result, "Slopes are", *notes)
        table.attrs["bounds"] = result.bounds.tolist()
        return table

    def test(
        self, hypothesis: Any, value: Any = 0, alternative: str = "two-sided", *, level: float = 0.95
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
        """
        test = linear_test(self._fit, hypothesis, value, alternative, level)
        return noted(
            pd.DataFrame([asdict(test)]).set_index("hypothesis"), _why_untested(self._fit, test, hypothesis, value)
        )

    def group_tests(
        self, *, alternative: str = "two-sided", paired: str | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """For a model with one factor and nothing else, the table of `lmwidgets.group_tests`.

        Parameters
        ----------
        alternative, paired, level
            As for `lmwidgets.group_tests`.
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
    alternative: str = "two-sided",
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
    alternative : {"two-sided", "less", "greater"}
        Whether the first level is less or greater than the second. Variances are always tested both ways.
    paired : str, optional
        The column that says which rows belong together. The tests are then the paired t and Wilcoxon's signed-rank,
        or for more groups the repeated-measures F, with the Greenhouse-Geisser correction, and Friedman's.
    level : float
        The confidence level of each interval.
    **options
        As for `lm`, such as `subset`, `levels` and `reference`, which puts a level first.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> lmw.group_tests("mass ~ sex", lmw.datasets.penguins()).loc["Welch t", "comparison"]
    'female − male'
    """
    table = Table(data)
    fit = fit_model(table, make_spec(table, formula, options))
    return Groups(fit).group_tests(alternative=alternative, paired=paired, level=level)


def _index(names: tuple[str, ...], labels: tuple[tuple[str, ...], ...]) -> pd.Index:
    return pd.Index(labels[0], name=names[0]) if len(names) == 1 else pd.MultiIndex.from_product(labels, names=names)


def _columns(result: Means | Slopes | Pairs, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: values.ravel() for name in names if (values := getattr(result, name)) is not None}


def _by_level(result: Means | Slopes, columns: tuple[str, ...]) -> pd.DataFrame:
    is_overall = isinstance(result, Slopes) and not result.names
    index = [result.covariate] if isinstance(result, Slopes) and is_overall else _index(result.names, result.labels)
    return pd.DataFrame(_columns(result, columns), index=index)[result.exists.ravel()]


def _by_pair(pairs: Pairs) -> pd.DataFrame:
    labels, shape = np.array(pairs.labels[-1], dtype=object), pairs.estimate.shape
    names = {name: np.broadcast_to(labels[getattr(pairs, name)], shape).ravel() for name in ("level", "versus")}
    index = _index(pairs.names[:-1], pairs.labels[:-1]).repeat(shape[-1]) if pairs.names[1:] else None
    table = pd.DataFrame(names | _columns(pairs, _TESTS), index=index)[pairs.exists.ravel()]
    return table.reset_index(drop=True) if index is None else table


def _why_untested(fit: Fit, test: TTest | FTest, hypothesis: Any, value: Any) -> list[str]:
    if not np.isnan(test.p_value):
        return []
    return [fit.joint_test(*read_hypothesis(fit, hypothesis, value)).reason or fit.why_no_error]


def _explained(
    table: pd.DataFrame, result: Means | Pairs | Slopes | JohnsonNeyman, subject: str, *notes: str
) -> pd.DataFrame:
    """The table with its notes. `subject` begins the sentence that says where the other predictors are held."""
    for caution in result.cautions:
        warnings.warn(caution, UserWarning, stacklevel=3)
    is_told = not result.held or any(result.held in note for note in result.notes)
    held = [] if is_told else [f"{subject} {result.held}."]
    return noted(table, [*result.cautions, *held, *result.notes, *notes], held=result.held)
