"""How well a model fits, and whether two fits can be compared."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from lmwidgets.fit.fit import Fit
from lmwidgets.stats.noted import TEXT, NotedSeries


def fit_stats_table(fit: Fit) -> pd.Series:
    values, notes = fit.statistics()
    if math.isnan(values["aicc"]) and not math.isnan(values["aic"]):
        notes.append("AICc needs at least two more rows than parameters.")
    # From a dict, pandas takes twice as long.
    numbers, names = np.array(list(values.values()), dtype=float), pd.Index(list(values), TEXT)
    if not notes:
        return pd.Series(numbers, names, copy=False)
    table = NotedSeries(numbers, names)
    table.attrs["notes"] = notes
    return table


def why_not_comparable(first: Fit, second: Fit) -> str | None:
    """Why the likelihoods of two fits to one table say nothing about each other, rows aside."""
    if first.response != second.response:
        return f"their responses differ ({first.response.label} and {second.response.label})"
    if first.spec.weights != second.spec.weights:
        return "their weights differ"
    return _why_families_differ(first, second)


def _why_families_differ(first: Fit, second: Fit) -> str | None:
    one, other = first.spec, second.spec
    families = {one.family, other.family}
    # A gamma likelihood takes a weight for repeats of its row, and a normal one for the row's precision.
    are_densities = families == {"gaussian", "gamma"} and not one.weights
    if len(families) > 1 and families != {"poisson", "negative_binomial"} and not are_densities:
        return f"their families differ in kind ({one.family} and {other.family})"
    if one.firth != other.firth:
        return "only one of them uses Firth's method"
    if first.outcome != second.outcome:
        return f"their events differ ({first.outcome} and {second.outcome})"
    return None
