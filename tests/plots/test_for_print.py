"""What a figure must still say, and how it must still look, at the size of a journal's column."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import seaborn.objects as so

import lmwidgets as lmw
from tests.plots.test_figures import simulated


@pytest.fixture(autouse=True)
def closed():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_a_level_with_no_row_in_the_model_has_no_line():
    frame = simulated()
    frame.loc[frame["g"] == "site 01", "z"] = np.nan
    figure = plt.figure()
    fitted = lmw.plots.ModelFit(lmw.lm("y ~ x + z + g", frame), "x")
    so.Plot(frame, x="x", y="y", color="g").add(so.Line(), fitted).on(figure).plot()
    assert sum(len(line.get_xdata()) > 0 for line in figure.axes[0].lines) == 2
