"""The results of selection as DataFrames."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.fit.measures import CRITERIA, RANKINGS
from lmwidgets.fit.sub_models import Move
from lmwidgets.spec.terms import Term, term_label, term_text
from lmwidgets.stats.noted import NotedFrame, noted, untested
from lmwidgets.stats.selection.compare import Comparison
from lmwidgets.stats.selection.path import Path
from lmwidgets.stats.selection.screening import ScreeningStep
from lmwidgets.stats.selection.stepwise import Step
from lmwidgets.stats.selection.subsets import Subsets, TermWeights, listing_of
from lmwidgets.wording import count, listing


class ComparisonFrame(NotedFrame):
    _metadata = ["coefficients"]  # noqa: RUF012
    coefficients: pd.DataFrame


def fields(items: Sequence[Any], names: str) -> dict[str, Any]:
    return {name: np.array([getattr(item, name, np.nan) for item in items]) for name in names.split()}


def _measures(rows: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: np.array([row.get(name, np.nan) for row in rows]) for name in names}


def own_df_column(tests: Sequence[Any]) -> dict[str, Any]:
    """The denominators' degrees of freedom, if the tests have their own."""
    values = fields(tests, "df_resid")["df_resid"]
    return {} if np.isnan(values).all() else {"f_df_resid": values}


def term_texts(terms: Iterable[Term]) -> tuple[str, ...]:
    return tuple(map(term_text, terms))


def _move_text(move: Any) -> str:
    return "start" if move is None else f"{'+' if getattr(move, 'adds', False) else '-'} {term_text(move.term)}"


def moves_table(moves: Sequence[Move], index: Sequence[str] | None = None, criterion: str = "AIC") -> pd.DataFrame:
    columns = fields(moves, "df") | _measures([move.measures for move in moves]) | fields(moves, "delta_aic")
    if criterion in ("AICc", "BIC"):
        columns[f"delta_{criterion.lower()}"] = [move.delta for move in moves]
    notes = [f"Compared on {count(move.rows, 'row')}." for move in moves[:1]]
    if "lr" in columns and all(np.isnan(move.f) for move in moves):
        notes.append("The tests are of likelihood ratios, so they have no F.")
    notes += untested((term_label(move.term), move.reason or move.why_no_test) for move in moves)
    columns |= own_df_column(moves) | fields(moves, "f p_value") | {"n": [move.rows for move in moves]}
    return noted(pd.DataFrame(columns, list(index or term_texts(move.term for move in moves))), notes)


def path_table(path: Path[Any]) -> pd.DataFrame:
    search, steps, moves = path.search, path.steps, [step.move for step in path.steps]
    columns: dict[str, Any] = {"move": [_move_text(move) for move in moves]}
    notes = [f"Chosen by {search.method} ({search.criterion}) on {count(search.rows, 'row')}."]
    notes.append("Each row's test is of the move that led to it, so the start has none.")
    if isinstance(steps[0], ScreeningStep):
        notes[-1] = "Each move has the inflation that it was made for, leaving interactions and powers aside."
        columns |= fields(moves, "gvif gvif_per_df")
        columns["worst_left"] = [step.candidates[0].gvif_per_df if step.candidates else np.nan for step in steps]
        if locked := [term_label(row.term) for row in steps[-1].candidates if row.locked]:
            notes.append(f"Kept whatever their inflation: {listing(locked)}.")
    else:
        columns |= fields(moves, "df") | own_df_column(moves) | fields(moves, "f p_value")
        columns |= _measures([step.score for step in steps])
    columns["terms"] = [term_texts(step.spec.formula.terms) for step in steps]
    return noted(pd.DataFrame(columns, pd.RangeIndex(len(steps), name="step")), notes)


def candidates_table(step: Step | ScreeningStep, criterion: str) -> pd.DataFrame:
    if isinstance(step, ScreeningStep):
        rows = step.candidates
        return pd.DataFrame(fields(rows, "gvif gvif_per_df locked"), index=list(term_texts(row.term for row in rows)))
    return moves_table(step.candidates, [_move_text(move) for move in step.candidates], criterion)


def comparison_table(comparison: Comparison) -> ComparisonFrame:
    columns = {"formula": [fit.formula.text for fit in comparison.fits]} | comparison.columns
    own_df = " f_df_resid" if any(fit.has_own_df for fit in comparison.fits) else ""
    # A fit against itself names the measures, which must have their columns even if no pair can be tested.
    differences = [dict.fromkeys(comparison.fits[0].test_against(comparison.fits[0]).measures, np.nan)]
    differences += [dict(test.measures) for test in comparison.tests[1:]]
    columns |= fields(comparison.tests, "df") | _measures(differences)
    columns |= fields(comparison.tests, f"{own_df} f p_value lr lr_p_value")
    table = ComparisonFrame(columns, index=list(comparison.names))
    table.attrs = {"notes": comparison.notes}
    table.coefficients = pd.DataFrame(
        np.stack([comparison.estimates, comparison.std_errors], axis=2).reshape(len(comparison.coefficients), -1),
        index=list(comparison.coefficients),
        columns=pd.MultiIndex.from_product([comparison.names, ["estimate", "std_error"]]),
    )
    return table


def subsets_table(subsets: Subsets, by_size: bool = False) -> pd.DataFrame:
    models = subsets.models
    columns = {"terms": [term_texts(model.terms) for model in models]}
    columns |= _measures([model.measures for model in models]) | fields(models, "delta")
    searched, rows = count(subsets.searched, "model"), count(subsets.rows, "row")
    notes = [f"The best of {searched} by {RANKINGS[subsets.criterion]}, on {rows}.", *subsets.cautions]
    if subsets.criterion in CRITERIA and not by_size:
        columns |= fields(models, "weight")
        notes.append("The weights are shares among the models listed.")
    index = pd.Index([len(model.terms) for model in models], name="size") if by_size else None
    return noted(pd.DataFrame(columns, index), notes, **listing_of(subsets))


def weights_table(weights: TermWeights) -> pd.DataFrame:
    which = "all" if weights.summed == weights.searched else f"the best {weights.summed:,} of"
    models, rows = count(weights.searched, "model"), count(weights.rows, "row")
    notes = [f"{CRITERIA[weights.criterion]} weights, summed over {which} {models}, on {rows}.", *weights.cautions]
    if weights.missing:
        notes.append(f"The other models may hold up to {np.ceil(1000 * weights.missing) / 10:g}% of the whole weight.")
    columns = {"weight": weights.weights, "models": weights.summed, "missing": weights.missing}
    return noted(pd.DataFrame(columns, list(term_texts(weights.terms))), notes)
