"""The best sub-models of a fit, the best of each size, and the terms' summed Akaike weights. All are exact."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats, Ints
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.measures import CRITERIA, RANKINGS
from lmwidgets.least_squares.branch_and_bound import Nodes, Tree, count_models
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.least_squares.squares import adjusted_r2
from lmwidgets.spec.spec import Search, Spec
from lmwidgets.spec.terms import Term, term_text

_SLACK = 1 + 1e-11  # so that rounding never cuts off a tie
_BEAM_WIDTH = 24  # nodes followed at each level by the first, rough search; it affects the speed and never the result
_NEGLIGIBLE = 100  # this far behind the best, 2^40 models weigh less than 1e-9 together


class _Leaf(NamedTuple):
    """A sub-model that the search has reached."""

    score: float
    mask: int  # of its terms
    rank: int
    rss: float


@dataclass(frozen=True)
class Subset:
    terms: tuple[Term, ...]
    spec: Spec  # carries the search
    df_resid: int
    rss: float
    r2: float
    adj_r2: float
    aic: float
    aicc: float
    bic: float
    delta: float  # in the criterion, from the best of all models
    weight: float  # the Akaike weight among the models listed; NaN when ranking by adjusted R²


@dataclass(frozen=True)
class Subsets:
    models: tuple[Subset, ...]
    terms: tuple[Term, ...]  # all that there were to choose from
    locked: tuple[Term, ...]
    criterion: str
    rows: int
    searched: int  # how many models marginality and the locks allow


@dataclass(frozen=True)
class TermWeights:
    terms: tuple[Term, ...]
    weights: Floats
    criterion: str
    rows: int
    summed: int  # over this many of the best models...
    searched: int  # ...of this many
    missing: float  # the most that the others can weigh, as a share of the whole


def best_subsets(fit: LeastSquares, criterion: str = "aicc", best: int = 10, keep: Sequence[Term] = ()) -> Subsets:
    """The best sub-models, best first."""
    tree = _tree(fit, criterion, keep)
    search = _search(fit, "subsets", criterion, best=_check_best(best), keep=tuple(map(term_text, keep)))
    return _describe(tree, criterion, _best(tree, int(best)), search)


def best_by_size(fit: LeastSquares, criterion: str = "aicc", keep: Sequence[Term] = ()) -> Subsets:
    """The best sub-model with each number of terms, smallest first."""
    tree = _tree(fit, criterion, keep)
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
    search = _search(fit, "best_by_size", criterion, keep=tuple(map(term_text, keep)))
    return _describe(tree, criterion, [best_of_size[size] for size in sorted(best_of_size)], search)


def term_weights(
    fit: LeastSquares, criterion: str = "aicc", keep: Sequence[Term] = (), best: int | None = None
) -> TermWeights:
    """Each term's Akaike weights, summed over all sub-models or over the `best` few.

    Where too many models carry weight to visit them all, the sum is over the best thousand. The result says so.
    """
    tree = _tree(fit, one_of("criterion", criterion, CRITERIA), keep)
    sub_models, searched = tree.sub_models, _searched(tree)
    leaves = _best(tree, 1 if best is None else _check_best(best))
    least = leaves[0].score
    limit = least * math.exp(_NEGLIGIBLE / fit.n)

    def carries_weight(_: Nodes, bounds: Floats) -> Bools:
        return bounds.min(axis=1) <= limit

    if best is None and tree.size(carries_weight) <= limits.WEIGHED_SUBSETS:
        total, sums = 0.0, np.zeros(len(tree.positions))
        for nodes, scores in tree.leaves(carries_weight):
            weights = (least / scores) ** (fit.n / 2)
            total += weights.sum()
            sums += [weights @ (nodes.kept >> bit & 1) for bit in range(len(sums))]
        shares = np.ones(len(sub_models.terms))
        shares[tree.positions] = np.minimum(sums / total, 1)
        return TermWeights(sub_models.terms, shares, criterion, fit.n, searched, searched, 0.0)
    if best is None:
        leaves = _best(tree, limits.BEST_SUBSETS)
    weights = (least / np.array([leaf.score for leaf in leaves])) ** (fit.n / 2)
    has_term = np.array([[leaf.mask >> at & 1 for at in range(len(sub_models.terms))] for leaf in leaves])
    others = (searched - len(leaves)) * weights[-1]
    shares, missing = weights @ has_term / weights.sum(), float(others / (others + weights.sum()))
    return TermWeights(sub_models.terms, shares, criterion, fit.n, len(leaves), searched, missing)


def listing_of(subsets: Subsets) -> dict[str, Any]:
    """Plain values from which `picked` can tell where a row of the table came from."""
    search = subsets.models[0].spec.search
    assert search
    ranking = "\n".join(_signature(model.terms) for model in subsets.models)
    return dict(search.arguments) | {"call": search.call, "among": search.start.formula.text, "ranking": ranking}


def picked(fit: LeastSquares, terms: Sequence[Term], listing: Mapping[str, Any], criterion: str | None) -> Spec:
    """A sub-model from a table that has this `listing`; or, if it is not in one of this fit's, one named by hand."""
    ranking = listing.get("ranking", "").split("\n")
    if listing.get("among") == fit.formula.text and _signature(terms) in ranking:
        options = {name: listing[name] for name in ("best", "keep") if name in listing}
        search = _search(fit, listing["call"], listing["criterion"], **options)
        return search.taking(terms, ranking.index(_signature(terms)))
    arguments = () if criterion is None else (("criterion", one_of("criterion", criterion, RANKINGS)),)
    judged = RANKINGS[criterion] if criterion else ""
    return Search("submodel", arguments, fit.spec, "a choice by hand", judged, fit.n, fit.formula).taking(terms)


def _signature(terms: Sequence[Term]) -> str:
    return " + ".join(map(term_text, terms))


def _search(fit: LeastSquares, call: str, criterion: str, **options: Hashable) -> Search:
    arguments = (("criterion", criterion), *options.items())
    return Search(call, arguments, fit.spec, "a search of all subsets", RANKINGS[criterion], fit.n, fit.formula)


def _check_best(best: object) -> int:
    if not isinstance(best, Integral) or not 1 <= int(best) <= limits.BEST_SUBSETS:
        raise ModelError(f"best= must be a whole number from 1 to {limits.BEST_SUBSETS:,}, not {best!r}.")
    return int(best)


def _tree(fit: LeastSquares, criterion: str, keep: Sequence[Term]) -> Tree:
    sub_models = fit.sub_models()
    return Tree(sub_models, sub_models.locked(keep), one_of("criterion", criterion, RANKINGS))


def _searched(tree: Tree) -> int:
    sub_models = tree.sub_models
    models = count_models(sub_models, sub_models.everything & ~tree.locked)
    return models if sub_models.intercept or tree.locked else models - 1  # one with no column at all is no model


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
    if not best_so_far:
        raise _too_few_rows(tree)
    return best_so_far


def _too_few_rows(tree: Tree) -> ModelError:
    return ModelError(
        f"{tree.sub_models.fit.n:,} rows are too few to rank any of these models. Lock fewer terms, or add rows."
    )


def _as_leaves(tree: Tree, nodes: Nodes, scores: Floats, chosen: Bools) -> list[_Leaf]:
    columns = (each[chosen].tolist() for each in (scores, nodes.kept, nodes.rank, nodes.rss))
    return [_Leaf(value, tree.mask(kept), rank, rss) for value, kept, rank, rss in zip(*columns, strict=True)]


def _ranking(leaf: _Leaf) -> tuple[float, int]:
    """Of models that differ only by rounding, as aliased ones do, the one with the earlier terms comes first."""
    return float(f"{leaf.score:.12g}"), leaf.mask


def _describe(tree: Tree, criterion: str, leaves: list[_Leaf], search: Search) -> Subsets:
    if not leaves:
        raise _too_few_rows(tree)
    sub_models, fit = tree.sub_models, tree.sub_models.fit
    scores, _, rank, rss = (np.array(values) for values in zip(*leaves, strict=True))
    total = fit.total_squares
    rss = np.where(rank == fit.design.intercept_columns, total, np.where(rss <= tree.floor, 0.0, rss))
    adjusted = adjusted_r2(rss, total, fit.n, rank, sub_models.intercept)
    if criterion == "adj_r2":
        delta, weights = adjusted - adjusted.max(), np.full(len(leaves), np.nan)
    else:
        delta = fit.n * np.log(scores / scores.min())
        delta = np.where(rss.all() | (rss == 0), delta, np.inf)
        weights = np.exp(-delta / 2) / np.exp(-delta / 2).sum()
    criteria = (sub_models.criterion(name, rss, rank) for name in CRITERIA)
    numbers = np.array([rss, 1 - rss / total, adjusted, *criteria, delta, weights]).T.tolist()
    specs = [search.taking(sub_models.terms_in(leaf.mask), pick) for pick, leaf in enumerate(leaves)]
    models = tuple(
        Subset(sub_models.terms_in(leaf.mask), spec, fit.n - leaf.rank, *values)
        for leaf, spec, values in zip(leaves, specs, numbers, strict=True)
    )
    return Subsets(models, sub_models.terms, sub_models.terms_in(tree.locked), criterion, fit.n, _searched(tree))
