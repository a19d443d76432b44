"""`model.plot`: the functions of `lmwidgets.plots` as methods."""

import inspect
from collections.abc import Callable
from typing import Any, NoReturn

from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.plots.drawing import FIGURES


class Plots:
    """matplotlib figures of a model. Each method returns a Figure."""

    def __init__(self, fit: Fit) -> None:
        self._fit = fit

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise ModelError(
            "Choose a figure: model.plot.diagnostics() is R's plot(model), and model.plot.ancova() draws the data "
            "with the fitted lines. Tab after 'model.plot.' lists the others."
        )

    def __getattr__(self, name: str) -> Callable[..., Any]:
        way = f" It takes several models: use lmwidgets.plots.{name}(one, other)." if name in FIGURES else ""
        raise AttributeError(f"model.plot has no '{name}'.{way}", name=name, obj=self)


for _name, _function in FIGURES.items():
    if "model" in inspect.signature(_function).parameters:
        setattr(Plots, _name, _function)
