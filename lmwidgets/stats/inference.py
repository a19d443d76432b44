"""t and z intervals and F tests, under whichever covariance the model has."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from lmwidgets.arrays import Floats, divide
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.memo import memoized_property

ALTERNATIVES = ("two-sided", "less", "greater")


def check_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ModelError(f"The confidence level must lie between 0 and 1, as 0.95 does; {level!r} does not.")
    return float(level)


def t_critical(df: Any, level: float) -> Any:
    """For one number of degrees of freedom, or for an array of them."""
    tail = (1 - check_level(level)) / 2
    if isinstance(df, float) and math.isinf(df):
        return float(-special.ndtri(tail))
    critical = -special.stdtrit(df, tail)
    if isinstance(critical, np.ndarray):
        return critical
    return float(critical) if df else math.nan


def f_tail(f: Any, df: Any, df_resid: Any) -> Any:
    if isinstance(df_resid, float) and math.isinf(df_resid):
        return special.chdtrc(df, f * df)
    return special.fdtrc(df, df_resid, f)


def statistic_name(fit: Fit) -> str:
    """z where the dispersion is known, and otherwise t."""
    return "z" if fit.covariance.df == math.inf else "t"


@dataclass(frozen=True)
class Estimates:
    estimate: Floats
    std_error: Floats
    df: Any  # one number, or one for each estimate
    has_own_df: bool = False  # so that a table has a column for it

    @staticmethod
    def of(fit: Fit, combinations: Floats) -> Estimates:
        return Estimates(*fit.combine(combinations), fit.df(combinations), fit.has_own_df)

    @memoized_property
    def t(self) -> Floats:
        return divide(self.estimate, self.std_error)

    @property
    def p_value(self) -> Floats:
        if isinstance(self.df, float) and math.isinf(self.df):
            return 2 * special.ndtr(-np.abs(self.t))
        return 2 * special.stdtr(self.df, -np.abs(self.t))

    def interval(self, level: float) -> tuple[Floats, Floats]:
        half = t_critical(self.df, level) * self.std_error
        return self.estimate - half, self.estimate + half

    def columns(self, level: float, tests: bool = True) -> dict[str, Any]:
        low, high = self.interval(level)
        columns = {"estimate": self.estimate, "std_error": self.std_error}
        if self.has_own_df:
            columns["df"] = np.where(np.isnan(self.std_error), np.nan, self.df)
        if tests:
            columns |= {"t": self.t, "p_value": self.p_value}
        return columns | {"conf_low": low, "conf_high": high}

    def table(self, index: Any, level: float, tests: bool = True) -> pd.DataFrame:
        return pd.DataFrame(self.columns(level, tests), index=index)


def joint_test(fit: Fit, combinations: Floats) -> tuple[float, int, float]:
    test = fit.joint_test(combinations[fit.decomposition.can_estimate(combinations)])
    return test.f, test.df, test.p_value
