"""The ANCOVA plot of a mixed model: the population's lines, and a thin one for each group."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from lmwidgets.arrays import Floats, Ints
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.sample import Rows
from lmwidgets.memo import memoized_property
from lmwidgets.mixed.fit import Mixed, as_mixed
from lmwidgets.mixed.grouping import Grouping
from lmwidgets.mixed.tables import grouping_named, predicted_effects
from lmwidgets.plots.scene import Color, Line, Mark, Scene, dodge, finite_range, segments
from lmwidgets.plots.scenes.ancova import Ancova, Roles
from lmwidgets.plots.scenes.columns import is_categorical
from lmwidgets.spec.terms import columns_in
from lmwidgets.wording import count, listing

Pooling = Literal["complete", "partial", "none"]

POOLINGS = {"complete": "Complete", "partial": "Partial", "none": "None"}
MOST_GROUPS = 100  # more lines than these hide one another
_LEAST_GROUPS, _MOST_PIECES = 10, 2000  # a group has a piece in each colour and panel where it has rows
_POINTS_ON_A_CURVE = 14
_DASH = 0.012  # half of what stands for the line of a group that has one x, as a share of the axis
_DEPENDENT = 1e-10  # the least eigenvalue of a group's own cross-products, as a share of the greatest


def ancova_plot(
    fit: Fit, *arguments: Any, pooling: Pooling | None = None, group: str | None = None, **options: Any
) -> Ancova:
    """The plot that suits the kind of model. The other arguments are those of `Ancova`."""
    if not fit.formula.random and pooling is None and group is None:
        return Ancova(fit, *arguments, **options)
    mixed = as_mixed(fit, "pooling=" if group is None else "group=")
    grouping = default_grouping(mixed) if group is None else grouping_named(mixed, group)
    return GroupedAncova(mixed, grouping, "partial" if pooling is None else pooling, *arguments, **options)


def default_grouping(fit: Mixed) -> Grouping:
    """The one with the most effects; of several, the finest."""
    return max(fit.groupings, key=lambda grouping: (grouping.width, grouping.count))


def enclosing(fit: Mixed, grouping: Grouping) -> list[Grouping]:
    """The other groupings that it is nested in. Their effects are part of each of its lines."""
    others = [other for other in fit.groupings if other is not grouping]
    return fit.once((enclosing, grouping.name), lambda: [other for other in others if grouping.lies_within(other)])


class _Pieces(NamedTuple):
    """The points along the groups' lines, each with a row of the data that is in its group, colour and panel."""

    rows: Rows
    piece: Ints  # the points of one line are together, from left to right
    x: Any
    line: Ints
    facet: Ints
    is_alone: Any  # the group has rows at this x only


class GroupedAncova(Ancova):
    """The points and the population's lines are the mixed model's, whatever the pooling of the groups' lines."""

    fit: Mixed

    def __init__(
        self,
        fit: Mixed,
        grouping: Grouping,
        pooling: Pooling,
        roles: Roles,
        adjust: bool | None = None,
        *arguments: Any,
        **options: Any,
    ) -> None:
        super().__init__(fit, roles, adjust, *arguments, **options)
        self.grouping, self.pooling = grouping, one_of("pooling", pooling, POOLINGS)
        self.outers = enclosing(fit, grouping)
        self.others = [other for other in fit.groupings if other is not grouping and other not in self.outers]
        slopes = columns_in(slope for term in fit.formula.random for slope in term.slopes)
        self._hidden_slopes = [name for name in slopes if name not in (roles.x, roles.by, roles.facet)]
        self.can_adjust = self.can_adjust or bool(self.others or self._hidden_slopes)
        self.adjust = (not self.is_tangled if adjust is None else adjust) and self.can_adjust and self.points
        most = _MOST_PIECES // (len(self.drawn) * (len(self.facets) if self.facets else 1))
        most = min(max(most, _LEAST_GROUPS), MOST_GROUPS, grouping.count)
        self.shown = np.sort(np.random.default_rng(0).choice(grouping.count, most, replace=False))

    def scene(self) -> Scene:
        scene, pieces = super().scene(), self._pieces
        heights = self.group_heights
        for facet, panel in enumerate(scene.panels):
            marks = self._marks(heights[self.pooling], pieces.facet == facet)
            # A line that all groups share would be lost beneath the population's.
            panel.marks = [*panel.marks, *marks] if self.pooling == "complete" else [*marks, *panel.marks]
            if not (panel.cloud and panel.cloud.window):
                panel.y.reach = (*panel.y.reach, *finite_range(*heights.values()))
            for mark in panel.marks:
                if isinstance(mark, Line) and mark.width > 2:
                    mark.width = 3.2
        scene.caption = f"{self._thin_lines_in_words()} {scene.caption}"
        if len(self.shown) < self.grouping.count:
            scene.caution = f"{scene.caution} Lines are drawn for {self._groups_in_words()}.".strip()
        return scene

    # Words

    def _caption(self) -> str:
        words = super()._caption()
        if self.adjust and self.others:
            words = words.replace(
                "adjusted to match", f"adjusted, for {listing(each.name for each in self.others)} too"
            )
        if self.interval == "prediction":
            words += " Predictions are for a row of a new group."
        return f"Thick: the population's {words[0].lower()}{words[1:]}"

    def _groups_in_words(self) -> str:
        groups = f"{self.grouping.count:,} groups of {self.grouping.name}"
        return f"the {groups}" if len(self.shown) == self.grouping.count else f"a random {len(self.shown)} of {groups}"

    def _thin_lines_in_words(self) -> str:
        if self.pooling == "complete":
            return "Thin: least squares, which ignores the groups."
        if self.pooling == "partial":
            return f"Thin: {self._groups_in_words()}, shrunk towards the population."
        words = f"Thin: {self._groups_in_words()}, with effects from their own rows alone"
        if lacking := int(np.isnan(self._own_effects[self.shown, 0]).sum()):
            return f"{words} (too few rows in {count(lacking, 'group')})."
        return f"{words}."

    # The points

    def _y(self, rows: Rows) -> Floats:
        if not self.adjust:
            return super()._y(rows)
        if not (self.others or self._hidden_slopes or self._snapped(rows)):
            return super()._y(rows)
        fit, held = self.fit, rows.holding(self._held | self._snapped(rows))
        own = sum(self._departure(each, each.of(rows), held) for each in (self.grouping, *self.outers))
        return self.response.scale.of_row(self.effect.adjusted(rows) - fit.random_part(rows) + own)

    @memoized_property
    def _held(self) -> dict[str, float]:
        """Where the numbers are that have random slopes and are not in the picture."""
        predictors, held = self.effect.predictors, {}
        for name in self._hidden_slopes:
            if name in self.effect.held:
                held[name] = self.effect.held[name]
            elif name in predictors.two_valued:
                held[name] = float(predictors.two_valued[name].values.mean())
            elif not is_categorical(self.fit, name):
                held[name] = self.fit.sample.spread(name).mean
        return held

    def _snapped(self, rows: Rows) -> dict[str, Floats]:
        return {each.name: each.settings[each.of(rows)] for each in self.effect.groupings if not each.factor}

    def _columns(self, grouping: Grouping, rows: Rows) -> Floats:
        """Those of its effects, with factors that are not in the picture averaged, as the population's lines have."""
        columns = []
        for block in grouping.blocks:
            hidden = (factor for factor in block.factors.values() if factor.variable.column in self._hidden_slopes)
            equal = {factor.variable: np.full(len(factor.levels), 1 / len(factor.levels)) for factor in hidden}
            columns.append(Linear(block, np.eye(block.width), equal)(rows))
        return np.vstack(columns)

    def _departure(self, grouping: Grouping, levels: Ints, rows: Rows, effects: Floats | None = None) -> Floats:
        """From the population's line. A row of no known group has none."""
        effects = predicted_effects(self.fit, grouping) if effects is None else effects
        return np.where(levels < 0, 0.0, np.einsum("ij,ji->i", effects[levels], self._columns(grouping, rows)))

    # The groups' lines

    @memoized_property
    def _rows(self) -> Rows:
        """Those of the groups that are drawn."""
        return self.fit.sample.rows_at(self.grouping.positions_of(self.shown))

    @memoized_property
    def _own_effects(self) -> Floats:
        """Least squares within each drawn group, on what the rest of the model leaves; NaN where it has no answer."""
        fit, grouping = self.fit, self.grouping
        products = np.zeros((len(self.shown), grouping.width, grouping.width + 1))
        for rows in self._rows.pieces(fit.chunk):
            place, columns = np.searchsorted(self.shown, grouping.of(rows)), grouping.standard(rows)
            weighted = columns if rows.weights is None else columns * rows.weights
            for at, values in enumerate([*columns, fit.residuals(rows)]):
                for other, column in enumerate(weighted):
                    products[:, other, at] += np.bincount(place, column * values, len(self.shown))
        sizes = np.linalg.eigvalsh(products[:, :, :-1])
        is_known = sizes[:, 0] > _DEPENDENT * sizes[:, -1]
        # The residuals are from the partly pooled line, so their own fit is what pooling took away.
        steps = np.linalg.solve(products[is_known, :, :-1], products[is_known, :, -1:])[:, :, 0]
        effects, known = np.full((grouping.count, grouping.width), np.nan), self.shown[is_known]
        effects[known] = predicted_effects(fit, grouping)[known] + steps @ grouping.to_written.T
        return effects

    @memoized_property
    def _pieces(self) -> _Pieces:
        rows, name = self._rows, self.roles.x
        along = self.categories.of(rows) if self.categories else self._x(rows).astype(float)
        is_placed = np.isfinite(along) & (np.isin(self.lines.of(rows), self.drawn) if self.lines else True)
        piece = self.grouping.of(rows).astype(np.int64)
        for parts in filter(None, (self.lines, self.facets)):
            piece = piece * len(parts.labels) + parts.of(rows)
        placed = np.flatnonzero(is_placed)
        placed = placed[np.lexsort((along[placed], piece[placed]))]
        if not len(placed):
            raise ModelError(f"'{name}' has no values in the groups that are drawn.")
        piece, along, positions = piece[placed], along[placed], rows.positions[placed]
        starts = np.flatnonzero(np.diff(piece, prepend=-1))
        low, high = along[starts], along[np.append(starts[1:], len(piece)) - 1]
        is_alone = low == high
        if self.categories:
            examples = np.flatnonzero((np.diff(piece, prepend=-1) != 0) | (np.diff(along, prepend=-1) != 0))
            x = along[examples]
        else:
            steps = np.linspace(0, 1, 2 if self._is_straight else _POINTS_ON_A_CURVE)
            low, high = self.across(low)[:, None], self.across(high)[:, None]
            examples, x = np.repeat(starts, len(steps)), (low + (high - low) * steps).ravel()
            x = self.x_transform.inverse(x) if self.x_transform else x
        at, zeros = self.fit.sample.rows_at(positions[examples]), np.zeros(len(examples), dtype=np.intp)
        line, facet = (each.of(at) if each else zeros for each in (self.lines, self.facets))
        return _Pieces(at, piece[examples], x, line, facet, is_alone[np.searchsorted(starts, examples, "right") - 1])

    @property
    def _is_straight(self) -> bool:
        name, predictors = self.roles.x, self.effect.predictors
        slopes = (variable for term in self.fit.formula.random for slope in term.slopes for variable in slope)
        is_bent = any(name in variable.columns and variable.expr.op != "column" for variable in slopes)
        is_bent = is_bent or bool(name and self.in_model and not predictors.is_straight(name))
        return not (is_bent or self.x_transform or self.response.scale.is_curved)

    @memoized_property
    def group_heights(self) -> dict[str, Floats]:
        """At the points of the groups' lines, on the axis's scale, under each kind of pooling."""
        fit, pieces, grouping = self.fit, self._pieces, self.grouping
        settings = self._held | self._snapped(pieces.rows)
        if self.roles.x and not self.categories:
            settings[self.roles.x] = pieces.x
        held = pieces.rows.holding(settings)
        groups = [own for own, each in ((pieces.line, self.lines), (pieces.facet, self.facets)) if each]
        design = self.effect.design_rows(pieces.x, *groups)
        design = np.broadcast_to(design, (len(pieces.x), design.shape[1]))
        shared = design @ fit.coefficients + sum(self._departure(g, g.of(pieces.rows), held) for g in self.outers)
        levels = grouping.of(pieces.rows)
        heights = {
            "complete": design @ fit.pooled.coefficients,
            "partial": shared + self._departure(grouping, levels, held),
            "none": shared + self._departure(grouping, levels, held, self._own_effects),
        }
        return {pooling: self.response.scale.inverse(values) for pooling, values in heights.items()}

    @memoized_property
    def _has_colored_lines(self) -> bool:
        """Colours that the model does not have go to the lines only if each group has just one."""
        if self.lines or not self.colored:
            return bool(self.lines)
        pairs = np.unique(np.array([self.grouping.of(self._rows), self.colored.of(self._rows)]), axis=1)
        return bool(pairs.shape[1] == len(self.shown))

    def _marks(self, heights: Floats, is_in_panel: Any) -> list[Mark]:
        pieces, is_shared = self._pieces, self.pooling == "complete"
        x = pieces.x + dodge(self.count)[pieces.line] if self.categories else self.across(pieces.x)
        colors = None
        if self.colored and self.colors is not None and not is_shared and self._has_colored_lines:
            colors = self.colors[self.colored.of(pieces.rows)]
        alpha = 0.75 if len(self.shown) <= 30 or is_shared else 0.45
        reach = 0.2 / self.count if self.categories else _DASH * float(np.ptp(x))
        marks: list[Mark] = []
        for shade in [None] if colors is None else np.unique(colors).tolist():
            color: Color = shade if shade is not None else "ink" if is_shared else "muted"
            is_own = is_in_panel & (True if colors is None else colors == shade)
            if is_own.any():
                breaks = np.flatnonzero(np.diff(pieces.piece[is_own])) + 1
                across, up = (np.insert(values[is_own], breaks, np.nan) for values in (x, heights))
                marks.append(Line(across, up, color, 0.9, alpha, sets_limits=False))
            if (alone := is_own & pieces.is_alone).any():
                dashes = segments(x[alone] - reach, heights[alone], x[alone] + reach, heights[alone], color, 0.9)
                marks.append(replace(dashes, sets_limits=False))
        return marks
