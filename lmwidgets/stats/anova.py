"""Analysis of variance of Types I, II and III."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.term_tests import Anova, TermHypothesis
from lmwidgets.spec.terms import contains, term_text
from lmwidgets.stats.noted import noted, untested
from lmwidgets.stats.unknowns import empty_cells
from lmwidgets.wording import listing
from lmwidgets.work import checkpoint

_TYPES = {"1": 1, "2": 2, "3": 3, "I": 1, "II": 2, "III": 3}


def anova(fit: Fit, kind: object = 2) -> pd.DataFrame:
    analysis = analyse(fit, kind)
    labels = [term_text(block.term) for block in fit.design.terms]
    return noted(
        pd.DataFrame(analysis.columns, [*labels, "Residuals"] if analysis.has_residuals else labels), analysis.notes
    )


def analyse(fit: Fit, kind: object) -> Anova:
    if str(kind) not in _TYPES:
        raise ModelError(f"The ANOVA type must be 1, 2 or 3, not {kind!r}.")
    kind = _TYPES[str(kind)]
    if fit.design.factors and (not fit.formula.intercept or any(len(term) > 1 for term in fit.formula.terms)):
        fit = fit.once("sum coded", lambda: _sum_coded(fit))
    if kind == 3:
        _refuse_empty_cells(fit)
    blocks, hypotheses = fit.design.terms, []
    interactions = [block for block in blocks if len(block.term) > 1] if kind == 2 else []
    for at, block in enumerate(blocks):
        checkpoint()
        if kind == 1:
            hypotheses.append(_in_order(fit, block, blocks[at + 1 :]))
        else:
            hypotheses.append(_after_the_rest(fit, block, [b for b in interactions if contains(b.term, block.term)]))
    analysis = fit.analyse_terms(hypotheses)
    lacks_test = np.isnan(analysis.columns["p_value"])
    reasons = untested((each.block.label, each.wald.reason) for each in compress(hypotheses, lacks_test))
    return replace(analysis, notes=(*reasons, *analysis.notes))


def _in_order(fit: Fit, block: Block, later: Sequence[Block]) -> TermHypothesis:
    start, stop = np.searchsorted(fit.decomposition.kept, [block.span.start, block.span.stop])
    directions = np.eye(fit.rank, stop - start, -start)
    return TermHypothesis(block, later, directions, fit.wald(directions))


def _after_the_rest(fit: Fit, block: Block, left_out: Sequence[Block]) -> TermHypothesis:
    theirs, own = directions_of_term(fit, block, [column for other in left_out for column in other.columns])
    tested = own
    if fit.sandwich and theirs.size and own.size and fit.spec.cov != "CR2":
        # car tests what is uncorrelated with the left-out terms under the sandwich. CR2's degrees of freedom need a
        # hypothesis that was fixed beforehand, so it keeps the classical one.
        shares = np.linalg.lstsq(fit.sandwich.root.T @ theirs, fit.sandwich.root.T @ own, rcond=1e-9)[0]
        tested = np.linalg.qr(own - theirs @ shares)[0]
    return TermHypothesis(block, left_out, own, fit.wald(tested))


def directions_of_term(fit: Fit, block: Block, left_out: list[int]) -> tuple[Floats, Floats]:
    """Orthonormal bases, in Q's coordinates, of what the left-out columns add last and the term before them."""
    theirs = fit.decomposition.added_by(left_out)
    both = fit.decomposition.added_by([*left_out, *block.columns])
    if not theirs.size:
        return theirs, both
    return theirs, both @ np.linalg.qr(both.T @ theirs, mode="complete")[0][:, theirs.shape[1] :]


def _sum_coded(fit: Fit) -> Fit:
    spec = fit.spec
    for factor in fit.design.factors.values():
        spec = spec.with_settings(factor.name, coding="sum", reference=None)
    return fit.refit(replace(spec, search=None))


def _refuse_empty_cells(fit: Fit) -> None:
    aliased = [fit.design.block_of[column] for column in fit.decomposition.aliased]
    crossed = [block for block in dict.fromkeys(aliased) if len(block.term) > 1]
    if not crossed:
        return
    block = crossed[0]
    reason = f"{block.label} has aliased columns, as when a cell is empty or a number is constant within a level"
    if cells := empty_cells(fit, block):
        reason = f"{block.label} has empty cells ({listing(cells, 4)})"
    raise ModelError(f"Type III tests are undefined, because {reason}. Use Type II, or drop the interaction.")
