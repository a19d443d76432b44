"""The models one move away from a sub-model, from updates of its factorisation."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lmwidgets.arrays import Floats, invert_triangle, triangle
from lmwidgets.memo import memoized_property
from lmwidgets.work import checkpoint

if TYPE_CHECKING:
    from lmwidgets.least_squares.sub_models import SolvedSubModels

# An addition that comes this near to aliasing or to a perfect fit is left to the solver, which decides both.
_DOUBTFUL = 1e-11


class Neighbour(NamedTuple):
    sum_sq: float  # gained or lost
    rss: float
    rank: int


class Neighbourhood:
    """Updates where that is safe, and otherwise solves the neighbour afresh."""

    def __init__(self, models: SolvedSubModels, current: int) -> None:
        self.models, self.current = models, current
        self.columns = models.columns(current)
        self.solution = models.solution(current)
        self.position = {column: at for at, column in enumerate(self.columns)}

    def after(self, mask: int) -> Neighbour:
        """The model without these terms, or with them if it lacks them."""
        checkpoint()
        here, columns = self.solution, self.models.columns(mask, intercept=False)
        if here.rss and (updated := self._without(columns) if mask & self.current else self._with(columns)):
            return updated
        other = self.models.solution(self.current ^ mask)
        if other.rank == here.rank:
            return Neighbour(0.0, here.rss, here.rank)
        return Neighbour(abs(other.rss - here.rss), other.rss, other.rank)

    def _without(self, columns: list[int]) -> Neighbour:
        here = self.solution
        effects = here.effects @ here.added_by([self.position[column] for column in columns])
        lost = float(effects @ effects)
        return Neighbour(lost, here.rss + lost, here.rank - len(effects))

    def _with(self, columns: list[int]) -> Neighbour | None:
        left, noise = self._outside
        width = len(columns)
        upper = triangle(left[:, [*columns, -1]])
        if len(upper) <= width or not (np.abs(upper.diagonal()) > noise[[*columns, -1]]).all():
            return None
        if width > 1 and not (noise[columns] @ np.abs(invert_triangle(upper[:width, :width])) < 1).all():
            return None
        gained = upper[:width, -1]
        return Neighbour(float(gained @ gained), float(upper[width, -1] ** 2), self.solution.rank + width)

    @memoized_property
    def _outside(self) -> tuple[Floats, Floats]:
        """What is left of every column after the present ones, and how much of that could be rounding error."""
        matrix, rank = self.models.matrix, self.solution.rank
        kept = np.array(self.columns, dtype=np.intp)[self.solution.kept]
        upper = triangle(np.hstack([matrix[:, kept], matrix]))
        noise = np.linalg.norm(matrix, axis=0) * np.maximum(np.append(self.models.precision, 0), _DOUBTFUL)
        noise += noise[kept] @ np.abs(invert_triangle(upper[:rank, :rank]) @ upper[:rank, rank:])
        return upper[rank:, rank:], noise
