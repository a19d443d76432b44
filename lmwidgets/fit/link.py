"""Links: how the scale on which a model is linear relates to the scale of its response."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from lmwidgets.arrays import Floats


class Link(ABC):
    """`forward` takes the response's scale to the linear one. It must be monotone."""

    name: str

    @abstractmethod
    def forward(self, values: Floats) -> Floats: ...

    @abstractmethod
    def inverse(self, linear: Floats) -> Floats: ...

    @abstractmethod
    def inverse_slope(self, linear: Floats) -> Floats:
        """The derivative of `inverse`, which the delta method needs."""


class Identity(Link):
    name = "identity"

    def forward(self, values: Floats) -> Floats:
        return values

    def inverse(self, linear: Floats) -> Floats:
        return linear

    def inverse_slope(self, linear: Floats) -> Floats:
        return np.ones_like(linear)


IDENTITY = Identity()
