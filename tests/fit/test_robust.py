import pytest

import lmwidgets as lmw
from lmwidgets.fit import orthonormal
from lmwidgets.fit.plan import Plan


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
        ({"cov": "HC1", "cluster": "flipper"}, [618.36131, 3.2384038, 56.099918, 109.05103]),
    ],
)
@pytest.mark.parametrize("chunk", [10, 1000])
def test_weighted_sandwiches_equal_r(monkeypatch, penguins, options, errors, chunk):
    monkeypatch.setattr(orthonormal, "CHUNK", chunk)
    monkeypatch.setattr(Plan, "chunk", lambda _: chunk)
    model = lmw.lm("mass ~ flipper + species", penguins.dropna(), weights="bill_depth", **options)
    assert model.coefficients()["std_error"].tolist() == pytest.approx(errors)


@pytest.mark.parametrize("cov", ["HC0", "HC1", "HC2", "HC3"])
def test_what_rests_on_one_row_has_no_error_while_the_rest_keep_theirs(penguins, cov):
    penguins.loc[4, "island"] = "Lone"
    model = lmw.lm("mass ~ island", penguins, cov=cov)
    errors, without = model.coefficients()["std_error"], model.update(exclude=[4]).coefficients()["std_error"]
    assert errors.isna().tolist() == [False, False, True, False]
    assert errors.dropna().tolist() == pytest.approx(without.tolist(), rel=2e-3 if cov == "HC1" else 1e-9)
    assert "No test of island[T.Lone]. What rests on a single row" in " ".join(model.notes)


def test_a_group_with_no_variation_has_no_robust_error(penguins):
    penguins.loc[penguins["species"] == "Adelie", "mass"] = 3700.1
    table = lmw.lm("mass ~ species", penguins, cov="HC3").coefficients()
    assert table["p_value"].isna().tolist() == [True, False, False]
    assert "does not vary" in repr(table)


def test_clustered_hc1_tests_have_one_degree_of_freedom_fewer_than_the_clusters(penguins):
    model = lmw.lm("mass ~ flipper", penguins, cluster="year", cov="HC1")
    assert model.coefficients()["df"].tolist() == [2, 2]
    assert model.anova().loc["flipper", "p_value"] == pytest.approx(model.coefficients().loc["flipper", "p_value"])


def test_the_clustering_is_never_dropped_in_silence(penguins):
    model = lmw.lm("mass ~ flipper", penguins, cluster="year")
    with pytest.raises(lmw.ModelError, match="cluster=None"):
        model.update(cov="HC3")
    with pytest.raises(lmw.ModelError, match="cluster="):
        model.update(cov="CR2", cluster=None)
    assert "(HC1, 3 clusters)" in " ".join(model.update(cov="HC1").update(cluster="island").notes)


def test_one_cluster_is_refused(penguins):
    with pytest.raises(lmw.ModelError, match="several clusters"):
        lmw.lm("mass ~ flipper", penguins, cluster="year", subset="year == 2008")
