"""Model, the public face. It only delegates, and its methods are grouped in files by what they are for."""

from lmwidgets.model.model import Model, lm

__all__ = ["Model", "lm"]
