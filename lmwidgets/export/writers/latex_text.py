"""Any text as LaTeX, with the preamble that its characters need under pdfLaTeX, XeLaTeX and LuaLaTeX."""

from __future__ import annotations

import re
import unicodedata
from itertools import groupby

from lmwidgets.export.writers.plain import one_line

_COMMANDS = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}", "~": r"$\sim$", "^": r"\textasciicircum{}", "<": r"\textless{}", ">": r"\textgreater{}",
    "|": r"\textbar{}", '"': r"\textquotedbl{}", "'": r"\textquotesingle{}", "`": r"\textasciigrave{}",
    "[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "…": r"\ldots{}", "′": "$'$", "″": "$''$", "−": "$-$",
    "\u2009": r"\,", "\u202f": r"\,", "\xa0": "~", "†": r"\dag{}",
}  # fmt: skip
_SYMBOLS = {
    "×": "times", "·": "cdot", "⋅": "cdot", "≤": "leq", "≥": "geq", "±": "pm", "≠": "neq", "≈": "approx", "∞": "infty",
    "√": "surd", "→": "rightarrow", "∆": "Delta", "λ": "lambda", "Λ": "Lambda", "ς": "varsigma", "ϕ": "phi",
}  # fmt: skip
for _letter in "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΥΦΨΩ":
    _name = unicodedata.name(_letter).split()[-1]
    _SYMBOLS[_letter] = _name.lower() if _letter.islower() else _name.title()
_COMMANDS |= {symbol: f"$\\{name}$" for symbol, name in _SYMBOLS.items()}
# TeX has no commands for the Greek letters that look like Latin ones.
_COMMANDS |= dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)) | {"ο": "$o$"}
for _letter in "άέήίόύώ":
    _COMMANDS[_letter] = f"$\\acute{{{_COMMANDS[unicodedata.normalize('NFD', _letter)[0]].strip('$')}}}$"

_LIGATURE = re.compile(r"([-,])(?=\1)")
_CYRILLIC = r"\textcyrillic"
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}
_BEYOND_LATIN = "\u0180"  # Latin Modern, TeX's usual font, has the letters before this


def _command_around(character: str) -> str:
    if character.isascii():
        return ""
    if "\u0400" <= character <= "\u04ff":
        return _CYRILLIC
    return _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "")


def latex_text(text: str) -> str:
    pieces = []
    for command, characters in groupby(unicodedata.normalize("NFC", one_line(text)), _command_around):
        run = "".join(characters)
        if command in _SCRIPTS.values():
            run = unicodedata.normalize("NFKC", run)
        escaped = "".join(
            _COMMANDS.get(character, character) + ("{}" if _LIGATURE.match(run, at) else "")
            for at, character in enumerate(run)
        )
        pieces.append(f"{command}{{{escaped}}}" if command else escaped)
    return "".join(pieces)


def greek_as_mathematics(markdown: str) -> str:
    """The fonts with which pandoc makes a PDF have Greek letters only in mathematics, which no digit may follow."""
    return re.sub(r"(?<!\w)[α-ω](?:(?=²)|(?!\w))", lambda letter: _COMMANDS[letter[0]], markdown)


def definitions(body: str) -> list[str]:
    """What a part of a paper must define for itself. babel and polyglossia have their own \\textcyrillic."""
    return [rf"\providecommand{{{_CYRILLIC}}}[1]{{#1}}"] if _CYRILLIC in body else []


def font_preamble(body: str) -> list[str]:
    eight_bit, unicode = [r"\usepackage[T1]{fontenc}", r"\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}"], []
    if _CYRILLIC in body:
        eight_bit[0] = r"\usepackage[T2A,T1]{fontenc}"
        eight_bit.append(
            rf"\providecommand{{{_CYRILLIC}}}[1]{{{{\fontencoding{{T2A}}\fontfamily{{cmr}}\selectfont#1}}}}"
        )
    foreign = sorted(character for character in set(body) if not character.isascii())
    if foreign:
        eight_bit += [
            "% pdfLaTeX prints the code of a character that it lacks. XeLaTeX and LuaLaTeX can use any font.",
            r"\newcommand{\orcode}[2]{\ifcsname u8:\detokenize{#1}\endcsname\else",
            r"  \DeclareUnicodeCharacter{#2}{[U+#2]}\fi}",
            "".join(rf"\orcode{{{character}}}{{{ord(character):04X}}}" for character in foreign),
        ]
    if foreign and foreign[-1] >= _BEYOND_LATIN:
        unicode.append(r"\IfFontExistsTF{CMU Serif}{\setmainfont{CMU Serif}}{%")
        unicode.append(r"  \IfFontExistsTF{Times New Roman}{\setmainfont{Times New Roman}}{%")
        unicode.append(r"    \IfFontExistsTF{DejaVu Serif}{\setmainfont{DejaVu Serif}}{}}}")
    indented = [[f"  {line}" for line in lines] for lines in (eight_bit, [r"\usepackage{fontspec}", *unicode])]
    return [r"\usepackage{iftex}", r"\ifPDFTeX", *indented[0], r"\else", *indented[1], r"\fi"]
