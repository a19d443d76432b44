"""What every group of Model's methods builds on."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

from lmwidgets.fit.fit import Fit
from lmwidgets.fitting import fit_model
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term
from lmwidgets.stats.selection.scope import read_terms

Terms = str | Iterable[str] | None


class Fitted:
    def __init__(self, fit: Fit) -> None:
        self._fit = fit

    def _with(self, spec: Spec) -> Self:
        return type(self)(fit_model(self._fit.table, spec))

    def _locked(self, keep: Terms) -> list[Term]:
        return read_terms(self._fit, keep, "keep=")
