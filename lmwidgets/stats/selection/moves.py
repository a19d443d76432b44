"""What dropping or adding terms would do to a model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lmwidgets.arrays import Floats, divide, invert_triangle, triangle
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.solve import Solution
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term
from lmwidgets.stats.inference import f_tail
from lmwidgets.stats.selection.space import Space, classical, members, with_terms_added
from lmwidgets.work import checkpoint

# An addition that comes this near to aliasing or to a perfect fit is left to the solver, which decides both.
_DOUBTFUL = 1e-11


@dataclass(frozen=True)
class Move:
    """Dropping or adding a term. Differences are the changed model's value minus the present one's."""

    term: Term
    adds: bool
    changed: tuple[Term, ...]  # the term, with the margins that come or the interactions that go with it
    rows: int = 0  # on which the two models are compared
    df: int = 0
    sum_sq: float = math.nan
    rss: float = math.nan  # of the changed model
    delta_aic: float = math.nan
    delta: float = math.nan  # in the criterion of a search
    f: float = math.nan
    p_value: float = math.nan
    reason: str = ""  # why the changed model cannot be fitted
    df_resid: float = math.nan  # of the F test, where it is not the larger model's residual one
    why_no_test: str = ""


def drop1(fit: Fit) -> list[Move]:
    space = Space(fit)
    changes = droppable(space, space.everything)
    return retest(space, space.everything, score(space, space.everything, changes), fit.spec)


def add1(fit: Fit, scope: Sequence[Term]) -> list[Move]:
    """All candidates are judged on the rows that are complete in the whole scope."""
    space = scope_space(fit, scope)
    current = space.mask(fit.formula.terms)
    return retest(space, current, score(space, current, addable(space, current)), fit.spec)


def scope_space(fit: Fit, scope: Sequence[Term]) -> Space:
    largest = with_terms_added(fit.spec, scope)
    is_same = len(largest.formula.terms) == len(fit.formula.terms)
    return Space(fit if is_same else fit.refit(classical(largest)), [fit.formula.terms])


def droppable(space: Space, current: int, locked: int = 0) -> list[tuple[int, int]]:
    return [(at, 1 << at) for at in members(current & ~locked) if not space.containers[at] & current]


def addable(space: Space, current: int) -> list[tuple[int, int]]:
    return [(at, 1 << at) for at in members(space.everything & ~current) if not space.margins[at] & ~current]


def score(space: Space, current: int, changes: Sequence[tuple[int, int]], criterion: str = "aic") -> list[Move]:
    """Classical tests of changes, each a term's position and the mask of all that go or come with it."""
    if not changes:
        return []
    around, n = _Neighbourhood(space, current), space.fit.n
    here = around.solution
    sum_sq, rss, rank = np.array([around.after(mask) for _, mask in changes]).T
    df, larger_rss, df_resid = np.abs(rank - here.rank), np.minimum(rss, here.rss), n - np.maximum(rank, here.rank)
    f = divide(sum_sq * df_resid, df * larger_rss)
    with np.errstate(invalid="ignore"):  # two perfect fits
        deltas = [
            np.where(df, space.criterion(name, rss, rank) - space.criterion(name, here.rss, here.rank), 0.0)
            for name in ("aic", criterion)
        ]
    numbers = np.array([sum_sq, rss, *deltas, f, f_tail(f, df, df_resid)]).T.tolist()
    moves = [
        Move(space.terms[at], not mask & current, space.terms_in(mask), n, int(size), *values)
        for (at, mask), size, values in zip(changes, df, numbers, strict=True)
    ]
    return [replace(move, why_no_test=_why_no_test(move)) if math.isnan(move.f) else move for move in moves]


def _why_no_test(move: Move) -> str:
    return "The larger model fits exactly." if move.df else "It is aliased with other terms, so it changes nothing."


def retest(space: Space, current: int, moves: Sequence[Move], like: Spec) -> list[Move]:
    """The moves with F tests under the covariance of `like`. Each larger model takes a pass over the rows."""
    if like.cov == "classical":
        return list(moves)
    present: Space | None = None
    tested = []
    for move in moves:
        checkpoint()
        other = current ^ space.mask(move.changed)
        try:
            if move.adds:
                larger = _robust_space(space, other, current, like)
            else:
                larger = present = present or _robust_space(space, current, current, like)
        except ModelError as error:
            tested.append(replace(move, f=math.nan, p_value=math.nan, reason=str(error)))
            continue
        test = larger.fit.wald(larger.beyond(larger.mask(space.terms_in(current & other))))
        df_resid = test.df_resid if larger.fit.has_own_df else math.nan
        tested.append(replace(move, f=test.f, p_value=test.p_value, df_resid=df_resid, why_no_test=test.reason))
    return tested


def _robust_space(space: Space, mask: int, within: int, like: Spec) -> Space:
    is_fitted = mask == space.everything and space.fit.is_robust
    return Space(space.fit if is_fitted else space.fit.refit(space.spec(mask, like)), [space.terms_in(within)])


class _Neighbourhood:
    """Updates one sub-model's factorisation, where that is safe, in place of solving each neighbour afresh."""

    def __init__(self, space: Space, current: int) -> None:
        self.space, self.current = space, current
        self.columns = space.columns(current)
        self.solution: Solution = space.solution(current)
        self.position = {column: at for at, column in enumerate(self.columns)}
        self._outside: tuple[Floats, Floats] | None = None

    def after(self, mask: int) -> tuple[float, float, int]:
        """The sum of squares that changes hands, and the changed model's residual sum of squares and rank."""
        checkpoint()
        here, columns = self.solution, self.space.columns(mask, intercept=False)
        if here.rss and (found := self._without(columns) if mask & self.current else self._with(columns)):
            return found
        other = self.space.solution(self.current ^ mask)
        if other.rank == here.rank:
            return 0.0, here.rss, here.rank
        return abs(other.rss - here.rss), other.rss, other.rank

    def _without(self, columns: list[int]) -> tuple[float, float, int]:
        here = self.solution
        effects = here.effects @ here.added_by([self.position[column] for column in columns])
        lost = float(effects @ effects)
        return lost, here.rss + lost, here.rank - len(effects)

    def _with(self, columns: list[int]) -> tuple[float, float, int] | None:
        left, noise = self._outside = self._outside or self._project()
        width = len(columns)
        upper = triangle(left[:, [*columns, -1]])
        if len(upper) <= width or not (np.abs(upper.diagonal()) > noise[[*columns, -1]]).all():
            return None
        if width > 1 and not (noise[columns] @ np.abs(invert_triangle(upper[:width, :width])) < 1).all():
            return None
        gained = upper[:width, -1]
        return float(gained @ gained), float(upper[width, -1] ** 2), self.solution.rank + width

    def _project(self) -> tuple[Floats, Floats]:
        """What is left of every column after the present ones, and how much of that could be rounding error."""
        matrix, rank = self.space.matrix, self.solution.rank
        kept = np.array(self.columns, dtype=np.intp)[self.solution.kept]
        upper = triangle(np.hstack([matrix[:, kept], matrix]))
        noise = np.linalg.norm(matrix, axis=0) * np.maximum(np.append(self.space.precision, 0), _DOUBTFUL)
        noise += noise[kept] @ np.abs(invert_triangle(upper[:rank, :rank]) @ upper[:rank, rank:])
        return upper[rank:, rank:], noise
