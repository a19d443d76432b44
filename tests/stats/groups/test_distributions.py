import numpy as np
import pytest
from scipy import special, stats

from lmwidgets.stats.groups.distributions import dunnett, tukey


@pytest.mark.parametrize("df", [1, 4, 60, 20_000])
@pytest.mark.parametrize("levels", [3, 10, 500])
def test_studentized_range_agrees_with_scipy(levels, df):
    t = np.array([1, 4.2, tukey(levels).critical(df, 0.95)])
    expected = stats.studentized_range.sf(t * np.sqrt(2), levels, df)
    np.testing.assert_allclose(tukey(levels).p_value(t, df), expected, atol=1e-7)
    assert expected[-1] == pytest.approx(0.05, abs=1e-7)


@pytest.mark.parametrize("df", [1, 10, 1000, 10**7])
def test_two_levels_give_the_t_test_far_into_the_tail(df):
    t = np.array([0, 0.01, 1, 5, 12, 14, 30])
    np.testing.assert_allclose(tukey(2).p_value(t, df), 2 * special.stdtr(df, -t), rtol=1e-6)


def test_tiny_p_values_approach_bonferroni():
    t = np.array([10.0, 20, 35])
    np.testing.assert_allclose(tukey(10).p_value(t, 10**7), 90 * special.stdtr(10**7, -t), rtol=1e-5)


def test_many_values_at_once_agree_with_few():
    t = np.linspace(0, 30, 3000)
    np.testing.assert_allclose(tukey(500).p_value(t, 5000)[::20], tukey(500).p_value(t[::20], 5000), rtol=1e-6)


@pytest.mark.parametrize(("tests", "df", "expected"), [(2, 10, 0.04010002), (4, 20, 0.04518052), (9, 60, 0.05921068)])
def test_dunnett_for_equal_groups(tests, df, expected):
    # 1 - pmvt(rep(-2.7, k), rep(2.7, k), df = df, corr = (1 + diag(k)) / 2, abseps = 1e-6, maxpts = 2e6)
    assert dunnett((1 + np.eye(tests)) / 2).p_value(np.array([2.7]), df)[0] == pytest.approx(expected, abs=2e-5)


def test_dunnett_on_the_correlations_of_all_pairs_is_tukey():
    earlier, later = np.triu_indices(4, 1)
    weights = np.eye(4)[later] - np.eye(4)[earlier]
    t = np.array([0.5, 1.5, 2.5, 4, 8])
    np.testing.assert_allclose(dunnett(weights @ weights.T / 2).p_value(t, 30), tukey(4).p_value(t, 30), rtol=5e-4)


def test_identical_statistics_are_one_test():
    assert dunnett(np.ones((3, 3))).p_value(np.array([2.0]), 20)[0] == pytest.approx(
        2 * special.stdtr(20, -2), rel=0.01
    )
