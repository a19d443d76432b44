"""Contrast codings. Each knows its matrix, its words, and how R and Python spell it.

`named` has the codings that are chosen by name, and `custom` those that users give as numbers.
"""

from __future__ import annotations

from lmwidgets.spec.coding.base import Codable, Coding, are_independent, level_in_words, sums_to_zero, weights_in_words
from lmwidgets.spec.coding.custom import CustomMatrix, Planned
from lmwidgets.spec.coding.named import CODINGS, NamedCoding, degree_word

__all__ = [
    "CODINGS",
    "Coding",
    "CodingChoice",
    "CustomMatrix",
    "NamedCoding",
    "Planned",
    "are_independent",
    "degree_word",
    "level_in_words",
    "make_coding",
    "sums_to_zero",
    "weights_in_words",
]

CodingChoice = str | CustomMatrix | Planned


def make_coding(factor: Codable, choice: CodingChoice, reference: str | None) -> Coding:
    """`choice` applied to the factor's levels. Raises a StaleSettingError if it does not suit them."""
    if isinstance(choice, str):
        return CODINGS[choice].apply(factor, reference)
    return choice.apply(factor)
