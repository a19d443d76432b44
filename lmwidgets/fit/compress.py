"""Touches the rows once, and keeps a few rows that have the same cross-products as all of them.

Rows are sorted into the cells of the *absorbed* factors, and each cell is replaced by its triangular QR factor. The
indicators of those factors are then never built, so their number of levels costs almost nothing. What remains is the
*dense* part of each term: its numbers, times an indicator for every level of its other factors.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats, Ints, triangle
from lmwidgets.fit.crossed import WeaklyConnected, eliminate, indicator_matrix
from lmwidgets.fit.design import Block, Design, cross
from lmwidgets.fit.plan import CHUNK_ELEMENTS, HELD_ELEMENTS, DensePart, Plan, best_plan
from lmwidgets.fit.sample import Rows, Sample
from lmwidgets.memo import memoized_property
from lmwidgets.parallel import in_shares
from lmwidgets.spec.terms import Term, Variable
from lmwidgets.spec.tree import column

# No formula can spell this key, so it is never taken for one of the user's variables.
WORKING_RESPONSE = Variable("(working response", column(""), "")

_KEPT_FOR_A_SAMPLE = 8  # compressions, so that going back and forth among a few models reads no rows...
_KEPT_BYTES = 2**26  # ...within 64 MB
_MOST_PIECES = 32  # a merge visits every cell, so pieces wait for one until there are this many


class Piece(NamedTuple):
    """Compressed rows."""

    cells: Ints
    values: Floats  # dense columns × rows


@dataclass(frozen=True, eq=False)
class Compressed:
    plan: Plan
    cells: Ints
    values: Floats  # dense columns × compressed rows
    shifts: Floats  # what was subtracted from each dense column

    def columns(self, design: Design, response: Variable | None) -> Floats:
        """A short matrix with the cross-products of [X, y], turned so that a constant lies along its first row."""
        plan, height = self.plan, len(self.cells)
        result, shifts = np.empty((design.width + 1, height)), np.zeros(design.width + 1)
        codes = np.unravel_index(self.cells, [plan.sizes[v] for v in plan.absorbed]) if plan.absorbed else ()
        levels = dict(zip(plan.absorbed, codes, strict=True))
        for block in design.blocks:
            if not plan.factors.isdisjoint(block.term):
                result[block.span] = self._coded(block, levels)
            else:
                source = self._source(block.term)
                result[block.span], shifts[block.span] = self.values[source], self.shifts[source]
        source = self._source(() if response is None else (response,))
        result[-1:], shifts[-1:] = self.values[source], self.shifts[source]
        # A reflection takes the constant to the first row. Means then go back in there without costing any digits.
        mirror, root_weight = self._reflection
        result -= (result @ mirror.T) * mirror
        result[:, 0] += shifts * root_weight
        if design.intercept:
            result[0] = 0
            result[0, 0] = root_weight
        return result.T

    @memoized_property
    def _reflection(self) -> tuple[Floats, float]:
        """Householder's vector, as a row of squared length 2; and what it leaves of the constant."""
        mirror = self.values[0].copy()
        root_weight = -math.copysign(math.sqrt(mirror @ mirror), mirror[0])
        mirror[0] -= root_weight
        return mirror[None] * math.sqrt(2 / (mirror @ mirror)), root_weight

    def _source(self, term: Term) -> slice | Ints:
        """Where the dense part of a term is, with its variables in the term's order."""
        absorbed = self.plan.absorbed
        wanted = tuple(variable for variable in term if variable not in absorbed) if absorbed else term
        stored, span = self.plan.dense[frozenset(wanted)]
        if stored == wanted:
            return span
        positions = np.arange(span.start, span.stop).reshape([self.plan.sizes[v] for v in stored], order="F")
        return positions.transpose([stored.index(variable) for variable in wanted]).ravel(order="F")

    def _coded(self, block: Block, levels: Mapping[Variable, Ints]) -> Floats:
        source, parts = self._source(block.term), block.parts[::-1]
        tensor = self.values[source]
        if not self.plan.factors.issuperset(block.term):  # only numbers were shifted
            tensor = tensor + self.shifts[source, None] * self.values[0]
        tensor = tensor.reshape(*(1 if p.variable in levels else self.plan.sizes[p.variable] for p in parts), -1)
        for axis, part in enumerate(parts):
            if part.factor:
                matrix = part.matrix[part.factor.level_of[:-1]]
                tensor = tensor.swapaxes(axis, -2)
                tensor = tensor * matrix[levels[part.variable]].T if part.variable in levels else matrix.T @ tensor
                tensor = tensor.swapaxes(axis, -2)
        return tensor.reshape(-1, tensor.shape[-1])


def compressed(design: Design, response: Variable) -> Compressed:
    """A compression that can give this model: the smallest one in the cache, or a new one of just its columns."""
    sample, terms = design.sample, [*(block.term for block in design.terms), (response,)]
    key = ("compressed", sample.key)
    known: list[Compressed] = sample.table.recall(key) or []
    if serving := [each for each in known if all(map(each.plan.serves, terms))]:
        best = min(serving, key=lambda each: len(each.cells))
    else:
        best = _compress_quickest(sample, best_plan(design, terms), lambda rows: rows.weights)
    if not known or best is not known[0]:
        kept = [best, *(each for each in known if each is not best)][:_KEPT_FOR_A_SAMPLE]
        while len(kept) > 1 and sum(each.values.nbytes for each in kept) > _KEPT_BYTES:
            kept.pop()
        sample.table.remember(key, kept, sum(each.values.nbytes for each in kept))
    return best


def reweighted(design: Design, weights: Callable[[Rows], Floats]) -> Floats:
    """A short matrix with the cross-products of the model matrix under other weights."""
    plan = best_plan(design, [block.term for block in design.terms])
    return _compress_quickest(design.sample, plan, weights).columns(design, None)[:, :-1]


def compress_regression(design: Design, weighted_response: Callable[[Rows], tuple[Floats, Floats]]) -> Compressed:
    """A weighted regression on the design, from each row's weight and response. Its response is WORKING_RESPONSE."""

    def weights(rows: Rows) -> Floats:
        weights, response = weighted_response(rows)
        rows.once(WORKING_RESPONSE, lambda: response)
        return weights

    plan = best_plan(design, [*(block.term for block in design.terms), (WORKING_RESPONSE,)])
    return _compress(design.sample, plan, weights)


def _compress_quickest(sample: Sample, plan: Plan, weights: Callable[[Rows], Floats | None]) -> Compressed:
    """It may ask for a row's weight twice."""
    if plan.has_crossed_factors:
        with suppress(WeaklyConnected):
            return _compress_crossed(sample, plan, weights)
    return _compress(sample, plan, weights)


def _compress_crossed(sample: Sample, plan: Plan, weights: Callable[[Rows], Floats | None]) -> Compressed:
    factors = plan.indicator_parts
    others = [part for part in plan.dense.values() if part.variables and part not in factors]
    indicator_columns = np.concatenate([np.r_[part.span] for part in factors])
    number_columns = np.setdiff1d(np.arange(1, plan.width), indicator_columns)
    starts = np.cumsum([0, *(part.span.stop - part.span.start for part in factors)])
    is_shifted = np.zeros(plan.width, dtype=bool)
    for part in others:
        is_shifted[part.span] = plan.factors.isdisjoint(part.variables)

    def combination(rows: Rows, variables: Term) -> Ints:
        return np.ravel_multi_index([rows.codes(each) for each in variables], [plan.sizes[each] for each in variables])

    shifts, pieces = np.zeros(plan.width), list[Piece]()
    for rows in sample.chunks(HELD_ELEMENTS // (3 * len(number_columns) + 4 * len(factors) + 4)):
        given = weights(rows)
        numbers = np.vstack([np.zeros((0, rows.count)), *(_dense_values(plan, rows, part) for part in others)]).T
        if not pieces:
            shifts[number_columns] = np.where(is_shifted[number_columns], numbers.mean(axis=0), 0)
        # Among a part's columns, the first variable changes fastest.
        levels = np.column_stack([combination(rows, part.variables[::-1]) for part in factors]) + starts[:-1]
        short = eliminate(
            indicator_matrix(combination(rows, plan.absorbed)[:, None], plan.cells),
            indicator_matrix(levels, len(indicator_columns)),
            numbers - shifts[number_columns],
            np.ones(rows.count) if given is None else given,
        )
        values = np.empty((plan.width, len(short.constant)))
        values[0], values[indicator_columns] = short.constant, short.indicators.T
        values[number_columns] = short.numbers.T
        cells = np.arange(len(short.constant)).clip(max=plan.cells - 1)  # any cell can hold the shared rows
        pieces.append(Piece(cells, values))
        if len(pieces) > 1:
            pieces = [_merge(pieces, plan.varying)]
    return Compressed(plan, pieces[0].cells, pieces[0].values, shifts)


def _dense_values(plan: Plan, rows: Rows, part: DensePart) -> Floats:
    def lines(variable: Variable) -> Floats:
        if variable in plan.factors:
            return np.asarray(rows.codes(variable) == np.arange(plan.sizes[variable])[:, None])
        return np.atleast_2d(rows.values(variable))

    return cross([lines(variable) for variable in part.variables])


def _compress(sample: Sample, plan: Plan, weights: Callable[[Rows], Floats | None]) -> Compressed:
    shifts, chunk = np.zeros(plan.width), plan.chunk()

    def reduced(starts: range, is_first: bool = False) -> list[Piece]:
        pieces: list[Piece] = []
        buffer = np.empty((plan.width, min(chunk, sample.n)))
        for rows in sample.chunks(chunk, starts):
            order, counts = _sorted_by_cell(plan, rows)
            values = buffer[:, : rows.count]
            _fill(values, plan, rows, weights(rows), order, shifts, is_first)
            pieces.append(_reduce(counts, values, plan.varying))
            is_large = len(pieces) > 1 and sum(piece.values.size for piece in pieces) > 8 * CHUNK_ELEMENTS
            if is_large or len(pieces) > _MOST_PIECES:
                pieces = [_merge(pieces, plan.varying)]
        return pieces

    [piece] = reduced(range(1), is_first=True)  # it sets the shifts for the others
    if later := range(chunk, sample.n, chunk):
        shares = in_shares(reduced, later, plan.threads(len(later)))
        piece = _merge([piece, *chain.from_iterable(shares)], plan.varying)
    return Compressed(plan, piece.cells, piece.values, shifts)


def _sorted_by_cell(plan: Plan, rows: Rows) -> tuple[Ints | None, Ints]:
    """The order that sorts the rows, if they need one, and how many each cell has."""
    if not plan.absorbed:
        return None, np.array([rows.count])
    cells: Ints = np.zeros(rows.count, dtype=np.uint8 if plan.cells < 256 else np.int16)
    for variable in plan.absorbed:
        cells *= plan.sizes[variable]
        np.add(cells, rows.codes(variable), out=cells, casting="unsafe")
    order = np.argsort(cells, kind="stable")
    edges = cells.searchsorted(np.arange(plan.cells + 1, dtype=cells.dtype), "left", order)
    return order, edges[1:] - edges[:-1]


def _fill(
    out: Floats, plan: Plan, rows: Rows, weights: Floats | None, order: Ints | None, shifts: Floats, is_first: bool
) -> None:
    """Write the dense columns of some rows: sorted by cell, shifted towards zero, and weighted."""
    out[0] = 1
    for part in list(plan.dense.values())[1:]:
        term, span = part
        values, shift = _dense_values(plan, rows, part), shifts[span, None]
        if is_first and plan.factors.isdisjoint(term):
            shift[:, 0] = (
                values.sum(axis=1) / rows.count
                if weights is None
                else np.einsum("ij,j", values, weights) / (weights.sum() or 1)
            )
        if order is not None and values.dtype == out.dtype:
            values = values.take(order, axis=1, out=out[span], mode="clip")  # "clip" spares a buffer
        elif order is not None:
            values = values.take(order, axis=1)
        np.subtract(values, shift, out=out[span])
    if weights is not None:
        out *= np.sqrt(weights if order is None else weights.take(order))


def _reduce(counts: Ints, values: Floats, varying: int) -> Piece:
    """Replace rows, sorted by cell, with `varying` rows for each cell and one triangle that all cells share."""
    ends = np.cumsum(counts).tolist()
    present = np.flatnonzero(counts)
    factors = [triangle(values[:, ends[cell] - counts[cell] : ends[cell]].T) for cell in present.tolist()]
    if len(factors) == 1:
        return Piece(np.repeat(present, len(factors[0])), factors[0].T)
    pooled = triangle(np.concatenate([factor[varying:, varying:] for factor in factors]))
    own = np.minimum(counts[present], varying)
    result = np.zeros((own.sum() + len(pooled), len(values)))
    np.concatenate([factor[:varying] for factor in factors], out=result[: own.sum()])
    result[own.sum() :, varying:] = pooled
    own[-1] += len(pooled)  # the shared rows are zero wherever the cell matters, so any cell can hold them
    return Piece(np.repeat(present, own), result.T)


def _merge(pieces: list[Piece], varying: int) -> Piece:
    cells = np.concatenate([piece.cells for piece in pieces])
    values = np.concatenate([piece.values for piece in pieces], axis=1)
    return _reduce(np.bincount(cells), values[:, np.argsort(cells, kind="stable")], varying)
