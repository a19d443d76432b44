"""Contrast codings. Each knows its matrix, and says in words what its coefficients estimate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space

from lmwidgets.arrays import Floats
from lmwidgets.errors import StaleSettingError
from lmwidgets.memo import memoized_property
from lmwidgets.wording import linear_sum, listing

Levels = Sequence[str]


@dataclass(frozen=True)
class CustomMatrix:
    """A coding matrix as the user gave it, a row for each level."""

    rows: tuple[tuple[float, ...], ...]
    names: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # of the rows; they decide the order if they are the levels


@dataclass(frozen=True)
class Planned:
    """Named comparisons, each a weight on some levels."""

    comparisons: tuple[tuple[str, tuple[tuple[str, float], ...]], ...]


CodingChoice = str | CustomMatrix | Planned


@dataclass(frozen=True, eq=False)
class Coding:
    """A coding of particular levels."""

    name: str
    matrix: Floats  # levels × coefficients
    suffixes: Sequence[str]
    words: Sequence[str]
    reference: int | None = None

    @memoized_property
    def _inverse(self) -> Floats:
        inverse = np.linalg.inv(np.column_stack([np.ones(len(self.matrix)), self.matrix]))
        return np.where(np.abs(inverse) < 1e-12 * np.abs(inverse).max(axis=1, keepdims=True), 0.0, inverse)

    @property
    def comparisons(self) -> Floats:
        """For each coefficient, the weights on level means that it estimates."""
        return self._inverse[1:]

    @property
    def baseline(self) -> Floats:
        """The weights on level means that the intercept estimates."""
        return self._inverse[0]


def _versus_reference(levels: Levels, reference: int, name: str, tag: str, shift: float) -> Coding:
    others = [level for at, level in enumerate(levels) if at != reference]
    matrix = np.delete(np.eye(len(levels)), reference, axis=1) - shift
    words = [f"{level} − {levels[reference]}" for level in others]
    return Coding(name, matrix, [f"[{tag}.{level}]" for level in others], words, reference)


def _treatment(levels: Levels, reference: int | None) -> Coding:
    return _versus_reference(levels, reference or 0, "treatment", "T", 0)


def _simple(levels: Levels, reference: int | None) -> Coding:
    return _versus_reference(levels, reference or 0, "simple", "Simp", 1 / len(levels))


def _sum(levels: Levels, reference: int | None) -> Coding:
    left_out = len(levels) - 1 if reference is None else reference
    others = [level for at, level in enumerate(levels) if at != left_out]
    matrix = np.delete(np.eye(len(levels)), left_out, axis=1)
    matrix[left_out] = -1
    words = [f"{level} − mean of all levels" for level in others]
    return Coding("sum", matrix, [f"[S.{level}]" for level in others], words, left_out)


def _mean_of(levels: Levels, start: int, stop: int) -> str:
    if stop - start > 3:
        return f"mean of {levels[start]} to {levels[stop - 1]}"
    return levels[start] if stop - start == 1 else f"mean of {listing(levels[start:stop])}"


def _helmert(levels: Levels, _: int | None) -> Coding:
    row, step = np.ogrid[: len(levels), 1 : len(levels)]
    matrix = np.where(row < step, -1.0, np.where(row == step, step, 0.0))
    words = [f"({levels[at]} − {_mean_of(levels, 0, at)}) / {at + 1}" for at in range(1, len(levels))]
    return Coding("helmert", matrix, [f"[H.{level}]" for level in levels[1:]], words)


def _helmert_forward(levels: Levels, _: int | None) -> Coding:
    count = len(levels)
    row, step = np.ogrid[:count, : count - 1]
    matrix = np.where(row < step, 0.0, (row == step) - 1 / (count - step))
    words = [f"{levels[at]} − {_mean_of(levels, at + 1, count)}" for at in range(count - 1)]
    return Coding("helmert_forward", matrix, [f"[HF.{level}]" for level in levels[:-1]], words)


def _difference(levels: Levels, _: int | None) -> Coding:
    row, step = np.ogrid[: len(levels), 1 : len(levels)]
    words = [f"{levels[at]} − {levels[at - 1]}" for at in range(1, len(levels))]
    return Coding("difference", step / len(levels) - (row < step), [f"[D.{level}]" for level in levels[1:]], words)


def degree_word(degree: int) -> str:
    return ("linear", "quadratic", "cubic")[degree - 1] if degree <= 3 else f"degree {degree}"


def _poly(levels: Levels, _: int | None) -> Coding:
    count = len(levels)
    scores = np.arange(count) - (count - 1) / 2
    basis = np.full((count, count), count**-0.5)
    for degree in range(1, count):
        # Orthogonalising twice keeps high degrees accurate, where powers of the scores would not be.
        column = scores * basis[:, degree - 1]
        for _pass in range(2):
            column -= basis[:, :degree] @ (column @ basis[:, :degree])
        basis[:, degree] = column / np.linalg.norm(column)
    suffixes = [f".{degree_word(degree).title()}" if degree <= 3 else f"^{degree}" for degree in range(1, count)]
    words = [f"{degree_word(degree)} trend from {levels[0]} to {levels[-1]}" for degree in range(1, count)]
    return Coding("poly", basis[:, 1:], suffixes, words)


CODINGS: dict[str, Callable[[Levels, int | None], Coding]] = {
    "treatment": _treatment,
    "simple": _simple,
    "sum": _sum,
    "helmert": _helmert,
    "helmert_forward": _helmert_forward,
    "difference": _difference,
    "poly": _poly,
}


def make_coding(factor: str, levels: Levels, choice: CodingChoice, reference: str | None) -> Coding:
    if isinstance(choice, CustomMatrix):
        return _custom(factor, levels, choice)
    if isinstance(choice, Planned):
        return _planned(factor, levels, choice)
    coding = CODINGS[choice](levels, levels.index(reference) if reference in levels else None)
    if reference is not None and reference not in levels and coding.reference is not None:
        message = f"The reference level '{reference}' of '{factor}' has no rows in this model."
        raise StaleSettingError(f"{message} Choose {listing(levels, last='or')}.", factor, "reference")
    return coding


def are_independent(vectors: Floats) -> bool:
    sizes = np.linalg.norm(vectors, axis=1, keepdims=True)
    return bool(sizes.all() and np.linalg.matrix_rank(vectors / sizes, tol=1e-9) == len(vectors))


def sums_to_zero(weights: Floats) -> bool:
    return bool(abs(weights.sum()) <= 1e-9 * np.abs(weights).sum())


def _in_words(weights: Floats, levels: Levels) -> str:
    added_first = np.argsort(weights < 0, kind="stable")
    return linear_sum(weights[added_first], [levels[at] for at in added_first], 3)


def _custom(factor: str, levels: Levels, choice: CustomMatrix) -> Coding:
    given, count = np.array(choice.rows), len(levels)
    if len(given) != count or given.shape[1] >= count:
        raise StaleSettingError(
            f"The coding matrix of '{factor}' is {len(given)} × {given.shape[1]}, but its {count} levels "
            f"({listing(levels)}) need {count} × {count - 1}.",
            factor,
            "coding",
        )
    if set(choice.labels) == set(levels):
        given = given[[choice.labels.index(level) for level in levels]]
    known = np.vstack([np.ones(count), given.T])
    if not are_independent(known):
        message = f"The columns of the coding matrix of '{factor}' are dependent, on each other or on the intercept."
        raise StaleSettingError(f"{message} Replace or remove one.", factor, "coding")
    names = [*choice.names, *(f"custom{at + 1}" for at in range(len(choice.names), count - 1))]
    words: list[str] = []
    coding = Coding("custom", np.column_stack([given, null_space(known)]), [f"[{name}]" for name in names], words)
    words += [_in_words(weights, levels) for weights in coding.comparisons]
    return coding


def _planned(factor: str, levels: Levels, choice: Planned) -> Coding:
    def refuse(name: str, fault: str) -> StaleSettingError:
        return StaleSettingError(f"The contrast '{name}' of '{factor}' {fault}.", factor, "coding")

    known = np.full((1, len(levels)), 1 / len(levels))
    for name, pairs in choice.comparisons:
        given = {level: weight for level, weight in pairs if weight}
        if absent := given.keys() - set(levels):
            raise refuse(name, f"puts weight on {listing(sorted(absent))}, which has no rows in this model")
        weights = np.array([given.get(level, 0.0) for level in levels])
        if not given:
            raise refuse(name, "has no weights")
        if not sums_to_zero(weights):
            raise refuse(name, f"has weights that sum to {weights.sum():.4g}. A comparison needs them to sum to 0")
        known = np.vstack([known, weights])
        if not are_independent(known):
            raise refuse(name, "is dependent: it follows from the ones before it. Replace or remove it")
    # The comparisons that nobody asked for complete the factor, so that the fit stays the same.
    everything = np.vstack([known, null_space(known / np.abs(known).max(axis=1, keepdims=True)).T])
    names = [name for name, _ in choice.comparisons] + [f"rest{at + 1}" for at in range(len(levels) - len(known))]
    words = [_in_words(weights, levels) for weights in everything[1:]]
    return Coding("planned", np.linalg.inv(everything)[:, 1:], [f"[{name}]" for name in names], words)
