"""The sub-models of a least-squares fit, solved from its triangle without reading the rows."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats, Ints, divide, triangle
from lmwidgets.fit.compress import compressed
from lmwidgets.fit.design import Block, Design
from lmwidgets.fit.measures import CRITERIA, information
from lmwidgets.fit.solve import Solution, solve
from lmwidgets.fit.sub_models import ALIASED, Change, Move, SubModels, members
from lmwidgets.least_squares.neighbours import Neighbourhood
from lmwidgets.least_squares.squares import adjusted_r2, log_likelihood
from lmwidgets.spec.terms import Term

if TYPE_CHECKING:
    from lmwidgets.least_squares.fit import LeastSquares


class SolvedSubModels(SubModels):
    """Each term in a sub-model must have its margins, as far as the fit has them.

    `exceptions` are sub-models that may lack margins. Their unions can be solved too.
    """

    fit: LeastSquares

    def __init__(self, fit: LeastSquares, exceptions: Iterable[Iterable[Term]] = ()) -> None:
        super().__init__(fit)
        certain = list(self.margins)
        for mask in map(self.mask, exceptions):
            for at in members(mask):
                certain[at] &= mask
        blocks = self._blocks(certain)
        self.spans = [block.columns for block in blocks if block.term]
        self.is_recoded = blocks[-1].span.stop != fit.design.width
        self.precision = np.repeat(
            [fit.design.precision[block.span.start] for block in fit.design.blocks], [len(b.columns) for b in blocks]
        )
        # The columns and then the response, in the coordinates of the fit's Q and of its residual.
        self.matrix = np.zeros((fit.rank + 1, len(self.precision) + 1), order="F")
        self.matrix[:-1, :-1] = self._coordinates(blocks) if self.is_recoded else fit.solution.r
        self.matrix[:-1, -1], self.matrix[-1, -1] = fit.solution.effects, math.sqrt(fit.rss)

    def score(self, mask: int) -> Mapping[str, float]:
        fit, solution = self.fit, self.solution(mask)
        rss, rank = solution.rss, solution.rank
        adjusted = adjusted_r2(rss, fit.total_squares, fit.n, rank, self.intercept) if mask else 0.0
        criteria = {name: float(self.criterion(name, rss, rank)) for name in CRITERIA}
        return {"df_resid": fit.n - rank, "rss": rss, "adj_r2": float(adjusted), **criteria}

    def moves(self, current: int, changes: Sequence[Change], criterion: str = "aic") -> list[Move]:
        if not changes:
            return []
        around, n = Neighbourhood(self, current), self.fit.n
        here = around.solution
        sum_sq, rss, rank = np.array([around.after(change.mask) for change in changes]).T
        df, df_resid = np.abs(rank - here.rank), n - np.maximum(rank, here.rank)
        f = divide(sum_sq * df_resid, df * np.minimum(rss, here.rss))
        with np.errstate(invalid="ignore"):  # two perfect fits
            delta_aic, delta = (
                np.where(df, self.criterion(name, rss, rank) - self.criterion(name, here.rss, here.rank), 0.0)
                for name in ("aic", criterion)
            )
        numbers = np.array([delta_aic, delta, f, special.fdtrc(df, df_resid, f)]).T.tolist()
        moves = []
        for at, change in enumerate(changes):
            which = self.terms[change.position], not change.mask & current, self.terms_in(change.mask)
            move = Move(*which, n, int(df[at]), *numbers[at], measures={"sum_sq": sum_sq[at], "rss": rss[at]})  # type: ignore[misc]
            if math.isnan(move.f):
                move = replace(move, why_no_test="The larger model fits exactly." if move.df else ALIASED)
            moves.append(move)
        return moves

    def beyond(self, mask: int) -> Floats:
        if not self.is_recoded:
            return self.fit.solution.added_by(self.columns(self.everything & ~mask, intercept=False))
        kept = np.array(self.columns(mask), dtype=np.intp)[self.solution(mask).kept]
        return np.linalg.qr(self.matrix[:-1, kept], mode="complete")[0][:, len(kept) :]

    def _blocks(self, certain: list[int]) -> list[Block]:
        """Each term coded for the company that it is certain to have, so that its columns suit every sub-model."""
        fit = self.fit
        blocks = [block for block in fit.design.blocks if not block.term]
        for block, company in zip(fit.design.terms, certain, strict=True):
            parts = block.parts
            possible_margins = 2 ** len(parts) - 2  # every subset of the term but itself and the empty one
            is_plain = self.intercept if len(parts) == 1 else company.bit_count() == possible_margins
            if any(part.factor for part in parts) and not is_plain:
                formula = replace(fit.formula, terms=(*self.terms_in(company), block.term))
                alone = Design(fit.sample, replace(fit.spec, formula=formula)).blocks[-1].parts
                parts = tuple(
                    replace(p, every_level=p.every_level or q.every_level) for p, q in zip(parts, alone, strict=True)
                )
            start = blocks[-1].span.stop if blocks else 0
            blocks.append(Block(block.term, parts, slice(start, start + math.prod(part.width for part in parts))))
        return blocks

    def _coordinates(self, blocks: list[Block]) -> Floats:
        fit, kept = self.fit, self.fit.solution.kept
        recoded = copy.copy(fit.design)
        recoded.blocks, recoded.width = blocks, blocks[-1].span.stop
        rows = compressed(fit.design, fit.regressand)
        own, new = (rows.columns(design, fit.regressand) for design in (fit.design, recoded))
        upper = triangle(np.hstack([own[:, kept], new[:, :-1]]))[: fit.rank]
        signs = np.sign(upper.diagonal()) * np.sign(fit.solution.r[:, kept].diagonal())
        return upper[:, fit.rank :] * signs[:, None]

    def columns(self, mask: int, intercept: bool = True) -> list[int]:
        of_terms = [column for at in members(mask) for column in self.spans[at]]
        return [0, *of_terms] if intercept and self.intercept else of_terms

    def solve(self, columns: list[int] | Ints) -> Solution:
        return solve(self.matrix[:, [*columns, -1]], self.precision[columns])

    def solution(self, mask: int) -> Solution:
        return self.fit.solution if mask == self.everything and not self.is_recoded else self.solve(self.columns(mask))

    def criterion(self, name: str, rss: Any, rank: Any) -> Any:
        """NaN for a model that has no residual degrees of freedom, whose fit is perfect whatever the data."""
        value = information(name, log_likelihood(self.fit.sample, rss), self.fit.n, rank + 1)
        return np.where(rank < self.fit.n, value, np.nan)
