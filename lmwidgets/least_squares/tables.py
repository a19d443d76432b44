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


def subsets_table(found: Subsets, by_size: bool = False) -> pd.DataFrame:
    models = found.models
    columns = {"terms": [term_texts(model.terms) for model in models]} | fields(
        models, "df_resid r2 adj_r2 aic aicc bic delta"
    )
    notes = [
        f"The best of {count(found.searched, 'model')} by {RANKINGS[found.criterion]}, on {count(found.rows, 'row')}."
    ]
    if found.criterion in CRITERIA and not by_size:
        columns |= fields(models, "weight")
        notes.append("The weights are shares among the models listed.")
    index = pd.Index([len(model.terms) for model in models], name="size") if by_size else None
    return noted(pd.DataFrame(columns, index), notes, **listing_of(found))


def weights_table(found: TermWeights) -> pd.DataFrame:
    which = "all" if found.summed == found.searched else f"the best {found.summed:,} of"
    models, rows = count(found.searched, "model"), count(found.rows, "row")
    notes = [f"{CRITERIA[found.criterion]} weights, summed over {which} {models}, on {rows}."]
    if found.missing:
        notes.append(f"The other models may hold up to {np.ceil(1000 * found.missing) / 10:g}% of the whole weight.")
    columns = {"weight": found.weights, "models": found.summed, "missing": found.missing}
    return noted(pd.DataFrame(columns, list(term_texts(found.terms))), notes)


def partition_table(found: Partition) -> pd.DataFrame:
    index = [*(" & ".join(found.names[at] for at in region) for region in found.regions), "Residuals"]
    tests = [*found.tests, *[None] * (len(index) - len(found.tests))]
    columns = {"adj_r2": [*found.regions.values(), found.residual]} | fields(tests, "df")
    columns |= own_df_column(tests) | fields(tests, "f p_value p_permutation")
    return noted(pd.DataFrame(columns, index), found.notes)
