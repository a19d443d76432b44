"""`model.plot`: the functions of `lmwidgets.plots` as methods."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from lmwidgets import plots
from lmwidgets.fit.fit import Fit


class Plots:
    """matplotlib figures of a model. Each method returns a Figure, and takes `ax=`."""

    def __init__(self, fit: Fit) -> None:
        self._fit = fit

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]: ...


for _name in plots.__all__:
    if _name != "compare":  # it takes several models
        setattr(Plots, _name, getattr(plots, _name))
