"""Tests of any linear hypothesis about the coefficients."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from lmwidgets import limits
from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError, one_of, unknown
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.inference import ALTERNATIVES, Estimates, check_level
from lmwidgets.wording import clip, count, linear_sum, short

RELATIONS = {"two-sided": "≠", "less": "<", "greater": ">"}

_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_WORD = re.compile(r"(?:\[[^\]]*\]|[^\s+*/=,;()-])+")
_SYMBOLS = {symbol: symbol for symbol in "+-*/()=,"} | {"−": "-", "·": "*", "×": "*", ";": ","}


@dataclass(frozen=True)
class TTest:
    hypothesis: str
    alternative: str
    estimate: float  # of the weighted sum of coefficients
    value: float  # what the hypothesis says that it is
    std_error: float
    t: float
    df_resid: float
    p_value: float
    conf_low: float
    conf_high: float


@dataclass(frozen=True)
class FTest:
    hypothesis: str
    f: float
    df: int
    df_resid: float
    p_value: float


class TResult(NamedTuple):
    t: float
    p_value: float
    conf_low: float
    conf_high: float


def t_test(estimate: float, std_error: float, df: float, alternative: str, level: float) -> TResult:
    """t against zero, p, and the interval that matches the alternative."""
    t = estimate / std_error if std_error > 0 else math.nan
    half = float(special.stdtrit(df, (1 + level) / 2 if alternative == "two-sided" else level)) * std_error
    if math.isnan(half):
        return TResult(math.nan, math.nan, math.nan, math.nan)
    if alternative == "less":
        return TResult(t, float(special.stdtr(df, t)), -math.inf, estimate + half)
    if alternative == "greater":
        return TResult(t, float(special.stdtr(df, -t)), estimate - half, math.inf)
    return TResult(t, 2 * float(special.stdtr(df, -abs(t))), estimate - half, estimate + half)


def linear_test(
    fit: Fit, hypothesis: Any, value: Any = 0, alternative: str = "two-sided", level: float = 0.95
) -> TTest | FTest:
    """A t test for one hypothesis, or a joint F test for several. What cannot be estimated is NaN."""
    alternative, level = one_of("alternative", alternative, ALTERNATIVES), check_level(level)
    weights, values = read_hypothesis(fit, hypothesis, value)
    sides = [linear_sum(row, fit.design.names) for row in weights]
    text = "; ".join(f"{side} = {short(each, 8)}" for side, each in zip(sides, values, strict=True))
    if len(weights) > 1:
        if alternative != "two-sided":
            raise ModelError(
                "A joint F test has no direction. Test one hypothesis at a time, or leave out alternative=."
            )
        test = fit.joint_test(weights, values)
        return FTest(text, test.f, test.df, test.df_resid, test.p_value)
    estimates, null = Estimates.of(fit, weights), float(values[0])
    estimate, std_error, df = (
        float(np.ravel(each)[0]) for each in (estimates.estimate, estimates.std_error, estimates.df)
    )
    t, p_value, low, high = t_test(estimate - null, std_error, df, alternative, level)
    claim = f"{sides[0]} {RELATIONS[alternative]} {short(null, 8)}"
    return TTest(text, claim, estimate, null, std_error, t, df, p_value, low + null, high + null)


def read_hypothesis(fit: Fit, hypothesis: Any, value: Any = 0) -> tuple[Floats, Floats]:
    """Rows of weights on the coefficients, and the value that each sum is said to have."""
    if isinstance(hypothesis, pd.DataFrame):
        hypothesis = [row for _, row in hypothesis.iterrows()]
    elif isinstance(hypothesis, np.ndarray):
        hypothesis = hypothesis.tolist()
    is_several = isinstance(hypothesis, list | tuple) and any(
        isinstance(item, str) or hasattr(item, "__len__") for item in hypothesis
    )
    rows = np.array([row for item in (hypothesis if is_several else [hypothesis]) for row in _rows(fit, item)])
    if len(rows) > limits.MODEL_COLUMNS:
        raise ModelError(f"{len(rows):,} hypotheses are above the limit of {limits.MODEL_COLUMNS:,}. Test fewer.")
    weights, stated, values = rows[:, :-1], -rows[:, -1], _finite(value, "value=")
    if values.shape not in ((), (1,), stated.shape):
        raise ModelError(f"value= needs one number, or one for each of the {len(rows)} hypotheses.")
    if values.any() and stated.any():
        raise ModelError("The hypothesis already has a value. Give it in the text or in value=, not in both.")
    if not weights.any(axis=1).all():
        raise ModelError("A hypothesis must give some coefficient a weight that is not zero.")
    return weights, stated + values


def _finite(given: Any, what: str) -> Floats:
    try:
        values = np.asarray(given, dtype=float)
    except (TypeError, ValueError, OverflowError):
        values = np.array(np.nan)
    if not (np.abs(values) < 1e100).all():
        raise ModelError(f"{what} must be finite numbers, not {clip(' '.join(repr(given).split()), 60)}.")
    return values


def _rows(fit: Fit, item: Any) -> list[Floats]:
    """Weights, followed by a constant, whose sum is zero under the hypothesis."""
    width = fit.design.width
    if isinstance(item, str):
        with np.errstate(all="ignore"):
            return [_finite(row, "The weights") for row in _Reader(item, fit.design.names).read()]
    if isinstance(item, Mapping) or (isinstance(item, pd.Series) and item.index.inferred_type != "integer"):
        row = np.zeros(width + 1)
        for name, weight in item.items():
            if (number := _finite(weight, "The weights")).ndim:
                raise ModelError(f"Give '{name}' one weight. For a joint test, pass a list of dicts.")
            row[fit.column(name)] += number
        return [row]
    vector = _finite(item, "The weights")
    if vector.shape != (width,):
        raise ModelError(
            f"The model has {count(width, 'coefficient')}, so a hypothesis needs as many weights, not {vector.size:,}. "
            "Or name the coefficients, in a dict or in text."
        )
    return [np.append(vector, 0)]


class _Reader:
    """Reads equations in the coefficients. Names are matched whole, the longest first, so they can hold anything."""

    def __init__(self, text: str, names: Sequence[str]) -> None:
        if len(text) > limits.TEXT_LENGTH:
            raise ModelError(f"The hypothesis is over {limits.TEXT_LENGTH:,} characters long. Pass a dict of weights.")
        self.text, self.names, self.at, self.depth = text, names, 0, 0
        self.position_of = {"(Intercept)": 0} if names[0] == "Intercept" else {}
        self.position_of |= {name: at for at, name in enumerate(names)}
        self.position_of |= {f"`{name}`": at for at, name in enumerate(names)}
        self.lengths = sorted({len(name) for name in self.position_of}, reverse=True)
        self.advance()

    def advance(self) -> None:
        """Move to the next token: a symbol, a position among the coefficients, a number, or '' at the end."""
        while self.text[self.at : self.at + 1].isspace():
            self.at += 1
        text, at = self.text, self.at
        number, name = _NUMBER.match(text, at), self.longest_name()
        self.token: str | int | float
        if name and not (number and len(number[0]) >= len(name)):
            self.token, size = self.position_of[name], len(name)
        elif number:
            self.token, size = float(number[0]), len(number[0])
        elif at >= len(text):
            self.token, size = "", 0
        elif text[at] in _SYMBOLS:
            self.token, size = _SYMBOLS[text[at]], 1 + text.startswith("==", at)
        elif text[at] in "<>≤≥≠!":
            raise ModelError("Write the null hypothesis with '=', and give its direction in alternative=.")
        else:
            word = _WORD.match(text, at)
            raise unknown("coefficient", word[0].strip("`") if word else text[at:], self.names)
        self.at += size

    def longest_name(self) -> str:
        for length in self.lengths:
            name, after = self.text[self.at : self.at + length], self.text[self.at + length : self.at + length + 1]
            if name in self.position_of and not re.match(r"\w[\w.\[]", name[-1] + after):
                return name
        return ""

    def take(self, *symbols: str) -> str:
        if (token := self.token) not in symbols:
            return ""
        self.advance()
        return str(token)

    def error(self, problem: str) -> ModelError:
        return ModelError(f"The hypothesis '{clip(self.text, 80)}' {problem}. Write it like 'a - 2 * b = 1'.")

    def read(self) -> list[Floats]:
        rows: list[Floats] = []
        while True:
            sides = [self.sum()]
            while self.take("="):
                sides.append(self.sum())
            rows += [left - right for left, right in pairwise(sides)] or sides
            if not self.take(","):
                break
        if self.token != "":
            raise self.error("lacks an operator, or has a stray bracket")
        return rows

    def sum(self) -> Floats:
        total = self.product()
        while symbol := self.take("+", "-"):
            total = total + self.product() * (1 if symbol == "+" else -1)
        return total

    def product(self) -> Floats:
        result = self.operand()
        # A number may stand right before a name, as in '2 x'.
        while symbol := self.take("*", "/") or ("*" if isinstance(self.token, int) and not result[:-1].any() else ""):
            other = self.operand()
            if other[:-1].any() and (symbol == "/" or result[:-1].any()):
                raise self.error("is not linear: coefficients can be multiplied and divided only by numbers")
            if symbol == "/" and not other[-1]:
                raise self.error("divides by zero")
            result = (
                result / other[-1] if symbol == "/" else other * result[-1] if other[:-1].any() else result * other[-1]
            )
        return result

    def operand(self) -> Floats:
        sign = 1
        while symbol := self.take("+", "-"):
            sign *= 1 if symbol == "+" else -1
        if self.take("("):
            self.depth += 1
            if self.depth > limits.BRACKET_DEPTH:
                raise self.error(f"has brackets more than {limits.BRACKET_DEPTH} deep")
            inner = self.sum()
            if not self.take(")"):
                raise self.error("lacks a closing bracket")
            self.depth -= 1
            return sign * inner
        if isinstance(self.token, str):
            raise self.error("lacks a coefficient or a number")
        row = np.zeros(len(self.names) + 1)
        if isinstance(self.token, int):
            row[self.token] = sign
        else:
            row[-1] = sign * self.token
        self.advance()
        return row
