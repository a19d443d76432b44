"""Separation: rows that are fitted ever better as some coefficients grow without bound (Albert and Anderson, 1984).

Newton's method brings everything else to its limit, and leaves those rows with no deviance. The directions in which
the coefficients can run off are among those that the other rows say nothing about, and a linear programme finds them.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lmwidgets.arrays import Bools, Floats, row_norms
from lmwidgets.fit.covariance import Covariance
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.sample import Rows
from lmwidgets.fit.solve import Decomposition
from lmwidgets.generalized.newton import NoConvergence, Peak
from lmwidgets.generalized.problem import Problem
from lmwidgets.generalized.steps import decompose
from lmwidgets.work import checkpoint

COLLAPSED = 1e-6  # of a typical row's deviance
NO_ERROR = "Where separation leaves the fit with no finite estimate, there is no error or Wald test."

# A separated row keeps this weight, in the same unit. The columns then stay independent, and nothing else notices.
_LEAST_WEIGHT = 1e-10
_ZERO = 1e-7  # a margin, between unit vectors, that is rounding error
_DECIMALS = 9  # to which unit vectors are told apart, well within that margin
_CONSTRAINTS_AT_ONCE = 500
_BEARINGS_EXAMINED = 500  # each takes a linear programme
UNBOUNDED_SHARE = 1e-3


@dataclass(frozen=True, eq=False)
class Separation:
    basis: Floats  # columns × the directions that the rows which are not separated leave free
    heading: Floats  # a combination of those along which every separated row improves
    margins: Floats  # each distinct separated row's gain along each direction, at unit length
    rows: int
    least_gain: float  # of a separated row's linear predictor, along the heading
    least_weight: float
    _is_settled: dict[tuple[float, ...], bool] = field(default_factory=dict)

    @property
    def direction(self) -> Floats:
        return self.basis @ self.heading

    def separates(self, gains: Floats) -> Bools:
        """Which rows are separated, from how far their linear predictors move along `direction`."""
        return np.abs(gains) > self.least_gain / 2

    def moves(self, gains: Floats) -> Bools:
        """As `separates`, for new rows too. Those may lie nearer to the boundary than any of the model's own."""
        return np.abs(gains) > _ZERO * self.least_gain

    def floored(self, weights: Floats, gains: Floats) -> Floats:
        return np.where(self.separates(gains), self.least_weight, weights)

    def could_go(self, combination: Floats, sign: float) -> bool:
        """Whether the likelihood also reaches its limit with this combination of coefficients running off that way."""
        target = sign * combination @ self.basis
        return self._could_gain(target / np.linalg.norm(target))

    def settles(self, gains: Floats) -> bool:
        """Whether rows with these gains along `basis` run off the same way, whichever way the coefficients do."""
        sizes = row_norms(gains)
        is_moved = self.moves(sizes * np.linalg.norm(self.heading))
        bearings = np.unique((gains[is_moved] / sizes[is_moved, None]).round(_DECIMALS), axis=0)
        bearings *= np.where(bearings @ self.heading < 0, -1, 1)[:, None]
        if len(bearings) > _BEARINGS_EXAMINED:
            return False
        for bearing in map(tuple, bearings):
            if bearing not in self._is_settled:
                self._is_settled[bearing] = not self._could_gain(-np.array(bearing))
            if not self._is_settled[bearing]:
                return False
        return True

    def _could_gain(self, target: Floats) -> bool:
        return bool(target @ self.heading > 0 or target @ _furthest(self.margins, target) > _ZERO)


@dataclass(frozen=True, eq=False, kw_only=True)
class Limiting(Covariance):
    """The covariance of what has a finite limit. The columns of `unbounded` are the orthonormal directions without."""

    unbounded: Floats

    def is_informed(self, directions: Floats) -> Bools:
        return row_norms(directions @ self.unbounded) <= UNBOUNDED_SHARE * row_norms(directions)


def find_separation(problem: Problem, peak: Peak) -> Separation | None:
    design, linear = problem.design, Linear(problem.design, peak.coefficients)

    def edges(rows: Rows) -> Floats:
        """The side on which a row is fitted perfectly, or 0."""
        deviances = problem.deviances(rows, problem.moments(rows, problem.shifted(rows, linear(rows)[0])))
        return np.where(
            deviances < COLLAPSED * peak.row_deviance, problem.family.edge(problem.response.values(rows)), 0
        )

    others = decompose(design, lambda rows: 1.0 - np.abs(edges(rows)))
    if others.rank == design.width:
        return None
    whole = decompose(design)
    basis = _null_space(others.select(whole.kept), whole)
    if not basis.size:
        return None
    along, distinct, repeats = Linear(design, basis), [], []
    for rows in design.sample.chunks(max(256, 2**19 // basis.shape[1])):
        gains = (along(rows) * edges(rows)).T
        distinct.append(gains[row_norms(gains) > _ZERO / np.sqrt(design.sample.n)])
        distinct[-1], counts = _distinct(distinct[-1])
        repeats.append(counts)
    gains, counts = np.concatenate(distinct), np.concatenate(repeats)
    margins = gains / row_norms(gains)[:, None]
    # The basis is orthonormal in the rows, so this is the part of the fit that lies in it.
    heading = _heading(margins, (whole.r @ basis).T @ (whole.r @ peak.coefficients))
    is_separated = margins @ heading > _ZERO * np.linalg.norm(heading)
    if not is_separated.any():
        return None
    if not is_separated.all():
        # Those rows only seemed separated, and they hold some of the directions.
        _, sizes, turn = np.linalg.svd(np.linalg.qr(margins[~is_separated], mode="r"))
        free = turn[int((sizes > _ZERO).sum()) :].T
        basis, heading, gains = basis @ free, heading @ free, gains[is_separated] @ free
        margins = gains / row_norms(gains)[:, None]
    rows_separated, least_gain = int(counts[is_separated].sum()), float((gains @ heading).min())
    return Separation(basis, heading, margins, rows_separated, least_gain, _LEAST_WEIGHT * peak.row_deviance)


def _null_space(others: Decomposition, whole: Decomposition) -> Floats:
    """Changes to the coefficients that move none of the other rows, orthonormal in what they do to all of the rows."""
    basis = np.zeros((whole.r.shape[1], len(others.aliased)))
    if basis.size:
        basis[whole.kept[others.aliased]] = np.eye(len(others.aliased))
        basis[whole.kept[others.kept]] = -others.dependencies
        basis = basis @ np.linalg.inv(np.linalg.qr(whole.r @ basis, mode="r"))
    return basis


def _distinct(gains: Floats) -> tuple[Floats, np.ndarray]:
    """The rows of a separated level are all alike. A fixed random combination tells rows apart."""
    codes, _ = pd.factorize(gains @ np.random.default_rng(0).normal(size=gains.shape[1]))
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    return gains[firsts], counts


def _heading(margins: Floats, guess: Floats) -> Floats:
    """A direction in which no row loses, and as many as possible gain. Newton's own is nearly always one."""
    if (margins @ guess > _ZERO * np.linalg.norm(guess)).all():
        return guess
    heading, is_left = np.zeros(len(guess)), np.ones(len(margins), dtype=bool)
    while is_left.any():
        further = _furthest(margins, margins[is_left].mean(axis=0))
        gaining = is_left & (margins @ further > _ZERO)
        if not gaining.any():
            break
        heading, is_left = heading + further, is_left & ~gaining
    return heading


def _furthest(margins: Floats, target: Floats) -> Floats:
    """The direction in the unit box that goes furthest along `target` while no row loses. Rows join as they object."""
    from scipy.optimize import linprog  # slow to import, and seldom needed

    active = np.arange(min(len(margins), _CONSTRAINTS_AT_ONCE))
    while True:
        checkpoint()
        result = linprog(-target, -margins[active], np.zeros(len(active)), bounds=(-1, 1))
        if not result.success:
            raise NoConvergence
        gains = margins @ result.x
        gains[active] = 0
        worst = np.argsort(gains)[:_CONSTRAINTS_AT_ONCE]
        if gains[worst[0]] >= -_ZERO / 100:
            return np.asarray(result.x)
        active = np.concatenate([active, worst[gains[worst] < 0]])
