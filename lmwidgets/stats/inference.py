"""t intervals and F tests, under whichever covariance the model has."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from lmwidgets.arrays import Floats, divide, triangle
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit

ALTERNATIVES = ("two-sided", "less", "greater")


def check_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ModelError(f"The confidence level must lie between 0 and 1, as 0.95 does; {level!r} does not.")
    return float(level)


def t_critical(df: float, level: float) -> float:
    return float(-special.stdtrit(df, (1 - check_level(level)) / 2)) if df else math.nan


def f_tail(f: Any, df: Any, df_resid: Any) -> Any:
    return special.fdtrc(df, df_resid, f)


@dataclass(frozen=True)
class Estimates:
    estimate: Floats
    std_error: Floats
    df: int

    @staticmethod
    def of(fit: Fit, combinations: Floats) -> Estimates:
        return Estimates(*fit.combine(combinations), fit.df_resid)

    @property
    def t(self) -> Floats:
        return divide(self.estimate, self.std_error)

    @property
    def p_value(self) -> Floats:
        return 2 * special.stdtr(self.df, -np.abs(self.t))

    def interval(self, level: float) -> tuple[Floats, Floats]:
        half = t_critical(self.df, level) * self.std_error
        return self.estimate - half, self.estimate + half

    def columns(self, level: float, tests: bool = True) -> dict[str, Any]:
        low, high = self.interval(level)
        test = {"t": self.t, "p_value": self.p_value} if tests else {}
        return {"estimate": self.estimate, "std_error": self.std_error, **test, "conf_low": low, "conf_high": high}

    def table(self, index: Any, level: float, tests: bool = True) -> pd.DataFrame:
        return pd.DataFrame(self.columns(level, tests), index=index)


def wald(fit: Fit, directions: Floats, given: int = 0) -> float:
    """F for the hypothesis that Q'y has mean zero along orthonormal `directions`, after the first `given` of them."""
    effects = fit.solution.effects @ directions
    df = len(effects) - given
    if not df or not fit.rss:
        return math.nan
    if fit.effects_root is None:
        return float(effects[given:] @ effects[given:] / df / fit.sigma**2)
    root = triangle(fit.effects_root.T @ directions)
    diagonal = np.abs(root.diagonal())
    if len(root) < len(effects) or diagonal.min() < 1e-9 * np.abs(fit.effects_root).max():
        return math.nan  # fewer clusters than hypotheses, or a direction with no residual
    standard = np.linalg.solve(root.T, effects)[given:]
    return float(standard @ standard / df)


def joint_test(fit: Fit, combinations: Floats) -> tuple[float, int, float]:
    """F, its degrees of freedom and p for the hypothesis that the combinations that can be estimated are all zero."""
    rows = combinations[fit.solution.can_estimate(combinations)] @ fit.inverse
    rows = rows[rows.any(axis=1)]
    if not len(rows):
        return math.nan, 0, math.nan
    basis, sizes, _ = np.linalg.svd(rows.T / np.linalg.norm(rows, axis=1), full_matrices=False)
    basis = basis[:, sizes > 1e-9 * sizes[0]]
    f = wald(fit, basis)
    return f, basis.shape[1], float(f_tail(f, basis.shape[1], fit.df_resid))
