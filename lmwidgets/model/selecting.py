"""The methods of Model that choose between models, and `compare`."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Literal, Self

import pandas as pd

from lmwidgets.errors import ModelError
from lmwidgets.foreign import named_fits
from lmwidgets.model.base import Fitted, Terms
from lmwidgets.stats.selection import compare as comparing
from lmwidgets.stats.selection import moves, screening, stepwise, subsets, tables
from lmwidgets.stats.selection.replay import end_of, path_to
from lmwidgets.stats.selection.scope import read_terms

Ranking = Literal["aicc", "aic", "bic", "adj_r2"]


def compare(*models: Any, **named: Any) -> pd.DataFrame:
    """Models side by side, on the rows that they all share.

    Each is tested against the one before it if the columns of either lie within the other's, with the variance of
    the largest model that contains both. Models with different responses or weights are not ranked.

    Parameters
    ----------
    *models, **named : Model
        Models, a list of them, or models by name in a dict or as keywords.

    Returns
    -------
    DataFrame
        A row for each model: `formula n df_resid rss r2 adj_r2`; `aic aicc bic`, with `delta_aic weight_aic` and so
        on; and against the model before, `df sum_sq f p_value lr lr_p_value`. Its `coefficients` are the estimates
        side by side.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> line = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
    >>> lmw.compare(line=line, parallel=line.update(". ~ . + species"))["df_resid"].tolist()
    [340, 338]
    """
    return tables.comparison_table(comparing.compare(named_fits(models, named)))


class Selecting(Fitted):
    def drop1(self) -> pd.DataFrame:
        """What dropping each term would do, for the terms that are in no interaction, on this model's rows.

        Returns
        -------
        DataFrame
            `df sum_sq rss delta_aic f p_value n`. `delta_aic` is the changed model's AIC minus this one's.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.drop1()["delta_aic"].round().tolist()
        [141.0, 31.0]
        """
        return tables.moves_table(moves.drop1(self._fit))

    def add1(self, scope: Terms | Fitted) -> pd.DataFrame:
        """What adding each of some terms would do, once its margins are in, on the rows complete in all of them.

        Parameters
        ----------
        scope : str, list of str or Model
            A formula such as ``"~ . + sex + island"`` or ``"~ .^2"``, a list of terms, or a larger model.

        Returns
        -------
        DataFrame
            As for `drop1`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> list(model.add1("~ . + sex + island").index)
        ['sex', 'island']
        """
        return tables.moves_table(moves.add1(self._fit, read_terms(self._fit, scope, "scope=")))

    def step(
        self,
        direction: Literal["both", "backward", "forward"] = "both",
        scope: Terms | Fitted = None,
        criterion: Literal["aic", "aicc", "bic", "p"] = "aic",
        *,
        keep: Terms = None,
        p_enter: float = 0.05,
        p_remove: float = 0.10,
    ) -> Self:
        """The model that a stepwise search arrives at.

        The search compares models on the rows that are complete in the whole scope. The result uses all of its own.

        Parameters
        ----------
        direction : {"both", "backward", "forward"}
            The search starts from this model; but a forward one with no `scope` starts from `keep`.
        scope : str, list of str or Model, optional
            The largest model, as for `add1`. This one by default.
        criterion : {"aic", "aicc", "bic", "p"}
            What each move is judged by.
        keep : list of str, optional
            Terms that are in every model, with their margins.
        p_enter, p_remove : float
            With ``criterion="p"``, a term enters below the first and leaves above the second.

        Returns
        -------
        Model
            Its notes and report tell of the search, and its `path` has the steps.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.step(scope="~ . + sex + island", criterion="bic").terms
        ['flipper', 'species', 'sex']
        """
        terms, locked = None if scope is None else read_terms(self._fit, scope, "scope="), self._locked(keep)
        path = stepwise.stepwise(self._fit, direction, terms, criterion, locked, p_enter, p_remove)
        return type(self)(end_of(self._fit, path))

    def screen_vif(self, limit: float = 10, *, keep: Terms = None) -> Self:
        """The model left after dropping the term with the highest GVIF^(1/df) until none is over a limit.

        Inflation from interactions and powers does not count, but a term loses those before it goes itself.

        Parameters
        ----------
        limit : float
            Above 1.
        keep : list of str, optional
            Terms that are in every model, with their margins.

        Returns
        -------
        Model
            Its `path` has the steps.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.screen_vif(3).terms
        ['species']
        """
        return type(self)(end_of(self._fit, screening.screen_vif(self._fit, limit, self._locked(keep))))

    @property
    def path(self) -> pd.DataFrame | None:
        """The steps by which `step` or `screen_vif` arrived at this model's terms, or None.

        After `step`, its columns are `move df f p_value df_resid rss adj_r2 aic aicc bic terms`; after `screen_vif`,
        `move gvif gvif_per_df worst_left terms`.
        """
        path = path_to(self._fit)
        return tables.path_table(path) if path else None

    def candidates(self, step: int = -1) -> pd.DataFrame:
        """The choices that were open at one step of a search.

        Parameters
        ----------
        step : int
            A row of `path`; a negative one counts from the end.

        Returns
        -------
        DataFrame
            After `step`, the moves as in `drop1`, best first; after `screen_vif`, `gvif gvif_per_df locked`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.step(scope="~ . + sex").candidates(0).index[0]
        '+ sex'
        """
        return tables.candidates_table(*self._step(step))

    def at_step(self, step: int) -> Self:
        """The model at one step of a search.

        Parameters
        ----------
        step : int
            A row of `path`; a negative one counts from the end.

        Returns
        -------
        Model
            Before the last step, its notes say that it was picked by hand.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
        >>> model.step("forward").at_step(1).terms
        ['flipper']
        """
        return self._with(self._step(step)[0].spec)

    def subsets(self, criterion: Ranking = "aicc", best: int = 10, *, keep: Terms = None) -> pd.DataFrame:
        """The best sub-models that respect marginality, on this model's rows. The search is exact.

        A generalised linear model fits every one, and so takes at most 4,096. Quasi families and mixed models have only
        `step`.

        Parameters
        ----------
        criterion : {"aicc", "aic", "bic", "adj_r2"}
            What the models are ranked by. Only least squares has adjusted R².
        best : int
            How many to list.
        keep : list of str, optional
            Terms that are in every model, with their margins.

        Returns
        -------
        DataFrame
            `terms df_resid r2 adj_r2 aic aicc bic delta weight`, best first. A generalised linear model has
            `deviance pseudo_r2` in place of `r2 adj_r2`. `submodel` fits a row.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species + year", lmw.datasets.penguins())
        >>> model.subsets("bic", best=2)["terms"].tolist()
        [('flipper', 'species', 'year'), ('flipper', 'species')]
        """
        return tables.subsets_table(subsets.best_subsets(self._fit, criterion, best, self._locked(keep)))

    def best_by_size(self, criterion: Ranking = "aicc", *, keep: Terms = None) -> pd.DataFrame:
        """The best sub-model with each number of terms.

        Parameters
        ----------
        criterion, keep
            As for `subsets`.

        Returns
        -------
        DataFrame
            As for `subsets`, without `weight`, and indexed by the number of terms.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species + year", lmw.datasets.penguins())
        >>> model.best_by_size().loc[1, "terms"]
        ('flipper',)
        """
        return tables.subsets_table(subsets.best_by_size(self._fit, criterion, self._locked(keep)), by_size=True)

    def term_weights(
        self, criterion: Literal["aicc", "aic", "bic"] = "aicc", best: int | None = None, *, keep: Terms = None
    ) -> pd.DataFrame:
        """Each term's Akaike weights, summed over the sub-models that respect marginality.

        Parameters
        ----------
        criterion : {"aicc", "aic", "bic"}
            What the weights come from.
        best : int, optional
            Sum over only this many of the best. By default all; or the best thousand, if millions may carry weight.
        keep : list of str, optional
            Terms that are in every model, with their margins.

        Returns
        -------
        DataFrame
            The summed `weight`, over how many `models`, and the most that the `missing` ones can weigh.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species + year", lmw.datasets.penguins())
        >>> print(model.term_weights().loc["flipper", "weight"].round(2))
        1.0
        """
        return tables.weights_table(subsets.term_weights(self._fit, criterion, self._locked(keep), best))

    def submodel(self, row: pd.Series | Iterable[str], criterion: Ranking | None = None) -> Self:
        """One model from a search of subsets. It uses all of its own rows.

        Parameters
        ----------
        row : Series or list of str
            A row of `subsets` or `best_by_size`, or some terms.
        criterion : {"aicc", "aic", "bic", "adj_r2"}, optional
            What the notes say that a list of terms was judged by. A row knows its own.

        Returns
        -------
        Model
            Its notes and report say where it came from.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper + species + year", lmw.datasets.penguins())
        >>> model.submodel(model.best_by_size().loc[1]).formula
        'mass ~ flipper'
        """
        if isinstance(row, pd.DataFrame) or (isinstance(row, pd.Series) and "terms" not in row):
            raise ModelError("submodel takes one row, as in model.submodel(model.subsets().iloc[0]).")
        terms = read_terms(self._fit, row["terms"] if isinstance(row, pd.Series) else row, "submodel")
        return self._with(subsets.picked(self._fit, terms, getattr(row, "attrs", {}), criterion))

    def _step(self, step: int) -> tuple[Any, str]:
        """One step of the path, and the search's criterion."""
        path = path_to(self._fit)
        if path is None:
            raise ModelError("This model has no path. One that comes from step() or screen_vif() does.")
        if not isinstance(step, Integral) or not -len(path.steps) <= step < len(path.steps):
            raise ModelError(f"The path has the steps 0 to {len(path.steps) - 1}, but no step {step!r}.")
        return path.steps[step], path.search.criterion
