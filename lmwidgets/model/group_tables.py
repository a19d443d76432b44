"""Lays out means, comparisons and slopes as the DataFrames that Model returns."""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.fit.fit import Fit
from lmwidgets.stats.groups.means import Means
from lmwidgets.stats.groups.pairwise import Pairs
from lmwidgets.stats.groups.slopes import JohnsonNeyman, Slopes
from lmwidgets.stats.noted import noted

MEANS = ("estimate", "std_error", "df", "conf_low", "conf_high", "raw_mean", "n")
TESTS = ("estimate", "std_error", "df", "t", "p_value", "conf_low", "conf_high")


def with_test_named(fit: Fit, table: pd.DataFrame) -> pd.DataFrame:
    """With infinite degrees of freedom, t is z."""
    return table.rename(columns={"t": "z"}) if fit.covariance.df == math.inf else table


def _index(names: tuple[str, ...], labels: tuple[tuple[str, ...], ...]) -> pd.Index:
    return pd.Index(labels[0], name=names[0]) if len(names) == 1 else pd.MultiIndex.from_product(labels, names=names)


def _columns(result: Means | Slopes | Pairs, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: values.ravel() for name in names if (values := getattr(result, name)) is not None}


def by_level(result: Means | Slopes, columns: tuple[str, ...]) -> pd.DataFrame:
    is_overall = isinstance(result, Slopes) and not result.names
    index = [result.covariate] if isinstance(result, Slopes) and is_overall else _index(result.names, result.labels)
    return pd.DataFrame(_columns(result, columns), index=index)[result.exists.ravel()]


def by_pair(pairs: Pairs) -> pd.DataFrame:
    labels, shape = np.array(pairs.labels[-1], dtype=object), pairs.estimate.shape
    names = {name: np.broadcast_to(labels[getattr(pairs, name)], shape).ravel() for name in ("level", "versus")}
    index = _index(pairs.names[:-1], pairs.labels[:-1]).repeat(shape[-1]) if pairs.names[1:] else None
    table = pd.DataFrame(names | _columns(pairs, (*TESTS, "cohens_d")), index=index)[pairs.exists.ravel()]
    return table.reset_index(drop=True) if index is None else table


def explained(
    table: pd.DataFrame, result: Means | Pairs | Slopes | JohnsonNeyman, subject: str, *notes: str
) -> pd.DataFrame:
    """The table with its notes. `subject` begins the sentence that says where the other predictors are held."""
    for caution in result.cautions:
        warnings.warn(caution, UserWarning, stacklevel=3)
    is_told = not result.held or any(result.held in note for note in result.notes)
    held = [] if is_told else [f"{subject} {result.held}."]
    return noted(table, [*result.cautions, *held, *result.notes, *notes], held=result.held)
