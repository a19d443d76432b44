"""The result of partitioning as a DataFrame."""

from __future__ import annotations

import pandas as pd

from lmwidgets.least_squares.partition import Partition
from lmwidgets.stats.noted import noted
from lmwidgets.stats.selection.tables import fields, own_df_column


def partition_table(partition: Partition) -> pd.DataFrame:
    index = [*(" & ".join(partition.names[at] for at in region) for region in partition.regions), "Residuals"]
    tests = [*partition.tests, *[None] * (len(index) - len(partition.tests))]
    columns = {"adj_r2": [*partition.regions.values(), partition.residual]} | fields(tests, "df")
    columns |= own_df_column(tests) | fields(tests, "f p_value p_permutation")
    return noted(pd.DataFrame(columns, index), partition.notes)
