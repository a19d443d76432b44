"""Figures of searches and comparisons. Their options are those of the Model's methods."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from lmwidgets.errors import one_of
from lmwidgets.fit.measures import CRITERIA
from lmwidgets.foreign import fit_of, named_fits
from lmwidgets.plots.drawing import Caption, FigSize, Labels, Names, figure, public_figure
from lmwidgets.plots.scenes import selection
from lmwidgets.stats.flexibility import Curve, flexibility_curve
from lmwidgets.stats.selection import compare as comparing
from lmwidgets.stats.selection import moves
from lmwidgets.stats.selection import subsets as searching
from lmwidgets.stats.selection.replay import path_to
from lmwidgets.stats.selection.scope import read_terms
from lmwidgets.stats.validation import Folds

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@public_figure
def compare(
    *models: Any,
    criterion: Literal["aic", "aicc", "bic"] = "aic",
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
    **named: Any,
) -> Figure:
    """How far each of some models is behind the best one, with its Akaike weight.

    It takes several models, so it is only in `lmwidgets.plots`.

    Parameters
    ----------
    *models, **named : Model
        Models, a list of them, or models by name in a dict or as keywords, as for `lmwidgets.compare`.
    criterion : {"aic", "aicc", "bic"}
        What ranks the models. It may also follow them as a last argument.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
    >>> figure = lmw.plots.compare(line=model, parallel=model.update(". ~ . + species"))
    >>> figure.caption
    'On the 342 rows that the models share.'
    """
    ranking: str = criterion
    if len(models) > 1 and isinstance(models[-1], str):
        models, ranking = models[:-1], models[-1]
    scene = selection.comparison(comparing.compare(named_fits(models, named)), one_of("criterion", ranking, CRITERIA))
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def drop1(
    model: Any,
    *,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """What dropping each term would do to AIC.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + bill_depth + bill_length + sex", lmw.datasets.penguins())
    >>> figure = model.plot.drop1()
    """
    scene = selection.moves(moves.drop1(fit_of(model)))
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def add1(
    model: Any,
    scope: Any,
    *,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """What adding each of some terms would do to AIC.

    Parameters
    ----------
    scope : str, list of str or Model
        A formula such as ``"~ . + sex"``, a list of terms, or a larger model.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
    >>> figure = model.plot.add1(["sex", "island"])
    """
    fit = fit_of(model)
    scene = selection.moves(moves.add1(fit, read_terms(fit, scope, "scope=")))
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def path(
    model: Any,
    *,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The steps by which `step` or `screen_vif` arrived at a model.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + bill_depth + bill_length + sex", lmw.datasets.penguins())
    >>> figure = model.step("forward").plot.path()
    """
    scene = selection.path(path_to(fit_of(model)))
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def flexibility(
    model: Any,
    predictor: str,
    curve: Curve = "spline",
    *,
    most: int = 8,
    folds: Folds = 10,
    seed: int = 0,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Training and cross-validated error as a predictor's curve is allowed to bend more.

    Parameters
    ----------
    predictor : str
        A numeric predictor. The curve takes the place of its terms.
    curve : {"spline", "poly"}
        A natural spline, by its degrees of freedom; or a polynomial, by its degree.
    most : int
        The most degrees of freedom to try.
    folds, seed : int
        As for `Model.cross_validate`; `folds` may be "loo".

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
    >>> figure = model.plot.flexibility("flipper", "poly", most=5)
    >>> figure.axes[0].get_ylabel()
    'RMSE of mass'
    """
    scene = selection.flexibility(flexibility_curve(fit_of(model), predictor, curve, most, folds, seed))
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def subsets(
    model: Any,
    criterion: Literal["aicc", "aic", "bic", "adj_r2"] = "aicc",
    best: int = 10,
    *,
    by_size: bool = False,
    keep: Names = None,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Tiles of the terms in the best sub-models.

    Parameters
    ----------
    criterion : {"aicc", "aic", "bic", "adj_r2"}
        What ranks the models. Only least squares has adjusted R².
    best : int
        How many models to show.
    by_size : bool
        Show the best model with each number of terms instead.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + bill_depth + bill_length + sex", lmw.datasets.penguins())
    >>> figure = model.plot.subsets(best=5)
    >>> figure.axes[0].get_ylabel()
    'AICc'
    """
    fit = fit_of(model)
    locked = read_terms(fit, keep, "keep=")
    if by_size:
        best_models = searching.best_by_size(fit, criterion, locked)
    else:
        best_models = searching.best_subsets(fit, criterion, best, locked)
    scene = selection.tiles(best_models)
    scene.add_to_caption(*best_models.cautions, is_caution=True)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def term_weights(
    model: Any,
    criterion: Literal["aicc", "aic", "bic"] = "aicc",
    best: int | None = None,
    *,
    keep: Names = None,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Each term's summed Akaike weight.

    Parameters
    ----------
    criterion : {"aicc", "aic", "bic"}
        What the weights come from.
    best : int, optional
        Sum over only so many of the best models.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + bill_depth + bill_length + sex", lmw.datasets.penguins())
    >>> figure = model.plot.term_weights()
    >>> figure.caption
    'Summed over all 16 models.'
    """
    fit = fit_of(model)
    weights = searching.term_weights(fit, criterion, read_terms(fit, keep, "keep="), best)
    scene = selection.term_weights(weights)
    scene.add_to_caption(*weights.cautions, is_caution=True)
    return figure(scene, ax, caption, labels, figsize)
