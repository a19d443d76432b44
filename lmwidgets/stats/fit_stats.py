"""How well a model fits, and whether two fits can be compared."""

from __future__ import annotations

import math

import pandas as pd

from lmwidgets.fit.fit import Fit
from lmwidgets.stats.noted import NotedSeries


def fit_stats_table(fit: Fit) -> pd.Series:
    values, notes = fit.statistics()
    if math.isnan(values["aicc"]) and not math.isnan(values["aic"]):
        notes.append("AICc needs at least two more rows than parameters.")
    if not notes:
        return pd.Series(values, dtype=float)
    table = NotedSeries(values, dtype=float)
    table.attrs["notes"] = notes
    return table


def why_not_comparable(first: Fit, second: Fit) -> str | None:
    """Why the likelihoods of two fits to one table say nothing about each other, rows aside."""
    if first.response != second.response:
        return f"their responses differ ({first.response.label} and {second.response.label})"
    if first.spec.weights != second.spec.weights:
        return "their weights differ"
    return None
