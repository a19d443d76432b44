import numpy as np
import pytest

import lmwidgets as lmw
from lmwidgets.least_squares import permutation
from lmwidgets.least_squares.partition import partition
from lmwidgets.stats.selection.scope import read_terms

GROUPS = {"one": ["a", "b"], "two": ["g"], "three": ["c", "a"], "four": ["h", "h:g"]}


@pytest.mark.parametrize("size", [2, 3, 4])
def test_the_regions_in_a_group_add_up_to_its_own_fit(frame, refit, size):
    model, groups = lmw.lm("y ~ a + b + c + g * h + gappy", frame, weights="w"), list(GROUPS.items())[:size]
    found = partition(model._fit, {name: read_terms(model._fit, terms, name) for name, terms in groups}, 0)
    assert len(found.regions) == 2**size - 1
    for chosen in found.regions:
        own = refit(model.update(complete=["gappy"]), [term for at in chosen for term in groups[at][1]])
        shares = sum(share for region, share in found.regions.items() if set(region) & set(chosen))
        assert shares == pytest.approx(own.fit_stats()["adj_r2"])
    assert found.residual == pytest.approx(1 - sum(found.regions.values()))


@pytest.mark.parametrize("cov", ["classical", "HC3"])
def test_unique_shares_have_f_tests(frame, cov):
    model = lmw.lm("y ~ a + g", frame, cov=cov)
    table = model.partition({"number": "a", "factor": "g"})
    assert table.index.tolist() == ["number", "factor", "number & factor", "Residuals"]
    np.testing.assert_allclose(table["p_value"][:2], model.anova()["p_value"][:2])
    assert table["p_permutation"][:2].isna().all() == (cov != "classical")


@pytest.mark.parametrize("rows", [150, permutation._MOST_SINGLE_ROWS + 11])
def test_permutation_tests_are_seeded_and_near_the_f_tests(simulate, rows):
    frame = simulate(1, rows).sort_values("g")
    frame["y"] = (frame.g == "q") * 2 + np.random.default_rng(2).normal(size=rows) / frame.w**0.5
    model, groups = lmw.lm("y ~ g + d + e + c", frame, weights="w"), {"real": "g", "idle": "d + e", "also": "c"}
    table = model.partition(groups, 1999, seed=5)
    assert table.loc["real", "p_permutation"] == 1 / 2000
    np.testing.assert_allclose(table["p_permutation"], table["p_value"], atol=0.06)
    assert table.equals(model.partition(groups, 1999, seed=5))
    assert not table.equals(model.partition(groups, 1999, seed=6))


def test_a_group_that_adds_nothing_is_not_tested(frame):
    row = lmw.lm("y ~ a + b", frame).partition({"parts": ["a", "b"], "sum": ["total"]}).loc["sum"]
    assert row[["adj_r2", "df", "p_permutation"]].tolist() == pytest.approx([0, 0, np.nan], nan_ok=True)


@pytest.mark.parametrize("groups", [["a", "b"], {"one": "a"}, {"one": "a", "two": []}, {"one": "a", "two": "y"}])
def test_bad_groups_are_refused(frame, groups):
    with pytest.raises(lmw.ModelError):
        lmw.lm("y ~ a + b", frame).partition(groups)
