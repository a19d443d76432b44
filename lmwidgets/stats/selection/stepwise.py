"""Stepwise search, with every step kept so that the path can be walked."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real

from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.fit import Fit
from lmwidgets.memo import memoized_property
from lmwidgets.spec.spec import Search, Spec, with_path
from lmwidgets.spec.terms import Term, term_text
from lmwidgets.stats.fit_stats import CRITERIA, adjusted_r2, total_sum_of_squares
from lmwidgets.stats.selection.moves import Move, addable, droppable, retest, scope_space, score
from lmwidgets.stats.selection.space import Space, members
from lmwidgets.work import checkpoint

DIRECTIONS = {"both": "stepwise search", "forward": "forward selection", "backward": "backward elimination"}
_TIE = 1e-7  # as in R's step()


@dataclass(frozen=True)
class Step:
    """A model on the path."""

    spec: Spec
    move: Move | None  # what led here; None at the start
    df_resid: int
    rss: float
    adj_r2: float
    aic: float
    aicc: float
    bic: float
    tested: Callable[[], list[Move]] = field(compare=False, repr=False)

    @memoized_property
    def candidates(self) -> tuple[Move, ...]:
        """The moves that were open from here, best first. Robust tests read the rows, so they wait until now."""
        return tuple(self.tested())


def stepwise(
    fit: Fit,
    direction: str = "both",
    scope: Sequence[Term] | None = None,
    criterion: str = "aic",
    keep: Sequence[Term] = (),
    p_enter: float = 0.05,
    p_remove: float = 0.10,
) -> Spec:
    """The chosen model. Its `search.steps` are the Steps that led to it.

    A forward search with no scope starts from `keep`, since it would otherwise have nothing to add.
    """
    method = DIRECTIONS[one_of("direction", direction, DIRECTIONS)]
    by_p = one_of("criterion", criterion, [*CRITERIA, "p"]) == "p"
    _check_limits(p_enter, p_remove, is_cyclic=by_p and direction == "both")
    space = scope_space(fit, scope or ())
    locked = space.locked(keep)
    current = locked if direction == "forward" and scope is None else space.mask(fit.formula.terms) | locked
    if not current and not space.intercept:
        raise ModelError("A forward search with no intercept needs a term to start from. Name one in keep=.")
    arguments = {"direction": direction, "criterion": criterion, "keep": tuple(map(term_text, keep))}
    options: dict[str, Hashable] = {**arguments, "scope": None if scope is None else tuple(map(term_text, scope))}
    if by_p:
        options |= {"p_enter": float(p_enter), "p_remove": float(p_remove)}
    ranking, measure = ("p-values", "aic") if by_p else (CRITERIA[criterion], criterion)
    search = Search("step", tuple(options.items()), fit.spec, method, ranking, space.fit.n, fit.formula)
    _check_start(space, current, measure)
    steps: list[Step] = []
    visited, move = {current}, None
    while True:
        checkpoint()
        changes = [] if direction == "forward" else droppable(space, current, locked)
        changes = [change for change in changes if space.intercept or change[1] != current]
        changes += [] if direction == "backward" else addable(space, current)
        moves = score(space, current, changes, measure)
        tested = partial(retest, space, current, like=fit.spec)
        if by_p:
            moves = sorted(tested(moves), key=_by_p_value)
        else:
            moves.sort(key=lambda move: math.inf if math.isnan(move.delta) else round(move.delta, 7))
        is_start = not steps and current == space.mask(fit.formula.terms)
        spec = fit.spec if is_start else search.taking(space.terms_in(current), pick=len(steps))
        steps.append(_step(space, current, spec, move, moves.copy if by_p else partial(tested, moves)))
        fresh = [move for move in moves if current ^ space.mask(move.changed) not in visited]
        move = _idle(space, fresh, steps[-1]) or (_by_limits(fresh, p_enter, p_remove) if by_p else _best(fresh))
        if move is None:
            last = search.taking(space.terms_in(current))
            steps[-1] = replace(steps[-1], spec=last)
            return with_path(last, steps)
        if not by_p:
            [move] = tested([move])
        current ^= space.mask(move.changed)
        visited.add(current)


def _check_limits(p_enter: float, p_remove: float, is_cyclic: bool) -> None:
    for name, value in (("p_enter", p_enter), ("p_remove", p_remove)):
        if not isinstance(value, Real) or not 0 < value <= 1:
            raise ModelError(f"{name} must lie between 0 and 1, as 0.05 does; {value!r} does not.")
    if is_cyclic and p_enter > p_remove:
        raise ModelError(
            f"p_enter ({p_enter:g}) is above p_remove ({p_remove:g}), so a term could enter and leave for ever. "
            "Raise p_remove."
        )


def _check_start(space: Space, current: int, criterion: str) -> None:
    start = space.solution(current)
    if math.isnan(space.criterion(criterion, start.rss, start.rank)):
        raise ModelError(
            f"With {start.rank:,} coefficients on {space.fit.n:,} rows, {CRITERIA[criterion]} is undefined, so the "
            "search cannot start. Search forward from a smaller model."
        )


def _step(space: Space, mask: int, spec: Spec, move: Move | None, tested: Callable[[], list[Move]]) -> Step:
    fit, solution = space.fit, space.solution(mask)
    rss, rank = solution.rss, solution.rank
    adjusted = adjusted_r2(rss, total_sum_of_squares(fit), fit.n, rank, space.intercept) if mask else 0.0
    aic, aicc, bic = (float(space.criterion(name, rss, rank)) for name in CRITERIA)
    return Step(spec, move, fit.n - rank, rss, float(adjusted), aic, aicc, bic, tested)


def _idle(space: Space, moves: list[Move], here: Step) -> Move | None:
    """The last term that does nothing, being aliased or not needed for a perfect fit. As in R, it goes first."""
    idle = [move for move in moves if not move.adds and not (move.df and (move.rss or here.rss))]
    return max(idle, key=lambda move: next(members(space.mask(move.changed))), default=None)


def _best(moves: list[Move]) -> Move | None:
    return moves[0] if moves and moves[0].delta < -_TIE else None


def _p_value(move: Move) -> float:
    """Between a perfect fit and an imperfect one there is no test, and no doubt."""
    return 0.0 if math.isinf(move.delta_aic) else move.p_value


def _by_p_value(move: Move) -> tuple[bool, float, float]:
    """Removals with the largest p first, then additions with the smallest. AIC parts those that underflow."""
    p = _p_value(move)
    return (move.adds, math.inf, 0.0) if math.isnan(p) else (move.adds, p if move.adds else -p, move.delta_aic)


def _by_limits(moves: list[Move], p_enter: float, p_remove: float) -> Move | None:
    return next((m for m in moves if (_p_value(m) < p_enter if m.adds else _p_value(m) > p_remove)), None)
