"""Which factors lie within others, as sites lie within regions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from lmwidgets.fit.design import Factor
from lmwidgets.fit.sample import Rows, Sample
from lmwidgets.spec.terms import Term, columns_in

Outers = dict[str, tuple[str, ...]]


def find_outers(sample: Sample, terms: Sequence[Term], factors: Mapping[str, Factor]) -> Outers:
    """For each nested factor, all of the factors that it lies within.

    The two signs are those that emmeans goes by: each of its levels occurs with just one level of the other, or the
    formula has it only in terms with the other, as in region/site.
    """
    if len(factors) < 2:
        return {}
    outers: dict[str, set[str]] = {name: set() for name in factors}
    for inner, outer in [*_stated(terms, factors), *_observed(sample, factors)]:
        if inner not in outers[outer]:  # of two factors that are the same, only one lies within the other
            for name, own in outers.items():
                if name == inner or inner in own:
                    own.update({outer}, outers[outer])
    return {inner: tuple(name for name in factors if name in own) for inner, own in outers.items() if own}


def _stated(terms: Sequence[Term], factors: Mapping[str, Factor]) -> list[tuple[str, str]]:
    always_with: dict[str, set[str]] = {}
    for term in terms:
        crossed = {variable.name for variable in term if variable.column in factors}
        for name in columns_in([term]):
            always_with[name] = always_with.get(name, crossed) & crossed
    return [
        (inner, outer)
        for inner in factors
        for outer in sorted(always_with[inner] - {inner})
        if inner not in always_with[outer]
    ]


def _observed(sample: Sample, factors: Mapping[str, Factor]) -> list[tuple[str, str]]:
    # The sizes of the levels, and then a few rows, rule out nearly every pair before any pass over the data.
    sizes = {name: sorted(factor.counts.tolist()) for name, factor in factors.items()}
    probe = sample.rows(sample.probe)
    return [
        (inner, outer)
        for inner in factors
        for outer in factors
        if (len(sizes[inner]) > len(sizes[outer]) or (sizes[inner] == sizes[outer] and inner != outer))
        and sizes[inner][-1] <= sizes[outer][-1]
        and _determines(factors[inner], factors[outer], [probe])
        and _determines(factors[inner], factors[outer], sample.chunks())
    ]


def _determines(inner: Factor, outer: Factor, chunks: Iterable[Rows]) -> bool:
    home = np.full(len(inner.levels), -1)
    for rows in chunks:
        inner_levels, outer_levels = inner.of(rows), outer.of(rows)
        is_new = home[inner_levels] < 0
        home[inner_levels[is_new]] = outer_levels[is_new]
        if (home[inner_levels] != outer_levels).any():
            return False
    return True
