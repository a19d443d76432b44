"""A `seaborn.objects` Stat that puts a model's own lines and bands into a user's plot."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from seaborn.objects import Stat

from lmwidgets.data.column import label_of
from lmwidgets.errors import ModelError
from lmwidgets.fit.predictors import Predictors
from lmwidgets.foreign import fit_of
from lmwidgets.stats.groups.axes import level_position
from lmwidgets.stats.groups.curves import curves
from lmwidgets.stats.groups.grid import At, Weights
from lmwidgets.stats.inference import check_level
from lmwidgets.stats.prediction import as_settings
from lmwidgets.stats.scales import BackTransform, can_back_transform, response_scale
from lmwidgets.wording import listing

_POINTS = 100  # along a line, as in seaborn's own PolyFit
_COLUMNS = {"y": "estimate", "ymin": "conf_low", "ymax": "conf_high"}


class ModelFit(Stat):
    """The model's line and confidence band for each colour and facet of a `seaborn.objects` plot.

    seaborn's own fits treat each group alone. These lines come from one model, so they are parallel where it has no
    interaction. Each spans its group's values. Predictors that the plot does not show are held as in `Model.curves`.

    Parameters
    ----------
    model : Model, Explorer or statsmodels result
        The fitted model.
    x : str
        The predictor that the plot has along x. seaborn does not tell a Stat the names of its columns.
    at : dict, optional
        Values or levels at which to hold other predictors.
    weights : {"equal", "proportional"}
        How to average over the other factors.
    back_transform : bool or "mean", optional
        By default the lines are in the data's units, where a transformed response's are medians. Pass False if the
        plot's y is the transformed response.
    level : float
        The confidence level of the band.
    **columns : str
        The column behind a property or facet, as in ``color="species"``. A factor is recognised by its levels, so this
        is needed only for a number, or where two columns have the same levels.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> import seaborn.objects as so
    >>> penguins = lmw.datasets.penguins()
    >>> fitted = lmw.plots.ModelFit(lmw.lm("mass ~ flipper + species + sex", penguins), "flipper")
    >>> plot = so.Plot(penguins, x="flipper", y="mass", color="species").facet("sex")
    >>> _ = plot.add(so.Dots()).add(so.Band(), fitted).add(so.Line(), fitted).save("lines.png")
    """

    def __init__(
        self,
        model: Any,
        x: str,
        *,
        at: At = None,
        weights: Weights = "equal",
        back_transform: BackTransform = None,
        level: float = 0.95,
        **columns: str,
    ) -> None:
        self.fit = fit = fit_of(model)
        self.x, self.weights, self.level = Predictors.of(fit).name(x), weights, check_level(level)
        self.at = {Predictors.of(fit).name_to_set(name): value for name, value in as_settings(at).items()}
        self.back_transform = can_back_transform(fit) if back_transform is None else back_transform
        response_scale(fit, self.back_transform)  # refuses a bad choice now, where seaborn would bury the message
        self.columns = {role: fit.table.require(name) for role, name in columns.items()}

    def __repr__(self) -> str:
        return f"ModelFit({self.fit.formula.text!r}, {self.x!r})"

    def __call__(self, data: pd.DataFrame, groupby: Any, orient: str, scales: Mapping[str, Any]) -> pd.DataFrame:
        if "x" not in data:
            raise ModelError(f"ModelFit needs a plot with x='{self.x}'.")
        roles = {role: self._predictor(role, data[role]) for role in groupby.order if role in data}
        shown = {role: name for role, name in roles.items() if name and name != self.x}
        values, places = self._values_of_x(scales["x"])

        def is_beyond(x: pd.Series) -> bool:
            return bool(x.min() > places.max(initial=-np.inf) or x.max() < places.min(initial=np.inf))

        if is_beyond(data["x"]):
            raise ModelError(f"The plot's x does not have the values of '{self.x}'. Name the column that it shows.")

        def line(group: pd.DataFrame) -> pd.DataFrame:
            is_unused = (self._is_unused(name, group[role].iloc[0]) for role, name in shown.items())
            if group.empty or is_beyond(group["x"]) or any(is_unused):
                return pd.DataFrame(columns=["x", *_COLUMNS], dtype=float)
            settings = self.at | {name: self._merged(name, group[role].iloc[0]) for role, name in shown.items()}
            if factor := Predictors.of(self.fit).groups.get(self.x):
                is_present = np.isin(places, group["x"])
                x, levels = (
                    places[is_present],
                    [level_position(self.fit, factor, self._merged(self.x, v)) for v in values[is_present]],
                )
                table = self._curve(settings)
                table.index = [level_position(self.fit, factor, value) for value in table.iloc[:, 0]]
                table = table.reindex(levels)
            else:
                along = np.unique(np.interp(np.linspace(group["x"].min(), group["x"].max(), _POINTS), places, values))
                x, table = np.asarray(scales["x"](pd.Series(along))), self._curve(settings | {self.x: along.tolist()})
            to_axis = scales.get("y", np.asarray)  # a Stat works in the axes' coordinates, which may be logarithms
            return pd.DataFrame({"x": x} | {role: np.asarray(to_axis(table[name])) for role, name in _COLUMNS.items()})

        lines: pd.DataFrame = groupby.apply(data.dropna(subset=["x"]), line)
        return lines

    def _is_unused(self, name: str, value: Any) -> bool:
        """Whether it is a level of the data that has no row in the model, and so no line."""
        factor = Predictors.of(self.fit).groups.get(name)
        if factor is None:
            return False
        try:
            level_position(self.fit, factor, self._merged(name, value))
        except ModelError:
            if label_of(value) not in map(label_of, self.fit.table.series(name).dropna().unique()):
                raise
            return True
        return False

    def _merged(self, name: str, value: Any) -> Any:
        """The level that a value of the data belongs to, if the model merges it with others."""
        merged = self.fit.spec.settings(name).merged
        return next((level for level, members in merged if label_of(value) in members), value)

    def _curve(self, at: At) -> pd.DataFrame:
        return curves(
            self.fit, self.x, None, at, weights=self.weights, back_transform=self.back_transform, level=self.level
        )

    def _values_of_x(self, scale: Any) -> tuple[np.ndarray, np.ndarray]:
        """The predictor's distinct values, and where the plot puts them, in that order."""
        fit = self.fit
        if self.x in Predictors.of(fit).groups:
            cells = fit.table.series(self.x).iloc[fit.sample.gather(lambda rows: rows.positions).astype(int)]
            values = np.asarray(cells.unique())
        else:
            values = np.unique(fit.sample.gather(lambda rows: rows.numbers(self.x)))
        places = np.asarray(scale(pd.Series(values)), dtype=float)
        order = np.argsort(places)
        order = order[np.isfinite(places[order])]
        return values[order], places[order]

    def _predictor(self, role: str, values: pd.Series) -> str | None:
        """The one that a colour or facet shows. Groups of a column that is not in the model all get one line."""
        table, predictors = self.fit.table, Predictors.of(self.fit)
        if role in self.columns:
            return self.columns[role] if self.columns[role] in predictors.names else None
        distinct = values.dropna().unique()
        candidates = [name for name in table.position_of if _has_just(table.series(name), distinct)]
        if len(candidates) > 1:  # the plot may have the frame's own rows, which tell such columns apart
            candidates = [name for name in candidates if _is_same(table.series(name), values)] or candidates
        if not set(candidates) & set(predictors.names):
            return None
        if len(candidates) > 1 or candidates[0] not in predictors.groups:
            raise ModelError(
                f"The plot's {role} may be {listing(candidates, last='or')}. "
                f"Name it, as in ModelFit(..., {role}='{candidates[0]}')."
            )
        return candidates[0]


def _has_just(column: pd.Series, distinct: Any) -> bool:
    """Whether a column has all of these values; and, if they are numbers, few others."""
    own = column.dropna().unique()
    if pd.api.types.is_numeric_dtype(column) and len(own) > 3 * len(distinct):
        return False
    return set(map(label_of, distinct)) <= set(map(label_of, own))


def _is_same(column: pd.Series, values: pd.Series) -> bool:
    values = values.dropna()
    if not column.index.is_unique or not values.index.isin(column.index).all():
        return False
    return bool((column.loc[values.index].astype(object) == values.astype(object)).all())
