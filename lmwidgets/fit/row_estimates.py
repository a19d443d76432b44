"""What is asked of a prediction for rows, and what a kind of model answers."""

from __future__ import annotations

from typing import NamedTuple

from lmwidgets.arrays import Bools, Floats


class PredictionRequest(NamedTuple):
    uses_groups: bool  # whether the random effects of known groups count
    is_new_row: bool  # whether the error is that of a new row, and not of its mean
    needs_df: bool


class RowEstimates(NamedTuple):
    """On the scale of the linear predictor."""

    estimate: Floats
    std_error: Floats
    df: Floats
    is_in_new_group: Bools
