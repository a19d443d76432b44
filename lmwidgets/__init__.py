"""Explore linear models in Jupyter. Start with `explore`, or with `lm`, `glm` or `lmer` for the model alone."""

from typing import TYPE_CHECKING, Any

from lmwidgets import datasets, plots
from lmwidgets.errors import ModelError
from lmwidgets.model import Model, lm
from lmwidgets.model.glm import glm
from lmwidgets.model.groups import group_tests
from lmwidgets.model.lmer import lmer
from lmwidgets.model.selecting import compare
from lmwidgets.model.tabulating import table

if TYPE_CHECKING:
    from lmwidgets.explorer.widget import Explorer, explore

__version__ = "0.1.0"
__all__ = [
    "Explorer",
    "Model",
    "ModelError",
    "compare",
    "datasets",
    "explore",
    "glm",
    "group_tests",
    "lm",
    "lmer",
    "plots",
    "table",
]


def __getattr__(name: str) -> Any:
    # The widget libraries take longer to import than most fits take, so they wait until they are wanted.
    if name in ("explore", "Explorer"):
        from lmwidgets.explorer import widget

        return getattr(widget, name)
    raise AttributeError(f"module 'lmwidgets' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted(__all__)
