"""One other sample of a model's rows, and the units that are drawn to make it."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.column import Column
from lmwidgets.errors import ModelError
from lmwidgets.fit.cases import Cases
from lmwidgets.fit.sample import Rows, Sample
from lmwidgets.memo import memoized_property
from lmwidgets.wording import count


class Chosen(NamedTuple):
    rows: Rows  # of the model's table; a row may come several times
    copies: Ints | None  # which of the drawn clusters each came with. A cluster that is drawn twice counts as two.


@dataclass(frozen=True, eq=False)
class Resample:
    chosen: Chosen
    response: Floats
    predictors: Rows  # the chosen rows, unless a column of them is shuffled


class Units:
    """What is drawn whole: single rows or cases, or the clusters that `codes` gives them."""

    def __init__(self, sample: Sample | Cases, codes: Ints | None = None, kind: str = "row", column: str = "") -> None:
        self.sample, self.codes, self.kind, self.column = sample, codes, kind, column
        self.count = sample.n if codes is None else int(codes.max()) + 1

    def describe(self, amount: int) -> str:
        """As in "50 rows" or "18 groups of Subject"."""
        return count(amount, self.kind) + (f" of {self.column}" if self.column else "")

    @property
    def rows(self) -> int:
        """How many `own` has."""
        return self.sample.n

    @memoized_property
    def own(self) -> Chosen:
        """The model's rows, each once."""
        return Chosen(self.sample.rows(), self.codes)

    def draw(self, amount: int, random: np.random.Generator) -> Chosen:
        """With replacement."""
        drawn = random.integers(self.count, size=amount)
        if self.codes is None:
            return Chosen(self.sample.rows(drawn), None)
        sizes = self._sizes[drawn]
        copies = np.repeat(np.arange(amount), sizes)
        within = np.arange(len(copies)) - (np.cumsum(sizes) - sizes)[copies]
        starts = np.cumsum(self._sizes) - self._sizes
        return Chosen(self.sample.rows(self._by_cluster[starts[drawn][copies] + within]), copies)

    @memoized_property
    def _sizes(self) -> Ints:
        assert self.codes is not None
        return np.bincount(self.codes)

    @memoized_property
    def _by_cluster(self) -> Ints:
        assert self.codes is not None
        return np.argsort(self.codes, kind="stable")


def shuffled(rows: Rows, name: str, random: np.random.Generator) -> Rows:
    """The same rows, with one column's values dealt out among them at random."""
    return Rows(rows.sample, _Shuffled(rows, name, random.permutation(rows.positions)), slice(None), rows.count)


@dataclass(frozen=True, eq=False)
class _Shuffled:
    rows: Rows
    name: str
    positions: Ints

    def __getitem__(self, name: str) -> Column:
        return self.rows.source[name].at(self.positions if name == self.name else self.rows.index)


def check_draws(draws: object, least: int = 1) -> int:
    if isinstance(draws, bool) or not isinstance(draws, Integral) or int(draws) < least:
        raise ModelError(f"draws= takes a whole number of {least} or more, not {draws!r}.")
    if int(draws) > limits.DRAWS:
        raise ModelError(f"{int(draws):,} draws are above the limit of {limits.DRAWS:,}.")
    return int(draws)


def check_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise ModelError(f"seed= must be a whole number that is not negative, not {seed!r}.")
    return int(seed)
