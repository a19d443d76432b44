"""Plots of searches and comparisons of models."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.plots.scene import Area, Axis, Boxes, Dots, Line, Mark, Panel, Rule, Scene, Text
from lmwidgets.plots.scenes.columns import legend_of
from lmwidgets.spec.spec import Search
from lmwidgets.spec.terms import term_label
from lmwidgets.stats.fit_stats import CRITERIA
from lmwidgets.stats.selection.compare import Comparison
from lmwidgets.stats.selection.moves import Move
from lmwidgets.stats.selection.partition import Partition
from lmwidgets.stats.selection.screening import ScreeningStep
from lmwidgets.stats.selection.stepwise import Step
from lmwidgets.stats.selection.subsets import RANKINGS, Subsets, TermWeights
from lmwidgets.wording import fixed, number, signed

# For two to four groups: each ellipse's centre, half axes and tilt in degrees.
_VENN: dict[int, list[tuple[float, ...]]] = {
    2: [(-0.33, 0, 0.6, 0.6, 0), (0.33, 0, 0.6, 0.6, 0)],
    3: [(-0.28, 0.22, 0.52, 0.52, 0), (0.28, 0.22, 0.52, 0.52, 0), (0, -0.24, 0.52, 0.52, 0)],
    4: [
        (-0.3, -0.12, 0.74, 0.44, -40),
        (0, 0.1, 0.74, 0.44, -40),
        (0, 0.1, 0.74, 0.44, 40),
        (0.3, -0.12, 0.74, 0.44, 40),
    ],
}


def _bars(names: Sequence[str], values: np.ndarray, texts: Sequence[str], label: str) -> Panel:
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


def step_scores(search: Search) -> tuple[str, list[float]]:
    """What a path is judged by, and its value at each step."""
    if isinstance(search.steps[0], ScreeningStep):
        return "highest VIF", [max((c.gvif_per_df for c in step.candidates), default=1.0) for step in search.steps]
    key = next((key for key, name in CRITERIA.items() if name == search.criterion), "aic")
    return CRITERIA[key], [getattr(step, key) for step in search.steps]


def moves(found: Sequence[Move]) -> Scene:
    if not found:
        raise ModelError("There is no term to drop or add.")
    changes = np.array([move.delta_aic for move in found])
    return Scene("Moves", [_bars(list(map(move_name, found)), changes, list(map(signed, changes)), "change in AIC")])


def path(search: Search | None, current: int | None = None) -> Scene:
    if not search or not search.steps:
        raise ModelError("This model did not come from step() or screen_vif(), so it has no path.")
    label, scores = step_scores(search)
    values, places = np.where(np.isfinite(scores), scores, np.nan), np.arange(len(scores))
    marks: list[Mark] = [Line(values, places, "fit"), Dots(values, places, "fit")]
    if current is not None:
        marks.append(Dots([values[current]], [current], "alert", 5))
    names = Axis.of_names("", [step_name(step) for step in search.steps], downwards=True)
    return Scene("Path", [Panel("", Axis(label), names, marks, lines_of_text=len(scores))])


def tiles(found: Subsets) -> Scene:
    """Which terms each of the best models has. A worse model is paler."""
    has = np.array([[term in model.terms for term in found.terms] for model in found.models], dtype=bool)
    down, across = np.nonzero(has.reshape(len(found.models), -1))
    deltas = np.nan_to_num(np.abs([model.delta for model in found.models]), posinf=0)
    shade = 0.9 - 0.6 * deltas / (deltas.max() or 1)
    marks: list[Mark] = [Boxes(across - 0.46, across + 0.46, down - 0.42, down + 0.42, "fit", shade[down])]
    show = (lambda value: fixed(value, 3)) if found.criterion == "adj_r2" else (lambda value: fixed(value, 1))
    y = Axis.of_names(
        RANKINGS[found.criterion], [show(getattr(m, found.criterion)) for m in found.models], downwards=True
    )
    x = Axis.of_names("", [term_label(term) for term in found.terms] or [""])
    return Scene("Subsets", [Panel("", x, y, marks, lines_of_text=len(found.models) + 2)])


def term_weights(found: TermWeights) -> Scene:
    if not found.terms:
        raise ModelError("There is no term to weigh. Add a predictor to the model.")
    order = np.argsort(-found.weights, kind="stable")
    names, weights = [term_label(found.terms[at]) for at in order], found.weights[order]
    caption = f"Summed over {'all' if found.summed == found.searched else 'the best'} {found.summed:,} models."
    if not found.missing < 0.005:
        caption += f" The others could hold up to {found.missing:.0%} of the weight."
    return Scene(
        "Term weights", [_bars(names, weights, [fixed(w, 2) for w in weights], "summed Akaike weight")], caption=caption
    )


def comparison(found: Comparison, criterion: str = "aic") -> Scene:
    if found.unranked:
        raise ModelError(found.unranked)
    deltas, weights = found.columns[f"delta_{criterion}"], found.columns[f"weight_{criterion}"]
    texts = [f"weight {number(weight, 2) if weight >= 0.001 else '< 0.001'}" for weight in weights]
    panel = _bars(found.names, deltas, texts, f"{CRITERIA[criterion]} above the best")
    panel.x.reach = (0, 1.35 * float(np.nan_to_num(deltas, posinf=0).max()) or 1)
    return Scene("Comparison", [panel], caption=f"On the {found.rows:,} rows that the models share.")


def venn(found: Partition) -> Scene:
    """The areas are schematic. The numbers are shares of adjusted R², negative ones too."""
    turn = np.exp(1j * np.linspace(0, 2 * np.pi, 90))
    spots = np.add(*np.meshgrid(np.linspace(-1, 1, 161), 1j * np.linspace(-0.8, 0.8, 129))).ravel()
    marks: list[Mark] = []
    depths = []
    for group, (x, y, long, wide, degrees) in enumerate(_VENN[len(found.names)]):
        tilt = np.exp(1j * np.radians(degrees))
        outline = complex(x, y) + (long * turn.real + 1j * wide * turn.imag) * tilt
        marks += [Area(outline.real, outline.imag, group, 0.14), Line(outline.real, outline.imag, group, 1.5)]
        local = (spots - complex(x, y)) / tilt
        depths.append(1 - np.hypot(local.real / long, local.imag / wide))
    # Each number goes where its region is deepest.
    places = np.array(
        [
            spots[np.min([d if g in region else -d for g, d in enumerate(depths)], axis=0).argmax()]
            for region in found.regions
        ]
    )
    marks.append(Text(places.real, places.imag, [fixed(share, 3) for share in found.regions.values()], strong=True))
    marks.append(Text([1.0], [0.03], [f"unexplained {fixed(found.residual, 3)}"], "muted", "right", in_panel=True))
    panel = Panel("", Axis("", (-1.1, 1.1), hidden=True), Axis("", (-0.85, 0.85), hidden=True), marks, shape=0.77)
    caption = "Shares of adjusted R². The areas are not to scale."
    return Scene("Partition", [panel], legend_of(found.names, range(len(found.names))), caption=caption)
