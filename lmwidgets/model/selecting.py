"""The methods of Model that choose between models."""

from lmwidgets.model.base import Fitted


class Selecting(Fitted):
    pass
