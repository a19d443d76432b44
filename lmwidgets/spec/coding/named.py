"""The codings that are chosen by name. To add one, write a function like these under `@named`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import StaleSettingError
from lmwidgets.memo import memoized_property
from lmwidgets.spec.coding.base import Codable, Coding, level_in_words
from lmwidgets.wording import listing

# R and patsy orthogonalise the powers of the scores, which loses digits past this many equally spaced levels,
_POLY_LEVELS = 12
# and, for other scores, past this condition number of the powers. R's qr() gives up at about 1e7.
_POLY_CONDITION = 1e5


@dataclass(frozen=True)
class Request:
    """A factor to be coded."""

    factor: Codable
    reference: int  # the position of the reference level, for the codings that have one
    coding: Callable[..., Coding]  # makes the Coding, whose name, title and reference are filled in already

    @property
    def levels(self) -> Sequence[str]:
        return self.factor.levels

    @memoized_property
    def others(self) -> list[str]:
        """The levels besides the reference."""
        return [level for at, level in enumerate(self.levels) if at != self.reference]


Builder = Callable[[Request], Coding]


@dataclass(frozen=True)
class NamedCoding:
    """A kind of coding, before it meets a factor."""

    name: str
    title: str
    build: Builder
    default_reference: Literal["first", "last"] | None = None  # None if it has no reference level
    reference_title: str = "reference"  # what a menu calls that level
    needs_numbers: bool = False

    def why_not(self, factor: Codable) -> str | None:
        """Why the factor cannot have this coding, or None if it can."""
        if self.needs_numbers and factor.numbers is None:
            return (
                f"{self.name} coding needs a number of its own for each level, as in '5 mg'. "
                f"The levels of '{factor.name}' ({listing(factor.levels, 4)}) are merged or have none"
            )
        return None

    def apply(self, factor: Codable, reference: str | None) -> Coding:
        if reason := self.why_not(factor):
            raise StaleSettingError(f"{reason}. Use poly, which takes the steps as equal.", factor.name, "coding")
        coding = partial(Coding, name=self.name, title=self.title)
        if self.default_reference is None:
            return self.build(Request(factor, 0, coding))
        if reference is not None and reference not in factor.levels:
            raise StaleSettingError(
                f"The reference level '{reference}' of '{factor.name}' has no rows in this model. "
                f"Choose {listing(factor.levels, last='or')}.",
                factor.name,
                "reference",
            )
        usual = 0 if self.default_reference == "first" else len(factor.levels) - 1
        position = usual if reference is None else factor.levels.index(reference)
        return self.build(Request(factor, position, partial(coding, reference=position, usual_reference=usual)))


CODINGS: dict[str, NamedCoding] = {}


def named(
    name: str,
    title: str,
    *,
    default_reference: Literal["first", "last"] | None = None,
    reference_title: str = "reference",
    needs_numbers: bool = False,
) -> Callable[[Builder], Builder]:
    def register(build: Builder) -> Builder:
        CODINGS[name] = NamedCoding(name, title, build, default_reference, reference_title, needs_numbers)
        return build

    return register


@named("treatment", "Treatment", default_reference="first")
def _treatment(request: Request) -> Coding:
    reference, matrix = request.levels[request.reference], _indicators(request)
    weights = np.zeros((len(matrix), len(matrix)))
    weights[1:] = matrix.T
    weights[0, request.reference], weights[1:, request.reference] = 1, -1
    return request.coding(
        description=f"treatment contrasts, which compare each level with the reference level {reference}",
        matrix=matrix,
        known_weights=weights,
        suffixes=[f"[T.{level}]" for level in request.others],
        words=[_minus(level, reference) for level in request.others],
        r_matrix=f"contr.treatment({len(request.levels)})",
    )


@named("simple", "Simple", default_reference="first")
def _simple(request: Request) -> Coding:
    count, reference = len(request.levels), request.levels[request.reference]
    return request.coding(
        description=f"simple contrasts, which sum to zero and compare each level with the reference level {reference}",
        matrix=_indicators(request) - 1 / count,
        suffixes=[f"[Simp.{level}]" for level in request.others],
        words=[_minus(level, reference) for level in request.others],
        r_matrix=f"contr.treatment({count}) - 1 / {count}",
        numpy_matrix=f"np.eye({count}, {count - 1}, -1) - 1 / {count}",
    )


@named("sum", "Sum", default_reference="last", reference_title="left out")
def _sum(request: Request) -> Coding:
    count, left_out = len(request.levels), request.levels[request.reference]
    matrix = _indicators(request)
    matrix[request.reference] = -1
    return request.coding(
        description=f"sum-to-zero contrasts, which compare each level but {left_out} with the mean of the level means",
        matrix=matrix,
        suffixes=[f"[S.{level}]" for level in request.others],
        words=[f"{level_in_words(level)} − mean of all levels" for level in request.others],
        r_matrix=f"contr.sum({count})",
        patsy_name="Sum",
        numpy_matrix=f"np.vstack([np.eye({count - 1}), -np.ones({count - 1})])",
    )


@named("helmert", "Helmert")
def _helmert(request: Request) -> Coding:
    levels, count = request.levels, len(request.levels)
    row, step = np.ogrid[:count, 1:count]
    return request.coding(
        description=(
            "Helmert contrasts, which compare each level with the mean of the earlier ones, divided by its position"
        ),
        matrix=np.where(row < step, -1.0, np.where(row == step, step, 0.0)),
        suffixes=[f"[H.{level}]" for level in levels[1:]],
        words=[f"({level_in_words(levels[at])} − {_mean_of(levels, range(at))}) / {at + 1}" for at in range(1, count)],
        r_matrix=f"contr.helmert({count})",
        patsy_name="Helmert",
        numpy_matrix=f"np.eye({count}, {count - 1}, -1) * np.arange(1, {count}) - np.tri({count - 1}, {count}).T",
    )


@named("helmert_forward", "Forward Helmert")
def _helmert_forward(request: Request) -> Coding:
    levels, count = request.levels, len(request.levels)
    row, step = np.ogrid[:count, : count - 1]
    return request.coding(
        description="forward Helmert contrasts, which compare each level with the mean of the later ones",
        matrix=np.eye(count, count - 1) - np.where(row >= step, 1 / (count - step), 0.0),
        suffixes=[f"[HF.{level}]" for level in levels[:-1]],
        words=[f"{level_in_words(levels[at])} − {_mean_of(levels, range(at + 1, count))}" for at in range(count - 1)],
        r_matrix=f"outer(1:{count}, 1:{count - 1}, function(i, j) (i == j) - (i >= j) / ({count} - j + 1))",
        numpy_matrix=f"np.eye({count}, {count - 1}) - np.tri({count}, {count - 1}) / np.arange({count}, 1, -1)",
    )


@named("difference", "Difference")
def _difference(request: Request) -> Coding:
    levels, count = request.levels, len(request.levels)
    row, step = np.ogrid[:count, 1:count]
    return request.coding(
        description="successive differences, which compare each level with the one before it",
        matrix=step / count - np.where(row < step, 1.0, 0.0),
        suffixes=[f"[D.{level}]" for level in levels[1:]],
        words=[_minus(levels[at], levels[at - 1]) for at in range(1, count)],
        r_matrix=f"MASS::contr.sdif({count})",
        patsy_name="Diff",
        numpy_matrix=f"np.arange(1, {count}) / {count} - np.tri({count - 1}, {count}).T",
    )


@named("poly", "Polynomial")
def _poly(request: Request) -> Coding:
    levels, count = request.levels, len(request.levels)
    is_accurate = count <= _POLY_LEVELS
    return request.coding(
        description="orthogonal polynomial contrasts, which take the levels as equally spaced",
        matrix=_orthogonal_polynomials(np.arange(count, dtype=float)),
        suffixes=_degree_suffixes(count),
        words=_trends(count, f"from {levels[0]} to {levels[-1]} with the steps taken as equal"),
        r_matrix=f"contr.poly({count})" if is_accurate else None,
        patsy_name="Poly" if is_accurate else None,
    )


@named("poly_values", "Polynomial by value", needs_numbers=True)
def _poly_values(request: Request) -> Coding:
    levels, count, scores = request.levels, len(request.levels), request.factor.numbers
    assert scores is not None
    lowest, highest = levels[int(scores.argmin())], levels[int(scores.argmax())]
    r_matrix = None
    if count <= _POLY_LEVELS and _condition_of_powers(scores) < _POLY_CONDITION:
        written = ", ".join(repr(score).removesuffix(".0") for score in scores.tolist())
        r_matrix = f"contr.poly({count}, scores = c({written}))"
    return request.coding(
        description="orthogonal polynomial contrasts, which space the levels by their own values",
        matrix=_orthogonal_polynomials(scores),
        suffixes=_degree_suffixes(count),
        words=_trends(count, f"from {lowest} to {highest} with the levels at their own values"),
        r_matrix=r_matrix,
    )


def degree_word(degree: int) -> str:
    return {1: "linear", 2: "quadratic", 3: "cubic"}.get(degree, f"degree {degree}")


def _indicators(request: Request) -> Floats:
    count = len(request.levels)
    return np.eye(count).take([at for at in range(count) if at != request.reference], axis=1)


def _minus(level: str, other: str) -> str:
    return f"{level_in_words(level)} − {level_in_words(other)}"


def _mean_of(levels: Sequence[str], positions: range) -> str:
    if len(positions) == 1:
        return level_in_words(levels[positions[0]])
    if len(positions) > 3:
        return f"mean of {level_in_words(levels[positions[0]])} to {level_in_words(levels[positions[-1]])}"
    return f"mean of {listing(level_in_words(levels[at]) for at in positions)}"


def _degree_suffixes(count: int) -> list[str]:
    return [f".{degree_word(degree).title()}" if degree <= 3 else f"^{degree}" for degree in range(1, count)]


def _trends(count: int, over: str) -> list[str]:
    return [f"{degree_word(degree)} trend {over}" for degree in range(1, count)]


def _standardised(scores: Floats) -> Floats:
    centred = scores - scores.mean()
    return centred / np.abs(centred).max()


def _condition_of_powers(scores: Floats) -> float:
    powers = np.vander(_standardised(scores))
    return float(np.linalg.cond(powers / np.linalg.norm(powers, axis=0)))


def _orthogonal_polynomials(scores: Floats) -> Floats:
    """R's contr.poly, by Arnoldi's method: each degree is the one before times the scores, made orthogonal to all."""
    count, standard = len(scores), _standardised(scores)
    basis = np.full((count, count), count**-0.5)
    for degree in range(1, count):
        column = standard * basis[:, degree - 1]
        # A second pass removes what rounding left of the lower degrees.
        for _ in range(2):
            column -= basis[:, :degree] @ (column @ basis[:, :degree])
        basis[:, degree] = column / np.linalg.norm(column)
    return basis[:, 1:]
