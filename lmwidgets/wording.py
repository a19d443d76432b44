"""Numbers and lists as a reader expects them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

Real = float | np.floating[Any]

MISSING = "–"

_ASCII = str.maketrans(
    {"−": "-", "–": "-", "×": "x", "·": "*", "…": "...", "′": "'", "±": "+/-", "≠": "!=", "≤": "<=", "≥": ">="}
    | {"²": "^2", "³": "^3", "√": "sqrt ", "Δ": "delta ", "σ": "sigma", "η": "eta", "ω": "omega", "χ": "chi"}
    | {"β": "beta", "ε": "epsilon", "λ": "lambda", "†": "#"}
)


def number(value: Real, digits: int = 4) -> str:
    """`digits` significant digits, with a true minus sign, and an exponent only for extreme sizes."""
    if not math.isfinite(value):
        return MISSING
    if value == 0:
        return "0"
    size = math.floor(math.log10(abs(float(value))))
    if not -5 <= size < 9:
        return f"{value:.{digits - 1}e}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")
    return fixed(value, max(digits - 1 - size, 0))


def short(value: Real, digits: int = 4) -> str:
    """Like `number`, without trailing zeros."""
    mantissa, e, exponent = number(value, digits).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + e + exponent


def interval(low: Real, high: Real, digits: int = 4) -> str:
    """'201.58 to 201.64': with more than `digits` digits, where the ends would otherwise hide the width."""
    if math.isnan(low) or math.isnan(high):
        return MISSING
    digits = digits_for(low, high, digits)
    return f"{number(low, digits)} to {number(high, digits)}"


def digits_for(low: Real, high: Real, digits: int = 4) -> int:
    """The significant digits, at least `digits`, with which numbers in an interval show two digits of its width."""
    width, size = float(high - low), max(abs(float(low)), abs(float(high)))
    if not 0 < width < math.inf:
        return digits
    return min(max(digits, math.floor(math.log10(size)) - math.floor(math.log10(width)) + 2), 15)


def degrees(df: Real) -> str:
    """Degrees of freedom: whole ones as they are, and approximated ones with their fraction."""
    if float(df).is_integer():
        return f"{df:.0f}"
    return number(df, 2) if df < 1 else fixed(df, 1)


def plain_text(text: str) -> str:
    """`text` with our own typographic signs in ASCII, so that any console's code page can print them."""
    return text.translate(_ASCII)


def fixed(value: Real, decimals: int) -> str:
    if not math.isfinite(value):
        return MISSING
    return format(value, f"z{',' if abs(float(value)) >= 1e4 else ''}.{decimals}f").replace("-", "−")


def signed(value: Real, decimals: int = 1) -> str:
    text = fixed(value, decimals)
    return f"+{text}" if value > 0 and text != MISSING else text


def p_value(value: Real) -> str:
    return "<0.001" if value < 0.001 else fixed(value, 3)


def p_clause(value: Real) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {fixed(value, 3)}"


def f_clause(f: Real, df: Real, df_resid: Real, p: Real) -> str:
    return f"F({degrees(df)}, {degrees(df_resid)}) = {statistic(f)}, {p_clause(p)}"


def statistic(value: Real) -> str:
    return number(value) if abs(float(value)) >= 1e6 else fixed(value, 2)


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def count(amount: int, noun: str, plural: str | None = None) -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def listing(items: Iterable[str], most: int = 6, last: str = "and") -> str:
    """'a, b and c'; a long list is cut short with a count of the rest."""
    words = list(items)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def linear_sum(weights: Iterable[float], names: Iterable[str], digits: int = 4) -> str:
    """'2 − 0.5·a + b', leaving out zero and missing weights. An empty name is the constant."""
    text = ""
    for weight, name in zip(weights, names, strict=True):
        if weight == 0 or math.isnan(weight):
            continue
        size = short(abs(weight), digits)
        part = size if not name else name if size == "1" else f"{size}·{name}"
        text += (f" − {part}" if weight < 0 else f" + {part}") if text else (f"−{part}" if weight < 0 else part)
    return text or "0"


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
