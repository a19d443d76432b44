"""What every figure's function is made with: the decorator that publishes it, and the options that all share."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from lmwidgets import limits
from lmwidgets.data.column import label_of
from lmwidgets.errors import ModelError
from lmwidgets.foreign import fit_of
from lmwidgets.plots.relabel import refuse_typos, relabelled
from lmwidgets.plots.scene import Scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

Names = str | Iterable[str] | None
Caption = bool | str | None
Labels = Mapping[Any, str] | None
FigSize = float | tuple[float, float] | None

FIGURES: dict[str, Callable[..., Figure]] = {}

# The type and the meaning of each parameter that several figures have.
_SHARED_PARAMETERS = {
    "model": ("Model, Explorer or statsmodels result", "It is left out when the figure is called as a model's method."),
    "level": ("float", "The confidence level."),
    "points": ("bool", "Draw the rows."),
    "terms": ("str or list of str, optional", "The terms to show. All by default."),
    "scale": (
        '{"model", "data"}, optional',
        "On the model's scale, each axis is spaced by its transform and has ticks in the data's units, so a log-log "
        'line is straight. "data" gives plain axes. After a link, the default is a plain axis for the response, and x '
        "spaced by its transform.",
    ),
    "interval": (
        '{"confidence", "prediction", None}',
        'The band about each line. "prediction" adds a paler one, for new rows.',
    ),
    "weights": ('{"equal", "proportional"}', "How to average over the other factors, as for `Model.means`."),
    "at": ("dict, optional", "Values or levels at which to hold other predictors."),
    "back_transform": (
        'bool or "mean", optional',
        "None undoes a link, but not a transform in the formula. True undoes both, and False neither. "
        '"mean" is True with Duan\'s smearing, for means in place of medians.',
    ),
    "keep": ("list of str, optional", "Terms that are in every model."),
    "caption": (
        "bool or str, optional",
        "True draws the figure's caption, False none, and text your own. By default it is drawn where it has room; a "
        "small figure keeps only its cautions.",
    ),
    "labels": (
        "dict, optional",
        'Text to show for columns, levels, coefficients or whole labels: ``{"mass": "Body mass (g)"}``.',
    ),
    "figsize": ("(float, float) or float, optional", "The width and height in inches, or the width alone."),
    "ax": ("Axes or array of Axes, optional", "Where to draw, one for each panel."),
}
_RETURNS = (
    "Returns\n-------\nFigure\n    Its `caption` attribute has the caption as text, whether or not that is drawn."
)


def public_figure(function: F) -> F:
    """Makes a function one of `lmwidgets.plots` and of `Model.plot`, and documents its shared parameters."""
    function = FIGURES[function.__name__] = _checking_labels(function)
    if not function.__doc__:  # python -OO
        return function
    text, examples = inspect.cleandoc(function.__doc__).split("\n\nExamples\n")
    summary, _, own = text.partition("\n\nParameters\n----------\n")
    entries: dict[str, str] = {}
    for entry in re.findall(r"^\S.*(?:\n +.*)*", own, re.MULTILINE):
        entries |= dict.fromkeys(entry.partition(" : ")[0].replace("*", "").split(", "), entry)
    names = inspect.signature(function).parameters
    described = "\n".join(dict.fromkeys(entries.get(name) or _shared_entry(name) for name in names))
    function.__doc__ = f"{summary}\n\nParameters\n----------\n{described}\n\n{_RETURNS}\n\nExamples\n{examples}"
    return function


def _checking_labels(function: F) -> F:
    if "model" not in inspect.signature(function).parameters:
        return function

    @wraps(function)
    def checked(model: Any, *arguments: Any, **options: Any) -> Any:
        if options.get("labels"):
            refuse_typos(fit_of(model), options["labels"])
        return function(model, *arguments, **options)

    return cast(F, checked)


def _shared_entry(name: str) -> str:
    kind, meaning = _SHARED_PARAMETERS[name]
    return f"{name} : {kind}\n" + textwrap.fill(meaning, 110, initial_indent="    ", subsequent_indent="    ")


def figure(scene: Scene, ax: Any, caption: Caption = None, labels: Labels = None, figsize: FigSize = None) -> Figure:
    from lmwidgets.plots.mpl.figure import draw

    if not scene.panels:
        raise ModelError("There is nothing to draw. Name at least one panel, or add a predictor to the model.")
    lines = max(len(panel.y.ticks or ()) if panel.lines_of_text else 0 for panel in scene.panels)
    at_most(range(lines), limits.LINES_IN_A_FIGURE, "lines", "fewer terms, or read the table")
    if not isinstance(caption, bool | str | None):
        raise ModelError(f"caption= takes True, False or your own text, not {caption!r}.")
    if figsize is not None and ax is not None:
        raise ModelError("With ax=, the figure already has its size. Leave out figsize=, or pass it to plt.subplots().")
    return draw(scene if labels is None else relabelled(scene, labels), caption, _inches(figsize), ax)


def _inches(figsize: Any) -> tuple[float, float | None] | None:
    if figsize is None:
        return None
    lengths = list(figsize) if isinstance(figsize, tuple | list | np.ndarray) else [figsize]
    if len(lengths) not in (1, 2) or not all(isinstance(each, Real) and 1 <= float(each) <= 100 for each in lengths):
        raise ModelError(f"figsize= takes a width, or a width and a height, of 1 to 100 inches; not {figsize!r}.")
    return float(lengths[0]), float(lengths[1]) if len(lengths) == 2 else None


def listed(names: str | Iterable[str]) -> list[str]:
    given = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not given:
        raise ModelError("The list of names is empty. Give at least one, or leave the option out.")
    return list(map(label_of, given))


def at_most(items: Sequence[T], limit: int, what: str, choose: str) -> Sequence[T]:
    if len(items) > limit:
        raise ModelError(f"The figure would have {len(items):,} {what}, above the limit of {limit}. Choose {choose}.")
    return items


def panels(items: Sequence[T], option: str) -> Sequence[T]:
    return at_most(items, limits.PANELS_IN_A_FIGURE, "panels", f"some with {option}=")
