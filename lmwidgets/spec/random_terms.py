"""lme4's random terms, such as (1 | g), (x || g) and (1 | a/b)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lmwidgets.errors import ModelError
from lmwidgets.spec.terms import Term, columns_in, term_text
from lmwidgets.spec.tokens import Token, quote_name

_SIGNS = ("+", "-")


@dataclass(frozen=True)
class RandomTerm:
    """Effects that vary among the combinations of some columns' values."""

    group: tuple[str, ...]
    slopes: tuple[Term, ...] = ()
    intercept: bool = True
    is_correlated: bool = True

    @property
    def group_label(self) -> str:
        return ":".join(self.group)

    @property
    def columns(self) -> tuple[str, ...]:
        return (*columns_in(self.slopes), *self.group)

    @property
    def text(self) -> str:
        slopes = [term_text(term) for term in self.slopes]
        effects = " + ".join(slopes if self.intercept else ["0", *slopes]) or "1"
        return f"({effects} {'|' if self.is_correlated else '||'} {':'.join(map(quote_name, self.group))})"


class WrittenTerm(NamedTuple):
    """The tokens on either side of a random term's bar."""

    is_added: bool
    effects: list[Token]
    is_correlated: bool
    grouping: list[Token]


def split_random(tokens: list[Token]) -> tuple[list[Token], list[WrittenTerm]]:
    """The tokens of a right side's fixed part, and its random terms."""
    fixed: list[Token] = []
    written, start, depth, bar = [], 0, 0, None
    for at, token in enumerate(tokens):
        fixed.append(token)
        if token.text in ("(", "["):
            start, bar = (at, None) if depth == 0 else (start, bar)
            depth += 1
        elif token.text in ("|", "||") and depth == 1 and not (start and tokens[start - 1].kind == "name"):
            bar = at
        elif token.text in (")", "]"):
            depth -= 1
            if depth == 0 and bar is not None:
                before, after = tokens[start - 1].text if start else "+", tokens[at + 1 : at + 2]
                if before not in _SIGNS or (after and after[0].text not in _SIGNS):
                    raise ModelError("A random term is added by itself, as in y ~ x + (1 | g).")
                del fixed[max(len(fixed) - (at - start + 2), 0) :]  # with its sign
                written.append(
                    WrittenTerm(before == "+", tokens[start + 1 : bar], tokens[bar].text == "|", tokens[bar + 1 : at])
                )
    return fixed, written


def groupings(tokens: Sequence[Token]) -> list[tuple[str, ...]]:
    """a:b is one grouping, and a/b is two: a, and a:b. A grouping column is a factor already, so factor() may go."""
    names: list[str] = []
    nested = []
    bare = [t for t in tokens if t.text not in ("(", ")")]
    if any(token.text == "(" for token in tokens):
        bare = [token for token in bare if token.text not in ("factor", "as.factor", "C")]
    if len(bare) % 2 == 0:
        raise _unreadable()
    for name, joint in zip(bare[::2], [*(token.text for token in bare[1::2]), "/"], strict=True):
        if name.kind not in ("name", "quoted") or joint not in (":", "/"):
            raise _unreadable()
        names.append(name.value)
        if joint == "/":
            nested.append(tuple(dict.fromkeys(names)))
    return nested


def _unreadable() -> ModelError:
    return ModelError("A grouping must follow the bar: a column, as in (1 | g); or several, as a:b or a/b.")
