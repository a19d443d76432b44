"""The methods of Model that compare groups, by their means or their slopes."""

from __future__ import annotations

from typing import Literal

import numpy as np
import pandas as pd

from lmwidgets.model.group_tables import MEANS, TESTS, by_level, by_pair, explained, with_test_named
from lmwidgets.model.hypotheses import Hypotheses
from lmwidgets.model.hypotheses import group_tests as group_tests
from lmwidgets.stats.groups.grid import At, By, Factors, Weights
from lmwidgets.stats.groups.letters import lettered_means
from lmwidgets.stats.groups.means import factor_grid, means
from lmwidgets.stats.groups.pairwise import Adjustment, pairwise
from lmwidgets.stats.groups.parallel import equal_slopes
from lmwidgets.stats.groups.slopes import johnson_neyman, slope_differences, slopes
from lmwidgets.stats.noted import noted
from lmwidgets.stats.notes import table_cautions
from lmwidgets.stats.scales import BackTransform
from lmwidgets.stats.values import describe_value
from lmwidgets.wording import listing

_SIGNS = {-1: "negative", 0: "unclear", 1: "positive"}


class Groups(Hypotheses):
    def means(
        self,
        factor: Factors,
        by: By = None,
        *,
        weights: Weights = "equal",
        at: At = None,
        back_transform: BackTransform = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Adjusted means of a factor's levels, beside their raw means and counts.

        Parameters
        ----------
        factor : str or list of str
            A factor, or a number with two values; or several, for their cells. One that is nested is shown only within
            its own outer levels.
        by : str or list of str, optional
            Predictors within which to give the means. A number is taken at its `at` values, or at typical ones.
        weights : {"equal", "proportional"}
            How to average over the other factors and two-valued numbers: equally, or by how often their combinations
            occur. A nested factor is averaged over the levels that exist in each outer level.
        at : dict, optional
            Values or levels at which to hold other predictors. A number is otherwise at its mean. An offset is 0.
        back_transform : {None, True, False, "mean"}
            As for `predict`: True gives geometric means for ``log(y)``. The raw means are on the same scale.
        level : float
            The confidence level of each interval.

        Returns
        -------
        DataFrame
            `estimate`, `std_error`, `conf_low`, `conf_high`, `raw_mean` and `n`; with clusters, also `df`. What cannot
            be estimated is NaN. The notes, shown beneath the table and kept in ``attrs["notes"]``, say why.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ species + flipper", lmw.datasets.penguins())
        >>> model.means("species").estimate.round().to_dict()
        {'Adelie': 4147.0, 'Chinstrap': 3940.0, 'Gentoo': 4414.0}
        """
        adjusted = means(self._fit, factor, by, weights=weights, at=at, back_transform=back_transform, level=level)
        return explained(by_level(adjusted, MEANS), adjusted, "Means are")

    def pairwise(
        self,
        factor: Factors,
        adjust: Adjustment = "tukey",
        by: By = None,
        *,
        weights: Weights = "equal",
        at: At = None,
        control: object = None,
        back_transform: BackTransform = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Differences between adjusted means: `level` minus `versus`.

        Parameters
        ----------
        factor : str or list of str
            As for `means`. The cells of several are one family of comparisons, with labels such as "Adelie:female".
        adjust : {"tukey", "holm", "bonferroni", "dunnett", "none"}
            For both p-values and intervals, within each group of `by`. Holm's intervals are Bonferroni's.
        control : str, number or list, optional
            Compare only with this level, or with the cell that has these levels. For Dunnett's method it is the
            reference level unless given.
        back_transform : {None, True, False, "mean"}
            As for `predict`. Undoing a log or a logit makes the differences ratios, and undoing ``scale(y)`` puts them
            in the units of y. Under any other transform they stay on the model's scale.
        by, weights, at, level
            As for `means`.

        Returns
        -------
        DataFrame
            `level`, `versus`, `estimate`, `std_error`, `t` or `z`, `p_value`, `conf_low` and `conf_high`; with
            clusters, also `df`. `cohens_d` is the difference on the model's scale over the residual SD; with weights
            or a link there is no one such SD, and no such column.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ species + flipper", lmw.datasets.penguins())
        >>> model.pairwise("species").cohens_d.round(2).tolist()
        [-0.55, 0.71, 1.26]
        """
        pairs = pairwise(
            self._fit, factor, adjust, by,
            weights=weights, at=at, control=control, back_transform=back_transform, level=level,
        )  # fmt: skip
        table = with_test_named(self._fit, by_pair(pairs))
        notes = [pairs.adjustment_note]
        if pairs.is_ratio and pairs.cohens_d is not None:
            notes.append(f"Cohen's d is for the difference in {self._fit.response.label}.")
        return explained(table, pairs, "The means that are compared are", *notes, *table_cautions(self._fit))

    def letters(
        self,
        factor: Factors,
        adjust: Literal["tukey", "holm", "bonferroni", "none"] = "tukey",
        by: By = None,
        *,
        weights: Weights = "equal",
        at: At = None,
        back_transform: BackTransform = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The table of `means`, with `letters`: levels that share one were not found to differ by `pairwise`.

        Parameters
        ----------
        adjust : {"tukey", "holm", "bonferroni", "none"}
            How the tests allow for their number. They are at 1 − `level`.
        factor, by, weights, at, back_transform, level
            As for `means`.

        Returns
        -------
        DataFrame
            The columns of `means`, and `letters`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ species * sex", lmw.datasets.penguins())
        >>> model.letters(["species", "sex"]).letters.tolist()
        ['a', 'b', 'a', 'b', 'c', 'd']
        """
        adjusted, marks = lettered_means(factor_grid(self._fit, factor, by, weights, at), adjust, back_transform, level)
        table = by_level(adjusted, MEANS).assign(letters=marks.text[adjusted.exists])
        return explained(table, adjusted, "Means are", *marks.notes)

    def slopes(
        self, covariate: str, by: By = None, *, weights: Weights = "equal", at: At = None, level: float = 0.95
    ) -> pd.DataFrame:
        """The slope of a numeric predictor in each level of a factor, or at values of another number.

        Where the fit is curved, this is the slope of the tangent at the covariate's mean, or at its value in `at`.

        Parameters
        ----------
        covariate : str
            A numeric column. Name a transform, as in ``"log(x)"``, for the slope per unit of that.
        by, weights, at, level
            As for `means`.

        Returns
        -------
        DataFrame
            `estimate`, `std_error`, `t` or `z`, `p_value`, `conf_low` and `conf_high`, on the model's scale; with
            clusters, also `df`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper * species", lmw.datasets.penguins())
        >>> model.slopes("flipper", by="species").estimate.round(1).to_dict()
        {'Adelie': 32.8, 'Chinstrap': 34.6, 'Gentoo': 54.6}
        """
        each = slopes(self._fit, covariate, by, weights=weights, at=at, level=level)
        return explained(with_test_named(self._fit, by_level(each, TESTS)), each, "Slopes are")

    def slope_differences(
        self,
        covariate: str,
        by: By,
        adjust: Adjustment = "tukey",
        *,
        weights: Weights = "equal",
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

        Returns
        -------
        DataFrame
            The columns of `pairwise`, without `cohens_d`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper * species", lmw.datasets.penguins())
        >>> model.slope_differences("flipper", by="species").estimate.round(1).tolist()
        [1.7, 21.8, 20.0]
        """
        pairs = slope_differences(
            self._fit, covariate, by, adjust, weights=weights, at=at, control=control, level=level
        )
        table = with_test_named(self._fit, by_pair(pairs))
        return explained(table, pairs, "The slopes that are compared are", pairs.adjustment_note)

    def equal_slopes(self, covariate: str, factor: str) -> pd.DataFrame:
        """The F test of parallel lines against separate slopes, whichever of them this model has.

        Parameters
        ----------
        covariate, factor : str
            The columns, which need not be in the model yet.

        Returns
        -------
        DataFrame
            One row: `f`, `df`, `df_resid`, `p_value`, `n`, and the formulas `parallel` and `separate`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.equal_slopes("flipper", "species").f.round(2).item()
        5.53
        """
        test = equal_slopes(self._fit, covariate, factor)
        row = {name: getattr(test, name) for name in ("f", "df", "df_resid", "p_value", "n")}
        formulas = {"parallel": test.models.parallel.formula.text, "separate": test.models.separate.formula.text}
        table = pd.DataFrame(row | formulas, index=[f"{test.models.covariate}:{test.models.factor}"])
        return noted(table, [test.reason] if test.reason else [])

    def johnson_neyman(
        self, covariate: str, moderator: str, *, weights: Weights = "equal", at: At = None, level: float = 0.95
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

        Returns
        -------
        DataFrame
            A row for each stretch: `low`, `high`, `slope` (its sign, in a word) and `share_of_rows`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ bill_depth * flipper", lmw.datasets.penguins())
        >>> model.johnson_neyman("bill_depth", "flipper").slope.tolist()
        ['positive', 'unclear', 'negative']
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
        table = explained(table, result, "Slopes are", *notes)
        table.attrs["bounds"] = result.bounds.tolist()
        return table
