"""Codings that users give as numbers: a coding matrix, or the comparisons that they want estimated."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space

from lmwidgets.errors import StaleSettingError
from lmwidgets.spec.coding.base import (
    Codable,
    Coding,
    are_independent,
    sums_to_zero,
    weights_in_words,
    weights_on_means,
)
from lmwidgets.wording import listing


@dataclass(frozen=True)
class CustomMatrix:
    """A coding matrix as the user gave it, a row for each level."""

    rows: tuple[tuple[float, ...], ...]
    names: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # of the rows; they decide the order if they are the levels

    def apply(self, factor: Codable) -> Coding:
        given, levels, count = np.array(self.rows), factor.levels, len(factor.levels)
        if len(given) != count or given.shape[1] >= count:
            raise StaleSettingError(
                f"The coding matrix of '{factor.name}' is {len(given)} × {given.shape[1]}, but its {count} levels "
                f"({listing(levels)}) need {count} × {count - 1}.",
                factor.name,
                "coding",
            )
        if set(self.labels) == set(levels):
            given = given[[self.labels.index(level) for level in levels]]
        with_intercept = np.vstack([np.ones(count), given.T])
        if not are_independent(with_intercept):
            raise StaleSettingError(
                f"The columns of the coding matrix of '{factor.name}' are dependent, on each other or on the "
                "intercept. Replace or remove one.",
                factor.name,
                "coding",
            )
        # As in R, columns that are orthogonal to the given ones complete the factor.
        matrix = np.column_stack([given, null_space(with_intercept)])
        names = [*self.names, *(f"custom{at + 1}" for at in range(len(self.names), count - 1))]
        words = [weights_in_words(weights, levels) for weights in weights_on_means(matrix)[1:]]
        return Coding(
            name="custom",
            title="Custom",
            description=f"a custom matrix, whose coefficients estimate {_listed(words)}",
            matrix=matrix,
            suffixes=[f"[{name}]" for name in names],
            words=words,
        )


@dataclass(frozen=True)
class Planned:
    """Named comparisons, each a weight on some levels."""

    comparisons: tuple[tuple[str, tuple[tuple[str, float], ...]], ...]

    def apply(self, factor: Codable) -> Coding:
        def refuse(name: str, fault: str) -> StaleSettingError:
            return StaleSettingError(f"The contrast '{name}' of '{factor.name}' {fault}.", factor.name, "coding")

        levels = factor.levels
        estimated = np.full((1, len(levels)), 1 / len(levels))  # by the intercept
        for name, pairs in self.comparisons:
            given = {level: weight for level, weight in pairs if weight}
            if absent := given.keys() - set(levels):
                raise refuse(name, f"puts weight on {listing(sorted(absent))}, which has no rows in this model")
            if not given:
                raise refuse(name, "has no weights")
            weights = np.array([given.get(level, 0.0) for level in levels])
            if not sums_to_zero(weights):
                raise refuse(name, f"has weights that sum to {weights.sum():.4g}. A comparison needs them to sum to 0")
            estimated = np.vstack([estimated, weights])
            if not are_independent(estimated):
                raise refuse(name, "is dependent: it follows from the ones before it. Replace or remove it")
        # The comparisons that nobody asked for complete the factor, so that the fit stays the same.
        rest = null_space(estimated / np.abs(estimated).max(axis=1, keepdims=True)).T
        estimated = np.vstack([estimated, rest])
        names = [name for name, _ in self.comparisons] + [f"rest{at + 1}" for at in range(len(rest))]
        words = [weights_in_words(weights, levels) for weights in estimated[1:]]
        return Coding(
            name="planned",
            title="Planned",
            description=f"planned contrasts, which estimate {_listed(words)}",
            matrix=np.linalg.inv(estimated)[:, 1:],
            suffixes=[f"[{name}]" for name in names],
            words=words,
        )


def _listed(comparisons: Sequence[str]) -> str:
    return listing(f"({comparison})" for comparison in comparisons)
