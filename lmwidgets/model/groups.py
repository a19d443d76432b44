"""The methods of Model that compare groups and test hypotheses, and `group_tests`."""

from __future__ import annotations

import warnings
from dataclasses import asdict
from typing import Any, Unpack

import numpy as np
import pandas as pd

from lmwidgets.data.table import Table
from lmwidgets.fit.fit import Fit
from lmwidgets.model.base import Fitted
from lmwidgets.spec.options import Options, make_spec
from lmwidgets.stats.groups.classical import classical_tests
from lmwidgets.stats.groups.grid import At, By
from lmwidgets.stats.groups.letters import letters
from lmwidgets.stats.groups.means import Means, means
from lmwidgets.stats.groups.pairwise import Pairs, pairwise
from lmwidgets.stats.groups.parallel import equal_slopes
from lmwidgets.stats.groups.slopes import Slopes, johnson_neyman, slope_differences, slopes
from lmwidgets.stats.hypothesis import linear_test

_MEANS = ("estimate", "std_error", "conf_low", "conf_high", "raw_mean", "n")
_TESTS = ("estimate", "std_error", "t", "p_value", "conf_low", "conf_high")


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
        by : str or list of str, optional
            Predictors within which to give the means. A number is taken at its `at` values, or at typical ones.
        weights : {"equal", "proportional"}
            How to average over the other factors: equally, or by how often their combinations occur.
        at : dict, optional
            Values or levels at which to hold other predictors. A number is otherwise at its mean.
        back_transform : bool
            For a logged response, give geometric means on its own scale.
        level : float
            The confidence level of each interval.

        Returns
        -------
        DataFrame
            What cannot be estimated is NaN. ``attrs["notes"]`` says what a reader should know.
        """
        found = means(self._fit, factor, by, weights=weights, at=at, back_transform=back_transform, level=level)
        return _explained(_by_level(found, _MEANS), found)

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
        found = pairwise(
            self._fit, factor, adjust, by,
            weights=weights, at=at, control=control, back_transform=back_transform, level=level,
        )  # fmt: skip
        return _explained(_by_pair(found), found)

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
        """The table of `means`, with `letters`: levels that share one were not found to differ by `pairwise`."""
        pairs = pairwise(self._fit, factor, adjust, by, weights=weights, at=at, level=level)
        found = means(self._fit, factor, by, weights=weights, at=at, back_transform=back_transform, level=level)
        return _explained(_by_level(found, _MEANS).assign(letters=letters(found, pairs, level).text.ravel()), found)

    def slopes(
        self, covariate: str, by: By = None, *, weights: str = "equal", at: At = None, level: float = 0.95
    ) -> pd.DataFrame:
        """The slope of a numeric predictor in each level of a factor, or at values of another number.

        Where the fit is curved, this is the slope of the tangent at the covariate's mean, or at its value in `at`.
        Name a transform, as in ``"log(x)"``, for the slope per unit of that. The other options are those of `means`.
        """
        found = slopes(self._fit, covariate, by, weights=weights, at=at, level=level)
        return _explained(_by_level(found, _TESTS), found)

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
        """Differences between the `slopes` in the levels of `by`, with the options of `pairwise`."""
        found = slope_differences(
            self._fit, covariate, by, adjust, weights=weights, at=at, control=control, level=level
        )
        return _explained(_by_pair(found), found)

    def equal_slopes(self, covariate: str, factor: str) -> pd.DataFrame:
        """The F test of parallel lines against separate slopes, whichever of them this model has."""
        found = equal_slopes(self._fit, covariate, factor)
        row = {name: getattr(found, name) for name in ("f", "df", "df_resid", "p_value", "n")}
        formulas = {"parallel": found.models.parallel.formula.text, "separate": found.models.separate.formula.text}
        return pd.DataFrame(row | formulas, index=[f"{found.models.covariate}:{found.models.factor}"])

    def johnson_neyman(
        self, covariate: str, moderator: str, *, weights: str = "equal", at: At = None, level: float = 0.95
    ) -> pd.DataFrame:
        """The stretches of a moderator's range in which a covariate's slope is negative, unclear or positive.

        ``attrs["bounds"]`` lists where the slope's interval touches zero, including any such value outside the data.
        """
        found = johnson_neyman(self._fit, covariate, moderator, weights=weights, at=at, level=level)
        table = pd.DataFrame(
            [
                (each.low, each.high, ("negative", "unclear", "positive")[each.sign + 1], each.share)
                for each in found.regions
            ],
            columns=["low", "high", "slope", "share_of_rows"],
        )
        table.attrs["bounds"] = found.bounds.tolist()
        return _explained(table, found)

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
        """
        row = asdict(linear_test(self._fit, hypothesis, value, alternative, level))
        return pd.DataFrame([row]).set_index("hypothesis")

    def group_tests(
        self, *, alternative: str = "two-sided", paired: str | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """For a model with one factor and nothing else, the table of `lmwidgets.group_tests`."""
        found = classical_tests(self._fit, alternative, paired, level)
        table = pd.DataFrame(map(asdict, found.tests)).set_index("name").rename_axis("test")
        table = table[[*table.columns.drop("alternative"), "alternative"]]
        if not table["comparison"].any():
            table = table.drop(columns=["comparison", "estimate", "conf_low", "conf_high"])
        table.attrs.update(n=found.n, notes=list(found.notes))
        return table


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
        or for more groups the repeated-measures F and Friedman's.
    **options
        As for `lm`, such as `subset`, `levels` and `reference`, which puts a level first.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> lmw.group_tests("mass ~ sex", lmw.datasets.penguins()).loc["Welch t", "comparison"]
    'female − male'
    """
    table = Table(data)
    fit = Fit(table, make_spec(table, formula, options))
    return Groups(fit).group_tests(alternative=alternative, paired=paired, level=level)


def _index(names: tuple[str, ...], labels: tuple[tuple[str, ...], ...]) -> pd.Index:
    return pd.Index(labels[0], name=names[0]) if len(names) == 1 else pd.MultiIndex.from_product(labels, names=names)


def _by_level(found: Means | Slopes, columns: tuple[str, ...]) -> pd.DataFrame:
    index = [found.covariate] if isinstance(found, Slopes) and not found.names else _index(found.names, found.labels)
    return pd.DataFrame({name: getattr(found, name).ravel() for name in columns}, index=index)


def _by_pair(found: Pairs) -> pd.DataFrame:
    labels, shape = np.array(found.labels[-1], dtype=object), found.estimate.shape
    columns = {name: np.broadcast_to(labels[getattr(found, name)], shape).ravel() for name in ("level", "versus")}
    index = _index(found.names[:-1], found.labels[:-1]).repeat(shape[-1]) if found.names[1:] else None
    return pd.DataFrame(columns | {name: getattr(found, name).ravel() for name in _TESTS}, index=index)


def _explained(table: pd.DataFrame, found: Any) -> pd.DataFrame:
    for caution in found.cautions:
        warnings.warn(caution, UserWarning, stacklevel=3)
    table.attrs.update(held=found.held, notes=[*found.cautions, *getattr(found, "notes", ())])
    return table
