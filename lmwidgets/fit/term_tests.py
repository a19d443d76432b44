"""The tests that a kind of model gives of its terms, and of a smaller model."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lmwidgets.arrays import Floats
from lmwidgets.fit.covariance import JointTest
from lmwidgets.fit.design import Block


@dataclass(frozen=True, eq=False)
class TermHypothesis:
    """That a term adds nothing to all of the others but those `left_out`."""

    block: Block
    left_out: Sequence[Block]
    directions: Floats  # an orthonormal basis of what it adds, in the coordinates of the fit's Q
    wald: JointTest


@dataclass(frozen=True)
class Anova:
    title: str  # such as "analysis of variance"
    columns: dict[str, Floats]  # by the names of measures; a value for each term, and then any for the residuals
    essential: tuple[str, ...]  # the columns for a narrow table
    notes: tuple[str, ...] = ()
    has_residuals: bool = False


@dataclass(frozen=True)
class NestedTest:
    """Of a model against a larger one that contains it."""

    df: float = math.nan
    f: float = math.nan
    f_df_resid: float = math.nan
    p_value: float = math.nan
    lr: float = math.nan
    lr_p_value: float = math.nan
    measures: Mapping[str, float] = field(default_factory=dict)  # of the difference, such as a sum of squares
    reason: str = ""  # why there is no test
