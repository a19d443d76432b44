"""The methods of Model that predict."""

from __future__ import annotations

from typing import Any

import pandas as pd

from lmwidgets.model.base import Fitted
from lmwidgets.stats import prediction


class Predicting(Fitted):
    def predict(self, frame: Any = None, interval: str | None = "confidence", level: float = 0.95) -> pd.DataFrame:
        """Predictions for the rows of `frame`, or for the model's own.

        A "confidence" interval is for the mean, and a "prediction" interval for a new row. A row with a missing value
        gives NaN, and a level that the model has not seen is an error.
        """
        return prediction.predict(self._fit, frame, interval, level)
