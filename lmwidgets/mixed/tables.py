"""Variance components and predicted random effects as tables."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse

from lmwidgets.arrays import Floats, divide
from lmwidgets.errors import unknown
from lmwidgets.mixed.fit import Mixed
from lmwidgets.mixed.grouping import Grouping
from lmwidgets.stats.noted import noted


def variance_components(fit: Mixed) -> pd.DataFrame:
    rows: dict[tuple[str, str], dict[str, float]] = {}
    for grouping in fit.groupings:
        covariance = fit.covariance_of(grouping)
        spreads = np.sqrt(covariance.diagonal())
        correlations = divide(covariance, np.outer(spreads, spreads)).clip(-1, 1)
        for name, variance in zip(grouping.effect_names, covariance.diagonal(), strict=True):
            rows[grouping.name, name] = {"variance": variance, "std_dev": variance**0.5}
        for later, earlier in zip(*grouping.free, strict=True):
            if later != earlier:
                heading = f"correlation with {grouping.effect_names[earlier]}"
                rows[grouping.name, grouping.effect_names[later]][heading] = correlations[later, earlier]
    rows["Residual", ""] = {"variance": fit.sigma**2, "std_dev": fit.sigma}
    table = pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows, names=["group", "effect"]))
    notes = ["A correlation is given once, between effects of one term that both vary."] if table.shape[1] > 2 else []
    if fit.spec.weights:
        notes.append("The residual variance is that of a row with weight 1.")
    return noted(table, [*notes, *fit.cautions()])


def grouping_named(fit: Mixed, given: object) -> Grouping:
    """The first if none is given. a:b and b:a are the same."""
    for grouping in fit.groupings:
        if given is None or given == grouping.name or set(str(given).split(":")) == set(grouping.columns):
            return grouping
    raise unknown("grouping", given, (grouping.name for grouping in fit.groupings), " in the model")


def predicted_effects(fit: Mixed, grouping: Grouping) -> Floats:
    """Levels × effects."""
    return fit.standard_effects[_span(fit, grouping)].reshape(grouping.count, -1) @ grouping.to_written.T


def conditional_spreads(fit: Mixed, grouping: Grouping) -> Floats:
    """The SD of each level's effects, given the data and the fixed effects, as lme4's condVar has it."""
    span = _span(fit, grouping)
    own = sparse.eye_array(len(fit.standard_effects), span.stop - span.start, k=-span.start, format="csr")
    columns = own @ sparse.kron(sparse.eye_array(grouping.count), grouping.to_written.T, format="csr")
    return fit.sigma * np.sqrt(fit.factorisation.squared_norms(sparse.csr_array(columns))).reshape(grouping.count, -1)


def random_effects(fit: Mixed, group: object = None) -> pd.DataFrame:
    grouping = grouping_named(fit, group)
    effects, spreads = predicted_effects(fit, grouping), conditional_spreads(fit, grouping)
    columns: dict[str, Floats] = {}
    for at, name in enumerate(grouping.effect_names):
        columns |= {name: effects[:, at], f"{name} sd": spreads[:, at]}
    note = "Each effect is a group's predicted departure from the fixed part, with its conditional standard deviation."
    return noted(pd.DataFrame(columns, pd.Index(grouping.labels, name=grouping.name)), [note])


def _span(fit: Mixed, grouping: Grouping) -> slice:
    order = fit.likelihood.problem.groupings
    start = sum(each.count * each.width for each in order[: order.index(grouping)])
    return slice(start, start + grouping.count * grouping.width)
