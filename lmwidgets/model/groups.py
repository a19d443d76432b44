"""The methods of Model that compare groups."""

from lmwidgets.model.base import Fitted


class Groups(Fitted):
    pass
