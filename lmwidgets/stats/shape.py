"""Skewness and normality of a set of values."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats

_SHAPIRO_ROWS = 5000


@dataclass(frozen=True)
class Shape:
    skewness: float = math.nan
    test: str = "Shapiro-Wilk"
    statistic: float = math.nan
    p_value: float = math.nan


def shape(values: Floats) -> Shape:
    """Shapiro-Wilk's p-value is only known up to 5,000 values. Above that, Jarque-Bera's is accurate."""
    count = len(values)
    if count < 3 or values.min() == values.max():
        return Shape()
    standard = values - values.mean()
    standard /= math.sqrt(np.einsum("i,i", standard, standard) / count)
    skewness = float(np.einsum("i,i,i", standard, standard, standard)) / count
    if count <= _SHAPIRO_ROWS:
        from scipy.stats import shapiro

        return Shape(skewness, "Shapiro-Wilk", *map(float, shapiro(standard)))
    standard *= standard
    statistic = count / 6 * (skewness**2 + (float(np.einsum("i,i", standard, standard)) / count - 3) ** 2 / 4)
    return Shape(skewness, "Jarque-Bera", statistic, float(special.chdtrc(2, statistic)))
