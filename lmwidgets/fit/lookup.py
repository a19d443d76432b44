"""Finds the term or the coefficient that a user names."""

from __future__ import annotations

from lmwidgets.errors import ModelError, unknown
from lmwidgets.fit.design import Block, Design
from lmwidgets.spec.formula import Formula
from lmwidgets.spec.parse import parse_terms
from lmwidgets.spec.terms import term_text


def block_named(design: Design, formula: Formula, given: object) -> Block:
    blocks, text = design.terms, str(given)
    for block in blocks:
        if text in (block.label, term_text(block.term)):
            return block
    for block in blocks:
        if len(block.term) == 1 and text == block.term[0].name:
            return block
    try:
        wanted = [set(term) for term in parse_terms(text, design.sample.table, formula)]
    except ModelError:
        wanted = []
    for block in blocks:
        if wanted == [set(block.term)]:
            return block
    raise unknown("term", text, (block.label for block in blocks), " in the model")


def column_named(design: Design, formula: Formula, given: object) -> int:
    """A term with one column names its coefficient too."""
    if str(given) in design.names:
        return design.names.index(str(given))
    try:
        [position] = block_named(design, formula, given).columns
    except ValueError:
        raise unknown("coefficient", given, design.names) from None
    return position
