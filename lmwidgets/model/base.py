"""What every group of Model's methods builds on."""

from __future__ import annotations

from lmwidgets.fit.fit import Fit


class Fitted:
    def __init__(self, fit: Fit) -> None:
        self._fit = fit
