"""What is averaged or held still stays clear of the limits that separation gives."""

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.plots.scene import Line
from lmwidgets.plots.scenes.ancova import Ancova, Roles
from lmwidgets.stats.prediction import profile

COLUMNS = ["estimate", "std_error"]

pytestmark = pytest.mark.filterwarnings("ignore:g interacts with dose")


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(3)
    n = 900
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=n),
            "g": rng.choice(["a", "b"], n),
            "dose": rng.choice(["0", "1", "2"], n, p=[0.5, 0.3, 0.2]),
            "h": rng.choice(["p", "q"], n),
            "shots": rng.choice(4, n, p=[0.7, 0.1, 0.1, 0.1]),
        }
    )
    frame["plot"] = frame["h"] + frame["dose"]
    frame["flag"] = (frame["dose"] == "0").astype(int)
    return frame.assign(y=(rng.random(n) < 1 / (1 + np.exp(-frame["x"] - (frame["g"] == "b")))).astype(int))


def with_and_without(frame, formula, is_spared, family="binomial", reduced=None):
    """The model in which some rows have no event, and that of the other rows."""
    frame = frame.assign(y=frame["y"].where(~is_spared, 0))
    return lmw.glm(formula, frame, family), lmw.glm(reduced or formula, frame[~is_spared], family)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("weights", ["equal", "proportional"])
def test_means_are_those_of_the_finite_levels(frame, family, weights):
    model, rest = with_and_without(frame, "y ~ g + dose + x", frame["dose"] == "0", family)
    means, expected = (each.means("g", at={"x": 0}, weights=weights) for each in (model, rest))
    np.testing.assert_allclose(means[COLUMNS], expected[COLUMNS], rtol=1e-5)
    assert "dose (without 0, because of separation)" in means.attrs["held"]
    assert model.means("dose")["estimate"]["0"] == 0


@pytest.mark.parametrize(
    ("formula", "reduced", "spared"),
    [
        ("y ~ g + flag", "y ~ g", "flag == 1"),
        ("y ~ g + shots", "y ~ g", "shots > 0"),
        ("y ~ g * dose", None, "dose == '0'"),
        ("y ~ g + h / plot", None, "plot == 'p0'"),
        ("y ~ g + h / plot", "y ~ g + plot", "h == 'p'"),
    ],
)
def test_so_are_they_for_other_shapes_of_model(frame, formula, reduced, spared):
    model, rest = with_and_without(frame, formula, frame.eval(spared), reduced=reduced)
    np.testing.assert_allclose(model.means("g")[COLUMNS], rest.means("g")[COLUMNS], rtol=1e-5)


def test_a_separated_cell_takes_its_level_from_all_that_is_compared(frame):
    model, _ = with_and_without(frame, "y ~ g * dose + h", frame.eval("g == 'a' and dose == '2'"))
    cells = model.means("g", by="dose", back_transform=False)["estimate"].unstack()
    assert cells.loc["2", "a"] == -np.inf
    np.testing.assert_allclose(model.means("g", back_transform=False)["estimate"], cells.loc[["0", "1"]].mean())
    assert model.means("h")["std_error"].notna().all()


def test_lines_and_the_profiler_are_not_flat(frame):
    model, rest = with_and_without(frame, "y ~ x + g + dose", frame["dose"] == "0")
    scene = Ancova(model._fit, Roles("x", "g"), scale="model").scene()
    line = next(mark for mark in scene.panels[0].marks if isinstance(mark, Line))
    at_zero = rest.means("g", at={"x": 0}, back_transform=False)["estimate"]["a"]
    np.testing.assert_allclose(line.y, at_zero + rest.coefficients()["estimate"]["x"] * line.x, atol=1e-5)
    assert profile(model._fit).settings["dose"] == 1


def test_a_report_has_no_means_that_are_all_at_a_limit(frame):
    text = lmw.glm("(x > 1) ~ x + g", frame, "binomial").report().to_markdown()
    assert "Adjusted means are not reported for g." in text
