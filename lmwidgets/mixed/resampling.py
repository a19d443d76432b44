"""Other samples of a mixed model: whole groups are drawn, and new groups get new random effects."""

from __future__ import annotations

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.table import Table
from lmwidgets.memo import memoized_property
from lmwidgets.mixed.fit import Mixed
from lmwidgets.mixed.grouping import Grouping
from lmwidgets.mixed.likelihood import Optimum
from lmwidgets.spec.spec import Spec
from lmwidgets.stats.resampling.resampler import RandomPart, Resampler, resampler_of
from lmwidgets.stats.resampling.samples import Chosen, Resample, Units
from lmwidgets.wording import listing

# The deviance is level at a variance of zero, whether or not that is its minimum, so a search must not start there.
_LEAST_WARM_START = 0.5


class _WarmStarted(Mixed):
    def __init__(self, table: Table, spec: Spec, parameters: Floats) -> None:
        self._warm = parameters
        super().__init__(table, spec)

    def _minimise(self, is_restricted: bool, start: Floats | None = None) -> Optimum:
        warm = np.where(np.abs(self._warm) > _LEAST_WARM_START, self._warm, self.likelihood.start())
        return self.likelihood.minimise(is_restricted, warm if start is None else start)


class MixedResampler(Resampler):
    fit: Mixed

    def __init__(self, fit: Mixed) -> None:
        super().__init__(fit)
        groupings = fit.groupings
        widest = min(groupings, key=lambda grouping: grouping.count)
        if all(grouping.lies_within(widest) for grouping in groupings):
            self._drawn = widest
        else:
            self._drawn = max(groupings, key=lambda grouping: grouping.count)
            names = listing(grouping.name for grouping in groupings)
            self.why_no_bootstrap = f"None of {names} holds the others, so no groups are independent to resample."
        self._nested = [grouping for grouping in groupings if grouping.lies_within(self._drawn)]

    @memoized_property
    def units(self) -> Units:
        sample = self.fit.sample
        return Units(sample, self._drawn.of(sample.rows()), "group", self._drawn.name)

    def _levels(self, grouping: Grouping, chosen: Chosen) -> Ints:
        """Each copy of a drawn group is a new group, and so are those within it."""
        levels = grouping.of(chosen.rows)
        if grouping not in self._nested or chosen.copies is None:
            return levels
        return pd.factorize(chosen.copies.astype(np.int64) * grouping.count + levels)[0]

    def draw_responses(self, chosen: Chosen, random: np.random.Generator) -> Floats:
        fit, rows = self.fit, chosen.rows
        noise = random.standard_normal(rows.count)
        if rows.weights is not None:
            noise /= np.sqrt(rows.weights)
        for grouping in fit.groupings:
            levels = self._levels(grouping, chosen)
            effects = fit.factor_of(grouping) @ random.standard_normal((grouping.width, levels.max() + 1))
            noise += np.einsum("ij,ij->j", grouping.standard(rows), effects[:, levels])
        return fit.fixed_part(rows) + fit.sigma * noise

    def describe_draws(self) -> str:
        names = listing(grouping.name for grouping in self.fit.groupings)
        return f"Each draw has new normal errors, and new random effects of {names}."

    def random_part(self, resample: Resample) -> RandomPart:
        part = RandomPart([], {})
        for at, grouping in enumerate(self.fit.groupings):
            part.columns[f"g{at}"] = self._levels(grouping, resample.chosen)
            for block in grouping.blocks:
                effects = ["1" if block.intercept else "0"]
                for slope in block.matrix(resample.predictors)[block.intercept_columns :]:
                    effects.append(f"z{len(part.columns)}")
                    part.columns[effects[-1]] = slope
                part.terms.append(f"({' + '.join(effects)} | g{at})")
        return part

    def make_fit(self, table: Table, spec: Spec) -> Mixed:
        return _WarmStarted(table, spec, self.fit.optimum.parameters)


resampler_of.register(Mixed, MixedResampler)
