"""What every coding has, and the words for sums of levels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.memo import memoized_property
from lmwidgets.wording import linear_sum

_ARITHMETIC = re.compile(r"[-+−–—±/÷×*·^]")
_ENCLOSED = re.compile(r"[(\[][^()\[\]]*[)\]]")
# Weights are typed to a few digits or computed to about 15, so a relative size below this is rounding.
_NEGLIGIBLE = 1e-9


class Codable(Protocol):
    """What a coding needs to know of a factor."""

    @property
    def name(self) -> str: ...

    @property
    def levels(self) -> Sequence[str]: ...

    @property
    def numbers(self) -> Floats | None:
        """The number that each level stands for, if all have one."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Coding:
    """A coding of particular levels. Its source in R and Python takes the reference to be at `usual_reference`."""

    name: str
    title: str  # in menus and headings
    description: str  # follows "was coded by"
    matrix: Floats  # levels × coefficients
    suffixes: Sequence[str]  # of the coefficients' names
    words: Sequence[str]  # what each coefficient estimates
    known_weights: Floats | None = None  # `weights_on_means(matrix)`, if that needs no inversion
    reference: int | None = None  # the position of the level that has no coefficient
    usual_reference: int | None = None  # where R and patsy expect that level
    r_matrix: str | None = None  # None: write the numbers out
    patsy_name: str | None = None
    numpy_matrix: str | None = None

    @memoized_property
    def weights(self) -> Floats:
        """`baseline`, and then `comparisons`."""
        return weights_on_means(self.matrix) if self.known_weights is None else self.known_weights

    @property
    def comparisons(self) -> Floats:
        """For each coefficient, the weights on level means that it estimates."""
        return self.weights[1:]

    @property
    def baseline(self) -> Floats:
        """The weights on level means that the intercept estimates."""
        return self.weights[0]


def weights_on_means(matrix: Floats) -> Floats:
    """The means are [1, matrix] times the coefficients, so the inverse says what each coefficient estimates."""
    inverse = np.linalg.inv(np.column_stack([np.ones(len(matrix)), matrix]))
    is_rounding = np.abs(inverse) < 1e-12 * np.abs(inverse).max(axis=1, keepdims=True)
    return np.where(is_rounding, 0.0, inverse)


def level_in_words(label: str) -> str:
    """A level's label as it may stand inside arithmetic: '5-9' and 'a + b' get brackets."""
    if _ARITHMETIC.search(label) and not _ENCLOSED.fullmatch(label):
        return f"({label})"
    return label


def weights_in_words(weights: Floats, levels: Sequence[str]) -> str:
    """'c − 0.5·a − 0.5·b': the levels that are added come first."""
    weights = np.where(np.abs(weights) < 1e-12 * np.abs(weights).max(), 0.0, weights)
    order = np.argsort(weights < 0, kind="stable")
    return linear_sum(weights[order], [level_in_words(levels[at]) or "''" for at in order], 3)


def are_independent(vectors: Floats) -> bool:
    sizes = np.linalg.norm(vectors, axis=1, keepdims=True)
    return bool(sizes.all() and np.linalg.matrix_rank(vectors / sizes, tol=_NEGLIGIBLE) == len(vectors))


def sums_to_zero(weights: Floats) -> bool:
    return bool(abs(weights.sum()) <= _NEGLIGIBLE * np.abs(weights).sum())
