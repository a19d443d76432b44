"""What "adjusted for" means: four steps from the plain scatter to the added-variable plot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, get_args

from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scene import PALETTE_SIZE, Axis, Cloud, Mark, Panel, Rule, Scene
from lmwidgets.plots.scenes import working
from lmwidgets.plots.scenes.columns import Categories, legend_of, variable_axis
from lmwidgets.plots.scenes.some_rows import about_dots_on_density, dots_on_density
from lmwidgets.spec.terms import columns_in
from lmwidgets.stats.adjusting import Adjustment, Coordinate, Stage
from lmwidgets.stats.model_scale import model_scale
from lmwidgets.stats.scales import has_link
from lmwidgets.wording import clip, listing, number

Step = Literal["alone", "y", "x", "added"]

STEPS: tuple[Step, ...] = get_args(Step)
TITLES: dict[Step, str] = {"alone": "Alone", "y": "Out of y", "x": "Out of x", "added": "Added variable"}


def column_axis(fit: Fit, column: int) -> Axis:
    """For a column of the model matrix."""
    block, name = fit.design.block_of[column], fit.design.names[column]
    return variable_axis(fit, block.term[0]) if len(block.term) == 1 and name == block.label else Axis(name)


def response_name(fit: Fit) -> str:
    """On the scale where the terms add up."""
    if has_link(fit):
        return model_scale(fit).brief
    return f"{fit.response.label} less the offset" if fit.formula.offsets else fit.response.label


def slopes_to_show(fit: Fit) -> list[int]:
    """The columns that have a coefficient, those of plain numbers first."""
    columns = [int(column) for column in fit.decomposition.kept[fit.design.intercept_columns :]]
    return sorted(columns, key=lambda column: any(part.factor for part in fit.design.block_of[column].parts))


class AdjustedFor:
    """The first three steps share their scales, so that what is taken out shows as the points closing in."""

    def __init__(self, fit: Fit, column: int) -> None:
        self.fit, self.column, self.adjustment = fit, column, Adjustment(fit, column)
        self.name = clip(fit.design.names[column], 40)
        own = columns_in([fit.design.block_of[column].term])
        factors = Predictors.of(fit).factors
        few = (name for name in factors if name not in own and len(factors[name].levels) <= PALETTE_SIZE)
        by = next(few, None)
        self._groups = Categories(fit, by) if by else None

    def stage(self, step: Step) -> Stage:
        adjustment = self.adjustment
        return {"alone": adjustment.alone, "y": adjustment.out_of_y}.get(step, adjustment.out_of_both)

    def scene(self, steps: Sequence[Step], rough: bool = False) -> Scene:
        scene = Scene(
            "Adjusted for", [self._panel(step, rough) for step in steps], columns=2 if len(steps) == 4 else None
        )
        if self._groups:
            scene.legend, scene.legend_title = legend_of(self._groups.labels, self._groups.colors), self._groups.name
        if any(step != "alone" for step in steps):
            scene.add_to_caption("The dashed line has the slope of the plain scatter.")
        if has_link(self.fit):
            scene.add_to_caption(working.ABOUT_LARGE_DOTS)
            scene.add_to_caption(
                "The vertical axis has the working response, and lines use the whole model's working weights, so "
                "the first slope only approximates that of a model with this column alone.",
                is_caution=True,
            )
        elif self.fit.spec.weights:
            scene.add_to_caption("The lines allow for the weights.")
        if self.fit.formula.random:
            scene.add_to_caption("In the first two steps, the line ignores the random terms.", is_caution=True)
        scene.add_to_caption(about_dots_on_density(self.fit))
        return scene

    def _panel(self, step: Step, rough: bool) -> Panel:
        adjustment, stage, groups = self.adjustment, self.stage(step), self._groups
        if step in ("alone", "y"):
            x_of, x = adjustment.x, column_axis(self.fit, self.column)
        else:
            x_of, x = adjustment.x_left, Axis(f"{self.name} | others")
        if step == "alone":
            y_of, y = adjustment.y, Axis(response_name(self.fit))
        else:
            y_of, y = adjustment.y_left, Axis(f"{response_name(self.fit)} | others")
        if step != "added":
            first, last = adjustment.alone, adjustment.out_of_both
            x.reach = _shared_reach(stage.x, first.x, last.x)
            y.reach = _shared_reach(stage.y, self._heights("alone"), self._heights("added"))
        cloud = Cloud(self.fit, lambda rows: (x_of(rows), y_of(rows)))
        if has_link(self.fit):
            own = self._heights(step)
            cloud.window, cloud.faint = (y.reach[0], y.reach[1]) if y.reach else (own.low, own.high), True
        if groups:
            cloud.group, cloud.colors = groups.of, groups.colors
        alone = adjustment.alone.slope
        marks: list[Mark] = [
            *dots_on_density(cloud),
            Rule(stage.y.mean - alone * stage.x.mean, slope=alone, width=1.4, dashed=True),
            Rule(stage.intercept, slope=stage.slope, color="ink" if groups else "fit", width=2.4),
        ]
        panel = Panel(f"{TITLES[step]}: slope {number(stage.slope)}", x, y, marks, cloud)
        if has_link(self.fit):
            working.add_weighted_means(self.fit, [panel], rough, "ink" if groups else "smooth")
        return panel

    def _heights(self, step: Step) -> Coordinate:
        """Those to keep in view. After a link, a few huge working residuals would flatten every line."""
        fit, adjustment, everything = self.fit, self.adjustment, self.stage(step).y
        if not has_link(fit):
            return everything
        y_of = adjustment.y if step == "alone" else adjustment.y_left
        window = working.window_of(Cloud(fit, lambda rows: (None, y_of(rows))), fit.sample.rows(fit.sample.probe))
        return Coordinate(everything.mean, *window) if window else everything

    def others(self) -> str:
        """All that is taken out."""
        fit, own = self.fit, self.fit.design.block_of[self.column]
        is_kept = set(fit.decomposition.kept.tolist()) - {self.column}
        blocks = [block for block in fit.design.terms if is_kept.intersection(block.columns)]
        names = [f"the rest of {block.label}" if block is own else block.label for block in blocks]
        names += ["the random terms"] if fit.formula.random else []
        return listing((clip(name, 50) for name in names), 5) or "the intercept"

    def words(self, step: Step) -> str:
        x, y, others = self.name, response_name(self.fit), self.others()
        alone = f"The plain scatter of {y} on {x}. Its line ignores the rest of the model."
        if has_link(self.fit):
            alone = (
                f"Each row's {y} by the whole model, plus its working residual, against {x}. "
                "Nothing is taken out yet, so the line is not adjusted."
            )
        return {
            "alone": alone,
            "y": f"The part of {y} that goes with {others} is taken out. The vertical axis shows what is left.",
            "x": f"The same is done to {x}. The slope through what is left of both is the model's coefficient.",
            "added": f"With axes to suit the points, this is the added-variable plot: {x}, adjusted for {others}.",
        }[step]


def _shared_reach(own: Coordinate, *all_steps: Coordinate) -> tuple[float, float]:
    below, above = min(each.low - each.mean for each in all_steps), max(each.high - each.mean for each in all_steps)
    return own.mean + below, own.mean + above
