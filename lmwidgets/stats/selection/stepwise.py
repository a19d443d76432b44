"""Stepwise search, with every step kept so that the path can be walked."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real

from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.measures import CRITERIA
from lmwidgets.fit.sub_models import Move, SubModels, members
from lmwidgets.memo import memoized_property
from lmwidgets.spec.spec import Search, Spec
from lmwidgets.spec.terms import Term, term_text
from lmwidgets.stats.selection.moves import retest
from lmwidgets.stats.selection.path import Path
from lmwidgets.stats.selection.scope import within_scope
from lmwidgets.work import checkpoint

DIRECTIONS = {"both": "stepwise search", "forward": "forward selection", "backward": "backward elimination"}
_TIE = 1e-7  # as in R's step()


@dataclass(frozen=True)
class Step:
    """A model on the path."""

    spec: Spec
    move: Move | None  # what led here; None at the start
    score: Mapping[str, float]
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
) -> Path[Step]:
    """The path to the chosen model.

    A forward search with no scope starts from `keep`, since it would otherwise have nothing to add.
    """
    method = DIRECTIONS[one_of("direction", direction, DIRECTIONS)]
    by_p = one_of("criterion", criterion, [*CRITERIA, "p"]) == "p"
    _check_limits(p_enter, p_remove, is_cyclic=by_p and direction == "both")
    models = within_scope(fit, scope or ())
    locked = models.locked(keep)
    current = locked if direction == "forward" and scope is None else models.mask(fit.formula.terms) | locked
    if not current and not models.intercept:
        raise ModelError("A forward search with no intercept needs a term to start from. Name one in keep=.")
    arguments = {"direction": direction, "criterion": criterion, "keep": tuple(map(term_text, keep))}
    options: dict[str, Hashable] = {**arguments, "scope": None if scope is None else tuple(map(term_text, scope))}
    if by_p:
        options |= {"p_enter": float(p_enter), "p_remove": float(p_remove)}
    ranking, measure = ("p-values", "aic") if by_p else (CRITERIA[criterion], criterion)
    search = Search("step", tuple(options.items()), fit.spec, method, ranking, models.fit.n, fit.formula)
    _check_start(models, current, measure, by_p)
    steps: list[Step] = []
    visited, move = {current}, None
    while True:
        checkpoint()
        changes = [] if direction == "forward" else models.droppable(current, locked)
        changes = [change for change in changes if models.intercept or change.mask != current]
        changes += [] if direction == "backward" else models.addable(current)
        moves = models.moves(current, changes, measure)
        tested = partial(retest, models, current, like=fit.spec)
        if by_p:
            moves = sorted(tested(moves), key=_by_p_value)
        else:
            moves.sort(key=lambda move: math.inf if math.isnan(move.delta) else round(move.delta, 7))
        is_start = not steps and current == models.mask(fit.formula.terms)
        spec = fit.spec if is_start else search.taking(models.terms_in(current), pick=len(steps))
        steps.append(Step(spec, move, models.score(current), moves.copy if by_p else partial(tested, moves)))
        fresh = [move for move in moves if current ^ models.mask(move.changed) not in visited]
        move = _idle(models, fresh, steps[-1]) or (_by_limits(fresh, p_enter, p_remove) if by_p else _best(fresh))
        if move is None:
            return Path((*steps[:-1], replace(steps[-1], spec=search.taking(models.terms_in(current)))))
        if not by_p:
            [move] = tested([move])
        current ^= models.mask(move.changed)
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


def _check_start(models: SubModels, current: int, criterion: str, by_p: bool) -> None:
    start, rows = models.score(current), models.fit.n
    if start["df_resid"] and math.isnan(start["aic"]):
        if not by_p:
            raise ModelError(
                f"This model has no likelihood, and so no {CRITERIA[criterion]}. Search by F tests, with criterion='p'."
            )
    elif math.isnan(start[criterion]):
        raise ModelError(
            f"With {rows - start['df_resid']:,} coefficients on {rows:,} rows, {CRITERIA[criterion]} is undefined, so "
            "the search cannot start. Search forward from a smaller model."
        )


def _idle(models: SubModels, moves: list[Move], here: Step) -> Move | None:
    """The last term that does nothing, being aliased or not needed for a perfect fit. As in R, it goes first."""
    is_perfect = here.score["aic"] == -math.inf
    idle = [move for move in moves if not move.adds and (not move.df or (is_perfect and math.isnan(move.delta_aic)))]
    return max(idle, key=lambda move: next(members(models.mask(move.changed))), default=None)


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
