"""Numbers that describe a fit or a test: what they are called, and the information criteria among them."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lmwidgets.arrays import divide
from lmwidgets.wording import degrees, fixed, number, p_value


class Measure(NamedTuple):
    label: str
    show: Callable[[float], str] = number


def with_decimals(decimals: int) -> Callable[[float], str]:
    return partial(fixed, decimals=decimals)


CRITERIA = {"aic": "AIC", "aicc": "AICc", "bic": "BIC"}
RANKINGS = CRITERIA | {"adj_r2": "adjusted R²"}  # for a search of all subsets

# Those that every kind of model has. Each kind adds its own.
COMMON_MEASURES = {
    "n": Measure("n", lambda rows: f"{rows:,.0f}"),
    "df": Measure("df", degrees),
    "df_resid": Measure("Error df", degrees),
    "f": Measure("F"),
    "lr": Measure("χ²"),
    "p_value": Measure("p", p_value),
    "log_lik": Measure("Log-likelihood", with_decimals(1)),
    **{name: Measure(label, with_decimals(1)) for name, label in CRITERIA.items()},
}


def information(criterion: str, log_lik: Any, n: int, parameters: Any) -> Any:
    """AIC, AICc (Hurvich and Tsai, 1989) or BIC, for one model or for arrays of them."""
    value = -2 * log_lik + parameters * (math.log(n) if criterion == "bic" else 2)
    if criterion == "aicc":
        value = value + divide(2 * parameters * (parameters + 1), np.maximum(n - parameters - 1.0, 0.0))
    return value


def likelihood_measures(log_lik: float, n: int, parameters: int) -> dict[str, float]:
    return {"log_lik": log_lik} | {name: float(information(name, log_lik, n, parameters)) for name in CRITERIA}
