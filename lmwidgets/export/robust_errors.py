"""The lines of a script that give robust errors, and withhold those that rest on one cluster or one row."""

from __future__ import annotations

import numpy as np

from lmwidgets.export.literals import comment, r_vector, string
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.wording import listing

_LEVERAGE_POWERS = {"HC2": 1, "HC3": 2}

# The thresholds in these lines are the model's own: 1e-9 for a leverage of 1, and for an error that is only rounding.
_LOADINGS = """\
q, r = np.linalg.qr(fit.model.wexog)
loadings = np.linalg.solve(r, q.T).T  # what each row adds to each estimate
residuals = np.asarray(fit.wresid)"""

_LONE_ROWS = """\
spare = 1 - (q**2).sum(axis=1)  # 1 - leverage
exact = spare < 1e-9
lone = (loadings[exact] ** 2).sum(axis=0) > 1e-12 * (loadings**2).sum(axis=0)"""

_LEVERAGE_CORRECTION = """\
scores = loadings[~exact] * (residuals[~exact] / spare[~exact] ** {power})[:, None]
fit.cov_params_default[:] = scores.T @ scores"""

_MEMBERS = "members = pd.Series(groups).groupby(groups).indices.values()"

_LONE_CLUSTERS = """\
exact = np.zeros(len(r))  # the part of each variance that one cluster fits exactly
for rows in members:
    u, s, _ = np.linalg.svd(q[rows], full_matrices=False)
    exact += ((u[:, 1 - s**2 < 1e-9].T @ loadings[rows]) ** 2).sum(axis=0)
lone = exact > 1e-12 * (loadings**2).sum(axis=0)"""

# Bell and McCaffrey (2002): each cluster's rows are multiplied by (I − H)^(−1/2), here through a thin SVD.
_CR2_ADJUSTMENT = """\
for rows in members:
    u, s, _ = np.linalg.svd(q[rows], full_matrices=False)
    stretch = np.where(1 - s**2 > 1e-9, 1 - s**2, np.inf) ** -0.5
    loadings[rows] += u * (stretch - 1) @ (u.T @ loadings[rows])"""

# Pustejovsky and Tipton (2018), with the weights as inverse variances. The trapezoid rule in log t is good to 1e-7.
_WEIGHTED_CR2_ADJUSTMENT = """\
# With variances V, a cluster's rows are multiplied by V B^(-1/2), where B = V (I - H) V. That root is
# 2 / pi times the integral of inv(B + t^2) over t, for which Woodbury's identity needs no large matrix.
for rows in members:
    v = fit.model.weights[rows].min() / fit.model.weights[rows, None]
    u, s, _ = np.linalg.svd(q[rows], full_matrices=False)
    spare = np.where(1 - s**2 > 1e-9, 1 - s**2, 0)
    null = np.linalg.qr(u[:, spare == 0] / v)[0]
    part = loadings[rows] - null @ (null.T @ loadings[rows])
    t = np.exp(np.arange(np.log(v.min()) - 20, 18, 0.6))
    d = 1 / (v**2 + t**2)
    core = np.diag(spare) + np.einsum("it,ia,ib->tab", t**2 * d, u * s, u * s)
    solved = np.linalg.solve(core, np.einsum("it,ia,ik->tak", v * d, u * s, part))
    integral = part * (d @ t)[:, None] + np.einsum("it,ia,tak->ik", v * d * t, u * s, solved)
    loadings[rows] = v * integral * 0.6 * 2 / np.pi"""

_CR2_TESTS = """\
by_cluster = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
scores = by_cluster @ (loadings * residuals[:, None])
fit.cov_params_default[:] = scores.T @ scores
degrees = np.full(len(r), np.nan)
for k in {coefficients}:
    own, shared = by_cluster @ loadings[:, k] ** 2, by_cluster @ (q * loadings[:, [k]])
    overlap = (shared**2).sum(axis=1)
    squares = own @ (own - 2 * overlap) + ((shared.T @ shared) ** 2).sum()
    degrees[k] = (own - overlap).sum() ** 2 / squares"""

_WITHHOLDING = """\
# What rests on one {unit}, or does not vary between them, has no robust error. Nor is there an F test.
lone |= np.diag(fit.cov_params_default) < 1e-18 * fit.mse_resid * np.diag(fit.normalized_cov_params)
fit.cov_params_default[lone] = fit.cov_params_default[:, lone] = np.nan
fit._results._cache.update(fvalue=np.nan, f_pvalue=np.nan)"""

_CR2_TABLE = """\
tests = pd.DataFrame({"estimate": fit.params, "std_error": fit.bse, "df": degrees})
tests["p_value"] = 2 * stats.t.sf(abs(fit.tvalues), degrees)
# statsmodels has one df for all of its own tests, so it gets the least. `tests` has the exact p-values.
fit._results.df_resid_inference = tests["df"].min()"""


def withheld(fit: Fit) -> list[int]:
    """Among the coefficients that have an estimate, the positions of those that have no robust error."""
    if not (fit.is_robust and fit.df_resid):
        return []
    return np.flatnonzero(np.isnan(coefficient_estimates(fit).std_error[fit.decomposition.kept])).tolist()


def _is_weighted(fit: Fit) -> bool:
    return fit.working_weights(fit.sample.rows(slice(1))) is not None


def python_arguments(fit: Fit) -> list[str]:
    """For statsmodels' fit(). Clusters are in `groups`."""
    if not fit.is_robust:
        return []
    if not fit.spec.cluster:
        # HC2 and HC3 would divide by zero at leverage 1. Later lines replace the covariance.
        is_replaced = fit.spec.cov in _LEVERAGE_POWERS and withheld(fit)
        return [f'cov_type="{"HC0" if is_replaced else fit.spec.cov}"', "use_t=True"]
    correction = ', "use_correction": False' if fit.spec.cov == "HC0" else ""
    return ['cov_type="cluster"', f'cov_kwds={{"groups": groups{correction}}}', "use_t=True"]


def python_corrections(fit: Fit) -> list[str]:
    """What statsmodels lacks, as lines that follow the fit."""
    spec, has_lone = fit.spec, bool(withheld(fit))
    lines = []
    if spec.cluster and spec.cov == "HC0":
        lines.append("fit.cov_params_default *= (groups.max() + 1) / groups.max()  # as R's vcovCL does")
    if not (has_lone or spec.cov == "CR2"):
        return lines
    lines += ["", _LOADINGS]
    if spec.cluster:
        lines += [_MEMBERS, _LONE_CLUSTERS] if has_lone else [_MEMBERS]
    else:
        lines.append(_LONE_ROWS)
    if spec.cov in _LEVERAGE_POWERS:
        lines.append(f"# {spec.cov} errors, from the rows whose leverage is below 1.")
        lines.append(_LEVERAGE_CORRECTION.format(power=_LEVERAGE_POWERS[spec.cov] / 2))
    if spec.cov == "CR2":
        lines += [
            "# statsmodels has no CR2 errors or Satterthwaite degrees of freedom. These are clubSandwich's.",
            _WEIGHTED_CR2_ADJUSTMENT if _is_weighted(fit) else _CR2_ADJUSTMENT,
            _CR2_TESTS.format(coefficients="np.flatnonzero(~lone)" if has_lone else "range(len(r))"),
        ]
    if has_lone:
        lines.append(_WITHHOLDING.format(unit="cluster" if spec.cluster else "row"))
    if spec.cov == "CR2":
        lines += ["degrees[lone] = np.nan", _CR2_TABLE] if has_lone else [_CR2_TABLE]
    return lines


def r_tests(fit: Fit, clusters: str | None) -> list[str]:
    """Lines that leave the covariance in `covariance` and print the tests. `clusters` is the column, if any."""
    cov, lone = fit.spec.cov, withheld(fit)
    lines, test = [], "lmtest::coeftest(fit, vcov. = covariance)"
    if not fit.spec.is_least_squares and fit.covariance.df != np.inf:  # for any glm, coeftest's own choice is z
        test = "lmtest::coeftest(fit, vcov. = covariance, df = df.residual(fit))"
    if clusters:
        # vcovCL can give other errors for text than for the same clusters numbered.
        lines.append(f"clusters <- match({clusters}, unique({clusters}))")
    if cov == "CR2":
        precisions = ", inverse_var = TRUE" if _is_weighted(fit) else ""
        covariance = f'clubSandwich::vcovCR(fit, cluster = clusters, type = "CR2"{precisions})'
        test = 'clubSandwich::coef_test(fit, vcov = covariance, test = "Satterthwaite")'
    elif clusters:
        covariance = f'sandwich::vcovCL(fit, cluster = clusters, type = "{cov}")'
        test = "lmtest::coeftest(fit, vcov. = covariance, df = max(clusters) - 1)"
    elif lone and cov in _LEVERAGE_POWERS:
        lines.append(f"# {cov} errors, from the rows whose leverage is below 1.")
        lines.append(f"omega <- function(e, h, df) ifelse(1 - h < 1e-9, 0, e^2 / (1 - h)^{_LEVERAGE_POWERS[cov]})")
        covariance = "sandwich::vcovHC(fit, omega = omega)"
    else:
        covariance = f'sandwich::vcovHC(fit, type = "{cov}")'
    lines.append(f"covariance <- {covariance}")
    if lone:
        names = [string(fit.design.names[fit.decomposition.kept[at]]) for at in lone]
        lines += [
            *comment(f"The residuals cannot show how much these vary, so they have no error: {listing(names, 4)}."),
            f"lone <- {r_vector(str(at + 1) for at in lone)}",
            "covariance[lone, ] <- covariance[, lone] <- NA",
        ]
    return [*lines, test]
