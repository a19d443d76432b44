"""What a reader calls a model's columns, terms and coefficients: "dose: 1 vs 0.5" for factor(dose)[T.1]."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from lmwidgets.errors import ModelError, unknown
from lmwidgets.fit.design import Block, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.memo import memoized_property
from lmwidgets.spec.printer import ATOM, Printer
from lmwidgets.spec.terms import Variable, term_text
from lmwidgets.spec.tree import Expr, constant, without_factor

_POWERS = {constant(2): "²", constant(3): "³"}
# Where the package's own sentences name a column. Elsewhere, "slope" or "mean" is a word and not a column.
_WORDS_BEFORE = ("of", "in", "and", "or", "for", "over", "with", "each", "within", "offset", "equal", "at mean", "Mean")
_BEFORE_A_NAME = "|".join(rf"(?<=\b{words} )" for words in _WORDS_BEFORE)
_IN_A_LIST = r"(?=,| and | or |$|\.$)"


class Coefficient(NamedTuple):
    key: Hashable  # equal in two models if they make the same comparison, whatever the order of the variables
    label: str


def check_labels(labels: Mapping[str, str] | None, fits: Iterable[Fit]) -> dict[str, str]:
    """Any column of the data may have a label, so that one dict serves a whole paper."""
    if labels is None:
        return {}
    if not isinstance(labels, Mapping) or not all(isinstance(label, str) and label for label in labels.values()):
        raise ModelError("labels= takes a dict of text, as in labels={'mass': 'Body mass (g)'}.")
    known: list[str] = []
    for fit in fits:
        variables = (fit.response, *fit.formula.variables, *fit.formula.offsets)
        known += [*fit.table.position_of, *fit.design.names]
        known += [name for variable in variables for name in (variable.label, variable.text)]
        known += [name for block in fit.design.terms for name in (block.label, term_text(block.term))]
    given = {str(name): label for name, label in labels.items()}
    if strangers := sorted(given.keys() - {"Intercept", *known}):
        raise unknown("column, term or coefficient", strangers[0], dict.fromkeys(known), " to label")
    return given


class _LabelPrinter(Printer):
    def __init__(self, labels: Mapping[str, str]) -> None:
        self.labels = labels

    def write(self, expr: Expr, within: int) -> str:
        if expr.op == "column":
            return self.labels.get(expr.value) or str(expr.value)
        if expr.op == "^" and expr.args[1] in _POWERS and within < ATOM:
            return self.write(expr.args[0], ATOM) + _POWERS[expr.args[1]]
        return super().write(expr, within)


class Labels:
    """`given` is keyed by columns, variables as the formula writes them, terms or coefficients."""

    def __init__(self, fit: Fit, given: Mapping[str, str]) -> None:
        self.fit, self.given = fit, given
        self.expression = _LabelPrinter(given)

    def column(self, name: str) -> str:
        return self.given.get(name, name)

    def _chosen(self, *names: str) -> str | None:
        return next((self.given[name] for name in names if name in self.given), None)

    def variable(self, variable: Variable) -> str:
        if chosen := self._chosen(variable.label, variable.text):
            return chosen
        if variable.is_basis:
            return (
                f"{self.expression(variable.expr.args[0])} ({'polynomial' if variable.expr.op == 'poly' else 'spline'})"
            )
        return self.expression(without_factor(variable.expr))

    @property
    def outcome(self) -> str:
        return self.phrase(self.fit.outcome)

    def term(self, block: Block) -> str:
        chosen = self._chosen(block.label, term_text(block.term))
        return chosen or " × ".join(map(self.variable, block.term)) or "Intercept"

    def coefficient(self, column: int) -> Coefficient:
        block = self.fit.design.block_of[column]
        positions = list(zip(block.parts, block.positions(column), strict=True))
        parts = [(part.variable, _which(part, at)) for part, at in positions]
        key = frozenset((without_factor(variable.expr), which) for variable, which in parts)
        if chosen := self._chosen(self.fit.design.names[column]):
            return Coefficient(key, chosen)
        if chosen := self._chosen(block.label, term_text(block.term)):
            whiches = " × ".join(which for _, which in parts if which)
            return Coefficient(key, f"{chosen}: {whiches}" if whiches else chosen)
        words = (
            f"{self.variable(variable)}: {which}" if which else self.variable(variable) for variable, which in parts
        )
        return Coefficient(key, " × ".join(words) or "Intercept")

    def phrase(self, words: str) -> str:
        """Words from elsewhere in the package, with labels in place of the names in them."""
        if not self._renamed:
            return words
        return self._names_in_words.sub(lambda name: self._renamed[name[0]], words)

    def caution(self, sentence: str) -> str:
        """It advises on the data, so columns keep their names. Only coefficients such as g[T.b] are put in words."""
        if "[" not in sentence:
            return sentence
        names = {name: at for at, name in enumerate(self.fit.design.names) if "[" in name and name in sentence}
        pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return re.sub(pattern, lambda name: self.coefficient(names[name[0]]).label, sentence) if names else sentence

    def name(self, text: str) -> str:
        """A title of an axis or a legend: a name, perhaps followed by a remark."""
        names = [name for name in self._renamed if text.startswith((f"{name}, ", f"{name} ("))]
        if text in self._renamed or text in self.fit.formula.columns or not names:
            return self.phrase(text)
        name = max(names, key=len)
        return self._renamed[name] + self.phrase(text.removeprefix(name))

    @memoized_property
    def _renamed(self) -> dict[str, str]:
        formula = self.fit.formula
        labels = {name: self.column(name) for name in formula.columns}
        labels |= {v.label: self.variable(v) for v in (formula.response, *formula.variables, *formula.offsets)}
        labels |= {block.label: self.term(block) for block in self.fit.design.terms if len(block.term) > 1}
        return {name: label for name, label in labels.items() if name != label}

    @memoized_property
    def _names_in_words(self) -> re.Pattern[str]:
        # A name that keeps its spelling may contain one that does not, as "age group" contains "age".
        kept = [re.escape(name) for name in self.fit.formula.columns if name not in self._renamed]
        longer = [name for name in kept if any(name.startswith(re.escape(f"{other} ")) for other in self._renamed)]
        names = "|".join(map(re.escape, sorted(self._renamed, key=len, reverse=True)))
        name = f"(?!{'|'.join(longer)})(?:{names})" if longer else f"(?:{names})"
        after_a_word, in_a_list = rf"(?:{_BEFORE_A_NAME}){name}(?![\w(\[])", f"(?<=, ){name}{_IN_A_LIST}"
        with_a_value = rf"(?:^|(?<=at )|(?<=, )|(?<=\()){name}(?= = )"
        return re.compile(f"^{name}$|{after_a_word}|{in_a_list}|{with_a_value}")


def _which(part: Part, at: int) -> str:
    """Which of a variable's columns this is, if it may have several."""
    if not part.factor:
        if not part.variable.is_basis:
            return ""
        return f"degree {at + 1}" if part.variable.expr.op == "poly" else f"part {at + 1} of {part.width}"
    levels, coding = part.factor.levels, part.factor.coding
    if part.every_level:
        return levels[at]
    weights = coding.comparisons[at]
    if np.count_nonzero(weights) == 2 and np.allclose([weights.max(), weights.min()], [1, -1], rtol=1e-9):
        return f"{levels[int(weights.argmax())]} vs {levels[int(weights.argmin())]}"
    return coding.words[at]
