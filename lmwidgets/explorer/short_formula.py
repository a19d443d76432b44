"""A long formula in fewer characters, for the one line that the header has."""

from __future__ import annotations

from itertools import combinations

from lmwidgets.fit.fit import Fit
from lmwidgets.spec.parse import parse_formula
from lmwidgets.spec.terms import Term, term_text

_FITS_THE_LINE = 44  # characters, on a laptop
_MOST_TERMS = 64  # beyond these, it would not fit however it was written


def short_formula(fit: Fit) -> str:
    """With `a * b` for `a + b + a:b`, if that reads back as the same terms in the same order."""
    formula = fit.formula
    if len(formula.text) <= _FITS_THE_LINE or len(formula.terms) > _MOST_TERMS or formula.spellings:
        return formula.text
    products = _products(formula.terms)
    if not products:
        return formula.text
    parts = [] if formula.intercept else ["0"]
    for term in formula.terms:
        product = next((product for product in products if set(term) <= set(product)), None)
        parts.append(" * ".join(variable.text for variable in product) if product else term_text(term))
    parts += [f"offset({offset.text})" for offset in formula.offsets]
    parts += [term.text for term in formula.random]
    text = f"{formula.response.text} ~ {' + '.join(dict.fromkeys(parts))}"
    return text if parse_formula(text, fit.table)[0] == formula else formula.text


def _products(terms: tuple[Term, ...]) -> list[Term]:
    """The interactions whose margins are all there, the largest first."""
    present = set(map(frozenset, terms))

    def is_whole(term: Term) -> bool:
        return all(frozenset(part) in present for size in range(1, len(term)) for part in combinations(term, size))

    return sorted((term for term in terms if len(term) > 1 and is_whole(term)), key=len, reverse=True)
