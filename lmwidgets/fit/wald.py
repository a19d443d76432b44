"""The one Wald test."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from lmwidgets.arrays import Floats, row_norms
from lmwidgets.errors import ModelError


@dataclass(frozen=True)
class JointTest:
    """An F test of `df` hypotheses. Where there is none, the numbers are NaN and `reason` is a sentence on why."""

    df: int
    f: float = math.nan
    df_resid: float = math.nan
    reason: str = ""

    @property
    def p_value(self) -> float:
        return float(special.fdtrc(self.df, self.df_resid, self.f))


def independent_hypotheses(combinations: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Without those that follow from the others. One that contradicts the others is an error."""
    scaled = combinations / np.maximum(np.abs(combinations).max(axis=0), 1e-300)
    lengths = np.maximum(row_norms(scaled), 1e-300)
    upper, order = linalg.qr(scaled.T / lengths, mode="r", pivoting=True)
    rank = int((np.abs(upper.diagonal()) > 1e-10).sum())
    kept, repeated, targets = order[:rank], order[rank:], values / lengths
    if rank and values.any():
        implied = linalg.solve_triangular(upper[:rank, :rank], upper[:rank, rank:]).T @ targets[kept]
        if (np.abs(implied - targets[repeated]) > 1e-8 * np.abs(targets).max()).any():
            raise ModelError("These hypotheses contradict each other. Leave out one that the others already decide.")
    return combinations[kept], values[kept]
