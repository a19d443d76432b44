"""The methods of Model that judge a model."""

from lmwidgets.model.base import Fitted


class Judging(Fitted):
    pass
