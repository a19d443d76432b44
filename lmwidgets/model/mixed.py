"""The methods of Model that only mixed models have."""

from __future__ import annotations

import pandas as pd

from lmwidgets.mixed import tables
from lmwidgets.mixed.fit import as_mixed
from lmwidgets.model.base import Fitted


class OnlyMixed(Fitted):
    def variance_components(self) -> pd.DataFrame:
        """How much each random effect varies. For mixed models.

        Returns
        -------
        DataFrame
            `variance`, `std_dev` and any correlations, by `group` and `effect`, with a last row for the `Residual`.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lmer("mass ~ flipper + (1 | species)", lmw.datasets.penguins())
        >>> list(model.variance_components().index)
        [('species', 'Intercept'), ('Residual', '')]
        """
        return tables.variance_components(as_mixed(self._fit, "variance_components()"))

    def random_effects(self, group: str | None = None) -> pd.DataFrame:
        """Each group's predicted departure from the fixed part. For mixed models.

        Parameters
        ----------
        group : str, optional
            A grouping, as it stands after the bar. The first by default.

        Returns
        -------
        DataFrame
            A row for each level. Each effect has a column, and another for its conditional standard deviation.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lmer("mass ~ flipper + (1 | species)", lmw.datasets.penguins())
        >>> list(model.random_effects("species").columns)
        ['Intercept', 'Intercept sd']
        """
        return tables.random_effects(as_mixed(self._fit, "random_effects()"), group)
