"""Finds the best sub-models of a least-squares fit, without solving most of the others."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats, Ints
from lmwidgets.fit.measures import CRITERIA, RANKINGS
from lmwidgets.least_squares.branch_and_bound import Nodes, Tree, count_models
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.least_squares.squares import adjusted_r2
from lmwidgets.least_squares.sub_models import SolvedSubModels
from lmwidgets.stats.selection.subsets import Goodness, Scored, SubsetFinder, check_any_ranked, finder_of

_SLACK = 1 + 1e-11  # so that rounding never cuts off a tie
_BEAM_WIDTH = 24  # nodes followed at each level by the first, rough search; it affects the speed and never the result
_NEGLIGIBLE = 100  # this far behind the best, 2^40 models weigh less than 1e-9 together


class _Leaf(NamedTuple):
    """A sub-model that the search has reached."""

    score: float
    mask: int  # of its terms
    rank: int
    rss: float


class BranchAndBound(SubsetFinder):
    RANKINGS = RANKINGS
    GOODNESS = Goodness("adj_r2", "Adj. R²")
    sub_models: SolvedSubModels

    def describe_limit(self) -> str:
        return f"The limit is {limits.SUBSET_TERMS} terms, apart from those locked in."

    def count(self, locked: int) -> int:
        models = count_models(self.sub_models, self.sub_models.everything & ~locked)
        return models if self.sub_models.intercept or locked else models - 1  # one with no column at all is no model

    def best(self, criterion: str, locked: int, how_many: int) -> list[Scored]:
        tree = Tree(self.sub_models, locked, criterion)
        return _scored(tree, criterion, _best(tree, how_many))

    def best_of_each_size(self, criterion: str, locked: int) -> list[Scored]:
        tree = Tree(self.sub_models, locked, criterion)
        return _scored(tree, criterion, _best_of_each_size(tree))

    def weights_over_all(self, criterion: str, locked: int) -> Floats | None:
        tree, n = Tree(self.sub_models, locked, criterion), self.fit.n
        leaves = _best(tree, 1)
        check_any_ranked(self.fit, leaves)
        least = leaves[0].score
        limit = least * math.exp(_NEGLIGIBLE / n)

        def carries_weight(_: Nodes, bounds: Floats) -> Bools:
            return bounds.min(axis=1) <= limit

        if tree.size(carries_weight) > limits.WEIGHED_SUBSETS:
            return None
        total, sums = 0.0, np.zeros(len(tree.positions))
        for nodes, scores in tree.leaves(carries_weight):
            weights = (least / scores) ** (n / 2)
            total += weights.sum()
            sums += [weights @ (nodes.kept >> bit & 1) for bit in range(len(sums))]
        shares = np.ones(len(self.sub_models.terms))
        shares[tree.positions] = np.minimum(sums / total, 1)
        return shares


finder_of.register(LeastSquares, BranchAndBound)


def _best(tree: Tree, best: int) -> list[_Leaf]:
    """A beam search goes down the tree first, so that the full walk starts with a tight limit."""
    best_so_far: list[_Leaf] = []
    limit = float(np.finfo(float).max)

    def within_limit(_: Nodes, bounds: Floats) -> Bools:
        return bounds.min(axis=1) <= limit

    def in_beam(_: Nodes, bounds: Floats) -> Ints:
        least = bounds.min(axis=1)
        order = least.argsort()[: _BEAM_WIDTH + best]
        return order[least[order] <= limit]

    for prune in (within_limit,) if tree.is_mostly_roots else (in_beam, within_limit):
        for nodes, scores in tree.leaves(prune, reports=prune is within_limit):
            cut = np.sort(scores)[:best][-1] * _SLACK
            leaves = [*best_so_far, *_as_leaves(tree, nodes, scores, scores <= cut)]
            best_so_far = sorted({leaf.mask: leaf for leaf in leaves}.values(), key=_ranking)[:best]
            if len(best_so_far) == best:
                limit = best_so_far[-1].score * _SLACK
    return best_so_far


def _best_of_each_size(tree: Tree) -> list[_Leaf]:
    best_of_size: dict[int, _Leaf] = {}
    limit = np.full(len(tree.positions) + 1, np.finfo(float).max / 2)

    def excess(nodes: Nodes, bounds: Floats) -> Floats:
        return bounds - limit[np.bitwise_count(nodes.kept)[:, None] + np.arange(bounds.shape[1])] * _SLACK

    def within_limit(nodes: Nodes, bounds: Floats) -> Bools:
        return excess(nodes, bounds).min(axis=1) <= 0

    def in_beam(nodes: Nodes, bounds: Floats) -> Ints:
        sizes = np.bitwise_count(nodes.kept)
        order = np.lexsort((bounds[:, 0], sizes))
        place = np.arange(len(order)) - np.searchsorted(sizes[order], sizes[order])
        return order[(place < _BEAM_WIDTH // 3) & within_limit(nodes, bounds)[order]]

    for prune in (within_limit,) if tree.is_mostly_roots else (in_beam, within_limit):
        for nodes, scores in tree.leaves(prune, reports=prune is within_limit):
            sizes = np.bitwise_count(nodes.kept)
            np.minimum.at(limit, sizes, scores)
            for leaf in _as_leaves(tree, nodes, scores, scores <= limit[sizes] * _SLACK):
                size = leaf.mask.bit_count()
                best_of_size[size] = min(best_of_size.get(size, leaf), leaf, key=_ranking)
    return [best_of_size[size] for size in sorted(best_of_size)]


def _as_leaves(tree: Tree, nodes: Nodes, scores: Floats, chosen: Bools) -> list[_Leaf]:
    columns = (each[chosen].tolist() for each in (scores, nodes.kept, nodes.rank, nodes.rss))
    return [_Leaf(value, tree.mask(kept), rank, rss) for value, kept, rank, rss in zip(*columns, strict=True)]


def _ranking(leaf: _Leaf) -> tuple[float, int]:
    """Of models that differ only by rounding, as aliased ones do, the one with the earlier terms comes first."""
    return float(f"{leaf.score:.12g}"), leaf.mask


def _scored(tree: Tree, criterion: str, leaves: list[_Leaf]) -> list[Scored]:
    if not leaves:
        return []
    sub_models, fit = tree.sub_models, tree.sub_models.fit
    scores, _, rank, rss = (np.array(values) for values in zip(*leaves, strict=True))
    total = fit.total_squares
    rss = np.where(rank == fit.design.intercept_columns, total, np.where(rss <= tree.floor, 0.0, rss))
    adjusted = adjusted_r2(rss, total, fit.n, rank, sub_models.intercept)
    if criterion == "adj_r2":
        delta = adjusted - adjusted.max()
    else:
        delta = fit.n * np.log(scores / scores.min())
        delta = np.where(rss.all() | (rss == 0), delta, np.inf)
    columns = {"df_resid": fit.n - rank, "r2": 1 - rss / total, "adj_r2": adjusted}
    columns |= {name: sub_models.criterion(name, rss, rank) for name in CRITERIA}
    return [
        Scored(leaf.mask, {name: values[at].item() for name, values in columns.items()}, float(delta[at]))
        for at, leaf in enumerate(leaves)
    ]
