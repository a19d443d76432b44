"""Model, and `lm`, which makes one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Unpack

import pandas as pd

from lmwidgets.data.table import Table
from lmwidgets.fitting import fit_model
from lmwidgets.model.exporting import Exporting
from lmwidgets.model.groups import Groups
from lmwidgets.model.judging import Judging
from lmwidgets.model.least_squares import OnlyLeastSquares
from lmwidgets.model.plotting import Plots
from lmwidgets.model.predicting import Predicting
from lmwidgets.model.selecting import Selecting
from lmwidgets.spec.options import Options, make_spec
from lmwidgets.spec.terms import term_text
from lmwidgets.stats import coding, coefficients, partial
from lmwidgets.stats.fit_stats import fit_stats_table
from lmwidgets.stats.notes import notes
from lmwidgets.stats.summary import Summary, summary
from lmwidgets.wording import plain_text


def lm(formula: str, data: Any, **options: Unpack[Options]) -> Model:
    """Fit a linear model.

    Parameters
    ----------
    formula : str
        As in R or statsmodels: ``"log(mass) ~ flipper * species"``. It is never run as code.
    data : pandas, polars or Arrow table
        The model keeps a snapshot, so later changes to the frame do not reach it.
    reference : dict, optional
        The reference level of a factor: ``{"species": "Gentoo"}``.
    contrasts : dict, optional
        The coding of a factor: "treatment" (the default), "simple", "sum", "helmert", "helmert_forward",
        "difference", "poly" or "poly_values"; a matrix with a row for each level; or ``{"name": {level: weight}}``.
    levels : dict, optional
        The order of a factor's levels. Any that are not listed follow.
    merge : dict, optional
        Levels to treat as one: ``{"island": {"south": ["Dream", "Torgersen"]}}``.
    subset : str or boolean mask, optional
        The rows to use: ``"island == 'Biscoe' and year > 2007"``.
    exclude, exclude_positions : list, optional
        Rows to leave out, by index label or by position.
    complete : list of str, optional
        Further columns in which a row must have a value, to put several models on the same rows.
    weights : str, optional
        A column of precision weights.
    cov : {"classical", "HC0", "HC1", "HC2", "HC3", "CR2"}, optional
        The covariance behind every standard error, band and test.
    cluster : str, optional
        A column by which to cluster the errors. `cov` is then CR2, unless HC0 or HC1 is asked for.

    Raises
    ------
    ModelError
        If the data, formula or options cannot give a model.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins(), reference={"species": "Gentoo"})
    >>> model.coefficients().loc["species[T.Adelie]", "meaning"]
    'Adelie − Gentoo, at equal flipper'
    """
    table = Table(data)
    return Model(fit_model(table, make_spec(table, formula, options)))


class Model(Judging, Predicting, Groups, Selecting, OnlyLeastSquares, Exporting):
    """A fitted linear model, which never changes. Make one with `lm`, and others from it with `update`."""

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    @property
    def formula(self) -> str:
        """Text that `lm` reads back."""
        return self._fit.formula.text

    @property
    def terms(self) -> list[str]:
        """The terms in the model's order, without the intercept."""
        return [term_text(term) for term in self._fit.formula.terms]

    @property
    def notes(self) -> list[str]:
        """Which rows were lost, which columns are aliased, and whatever else a reader should know."""
        return [plain_text(note) for note in notes(self._fit)]

    @property
    def plot(self) -> Plots:
        """matplotlib figures: ``model.plot.ancova()``, ``.added_variable()``, ``.diagnostics()`` and more."""
        return Plots(self._fit)

    def update(self, formula: str | None = None, **options: Unpack[Options]) -> Model:
        """A changed model on the same data.

        In `formula`, a dot stands for this model's side: ``". ~ . + sex"``. The options are those of `lm`. Dict
        options merge with this model's, the others replace them, and None clears one.
        """
        fit = self._fit
        return self._with(make_spec(fit.table, formula, options, fit.spec).edited_from(fit.spec))

    def coefficients(self, level: float = 0.95, *, effect_sizes: bool = False) -> pd.DataFrame:
        """Estimates, tests, intervals and what each coefficient means.

        With `effect_sizes`, also the columns `standardized`, `partial_r` and `semipartial_r`.
        """
        table = coefficients.coefficient_table(self._fit, level)
        return self._with_effect_sizes(table) if effect_sizes else table

    def fit_stats(self) -> pd.Series:
        """n, residual df, σ, R², adjusted R², the overall F test, the log-likelihood, AIC, AICc and BIC."""
        return fit_stats_table(self._fit)

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients, fit statistics and notes, to print or to show in a notebook."""
        return summary(self._fit, level)

    def vcov(self) -> pd.DataFrame:
        """The covariance of the coefficients."""
        return coefficients.covariance(self._fit)

    def design_matrix(self) -> pd.DataFrame:
        """The model matrix, for the rows used."""
        return coefficients.design_matrix(self._fit)

    def coding(self, factor: str, *, comparisons: bool = False) -> pd.DataFrame:
        """A factor's coding matrix; or, with `comparisons`, what each coefficient estimates from the level means."""
        found = coding.coded_factor(self._fit, factor)
        return coding.coding_comparisons(found, self._fit) if comparisons else coding.coding_matrix(found)

    def equations(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        """The equation in each combination of levels, with its intercept, slopes and their standard errors.

        With `by`, only those factors are split, and the others are averaged with equal weights.
        """
        names = by if by is None or isinstance(by, list | tuple) else [by]
        return coding.equations(
            self._fit, None if names is None else [coding.coded_factor(self._fit, n) for n in names]
        )

    def added_variable(self, coefficient: str) -> pd.DataFrame:
        """What is left of a column (`x`) and of the response (`y`) after the others. The slope is the coefficient."""
        return partial.added_variable(self._fit, coefficient)

    def partial_residuals(self, term: str) -> pd.DataFrame:
        """A predictor (`x`), and its centred component plus the residual (`y`).

        For a predictor that is in an interaction, the component is that of all its terms, by `group`.
        """
        return partial.partial_residuals(self._fit, term)
