"""What Newton's method needs of a link, beyond what any fit's link has."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

from lmwidgets.arrays import Floats
from lmwidgets.fit.link import Link


class GlmLink(Link):
    in_r: str
    in_statsmodels: str  # a class in statsmodels.genmod.families.links
    gives_ratios = False  # whether the exponential of a coefficient is a ratio of odds or of means

    def bounded(self, linear: Floats) -> Floats:
        """The linear predictor, held where the mean and its variance do not underflow. NaN where it has no mean."""
        return linear

    @abstractmethod
    def bend(self, linear: Floats) -> Any:
        """The second derivative of `inverse` over its first."""


class ProbabilityLink(GlmLink):
    @abstractmethod
    def chances(self, linear: Floats) -> tuple[Floats, Floats]:
        """Of the event and of its opposite, each to full precision however small it is."""
