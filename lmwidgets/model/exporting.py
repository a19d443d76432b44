"""The methods of Model that take a model elsewhere."""

from lmwidgets.model.base import Fitted


class Exporting(Fitted):
    pass
