"""The results of selection as DataFrames."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.spec.spec import Search
from lmwidgets.spec.terms import Term, term_label, term_text
from lmwidgets.stats.fit_stats import CRITERIA
from lmwidgets.stats.noted import NotedFrame, noted, untested
from lmwidgets.stats.selection.compare import Comparison
from lmwidgets.stats.selection.moves import Move
from lmwidgets.stats.selection.partition import Partition
from lmwidgets.stats.selection.screening import ScreeningStep
from lmwidgets.stats.selection.stepwise import Step
from lmwidgets.stats.selection.subsets import RANKINGS, Subsets, TermWeights, listing_of
from lmwidgets.wording import count, listing


class ComparisonFrame(NotedFrame):
    _metadata = ["coefficients"]  # noqa: RUF012
    coefficients: pd.DataFrame


def _fields(items: Sequence[Any], names: str) -> dict[str, Any]:
    return {name: np.array([getattr(item, name, np.nan) for item in items]) for name in names.split()}


def _own_df(tests: Sequence[Any]) -> dict[str, Any]:
    """The denominators' degrees of freedom, if the tests have their own."""
    values = _fields(tests, "df_resid")["df_resid"]
    return {} if np.isnan(values).all() else {"f_df_resid": values}


def _texts(terms: Iterable[Term]) -> tuple[str, ...]:
    return tuple(map(term_text, terms))


def _move_text(move: Any) -> str:
    return "start" if move is None else f"{'+' if getattr(move, 'adds', False) else '-'} {term_text(move.term)}"


def moves_table(moves: Sequence[Move], index: Sequence[str] | None = None, criterion: str = "AIC") -> pd.DataFrame:
    columns = _fields(moves, "df sum_sq rss delta_aic")
    if criterion in ("AICc", "BIC"):
        columns[f"delta_{criterion.lower()}"] = [move.delta for move in moves]
    notes = [f"Compared on {count(move.rows, 'row')}." for move in moves[:1]]
    notes += untested((term_label(move.term), move.reason or move.why_no_test) for move in moves)
    columns |= _own_df(moves) | _fields(moves, "f p_value") | {"n": [move.rows for move in moves]}
    return noted(pd.DataFrame(columns, list(index or _texts(move.term for move in moves))), notes)


def path_table(search: Search) -> pd.DataFrame:
    steps, moves = search.steps, [step.move for step in search.steps]
    columns: dict[str, Any] = {"move": [_move_text(move) for move in moves]}
    notes = [f"Chosen by {search.method} ({search.criterion}) on {count(search.rows, 'row')}."]
    notes.append("Each row's test is of the move that led to it, so the start has none.")
    if isinstance(steps[0], ScreeningStep):
        notes[-1] = "Each move has the inflation that it was made for, leaving interactions and powers aside."
        columns |= _fields(moves, "gvif gvif_per_df")
        columns["worst_left"] = [step.candidates[0].gvif_per_df if step.candidates else np.nan for step in steps]
        if locked := [term_label(row.term) for row in steps[-1].candidates if row.locked]:
            notes.append(f"Kept whatever their inflation: {listing(locked)}.")
    else:
        columns |= _fields(moves, "df") | _own_df(moves) | _fields(moves, "f p_value")
        columns |= _fields(steps, "df_resid rss adj_r2 aic aicc bic")
    columns["terms"] = [_texts(step.spec.formula.terms) for step in steps]
    return noted(pd.DataFrame(columns, pd.RangeIndex(len(steps), name="step")), notes)


def candidates_table(step: Step | ScreeningStep, search: Search) -> pd.DataFrame:
    if isinstance(step, ScreeningStep):
        rows = step.candidates
        return pd.DataFrame(_fields(rows, "gvif gvif_per_df locked"), index=list(_texts(row.term for row in rows)))
    return moves_table(step.candidates, [_move_text(move) for move in step.candidates], search.criterion)


def subsets_table(found: Subsets, by_size: bool = False) -> pd.DataFrame:
    models = found.models
    columns = {"terms": [_texts(model.terms) for model in models]} | _fields(
        models, "df_resid r2 adj_r2 aic aicc bic delta"
    )
    notes = [
        f"The best of {count(found.searched, 'model')} by {RANKINGS[found.criterion]}, on {count(found.rows, 'row')}."
    ]
    if found.criterion in CRITERIA and not by_size:
        columns |= _fields(models, "weight")
        notes.append("The weights are shares among the models listed.")
    index = pd.Index([len(model.terms) for model in models], name="size") if by_size else None
    return noted(pd.DataFrame(columns, index), notes, **listing_of(found))


def weights_table(found: TermWeights) -> pd.DataFrame:
    which = "all" if found.summed == found.searched else f"the best {found.summed:,} of"
    models, rows = count(found.searched, "model"), count(found.rows, "row")
    notes = [f"{CRITERIA[found.criterion]} weights, summed over {which} {models}, on {rows}."]
    if found.missing:
        notes.append(f"The other models may hold up to {np.ceil(1000 * found.missing) / 10:g}% of the whole weight.")
    columns = {"weight": found.weights, "models": found.summed, "missing": found.missing}
    return noted(pd.DataFrame(columns, list(_texts(found.terms))), notes)


def partition_table(found: Partition) -> pd.DataFrame:
    index = [*(" & ".join(found.names[at] for at in region) for region in found.regions), "Residuals"]
    tests = [*found.tests, *[None] * (len(index) - len(found.tests))]
    columns = {"adj_r2": [*found.regions.values(), found.residual]} | _fields(tests, "df")
    columns |= _own_df(tests) | _fields(tests, "f p_value p_permutation")
    return noted(pd.DataFrame(columns, index), found.notes)


def comparison_table(found: Comparison) -> ComparisonFrame:
    columns = {"formula": [fit.formula.text for fit in found.fits]} | found.columns
    own_df = " f_df_resid" if any(fit.has_own_df for fit in found.fits) else ""
    columns |= _fields(found.tests, f"df sum_sq{own_df} f p_value lr lr_p_value")
    table = ComparisonFrame(columns, index=list(found.names))
    table.attrs = {"notes": found.notes}
    table.coefficients = pd.DataFrame(
        np.stack([found.estimates, found.std_errors], axis=2).reshape(len(found.coefficients), -1),
        index=list(found.coefficients),
        columns=pd.MultiIndex.from_product([found.names, ["estimate", "std_error"]]),
    )
    return table
