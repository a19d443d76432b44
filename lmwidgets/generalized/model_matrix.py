"""The model matrix in chunks that stay in the processor's cache, for the several passes that one fit makes."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import TypeVar

import numpy as np

from lmwidgets.arrays import NARROW, Floats
from lmwidgets.fit.design import Design, cross
from lmwidgets.fit.plan import dense_width
from lmwidgets.fit.sample import Rows
from lmwidgets.generalized.problem import Problem
from lmwidgets.memo import Memo
from lmwidgets.parallel import in_shares
from lmwidgets.work import checkpoint

T = TypeVar("T")

_CHUNK_ELEMENTS = 3 * 2**16  # 1.5 MB. With much less, threads spend their time waiting for the interpreter.
_KEPT_ELEMENTS = 2**21  # a matrix up to 16 MB is built once for all of the passes
_ROWS_FOR_CENTRES = 256


class ModelMatrix(Memo):
    """Transposed, and with the columns that are far from zero centred, so that their origin costs no digits.

    It has every `stride`th row of the sample. With `whole`, it is centred as that matrix of all rows is.
    """

    def __init__(self, problem: Problem, stride: int = 1, whole: ModelMatrix | None = None) -> None:
        self.design = design = problem.design
        self._stride = stride
        self.count = math.ceil(design.sample.n / stride)
        chunks = math.ceil(self.count / max(_CHUNK_ELEMENTS // design.width, 1024))
        self._length = math.ceil(self.count / chunks)
        self._kept: Floats | None = None
        if whole and whole._kept is not None:
            self.centres: Floats = whole.centres
            self._kept = whole._kept[:, ::stride].copy()
            return
        is_kept = self.count * design.width <= _KEPT_ELEMENTS
        rows = self._rows(0, self.count if is_kept else _ROWS_FOR_CENTRES)
        values = _fill(np.empty((design.width, rows.count)), design, rows)
        self.centres = whole.centres if whole else _centres(problem, values[:, :_ROWS_FOR_CENTRES])
        if is_kept:
            self._kept = self._centre(values)

    def centred(self, coefficients: Floats) -> Floats:
        """The coefficients that give the same fit on the centred columns."""
        result = coefficients.copy()
        result[0] += self.centres @ coefficients
        return result

    def uncentred(self, coefficients: Floats) -> Floats:
        result = coefficients.copy()
        result[0] -= self.centres @ coefficients
        return result

    def total(self, of_chunk: Callable[[Rows, Floats, Floats], T]) -> T:
        """The sum of a function of each chunk: of its rows, its matrix, and room for that matrix and one line more."""
        width = self.design.width
        lines = 2 * width + 1 if self._kept is None else width + 1

        def of_share(starts: range) -> T:
            # Fresh memory costs more than the sums do, so each thread keeps its room between passes.
            room = self.once(starts.start, lambda: np.empty((lines, self._length)))
            return reduce(operator.add, (of_chunk(*self._chunk(start, room)) for start in starts))

        starts = range(0, self.count, self._length)
        return reduce(operator.add, in_shares(of_share, starts, len(starts) // 4 if width <= NARROW else 1))

    def _chunk(self, start: int, room: Floats) -> tuple[Rows, Floats, Floats]:
        checkpoint()
        width = self.design.width
        if self._kept is None:
            rows = self._rows(start, self._length)
            values = self._centre(_fill(room[-width:, : rows.count], self.design, rows))
        else:
            rows = self.once(("rows", start), lambda: self._rows(start, self._length))
            values = self._kept[:, start : start + self._length]
        return rows, values, room[: width + 1, : rows.count]

    def _rows(self, start: int, count: int) -> Rows:
        return self.design.sample.rows(slice(start * self._stride, (start + count) * self._stride, self._stride))

    def _centre(self, values: Floats) -> Floats:
        for line in self.centres.nonzero()[0]:
            values[line] -= self.centres[line]
        return values


def matrix_for(problem: Problem) -> ModelMatrix | None:
    """None for Firth's steps, which need leverages, and for factors with many levels, which a compression absorbs."""
    if problem.penalised is not None:
        return None
    design = problem.design
    is_small = design.width <= NARROW or design.sample.n * design.width <= _CHUNK_ELEMENTS // 2
    return ModelMatrix(problem) if is_small or design.width < 3 * dense_width(design) else None


def _centres(problem: Problem, some: Floats) -> Floats:
    """Any value of a column will do as its centre. Only an intercept that is free to vary can make up for one."""
    centres = np.zeros(problem.design.width)
    if problem.design.intercept and 0 in problem.columns[:1]:
        is_far = np.abs(some[:, 0]) > 2 * (some.max(axis=1) - some.min(axis=1))
        centres[1:] = np.where(is_far, some[:, 0], 0.0)[1:]
    return centres


def _fill(matrix: Floats, design: Design, rows: Rows) -> Floats:
    """The model matrix of rows in the sample, which have no gaps, written in place."""
    matrix[: design.intercept_columns] = 1
    for block in design.terms:
        if len(block.parts) == 1 and (factor := block.parts[0].factor):
            coded = block.parts[0].matrix[factor.level_of[:-1]].T
            coded.take(rows.codes(factor.variable), axis=1, out=matrix[block.span], mode="clip")
        else:
            matrix[block.span] = cross([design.part_values(part, rows, {}) for part in block.parts])
    return matrix
