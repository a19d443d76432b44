"""Splits formula and subset text into names, numbers, strings and symbols."""

import re
from typing import NamedTuple

from lmwidgets import limits
from lmwidgets.errors import ModelError
from lmwidgets.wording import clip

# As in R, a name may hold dots. It may also hold any character beyond ASCII, such as ° or µ.
_NAME = r"(?:[A-Za-z_]|[^\x00-\x7f\s]|\.(?=[A-Za-z_]))(?:[\w.]|[^\x00-\x7f\s])*"
_TOKEN = re.compile(
    rf"""(?P<space>\s+)
    |(?P<quoted>`(?:[^`\\]|\\.)*`)
    |(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<name>(?!−[0-9.]){_NAME})
    |(?P<symbol>−|%in%|%%|\*\*|&&|\|\||[<>=!]=|[-+*/^:~.,()\[\]<>=!&|%])
    |(?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_PLAIN_NAME = re.compile(f"(?!−){_NAME}")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_CHANGE_OF_DEPTH = {"(": 1, "[": 1, ")": -1, "]": -1}
PI = ("np.pi", "math.pi")
KEYWORDS = {"and", "or", "not", "in", "True", "False", "TRUE", "FALSE", *PI}


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int

    @property
    def value(self) -> str:
        """The text without its quotes."""
        if self.kind not in ("quoted", "string"):
            return self.text
        return re.sub(r"\\([\\`'\"ntr])", lambda match: _ESCAPES.get(match[1], match[1]), self.text[1:-1])


def tokenize(text: str) -> list[Token]:
    if len(text) > limits.TEXT_LENGTH:
        raise ModelError(f"The text is longer than the limit of {limits.TEXT_LENGTH:,} characters.")
    tokens, depth = [], 0
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or ""
        if kind == "space":
            continue
        # A number copied from a table has a true minus sign.
        token = Token(kind, match[0].replace("−", "-") if kind in ("symbol", "number") else match[0], *match.span())
        if token.kind == "stray":
            advice = "Close the quote." if token.text in "`'\"" else "Put a name with odd characters in `backticks`."
            raise ModelError(f"Cannot read {token.text!r} in '{clip(text, 80)}'. {advice}")
        depth += _CHANGE_OF_DEPTH.get(token.text, 0)
        if depth > limits.BRACKET_DEPTH:
            raise ModelError(f"Brackets are nested deeper than the limit of {limits.BRACKET_DEPTH}.")
        if depth < 0:
            break
        tokens.append(token)
    if depth:
        raise ModelError(f"The brackets in '{clip(text, 80)}' do not pair up.")
    return tokens


def quote(text: str, mark: str) -> str:
    escaped = text.replace("\\", "\\\\").replace(mark, "\\" + mark)
    return mark + escaped.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t") + mark


def quote_name(name: str) -> str:
    """A column name as a formula must spell it."""
    return name if _PLAIN_NAME.fullmatch(name) and name not in KEYWORDS else quote(name, "`")
