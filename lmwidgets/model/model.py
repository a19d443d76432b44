"""Model, and `lm`, which makes one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Unpack

import pandas as pd

from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fitting import fit_model
from lmwidgets.model.exporting import Exporting
from lmwidgets.model.generalized import OnlyGeneralized
from lmwidgets.model.groups import Groups
from lmwidgets.model.help import answers_keywords, no_attribute, with_options
from lmwidgets.model.judging import Judging
from lmwidgets.model.least_squares import OnlyLeastSquares
from lmwidgets.model.mixed import OnlyMixed
from lmwidgets.model.plotting import Plots
from lmwidgets.model.predicting import Predicting
from lmwidgets.model.resampling import Resampling
from lmwidgets.model.selecting import Selecting
from lmwidgets.model.validating import Validating
from lmwidgets.spec.options import Options, make_spec
from lmwidgets.spec.terms import term_text
from lmwidgets.stats import coding, coefficients, partial
from lmwidgets.stats.fit_stats import fit_stats_table
from lmwidgets.stats.notes import notes, table_cautions
from lmwidgets.stats.summary import Summary, summary
from lmwidgets.wording import plain_text


@with_options(Options)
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
    family, link, event, firth : optional
        As for `glm`, which this then is.
    reml : bool, optional
        As for `lmer`.

    Returns
    -------
    Model
        It prints as its summary.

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
    spec = make_spec(table, formula, options)
    if spec.formula.random:
        raise ModelError(f"{spec.formula.random[0].text} is a random term, which lm cannot fit. Use lmw.lmer.")
    return Model(fit_model(table, spec))


class Model(
    Judging,
    Predicting,
    Validating,
    Resampling,
    Groups,
    Selecting,
    OnlyLeastSquares,
    OnlyGeneralized,
    OnlyMixed,
    Exporting,
):
    """A fitted model, which never changes. Make one with `lm`, `glm` or `lmer`, and others from it with `update`."""

    if not TYPE_CHECKING:  # a type checker should still catch a misspelt name

        def __getattr__(self, name: str) -> Any:
            raise no_attribute(self, name)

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

    @with_options(Options)
    def update(self, formula: str | None = None, **options: Unpack[Options]) -> Model:
        """A changed model on the same data.

        Parameters
        ----------
        formula : str, optional
            A dot stands for this model's side: ``". ~ . + sex"``.
        **options
            As for `lm` and `glm`. Those that are dicts merge with this model's, the others replace them, and None
            clears one. A new `family` starts from its default link.

        Returns
        -------
        Model
            This one stays as it is.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.update("log(.) ~ . + sex", reference={"species": "Gentoo"}).formula
        'log(mass) ~ flipper + species + sex'
        """
        fit = self._fit
        return self._with(make_spec(fit.table, formula, options, fit.spec).edited_from(fit.spec))

    @answers_keywords(alpha="level=0.95")
    def coefficients(
        self,
        level: float = 0.95,
        *,
        exponentiate: bool = False,
        interval: Literal["wald", "profile"] = "wald",
        effect_sizes: bool = False,
    ) -> pd.DataFrame:
        """Estimates, tests and intervals, with what each coefficient means.

        Parameters
        ----------
        level : float
            The confidence level.
        exponentiate : bool
            Give the estimates and intervals as odds, rate or mean ratios, under a logit or log link or a log response.
        interval : {"wald", "profile"}
            "profile" inverts the likelihood-ratio test, as R's `confint` does for a generalised linear model.
        effect_sizes : bool
            Add `standardized`, from a refit on standardised numbers, and `partial_r` and `semipartial_r`.

        Returns
        -------
        DataFrame
            `estimate std_error t p_value conf_low conf_high meaning`, and `df` where it is not the residual one.
            Where the family fixes the dispersion, `z` stands for `t`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> print(model.coefficients().loc["flipper", "estimate"].round(1))
        40.7
        """
        is_profiled = one_of("interval", interval, ("wald", "profile")) == "profile"
        profile = coefficients.profile_limits(self._fit, level) if is_profiled else None
        table = coefficients.coefficient_table(self._fit, level, exponentiate, profile)
        table.attrs["notes"] += table_cautions(self._fit)
        return self._with_effect_sizes(table) if effect_sizes else table

    def fit_stats(self) -> pd.Series:
        """How well the model fits.

        Returns
        -------
        Series
            `n df_resid sigma r2 adj_r2`, the overall test's `f` and `p_value`, and `log_lik aic aicc bic`. For
            `glm`, `n df_resid deviance null_deviance dispersion log_lik aic aicc bic pseudo_r2`, and any `theta`.
            `dispersion` is Pearson's χ² over its degrees of freedom, and `pseudo_r2` the share of the null deviance
            that is explained, which for 0 and 1 is McFadden's. For `lmer`, `n sigma log_lik aic aicc bic`,
            `reml_criterion icc r2_marginal r2_conditional`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> print(model.fit_stats()["r2"].round(3))
        0.783
        """
        return fit_stats_table(self._fit)

    @answers_keywords(alpha="level=0.95")
    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients, fit statistics and notes on one page.

        Parameters
        ----------
        level : float
            The confidence level.

        Returns
        -------
        Summary
            It prints as plain text, and a notebook shows it as a table.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> str(model.summary()).splitlines()[0]
        'mass ~ flipper + species'
        """
        return summary(self._fit, level)

    def vcov(self) -> pd.DataFrame:
        """The covariance of the coefficients, under the model's `cov`.

        Returns
        -------
        DataFrame
            A row and a column for each coefficient.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.vcov().shape
        (4, 4)
        """
        return coefficients.covariance(self._fit)

    def design_matrix(self) -> pd.DataFrame:
        """The model matrix.

        Returns
        -------
        DataFrame
            A row for each row used, and a column for each coefficient.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.design_matrix().iloc[0].tolist()
        [1.0, 181.0, 0.0, 0.0]
        """
        return coefficients.design_matrix(self._fit)

    def coding(self, factor: str, *, comparisons: bool = False) -> pd.DataFrame:
        """How a factor becomes columns.

        Parameters
        ----------
        factor : str
            A factor in the model.
        comparisons : bool
            Give what each coefficient estimates, in place of the coding matrix.

        Returns
        -------
        DataFrame
            Levels by coefficients; or with `comparisons`, each coefficient's weights on the level means.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.coding("species", comparisons=True).loc["species[T.Gentoo]"].tolist()
        [-1.0, 0.0, 1.0]
        """
        found = coding.coded_factor(self._fit, factor)
        return coding.coding_comparisons(found, self._fit) if comparisons else coding.coding_matrix(found)

    def equations(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        """The model's equation in each combination of levels.

        Parameters
        ----------
        by : str or list of str, optional
            The factors to split by; all by default. The others are averaged with equal weights.

        Returns
        -------
        DataFrame
            The `equation` as text, then the intercept and each slope, with their standard errors.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> list(model.equations().columns)
        ['equation', 'Intercept', 'Intercept se', 'flipper', 'flipper se']
        """
        names = by if by is None or isinstance(by, list | tuple) else [by]
        return coding.equations(
            self._fit, None if names is None else [coding.coded_factor(self._fit, n) for n in names]
        )

    def added_variable(self, coefficient: str) -> pd.DataFrame:
        """The points of an added-variable plot, whose slope is the coefficient.

        Parameters
        ----------
        coefficient : str
            Its name in `coefficients`.

        Returns
        -------
        DataFrame
            For each row used, what is left of the column (`x`) and of the response (`y`) after the other columns.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> points = model.added_variable("flipper")
        >>> print((points.x @ points.y / (points.x @ points.x)).round(1))
        40.7
        """
        return partial.added_variable(self._fit, coefficient)

    def partial_residuals(self, term: str) -> pd.DataFrame:
        """The points of a component-plus-residual plot.

        Parameters
        ----------
        term : str
            For a predictor that is in an interaction, the component is that of all its terms.

        Returns
        -------
        DataFrame
            For each row used, the predictor (`x`) and its centred component plus the residual (`y`); with an
            interaction, also the `group`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.partial_residuals("flipper").shape
        (342, 2)
        """
        return partial.partial_residuals(self._fit, term)
