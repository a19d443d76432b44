"""The sub-models of one fit, as sets of its terms. They are behind ΔAIC, drop1, add1 and stepwise search."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.linalg import null_space

from lmwidgets.arrays import Floats, row_norms
from lmwidgets.errors import unknown
from lmwidgets.fit.design import Design
from lmwidgets.memo import Memo
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term, columns_in, margins_of, term_label
from lmwidgets.work import checkpoint

if TYPE_CHECKING:
    from lmwidgets.fit.fit import Fit

ALIASED = "It is aliased with other terms, so it changes nothing."


class Change(NamedTuple):
    position: int  # of the term that was asked for
    mask: int  # of all the terms that go or come with it


@dataclass(frozen=True)
class Move:
    """Dropping or adding a term. Differences are the changed model's value minus the present one's."""

    term: Term
    adds: bool
    changed: tuple[Term, ...]  # the term, with the margins that come or the interactions that go with it
    rows: int = 0  # on which the two models are compared
    df: int = 0
    delta_aic: float = math.nan
    delta: float = math.nan  # in the criterion of a search
    f: float = math.nan
    p_value: float = math.nan
    df_resid: float = math.nan  # of the F test, where it is not the larger model's residual one
    measures: Mapping[str, float] = field(default_factory=dict, compare=False)  # the kind of model's own
    reason: str = ""  # why the changed model cannot be fitted
    why_no_test: str = ""


def members(mask: int) -> Iterator[int]:
    """The positions of the bits that are set."""
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def on_rows_of(fit: Fit, spec: Spec) -> Spec:
    """`spec`, which has some of the fit's terms, held to the fit's rows."""
    return spec.on_rows_complete_in(n for n in columns_in(fit.formula.terms) if fit.table[n].missing is not None)


class SubModels(Memo):
    """A sub-model is a bit mask over `terms`, and is fitted to the rows of the whole.

    `score`, `moves` and `beyond` refit or read the rows. A kind of model that has a quicker way overrides them.
    """

    def __init__(self, fit: Fit) -> None:
        self.fit, self.terms, self.intercept = fit, fit.formula.terms, fit.formula.intercept
        self.everything = (1 << len(self.terms)) - 1
        self._bit = {frozenset(term): 1 << at for at, term in enumerate(self.terms)}
        self.margins = [self.mask(margins_of(term)) for term in self.terms]
        self.containers = [0] * len(self.terms)
        for at, margins in enumerate(self.margins):
            for margin in members(margins):
                self.containers[margin] |= 1 << at

    def score(self, mask: int) -> Mapping[str, float]:
        """A sub-model's `df_resid`, the measures by which its kind follows a search, and its information criteria."""
        measures = self.fitted(mask).measures()
        return {name: measures[name] for name in ("df_resid", "aic", "aicc", "bic")}

    def moves(self, current: int, changes: Sequence[Change], criterion: str = "aic") -> list[Move]:
        """Each change to a sub-model, tested under the model's own covariance."""
        return [self._move(current, change, criterion) for change in changes]

    def beyond(self, mask: int) -> Floats:
        """An orthonormal basis, in the coordinates of the fit's Q, of what the fit has and a sub-model lacks."""
        fit = self.fit
        design, coordinates = Design(fit.sample, self.spec(mask, fit.spec)), 0.0
        for rows in fit.sample.chunks(fit.chunk):
            weights = fit.working_weights(rows)
            coordinates += design.matrix(rows) * (1.0 if weights is None else weights) @ fit.orthonormal(rows).T  # type: ignore[assignment]
        lengths = row_norms(np.asarray(coordinates))
        return null_space(np.asarray(coordinates)[lengths > 0] / lengths[lengths > 0, None], rcond=1e-9)

    def fitted(self, mask: int) -> Fit:
        if mask == self.everything:
            return self.fit
        return self.once(mask, lambda: self.fit.refit(self.spec(mask, self.fit.spec).classical()))

    def _move(self, current: int, change: Change, criterion: str) -> Move:
        checkpoint()
        here, there, adds = self.fitted(current), self.fitted(current ^ change.mask), not change.mask & current
        smaller, larger = (here, there) if adds else (there, here)
        df, test = larger.rank - smaller.rank, larger.test_against(smaller)
        delta_aic, delta = (
            there.measures()[name] - here.measures()[name] if df else 0.0 for name in ("aic", criterion)
        )
        return Move(
            self.terms[change.position], adds, self.terms_in(change.mask), self.fit.n, df, delta_aic, delta,
            test.f, test.p_value, measures={**test.measures, "lr": test.lr}, why_no_test="" if df else ALIASED,
        )  # fmt: skip

    def mask(self, terms: Iterable[Term]) -> int:
        """Those of `terms` that the fit has."""
        return sum({self._bit.get(frozenset(term), 0) for term in terms})

    def terms_in(self, mask: int) -> tuple[Term, ...]:
        return tuple(self.terms[at] for at in members(mask))

    def spec(self, mask: int, like: Spec) -> Spec:
        """A sub-model on the fit's rows, with the other settings of `like`."""
        return on_rows_of(self.fit, like).with_terms(self.terms_in(mask))

    def locked(self, keep: Sequence[Term]) -> int:
        """The terms to keep, with their margins."""
        for term in keep:
            if not self.mask([term]):
                raise unknown("term", term_label(term), map(term_label, self.terms), " to keep")
        return self.mask([*keep, *(margin for term in keep for margin in margins_of(term))])

    def droppable(self, current: int, locked: int = 0) -> list[Change]:
        return [Change(at, 1 << at) for at in members(current & ~locked) if not self.containers[at] & current]

    def addable(self, current: int) -> list[Change]:
        return [Change(at, 1 << at) for at in members(self.everything & ~current) if not self.margins[at] & ~current]
