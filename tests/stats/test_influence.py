import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw

MEASURES = ["std_residual", "student_residual", "cooks_d"]


def test_measures_and_dfbetas_equal_r(judged):
    model, r = judged
    np.testing.assert_allclose(model.observations(dfbetas=True).iloc[[0, 159, 332]], r["observations"], 1e-6, 1e-10)


def test_rows_keep_their_labels(penguins):
    found = lmw.lm("mass ~ flipper", penguins, exclude=[0]).observations()
    assert found.index.equals(penguins.dropna(subset="mass").index[1:])


def test_the_only_row_of_a_level_has_no_influence_measures(penguins):
    penguins.loc[5, "species"] = "Emperor"
    found = lmw.lm("mass ~ flipper + species", penguins).observations(dfbetas=True)
    assert found.loc[5, ["leverage", "residual"]].tolist() == [1, 0]
    assert found.loc[5].drop(["fitted", "residual", "leverage"]).isna().all()
    assert found.drop(5).notna().all(axis=None)


def test_an_aliased_column_changes_nothing(penguins):
    found = lmw.lm("mass ~ flipper + I(2 * flipper)", penguins).observations(dfbetas=True)
    np.testing.assert_allclose(found.iloc[:, :-1], lmw.lm("mass ~ flipper", penguins).observations(dfbetas=True))
    assert found.iloc[:, -1].isna().all()


@pytest.mark.parametrize("y", [[0.1, 0.4, 0.7, 1.0, 1.3], [1, 5]], ids=["perfect", "saturated"])
def test_no_residuals_give_no_measures(y):
    found = lmw.lm("y ~ x", pd.DataFrame({"y": y, "x": range(len(y))})).observations(dfbetas=True)
    assert (found["residual"] == 0).all()
    assert found[[*MEASURES, "dfbetas x"]].isna().all(axis=None)


def test_the_only_row_off_a_line_is_infinitely_outlying():
    found = lmw.lm("y ~ x", pd.DataFrame({"y": [1, 2, 9, 4, 5], "x": range(5)})).observations(dfbetas=True)
    assert np.isinf(found["student_residual"]).tolist() == [False, False, True, False, False]


def test_the_datas_columns_come_first_on_request(penguins):
    frame = penguins.rename(columns={"year": "fitted"}).set_axis([0] * len(penguins))
    model = lmw.lm("mass ~ sex", frame)
    table = model.observations(columns=True)
    assert (table["fitted"] + table["residual"]).tolist() == pytest.approx(table["mass"].tolist())
    assert table["fitted (data)"].isin([2007, 2008, 2009]).all()
    assert list(model.observations(columns="island").columns[:2]) == ["island", "fitted"]
