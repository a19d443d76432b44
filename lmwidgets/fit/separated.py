"""Where separation puts the fit at a limit, so that an average or a held value can stay clear of it.

Means are averaged on the link's scale. One level with no events would make them all infinite, and draw every other
predictor as flat, however well it is estimated.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations
from operator import methodcaller

import numpy as np
import pandas as pd

from lmwidgets.fit.design import Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.terms import columns_in

Cell = dict[str, int]  # a level of each of some factors


class Separated:
    """Of a fit with infinite estimates."""

    def __init__(self, fit: Fit, groups: Mapping[str, Factor], covariates: Collection[str]) -> None:
        self._sizes = {name: len(group.levels) for name, group in groups.items()}
        self.cells: list[Cell] = []  # those whose rows are all separated, and that lie in no larger one of the kind
        self.finite_at: dict[str, float] = {}  # the value of each covariate that has only one in the other rows
        is_separated = fit.sample.gather(fit.is_separated)
        if is_separated.all():
            return
        for names in _crossings(fit, groups):
            levels = [fit.sample.gather(groups[name].of) for name in names]
            is_wholly = pd.Series(is_separated).groupby(levels).all()
            for cell in is_wholly[is_wholly].index.to_frame().to_numpy().tolist():
                own = dict(zip(names, cell, strict=True))
                if not any(larger.items() <= own.items() for larger in self.cells):
                    self.cells.append(own)
        for name in covariates:
            values = fit.sample.gather(methodcaller("numbers", name))[~is_separated]
            if not np.ptp(values):
                self.finite_at[name] = float(values[0])

    def left_out(self, averaged: Collection[str]) -> dict[str, list[int]]:
        """The levels that an average over some factors must do without, to meet none of the cells.

        A level goes for every setting alike, so that what is compared is averaged over the same levels. Of a cell's
        factors, the one with the most levels left gives one up, and none gives up its last.
        """
        lost: dict[str, list[int]] = {name: [] for name in self._sizes if name in averaged}
        for cell in self.cells:
            left = {name: self._sizes[name] - len(lost[name]) for name in cell if name in lost}
            if max(left.values(), default=0) > 1 and not any(cell[name] in lost[name] for name in left):
                name = max(left, key=left.__getitem__)
                lost[name].append(cell[name])
        return {name: sorted(levels) for name, levels in lost.items() if levels}


def _crossings(fit: Fit, groups: Collection[str]) -> Iterator[tuple[str, ...]]:
    """Each set of groups that share a term, the smallest first."""
    terms = [[name for name in groups if name in columns_in([term])] for term in fit.formula.terms]
    for size in range(1, max(map(len, terms), default=0) + 1):
        yield from dict.fromkeys(names for term in terms for names in combinations(term, size))
