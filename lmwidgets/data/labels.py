"""How a cell is written as a label, and the order in which text labels stand."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from lmwidgets import limits

# Up to here, double precision holds every whole number.
LARGEST_EXACT_INTEGER = 2**53

CONTROL = re.compile(r"control|ctrl|placebo|vehicle|sham|untreated|baseline|ambient", re.IGNORECASE)

_INVISIBLE = "\u200b\ufeff"  # a zero-width space and a byte-order mark
# A column with far more labels than a factor may have holds IDs, whose order is not worth the time.
_MOST_LABELS_TO_ORDER = 10 * limits.LEVELS

_DIGITS = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9]+(?:[.,][0-9]+)?|(?<![\w.])\.[0-9]+)"
_EXPONENT = r"(?:[eE][-+][0-9]{1,2}(?![0-9]))?"
# A hyphen after a letter or a digit joins, as in plot-2 and 5-9. Elsewhere it is a minus sign.
_NUMBER = re.compile(rf"((?:(?<![\w%])(?<![0-9] )[-+–]|(?<![0-9])−)?{_DIGITS}{_EXPONENT})")
_NUMBER_WITH_ANY_SIGN = re.compile(rf"([-+–−]?{_DIGITS}{_EXPONENT})")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_BRACKETED_RANGE = re.compile(r"[(\[][^,]*,[^,]*[)\]]")
_MINUS_SIGNS = str.maketrans("−–", "--")
_GRAMMAR = re.compile(r"^(?:st|nd|rd|th)\b|(?<=[a-z]{2})s\b|\s")  # 1st and 2nd, or 1 day and 2 days
_BELOW = ("<", "<=", "≤", "under", "below", "lessthan", "upto")
_ABOVE = (">", ">=", "≥", "over", "above", "morethan")


def label_of(value: object) -> str:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip().strip(_INVISIBLE).strip())
    if isinstance(value, datetime):
        value = value.replace(tzinfo=None)
    if isinstance(value, float):
        is_whole = value.is_integer() and abs(value) <= LARGEST_EXACT_INTEGER
        return str(int(value)) if is_whole else f"{value:.15g}"
    if isinstance(value, np.floating):
        return str(value).removesuffix(".0")
    return str(value).removesuffix(" 00:00:00")


class _Pieces(NamedTuple):
    """A label cut at its numbers: 'week 2 am' has the words ('week', 'am') and the numbers (2,)."""

    words: tuple[str, ...]
    numbers: tuple[float, ...]


def numbers_in(levels: Sequence[str]) -> list[float] | None:
    """The one number in which the labels differ, for each label; or None if they differ in any other way."""
    pieces = _cut_all(levels)
    if len({piece.words for piece in pieces}) != 1:
        return None
    places = zip(*(piece.numbers for piece in pieces), strict=True)
    varying = [numbers for numbers in places if len(set(numbers)) > 1]
    if len(varying) != 1 or len(set(varying[0])) < len(levels):
        return None
    return list(varying[0])


def in_order(labels: Sequence[str]) -> list[str]:
    """Alphabetical order without regard to case, except that labels which differ only in numbers go by those."""
    ordered = sorted(labels, key=lambda label: (label.lower(), label))
    if len(ordered) > _MOST_LABELS_TO_ORDER or not _NUMBER.search(" ".join(ordered)):
        return ordered
    pieces = dict(zip(ordered, _cut_all(ordered), strict=True))
    amounts = [label for label in ordered if pieces[label].numbers]
    if len(amounts) > 1 and _are_amounts([pieces[label] for label in amounts]):
        # A control is the zero dose, so a trend starts there.
        controls = [label for label in ordered if CONTROL.fullmatch(label)]
        others = [label for label in ordered if not (pieces[label].numbers or CONTROL.fullmatch(label))]
        return [*controls, *sorted(amounts, key=lambda label: _size(pieces[label])), *others]
    # Labels with the same words trade places among themselves, and the rest stay where they are.
    families = defaultdict(list)
    for label in sorted(ordered, key=lambda label: pieces[label].numbers):
        families[pieces[label].words].append(label)
    members = {words: iter(family) for words, family in families.items()}
    return [next(members[pieces[label].words]) for label in ordered]


def _are_amounts(pieces: Sequence[_Pieces]) -> bool:
    """Whether these are amounts or ranges in one unit, such as '<5', '5-9' and '10+ years'."""
    if not all(piece.words[0] in ("", "(", "[", *_BELOW, *_ABOVE) for piece in pieces):
        return False
    units = {"".join(filter(str.isalpha, piece.words[-1])) for piece in pieces}
    open_ends = {"ormore", "orover", "andover", "andabove", "orolder", "orles", "andunder"}
    return len(units - open_ends - {""}) <= 1


def _size(piece: _Pieces) -> tuple[float, ...]:
    """'<5' comes before '5-9', and '>9' after '9'."""
    side = -1 if piece.words[0] in _BELOW else 1 if piece.words[0] in _ABOVE else 0
    return piece.numbers[0], side, *piece.numbers[1:]


def _cut_all(labels: Sequence[str]) -> list[_Pieces]:
    pieces = [_cut(label, _NUMBER) for label in labels]
    if len({piece.words for piece in pieces}) in (2, 3):
        # Among T-1, T0 and T+1 the hyphen is a sign after all.
        signed = [_cut(label, _NUMBER_WITH_ANY_SIGN) for label in labels]
        if len({piece.words for piece in signed}) == 1:
            return signed
    return pieces


def _cut(label: str, number: re.Pattern[str]) -> _Pieces:
    if _BRACKETED_RANGE.fullmatch(label):  # the comma in R's (5,10] is no decimal mark
        label = label.replace(",", ";").replace("-Inf", "-9e+99").replace("-inf", "-9e+99")
    parts = number.split(label)
    words = tuple(_GRAMMAR.sub("", word.lower()) for word in parts[::2])
    return _Pieces(words, tuple(map(_value, parts[1::2])))


def _value(text: str) -> float:
    if text.isdigit():
        return float(text)
    text = text.translate(_MINUS_SIGNS)
    return float(text.replace(",", "" if _THOUSANDS.match(text) else "."))
