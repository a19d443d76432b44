"""The clusters behind a clustered covariance."""

import pandas as pd

from lmwidgets.arrays import Ints
from lmwidgets.data.column import Labels
from lmwidgets.fit.fit import Fit


def cluster_codes(fit: Fit) -> Ints:
    """Each used row's cluster, counted from 0."""
    assert fit.spec.cluster
    column = fit.table[fit.spec.cluster]
    return pd.factorize((column.codes if isinstance(column, Labels) else column.stored)[fit.sample.rows().index])[0]
