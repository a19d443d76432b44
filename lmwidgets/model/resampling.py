"""The methods of Model that draw other samples."""

from __future__ import annotations

import pandas as pd

from lmwidgets.model.base import Fitted
from lmwidgets.stats.resampling import tables


class Resampling(Fitted):
    def bootstrap(self, draws: int = 2000, seed: int = 0, *, level: float = 0.95) -> pd.DataFrame:
        """Standard errors and percentile intervals of the coefficients, from refits to resampled rows.

        Clusters stay whole, and so do a mixed model's outermost groups. Crossed groups cannot be resampled, so there
        the samples are drawn as by `simulate`. Knots, centres and codings stay as they were learned from all rows.
        The notes count the resamples that lost a level, had separation or did not converge.

        Parameters
        ----------
        draws : int
            The number of resamples.
        seed : int
            The same seed gives the same resamples.
        level : float
            The confidence level.

        Returns
        -------
        DataFrame
            The model's own `estimate`, and `std_error`, `conf_low` and `conf_high`, by coefficient.
            ``attrs["draws"]`` has a row of coefficients for each resample, with NaN for any that it cannot estimate.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
        >>> table = model.bootstrap()
        >>> round(float(table.loc["flipper", "std_error"]), 1)
        1.5
        >>> table.attrs["draws"].shape
        (2000, 2)
        """
        return tables.bootstrap(self._fit, draws, seed, level)

    def simulate(self, draws: int = 1, seed: int = 0) -> pd.DataFrame:
        """New responses for the model's rows, drawn from the fitted model as if it were true.

        They are on the scale of the formula's left side. A binomial response is 0 or 1, or a share of the row's
        trials. A mixed model draws new random effects too. A quasi family has no distribution to draw from.

        Parameters
        ----------
        draws : int
            How many responses to draw for each row.
        seed : int
            The same seed gives the same responses.

        Returns
        -------
        DataFrame
            The columns `sim_1`, `sim_2` and so on, with the labels of the rows that the model uses.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
        >>> model.simulate(3).shape
        (342, 3)
        """
        return tables.simulate(self._fit, draws, seed)
