"""The compact letter display: two levels share a letter exactly when they were not found to differ."""

from __future__ import annotations

from dataclasses import dataclass
from string import ascii_letters
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lmwidgets.arrays import Bools
from lmwidgets.errors import ModelError
from lmwidgets.stats.groups.grid import Grid
from lmwidgets.stats.groups.means import Means, means_on
from lmwidgets.stats.groups.pairwise import Pairs, pairs_on
from lmwidgets.stats.inference import check_level
from lmwidgets.stats.scales import BackTransform
from lmwidgets.wording import listing, percent
from lmwidgets.work import checkpoint


@dataclass(frozen=True, eq=False)
class Letters:
    text: NDArray[Any]  # shaped like the means; empty for a level that could not be tested
    members: tuple[Bools, ...]  # for each family, letters × levels: for drawing bars when the letters are many
    notes: tuple[str, ...] = ()


def lettered_means(grid: Grid, adjust: str, back_transform: BackTransform, level: float) -> tuple[Means, Letters]:
    pairs = pairs_on(grid, adjust, None, False, level)
    means = means_on(grid, back_transform, level)
    return means, letters(means, pairs, level)


def letters(means: Means, pairs: Pairs, level: float = 0.95) -> Letters:
    """Letters from the tests at 1 − `level`, starting with 'a' at the lowest mean of each family."""
    levels, alpha = len(pairs.labels[-1]), 1 - check_level(level)
    if len(pairs.level) < levels * (levels - 1) // 2:
        raise ModelError("Letters need every pair to be compared, and not only those with a control. Use 'tukey'.")
    estimates = means.estimate.reshape(-1, levels)
    text, families = np.empty(estimates.shape, dtype=object), []
    for family, (estimate, tests) in enumerate(zip(estimates, pairs.p_value.reshape(len(estimates), -1), strict=True)):
        p_value = np.full((levels, levels), np.nan)
        p_value[pairs.level, pairs.versus] = p_value[pairs.versus, pairs.level] = tests
        shown = np.flatnonzero(~np.isnan(estimate) & ~np.isnan(p_value).all(axis=1))
        shown = shown[np.argsort(estimate[shown], kind="stable")]
        cover = cover_with_cliques(~(p_value[np.ix_(shown, shown)] < alpha))
        members = np.zeros((len(cover), levels), dtype=bool)
        members[:, shown] = cover
        names = np.array([letter_name(at) for at in range(len(members))], dtype=object)
        text[family] = ["".join(names[own]) for own in members.T]
        families.append(members)
    return Letters(text.reshape(means.estimate.shape), tuple(families), _notes(means, pairs, text != "", alpha))


def _notes(means: Means, pairs: Pairs, has_letter: Bools, alpha: float) -> tuple[str, ...]:
    has_letter = has_letter.reshape(*pairs.p_value.shape[:-1], -1)
    is_adjusted = pairs.adjust != "none" and len(pairs.level) > 1
    method = f"by {pairs.adjust.capitalize()}'s method" if is_adjusted else "with no adjustment"
    within = f"Within each {listing(pairs.names[:-1])}, levels" if len(pairs.names) > 1 else "Levels"
    notes = [f"{within} that share a letter were not found to differ at {percent(alpha)}, {method}."]
    if not has_letter.ravel()[means.exists.ravel()].all():
        notes.append("A level has no letter if its mean is unknown, or if none of its comparisons can be tested.")
    if (np.isnan(pairs.p_value) & has_letter[..., pairs.level] & has_letter[..., pairs.versus]).any():
        notes.append("Some levels share a letter only because their difference cannot be tested.")
    return tuple(notes)


def letter_name(position: int) -> str:
    """a to z, A to Z, and then a2, b2 and so on."""
    lap, at = divmod(position, len(ascii_letters))
    return ascii_letters[at] + (str(lap + 1) if lap else "")


def cover_with_cliques(alike: Bools) -> Bools:
    """Sets of mutually alike levels that hold every alike pair, none of them redundant.

    Finding the fewest is NP-hard, and listing all maximal sets can take exponential time, so each is grown greedily.
    """
    size = len(alike)
    neighbours = [int.from_bytes(np.packbits(row, bitorder="little").tobytes(), "little") for row in alike]
    uncovered, cliques = neighbours.copy(), []
    for first in range(size):
        checkpoint(first / size)
        while uncovered[first]:
            members, bits, candidates = [first], 1 << first, neighbours[first] & ~(1 << first)
            wanted = uncovered[first]
            while candidates:
                pool = candidates & uncovered[first] or candidates & wanted or candidates
                bit = pool & -pool
                members.append(member := bit.bit_length() - 1)
                bits, wanted = bits | bit, wanted | uncovered[member]
                candidates &= neighbours[member] ^ bit
            for member in members:
                uncovered[member] &= ~bits
            cliques.append(sorted(members))
    cliques.sort()
    cover = np.zeros((len(cliques), size), dtype=bool)
    for row, members in zip(cover, cliques, strict=True):
        row[members] = True
    shared = cover.T.astype(np.float32) @ cover.astype(np.float32)
    needed = np.ones(len(cover), dtype=bool)
    for at in np.argsort(cover.sum(axis=1), kind="stable"):
        block = np.ix_(cliques[at], cliques[at])
        if shared[block].min() > 1:
            shared[block] -= 1
            needed[at] = False
    return cover[needed]
