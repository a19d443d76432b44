"""Plots that only least squares has: Box-Cox, standardised coefficients and partitions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lmwidgets.least_squares.boxcox import BoxCox
from lmwidgets.least_squares.effect_sizes import standardized
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.least_squares.partition import Partition
from lmwidgets.plots.scene import Area, Axis, Boxes, Line, Mark, Panel, Rule, Scene, Text
from lmwidgets.plots.scenes.columns import legend_of
from lmwidgets.plots.scenes.intervals import coefficient_scene
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.wording import fixed, percent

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


def standardized_coefficients(fit: LeastSquares, level: float, columns: Sequence[int]) -> Scene:
    standard = standardized(fit)
    estimates = coefficient_estimates(standard.fit)
    values = standard.of(np.array([estimates.estimate, *estimates.interval(level)]))
    return coefficient_scene(
        fit, values, f"standardised estimate, with {percent(level)} interval", columns, standard.note
    )


def box_cox(profile: BoxCox, level: float) -> Scene:
    floor = max(
        float(profile.log_lik.min()),
        min(12 * profile.cutoff, 1.3 * float(np.interp([0, 1], profile.powers, profile.log_lik).min())),
    )
    keep = (np.arange(len(profile.powers)) % 40 == 0) | (np.abs(profile.powers - profile.best) < 0.04)
    curve = Line(profile.powers[keep], profile.log_lik[keep], "fit", sets_limits=False)
    floor = min(floor, 2 * profile.cutoff)
    inside = Boxes([profile.low], [profile.high], [floor], [0], "fit", 0.14)
    label = Text([profile.best], [0], [f"λ = {fixed(profile.best, 2)}"], "ink", lift=0.8)
    x = Axis(f"power λ of {profile.variable.label}, with {percent(level)} interval", (-2, 2))
    y = Axis("log-likelihood", (floor, -0.14 * floor))
    return Scene(
        "Box-Cox", [Panel("Box-Cox profile", x, y, [curve, label], None, [inside, Rule(profile.cutoff, dashed=True)])]
    )


def venn(shares: Partition) -> Scene:
    """The areas are schematic. The numbers are shares of adjusted R², negative ones too."""
    turn = np.exp(1j * np.linspace(0, 2 * np.pi, 90))
    spots = np.add(*np.meshgrid(np.linspace(-1, 1, 161), 1j * np.linspace(-0.8, 0.8, 129))).ravel()
    marks: list[Mark] = []
    depths = []
    for group, (x, y, long, wide, degrees) in enumerate(_VENN[len(shares.names)]):
        tilt = np.exp(1j * np.radians(degrees))
        outline = complex(x, y) + (long * turn.real + 1j * wide * turn.imag) * tilt
        marks += [Area(outline.real, outline.imag, group, 0.14), Line(outline.real, outline.imag, group, 1.5)]
        local = (spots - complex(x, y)) / tilt
        depths.append(1 - np.hypot(local.real / long, local.imag / wide))
    # Each number goes where its region is deepest.
    places = np.array(
        [
            spots[np.min([d if g in region else -d for g, d in enumerate(depths)], axis=0).argmax()]
            for region in shares.regions
        ]
    )
    marks.append(Text(places.real, places.imag, [fixed(share, 3) for share in shares.regions.values()], strong=True))
    marks.append(Text([1.0], [0.03], [f"unexplained {fixed(shares.residual, 3)}"], "muted", "right", in_panel=True))
    panel = Panel("", Axis("", (-1.1, 1.1), hidden=True), Axis("", (-0.85, 0.85), hidden=True), marks, shape=0.77)
    caption = "Shares of adjusted R². The areas are not to scale."
    return Scene("Partition", [panel], legend_of(shares.names, range(len(shares.names))), caption=caption)
