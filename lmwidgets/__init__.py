"""Explore linear models in Jupyter. Start with `explore`, or with `lm` for the model alone."""

from lmwidgets import datasets
from lmwidgets.errors import ModelError
from lmwidgets.model import Model, lm
from lmwidgets.model.groups import group_tests
from lmwidgets.model.selecting import compare

__all__ = ["Model", "ModelError", "compare", "datasets", "group_tests", "lm"]
