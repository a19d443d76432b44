"""The sub-models of one fit, as sets of its terms, solved without reading the rows."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from lmwidgets.arrays import Floats, Ints, triangle
from lmwidgets.errors import ModelError, unknown
from lmwidgets.fit.compress import compressed
from lmwidgets.fit.design import Block, Design
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.solve import Solution, solve
from lmwidgets.spec.formula import parse_terms
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term, columns_in, plain, term_label
from lmwidgets.stats.fit_stats import information


def members(mask: int) -> Iterator[int]:
    """The positions of the bits that are set."""
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def margins_of(term: Term) -> list[Term]:
    return [margin for size in range(1, len(term)) for margin in combinations(term, size)]


def with_terms_added(spec: Spec, terms: Iterable[Term]) -> Spec:
    present = {frozenset(term): term for term in spec.formula.terms}
    for term in terms:
        present.setdefault(frozenset(term), term)
    return spec.with_terms(present.values())


def classical(spec: Spec) -> Spec:
    """The same rows and estimates, without the pass over the rows that a robust covariance takes."""
    return replace(spec, cov="classical")


def on_rows_of(fit: Fit, spec: Spec) -> Spec:
    """`spec`, which has some of the fit's terms, held to the fit's rows."""
    return spec.on_rows_complete_in(n for n in columns_in(fit.formula.terms) if fit.table[n].missing is not None)


def read_terms(fit: Fit, given: Any, what: str) -> list[Term]:
    """The terms in a formula, or in a list of names and formulas. A dot stands for the model's own."""
    if given is None:
        return []
    items = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    terms: list[Term] = []
    for item in items:
        if not isinstance(item, str):
            raise ModelError(f"{what} takes a formula or a list of terms as text, not {type(item).__name__}.")
        try:
            terms.append(fit.block(item).term)
        except ModelError:
            terms += [(plain(item),)] if item in fit.table.position_of else parse_terms(item, fit.table, fit.formula)
    if any(fit.response in term for term in terms):
        raise ModelError(f"'{fit.response.label}' is the response, so it cannot be in {what}.")
    return terms


class Space:
    """A sub-model is a bit mask over `terms`. Each term in it must have its margins, as far as the fit has them.

    `exceptions` are sub-models that may lack margins. Their unions can be solved too.
    """

    def __init__(self, fit: Fit, exceptions: Iterable[Iterable[Term]] = ()) -> None:
        self.fit, self.terms, self.intercept = fit, fit.formula.terms, fit.formula.intercept
        self.everything = (1 << len(self.terms)) - 1
        self._bit = {frozenset(term): 1 << at for at, term in enumerate(self.terms)}
        self.margins = [self.mask(margins_of(term)) for term in self.terms]
        self.containers = [0] * len(self.terms)
        for at, margins in enumerate(self.margins):
            for margin in members(margins):
                self.containers[margin] |= 1 << at
        certain = list(self.margins)
        for mask in map(self.mask, exceptions):
            for at in members(mask):
                certain[at] &= mask
        blocks = self._blocks(certain)
        self.spans = [block.columns for block in blocks[self.intercept :]]
        self.is_recoded = blocks[-1].span.stop != fit.design.width
        self.precision = np.repeat(
            [fit.design.precision[block.span.start] for block in fit.design.blocks], [len(b.columns) for b in blocks]
        )
        # The columns and then the response, in the coordinates of the fit's Q and of its residual.
        self.matrix = np.zeros((fit.rank + 1, len(self.precision) + 1), order="F")
        self.matrix[:-1, :-1] = self._coordinates(blocks) if self.is_recoded else fit.solution.r
        self.matrix[:-1, -1], self.matrix[-1, -1] = fit.solution.effects, math.sqrt(fit.rss)

    def _blocks(self, certain: list[int]) -> list[Block]:
        """Each term coded for the company that it is certain to have, so that its columns suit every sub-model."""
        fit = self.fit
        blocks = fit.design.blocks[: self.intercept]
        for block, company in zip(fit.design.terms, certain, strict=True):
            parts = block.parts
            is_plain = (len(parts) == 1 and self.intercept) or company.bit_count() == 2 ** len(parts) - 2 > 0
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
        rows = compressed(fit.design, fit.response)
        own, new = (rows.columns(design, fit.response) for design in (fit.design, recoded))
        upper = triangle(np.hstack([own[:, kept], new[:, :-1]]))[: fit.rank]
        signs = np.sign(upper.diagonal()) * np.sign(fit.solution.r[:, kept].diagonal())
        return upper[:, fit.rank :] * signs[:, None]

    def mask(self, terms: Iterable[Term]) -> int:
        """Those of `terms` that the fit has."""
        return sum({self._bit.get(frozenset(term), 0) for term in terms})

    def terms_in(self, mask: int) -> tuple[Term, ...]:
        return tuple(self.terms[at] for at in members(mask))

    def locked(self, keep: Sequence[Term]) -> int:
        """The terms to keep, with their margins."""
        for term in keep:
            if not self.mask([term]):
                raise unknown("term", term_label(term), map(term_label, self.terms), " to keep")
        return self.mask([*keep, *(margin for term in keep for margin in margins_of(term))])

    def spec(self, mask: int, like: Spec) -> Spec:
        """A sub-model on the fit's rows, with the other settings of `like`."""
        return on_rows_of(self.fit, like).with_terms(self.terms_in(mask))

    def columns(self, mask: int, intercept: bool = True) -> list[int]:
        return [0] * (intercept and self.intercept) + [column for at in members(mask) for column in self.spans[at]]

    def solve(self, columns: list[int] | Ints) -> Solution:
        return solve(self.matrix[:, [*columns, -1]], self.precision[columns])

    def solution(self, mask: int) -> Solution:
        return self.fit.solution if mask == self.everything and not self.is_recoded else self.solve(self.columns(mask))

    def beyond(self, mask: int) -> Floats:
        """An orthonormal basis, in Q's coordinates, of what the fit has and the sub-model lacks."""
        if not self.is_recoded:
            return self.fit.solution.added_by(self.columns(self.everything & ~mask, intercept=False))
        kept = np.array(self.columns(mask), dtype=np.intp)[self.solution(mask).kept]
        return np.linalg.qr(self.matrix[:-1, kept], mode="complete")[0][:, len(kept) :]

    def criterion(self, name: str, rss: Any, rank: Any) -> Any:
        """NaN for a model that has no residual degrees of freedom, whose fit is perfect whatever the data."""
        return np.where(rank < self.fit.n, information(name, self.fit.sample, rss, rank), np.nan)
