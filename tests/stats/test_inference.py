import numpy as np
import pytest
import statsmodels.formula.api as smf

import lmwidgets as lmw


@pytest.mark.parametrize("cov", ["classical", "HC3"])
def test_a_joint_test_counts_only_independent_hypotheses(penguins, cov):
    rows = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [0, 1, -1, 0]], dtype=float)
    result = smf.ols("mass ~ species + flipper", penguins).fit(cov_type=cov.replace("classical", "nonrobust"))
    expected = result.f_test(rows[:2])
    test = lmw.lm("mass ~ species + flipper", penguins, cov=cov)._fit.joint_test(rows)
    assert (test.f, test.df, test.p_value) == pytest.approx((expected.fvalue, 2, expected.pvalue), rel=1e-9, abs=0)


def test_too_few_clusters_give_no_overall_test(penguins):
    assert np.isnan(lmw.lm("mass ~ species + flipper", penguins, cluster="year").fit_stats()["f"])
