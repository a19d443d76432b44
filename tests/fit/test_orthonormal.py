import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import sparse, stats

import lmwidgets as lmw

WIDE = ["x + g", "x * g + h", "0 + g + x:h", "g * h + poly(x, 2)", "g:poly(x, 2)", "g + x + I(2 * x)"]


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=1500), "y": rng.lognormal(size=1500), "w": rng.uniform(1, 3, 1500)})
    sizes = {"g": 70, "h": 2, "site": 200}
    return frame.assign(**{name: pd.Categorical(rng.integers(size, size=1500)) for name, size in sizes.items()})


def is_sparse(model):
    return sparse.issparse(model._fit.orthonormal.unrotated(model._fit.sample.rows()))


def basis_of(matrix):
    left, sizes, _ = np.linalg.svd(matrix, full_matrices=False)
    return left[:, sizes > 1e-10 * sizes[0]]


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("right", WIDE)
def test_checks_with_many_levels_match_their_definitions(frame, right, weights):
    model = lmw.lm(f"y ~ {right}", frame, weights=weights, contrasts={"g": "helmert"})
    assert is_sparse(model)
    model._fit.orthonormal.chunk = 400
    matrix, root = model.design_matrix().to_numpy(), np.sqrt(frame[weights].to_numpy() if weights else np.ones(1500))
    basis, found = basis_of(matrix * root[:, None]), model.checks()
    residuals = model.observations()["residual"].to_numpy() * root

    difference = np.diff(np.eye(1500) - basis @ basis.T, axis=0)
    form, df = difference.T @ difference, 1500 - basis.shape[1]
    mean, variance = form.trace() / df, 2 * ((form**2).sum() - form.trace() ** 2 / df) / (df * (df + 2))
    z = (sm.stats.durbin_watson(residuals) - mean) / np.sqrt(variance)
    assert found.loc["Durbin-Watson", "p_value"] == pytest.approx(2 * stats.norm.sf(abs(z)), 1e-8)

    free = (basis**2).sum(axis=1) < 1 - 1e-9
    squares = residuals[free] ** 2 - (residuals[free] ** 2).mean()
    explained = squares @ basis_of(np.column_stack([np.ones(1500), matrix])[free])
    expected = free.sum() * (explained @ explained) / (squares @ squares)
    assert found.loc["Breusch-Pagan", "statistic"] == pytest.approx(expected)


@pytest.mark.parametrize("right", WIDE[:3])
def test_clustered_errors_with_many_levels_match_statsmodels(frame, right):
    model = lmw.lm(f"y ~ {right}", frame, weights="w", cluster="site", cov="HC1")
    assert is_sparse(model)
    theirs = sm.WLS(frame["y"], model.design_matrix(), frame["w"])
    expected = theirs.fit(cov_type="cluster", cov_kwds={"groups": frame["site"].cat.codes}).bse
    np.testing.assert_allclose(model.coefficients()["std_error"], expected, 1e-8)


def test_box_cox_with_many_levels_matches_refits(frame):
    model = lmw.lm("y ~ x + g", frame)
    scaled = frame["y"] / stats.gmean(frame["y"])
    sigmas = [
        lmw.lm("y ~ x + g", frame.assign(y=stats.boxcox(scaled, power))).fit_stats()["sigma"] for power in (0, 0.5)
    ]
    heights = model.box_cox()["log_lik"]
    assert heights[0.0] - heights[0.5] == pytest.approx(1500 * np.log(sigmas[1] / sigmas[0]))


def test_a_predictor_far_from_zero_changes_no_check(frame):
    near, far = (lmw.lm("y ~ x * g", frame.assign(x=frame["x"] + shift)) for shift in (0, 1e7))
    assert not is_sparse(far)
    pd.testing.assert_frame_equal(near.checks(), far.checks(), rtol=1e-5)
