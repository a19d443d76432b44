"""How the columns of a model follow from those of the same model with other reference levels or codings."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.design import Design, Factor
from lmwidgets.spec.terms import Term


def has_all_margins(design: Design) -> bool:
    """A factor gets a column for every level exactly where the rest of its term is missing from the model."""
    return not any(part.every_level for block in design.terms for part in block.parts)


def recoding(old: Design, new: Design) -> Floats:
    """The new model matrix is the old one times this. Both have the same terms, with all of their margins.

    A factor's new columns are a constant plus a combination of its old ones. Within a term, the constant's share
    falls to the margin without that factor.
    """
    result = np.eye(old.width)
    span_of = {block.term: block.span for block in old.blocks}
    weights = {variable: _weights(factor, new.factors[variable]) for variable, factor in old.factors.items()}
    for block in old.terms:
        if not any(part.factor for part in block.parts):
            continue
        shares: dict[Term, Floats] = {(): np.ones((1, 1))}
        for part in block.parts:
            own = weights[part.variable][1:] if part.factor else np.eye(part.width)
            with_part = {(*term, part.variable): _crossed(share, own) for term, share in shares.items()}
            if part.factor:
                with_part |= {term: _crossed(share, weights[part.variable][:1]) for term, share in shares.items()}
            shares = with_part
        for term, share in shares.items():
            result[span_of[term], block.span] = share
    return result


def _weights(old: Factor, new: Factor) -> Floats:
    """Of a constant and then the old columns, in each new column."""
    new_level = np.empty(len(old.levels), dtype=np.intp)
    new_level[old.level_of[:-1]] = new.level_of[:-1]
    return old.coding.weights @ new.coding.matrix[new_level]


def _crossed(earlier: Floats, later: Floats) -> Floats:
    """The Kronecker product in which, as among a term's columns, the earlier variables change fastest."""
    both = later[:, None, :, None] * earlier[None, :, None, :]
    return both.reshape(len(later) * len(earlier), -1)
