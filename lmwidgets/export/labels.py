"""The user's labels, put in place of names in the package's own sentences."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from lmwidgets.errors import ModelError, unknown
from lmwidgets.fit.fit import Fit
from lmwidgets.memo import memoized_property
from lmwidgets.spec.terms import variable_of
from lmwidgets.stats.model_scale import exposure_of
from lmwidgets.stats.names import Names, names_to_label

# Where the package's own sentences name a column. Elsewhere, "slope" or "mean" is a word and not a column.
_WORDS_BEFORE = (
    "of",
    "in",
    "and",
    "or",
    "for",
    "over",
    "with",
    "each",
    "within",
    "offset",
    "equal",
    "at mean",
    "Mean",
    "shows",
)
_BEFORE_A_NAME = "|".join(rf"(?<=\b{words} )" for words in _WORDS_BEFORE)
_IN_A_LIST = r"(?=,| and | or |$|\.$)"


def check_labels(labels: Mapping[str, str] | None, fits: Iterable[Fit]) -> dict[str, str]:
    if labels is None:
        return {}
    if not isinstance(labels, Mapping) or not all(isinstance(label, str) and label for label in labels.values()):
        raise ModelError("labels= takes a dict of text, as in labels={'mass': 'Body mass (g)'}.")
    known = [name for fit in fits for name in names_to_label(fit)]
    given = {str(name): label for name, label in labels.items()}
    if strangers := sorted(given.keys() - {"Intercept", *known}):
        raise unknown("column, term or coefficient", strangers[0], dict.fromkeys(known), " to label")
    return given


class Labels(Names):
    @property
    def outcome(self) -> str:
        return self.phrase(self.fit.outcome)

    @property
    def event(self) -> str:
        return self.phrase(self.fit.event)

    def phrase(self, words: str) -> str:
        """Words from elsewhere in the package, with labels in place of the names in them."""
        if not self._renamed:
            return words
        return self._names_in_words.sub(lambda name: self._renamed[name[0]], words)

    def caution(self, sentence: str) -> str:
        """It advises on the data, so columns keep their names. Only g[T.b], I(1/y) and the like are reworded."""
        for variable in (self.fit.response, *self.fit.formula.variables):
            if variable.column is None and sentence.startswith(f"{variable.label} "):
                return self.variable(variable) + sentence.removeprefix(variable.label)
        if "[" not in sentence:
            return sentence
        names = {name: at for at, name in enumerate(self.fit.design.names) if "[" in name and name in sentence}
        pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return re.sub(pattern, lambda name: self.coefficient(names[name[0]]).label, sentence) if names else sentence

    def name(self, text: str) -> str:
        """A title of an axis or a legend: a name, perhaps followed by a remark."""
        outcome, _, exposure = text.rpartition(" per ")
        if outcome in self.fit.response.columns:
            return f"{self.column(outcome)} per {self.phrase(exposure)}"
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
        if formula.offset and (exposure := exposure_of(self.fit)) and exposure not in formula.columns:
            labels[exposure] = f"({self.variable(variable_of(formula.offset.expr.args[0]))})"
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
