"""Walks the tree of sub-models a term at a time, many nodes at once, leaving out the branches that cannot win.

This is branch and bound on the residual sum of squares, as in Furnival and Wilson (1974).

A node has kept or dropped each term so far, and still has all the later ones. It holds their rows of R⁻¹ and then
Q'y. Dropping a column projects its row out of the others, which never squares the condition number.

That needs independent columns. So the terms that take part in aliasing are settled first, by solving every choice
of them, and each choice is a root.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats, Ints, divide, invert_triangle, row_norms, triangle
from lmwidgets.errors import ModelError
from lmwidgets.fit.sub_models import members
from lmwidgets.least_squares.sub_models import SolvedSubModels
from lmwidgets.work import checkpoint

_BATCH_ELEMENTS = 2**18  # 2 MB, which stays in the processor's cache
_QUICK = 50_000  # nodes visited before the size of the rest is worth estimating
_SAMPLED = 128  # nodes at each level for that estimate, which need only be right in its order of magnitude
_WAY_OUT = "Use stepwise search (step), or lock some terms in with keep=."


@dataclass(frozen=True)
class Nodes:
    kept: Ints  # a bit for each of the tree's terms
    rank: Ints  # of the terms kept so far
    rss: Floats  # with all the later terms
    rows: Floats

    def __len__(self) -> int:
        return len(self.kept)

    def __getitem__(self, index: Ints | Bools | slice) -> Nodes:
        return Nodes(self.kept[index], self.rank[index], self.rss[index], self.rows[index])


class _Root(NamedTuple):
    """One node, before any term but the aliased ones is decided."""

    rank: int
    rss: float
    rows: Floats


# Given the least score that each node can reach with 0, 1, 2... more terms, says which nodes are worth following.
Pruning = Callable[[Nodes, Floats], "Bools | Ints"]


class Tree:
    """A model's score is its rss times a factor for its rank. The criterion is n·log(score) plus a constant."""

    def __init__(self, sub_models: SolvedSubModels, locked: int, criterion: str) -> None:
        self.sub_models, self.locked = sub_models, locked
        fit, free = sub_models.fit, sub_models.everything & ~locked
        if free.bit_count() > limits.SUBSET_TERMS:
            raise ModelError(
                f"A search of all subsets of {free.bit_count():,} terms would not finish; the limit is "
                f"{limits.SUBSET_TERMS}. {_WAY_OUT}"
            )
        # Perfect fits are told apart by their size, not by their rounding errors.
        self.floor = 0.0 if not fit.is_exact else 1e-20 * fit.total_squares
        self.factor = _factors(sub_models, criterion)
        self.aliased = self._aliased_terms(free)
        if count_models(sub_models, self.aliased) > limits.SUBSET_MODELS_BY_ENUMERATION:
            raise ModelError(
                f"{self.aliased.bit_count()} terms are aliased with each other, as when there are more columns than "
                f"rows, so a search of all subsets would not finish. {_WAY_OUT}"
            )
        self.order = self._strongest_first(free & ~self.aliased)
        self.positions = [*self.order, *members(self.aliased)]
        self.widths = np.array([len(sub_models.spans[at]) for at in self.order], dtype=np.intp)
        self.variance_bounds = self._variance_bounds()
        self.roots = self._make_roots()
        self.is_mostly_roots = len(self.roots) > 2 ** len(self.order)  # nearly all the work is in the roots

    def mask(self, kept: int) -> int:
        """A node's terms as the SolvedSubModels knows them."""
        return self.locked | sum(1 << self.positions[bit] for bit in members(kept))

    def _bits(self, mask: int) -> int:
        return sum(1 << bit for bit, at in enumerate(self.positions) if mask >> at & 1)

    def _aliased_terms(self, free: int) -> int:
        """Enough terms that, put first, leave no later column aliased."""
        sub_models, terms = self.sub_models, 0
        while sub_models.fit.rank < len(sub_models.precision):
            columns = sub_models.columns(self.locked | terms) + sub_models.columns(free & ~terms, intercept=False)
            aliased = {columns[at] for at in sub_models.solve(columns).aliased}
            more = sum(1 << at for at in members(free & ~terms) if not aliased.isdisjoint(sub_models.spans[at]))
            if not more:
                break
            terms |= more
        return terms

    def _root(self, chosen: int, order: list[int]) -> _Root:
        sub_models = self.sub_models
        base = sub_models.columns(self.locked | chosen)
        if sub_models.fit.rank < len(sub_models.precision):
            base = [base[at] for at in sub_models.solve(base).kept]
        later = [column for at in order for column in sub_models.spans[at]]
        upper = triangle(sub_models.matrix[:, [*base, *later, -1]])[len(base) :, len(base) :]
        width = len(later)
        rows = np.vstack([invert_triangle(upper[:width, :width]), upper[:width, -1]])
        rows[:-1] *= np.abs(sub_models.matrix[:, later]).max(axis=0, initial=0)[:, None]  # so that no square overflows
        return _Root(len(base), float(upper[width:, -1] @ upper[width:, -1]), rows)

    def _strongest_first(self, free: int) -> list[int]:
        """The reverse of backward elimination, so that the branches which drop a needed term end early."""
        left, order = list(members(free)), []
        rows = self._root(self.aliased, left).rows[None]
        while left:
            widths = np.array([len(self.sub_models.spans[at]) for at in left])
            starts = np.cumsum(widths) - widths
            squares, variances = _squares_and_variances(rows)
            cost_per_column = np.add.reduceat(squares[0] / variances[0], starts) / widths
            weakest = int(cost_per_column.argmin())
            span = np.arange(starts[weakest], starts[weakest] + widths[weakest])
            _, rows = _drop(np.concatenate([rows[:, span], np.delete(rows, span, axis=1)], axis=1), len(span))
            order.append(left.pop(weakest))
        return order[::-1]

    def _variance_bounds(self) -> list[Floats]:
        """For each level, a diagonal matrix that exceeds the covariance of the later coefficients in every node.

        Dropping columns only shrinks that covariance, so the fullest root's serves for all.
        """
        rows = self._root(self.aliased, self.order).rows[:-1]
        sizes = row_norms(rows)
        unit = rows / sizes[:, None]
        correlations = unit @ unit.T
        return [
            sizes[start:] ** 2 * (np.linalg.eigvalsh(correlations[start:, start:]).max(initial=1) + 1e-6)
            for start in np.append(0, np.cumsum(self.widths))
        ]

    def _make_roots(self) -> list[int]:
        """Every choice of the aliased terms that marginality allows."""
        choices = [0]
        for at in members(self.aliased):
            needed = self.sub_models.margins[at] & self.aliased
            choices += [choice | 1 << at for choice in choices if not needed & ~choice]
        return choices

    def _root_batches(self) -> Iterator[tuple[Nodes, float]]:
        size = max(1, min(1024, _BATCH_ELEMENTS // (int(self.widths.sum()) + 1) ** 2))
        for start in range(0, len(self.roots), size):
            checkpoint()
            choices = self.roots[start : start + size]
            rank, rss, rows = map(np.array, zip(*(self._root(choice, self.order) for choice in choices), strict=True))
            kept = np.array([self._bits(choice) for choice in choices], dtype=np.int64)
            yield Nodes(kept, rank, rss, rows), len(choices) / len(self.roots)

    def leaves(self, prune: Pruning, reports: bool = True) -> Iterator[tuple[Nodes, Floats]]:
        """Batches of the models that `prune` lets through, with their scores. It may grow stricter meanwhile."""
        done, visited = 0.0, 0
        for roots, root_share in self._root_batches():
            stack = [(roots, 0, root_share)]
            while stack:
                nodes, level, share = stack.pop()
                checkpoint(done if reports else None)
                if reports and visited < _QUICK <= visited + len(nodes):
                    self._refuse_if_endless(prune)
                visited += len(nodes)
                is_leaf = level == len(self.order)
                if is_leaf and not (self.sub_models.intercept or self.locked):
                    nodes = nodes[nodes.kept != 0]
                bounds = self._bounds(nodes, level)
                chosen = prune(nodes, bounds)
                nodes = nodes[chosen]
                if is_leaf or not len(nodes):
                    done += share
                    if len(nodes):
                        yield nodes, bounds[chosen, 0]
                    continue
                nodes = self._branch(nodes, level)
                pieces = min(1 + nodes.rows.size // _BATCH_ELEMENTS, max(len(nodes), 1))
                stack += [(nodes[at::pieces], level + 1, share / pieces) for at in range(pieces)]

    def size(self, prune: Pruning) -> float:
        """About how many nodes a walk would visit, from following a random few at each level (Knuth, 1975)."""
        random = np.random.default_rng(0)
        nodes, share = next(self._root_batches())
        scale, total = 1 / share, len(nodes) / share
        for level in range(len(self.order)):
            nodes = nodes[prune(nodes, self._bounds(nodes, level))]
            scale *= max(len(nodes) / _SAMPLED, 1)
            nodes = self._branch(nodes[random.permutation(len(nodes))[:_SAMPLED]], level)
            total += scale * len(nodes)
        return total

    def _refuse_if_endless(self, prune: Pruning) -> None:
        if self.size(prune) > limits.SUBSET_NODES:
            raise ModelError(
                f"So many subsets fit about equally well that a search of all would not finish. {_WAY_OUT}"
            )

    def _bounds(self, nodes: Nodes, level: int) -> Floats:
        """Dropping m of the later terms costs at least as much as dropping the mth cheapest alone.

        It also costs at least the m smallest `shares` together, which says more when the columns are little correlated.
        """
        widths = self.widths[level:]
        squares, variances = _squares_and_variances(nodes.rows)
        costs, shares = squares / variances, squares / self.variance_bounds[level]
        if costs.shape[1] > len(widths):
            starts = np.cumsum(widths) - widths
            costs, shares = np.maximum.reduceat(costs, starts, axis=1), np.add.reduceat(shares, starts, axis=1)
        rss = np.empty((len(nodes), len(widths) + 1))
        least_costs = np.maximum(np.sort(costs), np.sort(shares).cumsum(axis=1))  # of dropping 1, 2... terms
        rss[:, :-1], rss[:, -1] = least_costs[:, ::-1], 0  # of keeping 0, 1... and all of them
        rss += nodes.rss[:, None]
        ranks = nodes.rank[:, None] + np.append(0, np.cumsum(np.sort(widths)))
        return np.maximum(rss, self.floor) * self.factor[ranks]

    def _branch(self, nodes: Nodes, level: int) -> Nodes:
        width, at = int(self.widths[level]), self.order[level]
        settled = self._bits(self.aliased) | (1 << level) - 1
        margins = self._bits(self.sub_models.margins[at]) & settled
        containers = self._bits(self.sub_models.containers[at])
        keeping = nodes[nodes.kept & margins == margins] if margins else nodes
        dropping = nodes[nodes.kept & containers == 0] if containers else nodes
        cost, rows = _drop(dropping.rows, width)
        return Nodes(
            np.concatenate([keeping.kept | 1 << level, dropping.kept]),
            np.concatenate([keeping.rank + width, dropping.rank]),
            np.concatenate([keeping.rss, dropping.rss + cost]),
            np.concatenate([keeping.rows[:, width:], rows]),
        )


def _factors(sub_models: SolvedSubModels, criterion: str) -> Floats:
    """What multiplies the rss at each rank: 1 or more, and infinite where the criterion is undefined."""
    n, ranks = sub_models.fit.n, np.arange(len(sub_models.precision) + 1)
    if criterion == "adj_r2":
        factors = divide(n, np.maximum(n - ranks, 0))
    else:
        penalties = sub_models.criterion(criterion, 1.0, ranks)
        factors = np.exp((penalties - penalties[0]) / n)
    return np.where(np.isnan(factors), np.inf, factors)


def _squares_and_variances(rows: Floats) -> tuple[Floats, Floats]:
    """Of each node's later coefficients. Their ratio is what dropping that column alone would add to the rss."""
    columns = rows[:, :-1]
    return np.einsum("nij,nj->ni", columns, rows[:, -1]) ** 2, np.einsum("nij,nij->ni", columns, columns)


def _drop(rows: Floats, width: int) -> tuple[Floats, Floats]:
    """What dropping the first columns adds to each node's rss, and the rows that remain."""
    first, rest = rows[:, :width].swapaxes(1, 2), rows[:, width:]
    basis = first / np.linalg.norm(first, axis=1, keepdims=True) if width == 1 else np.linalg.qr(first)[0]
    shares = rest @ basis
    along = shares * basis.swapaxes(1, 2) if width == 1 else shares @ basis.swapaxes(1, 2)
    return (shares[:, -1] ** 2).sum(axis=1), np.subtract(rest, along, out=along)


def count_models(sub_models: SolvedSubModels, free: int) -> int:
    """How many choices among the `free` terms respect marginality."""

    @cache
    def count(mask: int) -> int:
        at = next((at for at in members(mask) if sub_models.containers[at] & mask), None)
        if at is None:
            return 1 << mask.bit_count()
        rest = mask & ~(1 << at)
        return count(rest) + count(rest & ~sub_models.containers[at])

    return count(free)
