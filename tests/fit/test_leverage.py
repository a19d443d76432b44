import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.fit import leverage


@pytest.mark.parametrize(
    "right", ["g", "x + g", "x * g", "0 + g + x:h", "g * h + poly(x, 2)", "h:x + g + z", "x * z + h"]
)
def test_leverage_by_cell_is_the_hat_matrixs_diagonal(right):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(700, 3)), columns=["x", "z", "y"]).assign(w=rng.uniform(1, 3, 700))
    frame = frame.assign(g=rng.integers(40, size=700), h=rng.integers(4, size=700)).astype(
        {"g": "category", "h": "category"}
    )
    model = lmw.lm(f"y ~ {right}", frame, weights="w", contrasts={"g": "helmert"})
    weighted = model.design_matrix().to_numpy() * np.sqrt(frame[["w"]].to_numpy())
    expected = np.einsum("ij,ji->i", weighted, np.linalg.pinv(weighted, rcond=1e-10))
    np.testing.assert_allclose(model.observations()["leverage"], expected, atol=1e-8)


def test_no_table_of_cells_is_made_past_its_memory_limit(penguins, monkeypatch):
    fit = lmw.lm("mass ~ flipper + species + sex + island", penguins)._fit
    elements = 18 * 2 * fit.rank  # cells × numbers × columns
    rows, expected = fit.sample.rows(), fit.leverage(fit.sample.rows())
    for most, has_table in ((elements, True), (elements - 1, False)):
        monkeypatch.setattr(leverage, "_MOST_ELEMENTS", most)
        norms = leverage.SquaredNorms(fit.design, fit.r_inverse, fit.n)
        assert (norms._roots is not None) == has_table
        np.testing.assert_allclose(norms(rows), expected)
