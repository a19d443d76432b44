"""The results of subset searches and of partitioning as DataFrames."""

from __future__ import annotations

import numpy as np
import pandas as pd

from lmwidgets.fit.measures import CRITERIA
from lmwidgets.least_squares.partition import Partition
from lmwidgets.least_squares.subsets import RANKINGS, Subsets, TermWeights, listing_of
from lmwidgets.stats.noted import noted
from lmwidgets.stats.selection.tables import fields, own_df_column, term_texts
from lmwidgets.wording import count


def subsets_table(subsets: Subsets, by_size: bool = False) -> pd.DataFrame:
    models = subsets.models
    columns = {"terms": [term_texts(model.terms) for model in models]} | fields(
        models, "df_resid r2 adj_r2 aic aicc bic delta"
    )
    searched, rows = count(subsets.searched, "model"), count(subsets.rows, "row")
    notes = [f"The best of {searched} by {RANKINGS[subsets.criterion]}, on {rows}."]
    if subsets.criterion in CRITERIA and not by_size:
        columns |= fields(models, "weight")
        notes.append("The weights are shares among the models listed.")
    index = pd.Index([len(model.terms) for model in models], name="size") if by_size else None
    return noted(pd.DataFrame(columns, index), notes, **listing_of(subsets))


def weights_table(weights: TermWeights) -> pd.DataFrame:
    which = "all" if weights.summed == weights.searched else f"the best {weights.summed:,} of"
    models, rows = count(weights.searched, "model"), count(weights.rows, "row")
    notes = [f"{CRITERIA[weights.criterion]} weights, summed over {which} {models}, on {rows}."]
    if weights.missing:
        notes.append(f"The other models may hold up to {np.ceil(1000 * weights.missing) / 10:g}% of the whole weight.")
    columns = {"weight": weights.weights, "models": weights.summed, "missing": weights.missing}
    return noted(pd.DataFrame(columns, list(term_texts(weights.terms))), notes)


def partition_table(partition: Partition) -> pd.DataFrame:
    index = [*(" & ".join(partition.names[at] for at in region) for region in partition.regions), "Residuals"]
    tests = [*partition.tests, *[None] * (len(index) - len(partition.tests))]
    columns = {"adj_r2": [*partition.regions.values(), partition.residual]} | fields(tests, "df")
    columns |= own_df_column(tests) | fields(tests, "f p_value p_permutation")
    return noted(pd.DataFrame(columns, index), partition.notes)
