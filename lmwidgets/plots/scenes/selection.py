"""Plots of searches and comparisons of models."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.fit.measures import CRITERIA, RANKINGS
from lmwidgets.fit.sub_models import Move
from lmwidgets.plots.scene import Axis, Boxes, Dots, Line, Mark, Panel, Rule, Scene, Text
from lmwidgets.spec.terms import term_label
from lmwidgets.stats.flexibility import MEASURED_IN, Flexibility
from lmwidgets.stats.selection.compare import Comparison
from lmwidgets.stats.selection.path import Path
from lmwidgets.stats.selection.screening import ScreeningStep
from lmwidgets.stats.selection.stepwise import Step
from lmwidgets.stats.selection.subsets import Subsets, TermWeights
from lmwidgets.wording import fixed, listing, number, signed

_HIGHEST_ERROR = 2  # that is drawn, as a multiple of the straight line's


def bars(names: Sequence[str], values: np.ndarray, texts: Sequence[str], label: str) -> Panel:
    places, lengths = np.arange(len(names)), np.nan_to_num(values, posinf=0, neginf=0)
    marks: list[Mark] = [Boxes(0 * lengths, lengths, places - 0.3, places + 0.3, "fit", 0.85)]
    marks.append(Text(lengths.clip(min=0), places, texts, align="left"))
    x = Axis(label, reach=(0, lengths.max(initial=0) + 0.14 * np.ptp([0, *lengths])))
    return Panel("", x, Axis.of_names("", names, True), marks, None, [Rule(0, True)], lines_of_text=len(names))


def move_name(move: Move) -> str:
    return f"{'+' if move.adds else '−'} {term_label(move.term)}"


def step_name(step: Step | ScreeningStep) -> str:
    if step.move is None:
        return "start"
    return (
        move_name(step.move)
        if isinstance(step, Step) and isinstance(step.move, Move)
        else f"− {term_label(step.move.term)}"
    )


def step_scores(path: Path[Any]) -> tuple[str, list[float]]:
    """What a path is judged by, and its value at each step."""
    if isinstance(path.steps[0], ScreeningStep):
        return "highest VIF", [max((c.gvif_per_df for c in step.candidates), default=1.0) for step in path.steps]
    key = next((key for key, name in CRITERIA.items() if name == path.search.criterion), "aic")
    if all(math.isnan(step.score[key]) for step in path.steps) and "deviance" in path.steps[0].score:
        return "deviance", [step.score["deviance"] for step in path.steps]
    return CRITERIA[key], [step.score[key] for step in path.steps]


def moves(candidates: Sequence[Move]) -> Scene:
    if not candidates:
        raise ModelError("There is no term to drop or add.")
    changes, measure = np.array([move.delta_aic for move in candidates]), "AIC"
    if np.isnan(changes).all():  # a quasi family has none
        sizes = np.array([move.measures.get("deviance_change", math.nan) for move in candidates])
        changes, measure = np.where([move.adds for move in candidates], -sizes, sizes), "deviance"
    names = list(map(move_name, candidates))
    return Scene("Moves", [bars(names, changes, list(map(signed, changes)), f"change in {measure}")])


def path(search: Path[Any] | None, current: int | None = None) -> Scene:
    if search is None:
        raise ModelError("This model did not come from step() or screen_vif(), so it has no path.")
    label, scores = step_scores(search)
    values, places = np.where(np.isfinite(scores), scores, np.nan), np.arange(len(scores))
    marks: list[Mark] = [Line(values, places, "fit"), Dots(values, places, "fit")]
    if current is not None:
        marks.append(Dots([values[current]], [current], "alert", 5))
    names = Axis.of_names("", [step_name(step) for step in search.steps], downwards=True)
    return Scene("Path", [Panel("", Axis(label), names, marks, lines_of_text=len(scores))])


def tiles(best: Subsets) -> Scene:
    """Which terms each of the best models has. A worse model is paler."""
    has = np.array([[term in model.terms for term in best.terms] for model in best.models], dtype=bool)
    down, across = np.nonzero(has.reshape(len(best.models), -1))
    deltas = np.nan_to_num(np.abs([model.delta for model in best.models]), posinf=0)
    shade = 0.9 - 0.6 * deltas / (deltas.max() or 1)
    marks: list[Mark] = [Boxes(across - 0.46, across + 0.46, down - 0.42, down + 0.42, "fit", shade[down])]
    decimals = 3 if best.criterion == "adj_r2" else 1
    y = Axis.of_names(
        RANKINGS[best.criterion], [fixed(m.measures[best.criterion], decimals) for m in best.models], downwards=True
    )
    x = Axis.of_names("", [term_label(term) for term in best.terms] or [""])
    return Scene("Subsets", [Panel("", x, y, marks, lines_of_text=len(best.models) + 2)])


def term_weights(summed: TermWeights) -> Scene:
    if not summed.terms:
        raise ModelError("There is no term to weigh. Add a predictor to the model.")
    order = np.argsort(-summed.weights, kind="stable")
    names, weights = [term_label(summed.terms[at]) for at in order], summed.weights[order]
    caption = f"Summed over {'all' if summed.summed == summed.searched else 'the best'} {summed.summed:,} models."
    if not summed.missing < 0.005:
        caption += f" The others could hold up to {summed.missing:.0%} of the weight."
    return Scene(
        "Term weights", [bars(names, weights, [fixed(w, 2) for w in weights], "summed Akaike weight")], caption=caption
    )


def flexibility(errors: Flexibility) -> Scene:
    """Training error falls as a curve bends more. Cross-validated error turns up where the curve follows noise."""
    sizes, best = errors.sizes, errors.best
    marks: list[Mark] = [
        Line(sizes, errors.training, "muted", dashed=True),
        Dots(sizes, errors.training, "muted", 3),
        Line(sizes, errors.validated, "fit"),
        Dots(sizes, errors.validated, "fit"),
        Dots([sizes[best]], [errors.validated[best]], "alert", 7, hollow=True),
    ]
    ticks = [(float(size), str(size)) for size in sizes]
    x = Axis(f"{errors.predictor}: {MEASURED_IN[errors.curve]}", (0.5, len(sizes) + 0.5), ticks=ticks)
    y = Axis(f"RMSE of {errors.response}")
    how = "leaving one out" if errors.folds == "loo" else f"{errors.folds} folds"
    scene = Scene(
        "Flexibility", [Panel("", x, y, marks, shape=0.66)], [("training", "muted"), ("cross-validated", "fit")]
    )
    scene.add_to_caption(f"The ring marks the least cross-validated error ({how}). 1 is the straight line.")
    # A polynomial's error on held-out rows can grow without bound, which would flatten the part that matters.
    low, ceiling = float(errors.training.min()), _HIGHEST_ERROR * float(errors.validated[0])
    if (is_off := errors.validated > ceiling).any():
        y.limits = (low - 0.05 * (ceiling - low), ceiling)
        marks[3] = Dots(sizes[~is_off], errors.validated[~is_off], "fit")
        scene.add_to_caption(f"The error at {listing(map(str, sizes[is_off]))} is off the scale.", is_caution=True)
    return scene


def comparison(compared: Comparison, criterion: str = "aic") -> Scene:
    if compared.unranked:
        raise ModelError(compared.unranked)
    deltas, weights = compared.columns[f"delta_{criterion}"], compared.columns[f"weight_{criterion}"]
    texts = [f"weight {number(weight, 2) if weight >= 0.001 else '< 0.001'}" for weight in weights]
    texts = ["not ranked" if np.isnan(delta) else text for delta, text in zip(deltas, texts, strict=True)]
    panel = bars(compared.names, deltas, texts, f"{CRITERIA[criterion]} above the best")
    panel.x.reach = (0, 1.35 * float(np.nan_to_num(deltas, posinf=0).max()) or 1)
    return Scene("Comparison", [panel], caption=f"On the {compared.rows:,} rows that the models share.")
