"""Puts fits on the rows that they share, and finds out whether one's columns lie within another's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from lmwidgets.arrays import Floats, Index, Ints
from lmwidgets.data.column import Labels, Numbers
from lmwidgets.data.rowset import RowSet
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.spec.terms import columns_in
from lmwidgets.stats.fit_stats import why_not_comparable
from lmwidgets.work import checkpoint

_ROUNDING = 1e-9  # the share of a vector's length that may lie outside a span that holds it


@dataclass(frozen=True, eq=False)
class Aligned:
    """A fit on the shared rows. `order` lists them, by position in its table, as the other fits do."""

    fit: Fit
    order: Ints | None = None  # None where the tables' rows correspond by position

    def rows(self, part: slice) -> Rows:
        return self.fit.sample.rows(part) if self.order is None else self.fit.sample.rows_at(self.order[part])

    @property
    def index(self) -> Index:
        return self.rows(slice(None)).index


def align(fits: Sequence[Fit]) -> list[Aligned]:
    """Rows correspond by position if the frames have the same index, and otherwise by index label."""
    first = fits[0].table
    if all(fit.table is first or fit.table.index.equals(first.index) for fit in fits):
        if all(fit.inclusion.rows == fits[0].inclusion.rows for fit in fits):
            return [Aligned(fit) for fit in fits]
        masks = [fit.inclusion.rows.mask(first.length) for fit in fits if fit.inclusion.rows]
        shared = RowSet.from_mask(reduce(np.logical_and, masks))
        return [Aligned(_on_rows(fit, shared)) for fit in fits]
    if not all(fit.table.index.is_unique for fit in fits):
        raise ModelError(
            "The models come from different frames whose index repeats, so their rows cannot be matched. "
            "Fit them to one frame, with subset= to choose rows."
        )
    used = [fit.table.index[fit.sample.rows().index] for fit in fits]
    labels = reduce(lambda left, right: left[left.isin(right)], used)
    orders = [fit.table.index.get_indexer(labels) for fit in fits]
    return [Aligned(_on_rows(fit, RowSet.from_positions(at)), at) for fit, at in zip(fits, orders, strict=True)]


def _on_rows(fit: Fit, rows: RowSet) -> Fit:
    if not rows:
        raise ModelError("The models have no row in common, so they cannot be compared. Fit them to the same rows.")
    try:
        return fit if rows.count == fit.n else fit.refit(replace(fit.spec, mask=rows))
    except ModelError as error:
        raise ModelError(f"{fit.formula.text} cannot be fitted to the {rows.count:,} shared rows. {error}") from None


def why_apart(first: Aligned, second: Aligned) -> str | None:
    """Why the likelihoods of two fits say nothing about each other."""
    if reason := why_not_comparable(first.fit, second.fit):
        return reason
    if not _same_columns(first, second, first.fit.response.columns):
        return f"their frames have different values of {first.fit.response.label} in the same rows"
    if first.fit.spec.weights and not _same_columns(first, second, [first.fit.spec.weights]):
        return "their weights differ"
    return None


def _same_columns(first: Aligned, second: Aligned, names: Sequence[str]) -> bool:
    if first.fit.table is second.fit.table:
        return True
    for name in names:
        one, other = first.fit.table[name], second.fit.table[name]
        if isinstance(one, Labels) and isinstance(other, Labels):
            recode = np.array([other.code_of.get(level, -1) for level in one.levels])
            if not np.array_equal(recode[one.codes[first.index]], other.codes[second.index]):
                return False
        elif isinstance(one, Numbers) and isinstance(other, Numbers):
            if not np.array_equal(one.stored[first.index], other.stored[second.index]):
                return False
        else:
            return False
    return True


def is_within(small: Aligned, large: Aligned) -> bool:
    """Whether every column of `small`, and the gap between their offsets, is a combination of those of `large`."""
    if small.fit.link.name != large.fit.link.name:
        return False
    if small.fit.rank > large.fit.rank or _fits_better(small.fit, large.fit):
        return False
    if not large.fit.has_random_terms_of(small.fit, large.rows(slice(None)), small.rows(slice(None))):
        return False
    small, large = (replace(each, fit=each.fit.without_random_terms) for each in (small, large))
    if not _absorbs_offsets(small, large):
        return False
    if _has_terms_of(large, small):
        return True
    # If a random combination of the columns lies within, they all do.
    probes = np.linalg.qr(np.random.default_rng(0).normal(size=(small.fit.rank, 2)))[0].T
    shares = sum(probes @ inner @ outer.T for inner, outer in _bases(small, large))
    outside = sum(((probes @ inner - shares @ outer) ** 2).sum() for inner, outer in _bases(small, large))
    return bool(outside**0.5 <= _ROUNDING + _blur(small.fit) + _blur(large.fit))


def offset_effects(small: Aligned, large: Aligned) -> Floats:
    """What the smaller fit's offset has more than the larger one's, in the coordinates of the larger one's Q."""
    return sum((basis @ gap for gap, basis in _offset_gaps(small, large)), np.zeros(large.fit.rank))


def _absorbs_offsets(small: Aligned, large: Aligned) -> bool:
    """So y ~ offset(x) lies within y ~ x, of which it fixes the slope."""
    effects = offset_effects(small, large)
    outside = sum(((gap - effects @ basis) ** 2).sum() for gap, basis in _offset_gaps(small, large))
    return bool(outside**0.5 <= (_ROUNDING + _blur(large.fit)) * np.linalg.norm(effects))


def _offset_gaps(small: Aligned, large: Aligned) -> Iterator[tuple[Floats, Floats]]:
    """The difference of the offsets and the larger fit's Q', some rows at a time. Nothing, if they are the same."""
    offsets = small.fit.formula.offsets
    if set(offsets) == set(large.fit.formula.offsets) and _same_columns(small, large, columns_in([offsets])):
        return
    for inner, outer, scale in _chunks(small, large):
        yield (small.fit.offset(inner) - large.fit.offset(outer)) * scale, large.fit.orthonormal(outer) * scale


def _fits_better(small: Fit, large: Fit) -> bool:
    """By more than rounding, which a model within another cannot, unless they maximise penalised likelihoods."""
    if large.spec.firth:
        return False
    return small.measures()["log_lik"] > large.measures()["log_lik"] + 1e-4 * small.n


def beyond(small: Aligned, large: Aligned) -> Floats:
    """An orthonormal basis, in the coordinates of the larger fit's Q, of what the smaller one lacks."""
    if _has_terms_of(large, small) and small.fit.formula.intercept == large.fit.formula.intercept:
        models = large.fit.sub_models([small.fit.formula.terms])
        return models.beyond(models.mask(small.fit.formula.terms))
    shares = sum(outer @ inner.T for inner, outer in _bases(small, large))
    return np.linalg.qr(shares, mode="complete")[0][:, small.fit.rank :]


def _has_terms_of(large: Aligned, small: Aligned) -> bool:
    inner, outer = small.fit, large.fit
    return (
        inner.formula.intercept <= outer.formula.intercept
        and set(map(frozenset, inner.formula.terms)) <= set(map(frozenset, outer.formula.terms))
        and all(f.settings.merged == outer.spec.settings(f.name).merged for f in inner.design.factors.values())
        and _same_columns(small, large, columns_in(inner.formula.terms))
    )


def _bases(small: Aligned, large: Aligned) -> Iterator[tuple[Floats, Floats]]:
    """Both fits' Q', some rows at a time."""
    for inner, outer, scale in _chunks(small, large):
        yield small.fit.orthonormal(inner) * scale, large.fit.orthonormal(outer) * scale


def _chunks(small: Aligned, large: Aligned) -> Iterator[tuple[Rows, Rows, Floats | float]]:
    """The same rows of both fits, with the roots of the weights under which the larger one's Q is orthonormal."""
    size = min(small.fit.chunk, large.fit.chunk)
    for start in range(0, small.fit.n, size):
        checkpoint()
        inner, outer = (each.rows(slice(start, start + size)) for each in (small, large))
        weights = large.fit.working_weights(outer)
        yield inner, outer, 1.0 if weights is None else np.sqrt(weights)


def _blur(fit: Fit) -> float:
    """How far the rounding of the columns can turn their span."""
    return min(fit.decomposition.magnified(np.maximum(fit.decomposition.precision, 1e-15)), 1e-3)
