import numpy as np
import pytest

import lmwidgets as lmw


def test_weighted_statistics_equal_r(penguins):
    # R: m <- lm(mass ~ flipper + species, na.omit(penguins), weights = bill_depth)
    #    summary(m); logLik(m); AIC(m); BIC(m)
    stats = lmw.lm("mass ~ flipper + species", penguins.dropna(), weights="bill_depth").fit_stats()
    expected = [1544.9581, 0.77820412, 0.77618166, 384.78194, -2443.4145, 4896.829, 4915.8697]
    assert stats[["sigma", "r2", "adj_r2", "f", "log_lik", "aic", "bic"]].tolist() == pytest.approx(expected)
    assert stats["aicc"] - stats["aic"] == pytest.approx(2 * 5 * 6 / (333 - 6))


def test_without_an_intercept_r2_is_uncentred(penguins):
    # R: summary(lm(mass ~ 0 + flipper, na.omit(penguins)))
    stats = lmw.lm("mass ~ 0 + flipper", penguins.dropna()).fit_stats()
    assert stats[["r2", "adj_r2", "f"]].tolist() == pytest.approx([0.98254673, 0.98249416, 18690.225])


def test_the_null_model_explains_and_tests_nothing(penguins):
    stats = lmw.lm("mass ~ 1", penguins).fit_stats()
    assert stats["r2"] == stats["adj_r2"] == 0
    assert np.isnan(stats["p_value"])
