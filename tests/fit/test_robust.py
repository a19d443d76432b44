import pytest

import lmwidgets as lmw
from lmwidgets.fit.fit import Fit


# R: m <- lm(mass ~ flipper + species, na.omit(penguins), weights = bill_depth)
#    sqrt(diag(sandwich::vcovHC(m, type))); sqrt(diag(sandwich::vcovCL(m, ~flipper, type)))
@pytest.mark.parametrize(
    ("options", "errors"),
    [
        ({"cov": "HC0"}, [547.47204, 2.8801056, 51.97776, 96.073617]),
        ({"cov": "HC1"}, [550.79008, 2.8975609, 52.29278, 96.655886]),
        ({"cov": "HC2"}, [552.35243, 2.9058497, 52.370806, 96.821542]),
        ({"cov": "hc3"}, [557.2972, 2.9319347, 52.768375, 97.578751]),
        ({"cov": "HC0", "cluster": "flipper"}, [615.56117, 3.2237392, 55.84588, 108.55721]),
        ({"cluster": "flipper"}, [618.36131, 3.2384038, 56.099918, 109.05103]),
    ],
)
@pytest.mark.parametrize("chunk", [10, 1000])
def test_weighted_sandwiches_equal_r(monkeypatch, penguins, options, errors, chunk):
    monkeypatch.setattr(Fit, "chunk", chunk)
    model = lmw.lm("mass ~ flipper + species", penguins.dropna(), weights="bill_depth", **options)
    assert model.coefficients()["std_error"].tolist() == pytest.approx(errors)


def test_leverage_one_is_refused_where_it_divides(penguins):
    penguins.loc[4, "island"] = "Alone"
    with pytest.raises(lmw.ModelError, match="row 4 has leverage 1"):
        lmw.lm("mass ~ island", penguins, cov="HC3")


def test_one_cluster_is_refused(penguins):
    with pytest.raises(lmw.ModelError, match="several clusters"):
        lmw.lm("mass ~ flipper", penguins, cluster="year", subset="year == 2008")
