"""The classical tests of one factor, with R's conventions: for two levels, the first minus the second."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.column import Labels, Numbers
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.design import Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.two_values import TwoValues
from lmwidgets.spec.coding import level_in_words
from lmwidgets.stats.groups.ties import EPSILON, tied_differences, with_ties
from lmwidgets.stats.hypothesis import RELATIONS, t_test
from lmwidgets.stats.inference import ALTERNATIVES, Estimates, check_level, f_tail
from lmwidgets.stats.scales import has_link
from lmwidgets.wording import count, fixed

_EXACT_BELOW = 50  # R's limit for exact rank tests
_UNDEFINED = "Some tests are undefined, because a level has only one row or no variation."


@dataclass(frozen=True)
class GroupTest:
    name: str
    symbol: str  # of the statistic
    alternative: str  # what a small p-value supports, in the levels' own names
    statistic: float = math.nan
    p_value: float = math.nan
    df: float = math.nan
    df_denominator: float = math.nan
    comparison: str = ""  # what `estimate` is
    estimate: float = math.nan
    conf_low: float = math.nan
    conf_high: float = math.nan


@dataclass(frozen=True)
class GroupTests:
    tests: tuple[GroupTest, ...]
    n: int
    notes: tuple[str, ...]


def sole_factor(fit: Fit) -> Factor | None:
    """The factor, or the number with two values, of a model that has no other term, offset or link."""
    terms = fit.formula.terms
    if len(terms) != 1 or len(terms[0]) != 1 or fit.formula.offsets or fit.formula.random or has_link(fit):
        return None
    [[variable]] = terms
    is_two_means = variable.column is not None and fit.formula.intercept
    return fit.design.factors.get(variable) or (
        Predictors.of(fit).two_valued.get(variable.name) if is_two_means else None
    )


def classical_tests(
    fit: Fit, alternative: str = "two-sided", paired: str | None = None, level: float = 0.95
) -> GroupTests:
    """`paired` names the column that says which rows belong together."""
    alternative, level = one_of("alternative", alternative, ALTERNATIVES), check_level(level)
    if has_link(fit):
        raise ModelError("The classical tests compare the means of a model with no link. Use this model's anova().")
    if fit.formula.random:
        raise ModelError("The classical tests would ignore the random terms. Use this model's anova() or pairwise().")
    if not (factor := sole_factor(fit)):
        raise ModelError(
            f"The classical tests need one factor and nothing else, as in 'y ~ g', not '{fit.formula.text}'. "
            "If the groups are numbered, write factor(g)."
        )
    if fit.spec.weights:
        raise ModelError("The classical tests take no weights. Leave them out, or use the model's anova().")
    if len(factor.levels) > 2 and alternative != "two-sided":
        raise ModelError(
            f"A one-sided test needs two levels, but '{factor.name}' has {len(factor.levels)}. Use subset=."
        )
    order = sorted(range(len(factor.levels)), key=lambda at: factor.levels[at] != factor.settings.reference)
    labels = [factor.levels[at] for at in order]
    values, codes = fit.sample.gather(fit.observed), np.argsort(order)[fit.sample.gather(factor.of)]
    if paired is not None:
        return _paired_tests(fit, factor, _matched(fit, paired, values, codes, labels), labels, alternative, level)
    ordered = values[np.argsort(codes.astype(np.int16), kind="stable")]
    groups = np.split(ordered, np.cumsum(factor.counts[order])[:-1])
    tests = _two(groups, labels, alternative, level) if len(labels) == 2 else _several(groups)
    notes = [_UNDEFINED] if any(math.isnan(test.p_value) for test in tests) else []
    if fit.is_robust:
        robust, reason = _robust(fit, factor, order, alternative, level)
        tests.insert(1, robust)
        notes += [reason] if math.isnan(robust.p_value) else []
    if fit.spec.cluster:
        notes.append(f"Only the linear model's test allows for the clusters in {fit.spec.cluster}.")
    return GroupTests(tuple(tests), fit.n, tuple(notes))


def _paired_tests(
    fit: Fit, factor: Factor, table: Floats, labels: list[str], alternative: str, level: float
) -> GroupTests:
    notes = []
    if lost := fit.n - table.size:
        notes.append(f"Left out {count(lost, 'row')} without a match in every level of {factor.name}.")
    if len(labels) == 2:
        tests = _two_paired(table, _precision(fit), labels, alternative, level)
    else:
        tests = _several_paired(table)
        if not math.isnan(tests[0].p_value):
            epsilon = fixed(tests[0].df / (len(labels) - 1), 3)
            notes.append(f"The F test has the Greenhouse-Geisser correction: its df are multiplied by ε = {epsilon}.")
    if any(math.isnan(test.p_value) for test in tests):
        notes.append("Some tests are undefined, because the differences between levels are the same for every subject.")
    return GroupTests(tuple(tests), table.size, tuple(notes))


def _precision(fit: Fit) -> float:
    """The relative rounding error of a value of the response."""
    precision = 2 * EPSILON
    for name in fit.response.columns:
        column = fit.table[name]
        if isinstance(column, Numbers) and column.precision and not column.is_whole:
            precision = max(precision, column.precision / 2)
    return precision


def _between(labels: list[str], sign: str) -> str:
    return f" {sign} ".join(map(level_in_words, labels))


def _with_ties(groups: list[Floats]) -> list[Floats]:
    return np.split(with_ties(np.concatenate(groups)), np.cumsum([len(group) for group in groups])[:-1])


def _moments(groups: list[Floats]) -> tuple[Floats, Floats, Floats, float]:
    """Sizes, means about a common origin, variances, and the pooled variance."""
    sizes = np.array([len(group) for group in groups], dtype=float)
    means = np.array([(group - groups[0][0]).mean() for group in groups])
    squares = np.array([len(group) * (group - group[0]).var() for group in groups])
    df = sizes.sum() - len(groups)
    return sizes, means, squares / np.where(sizes > 1, sizes - 1, np.nan), squares.sum() / df if df else math.nan


def _claim(what: str, labels: list[str], alternative: str) -> str:
    return f"{what} of {labels[0]} {RELATIONS[alternative]} {what} of {labels[1]}"


def _t(
    name: str, labels: list[str], estimate: float, variance: float, df: float, alternative: str, level: float
) -> GroupTest:
    t, p_value, low, high = t_test(float(estimate), math.sqrt(variance), df, alternative, level)
    claim, comparison = _claim("mean", labels, alternative), _between(labels, "−")
    return GroupTest(name, "t", claim, t, p_value, float(df), math.nan, comparison, float(estimate), low, high)


def _f(name: str, f: float, df: float, df_denominator: float) -> GroupTest:
    return GroupTest(name, "F", "the means differ", f, float(f_tail(f, df, df_denominator)), df, df_denominator)


def _is_exact(values: Floats, size: int) -> bool:
    return size < _EXACT_BELOW and len(np.unique(values)) == len(values)


def _welch(sizes: Floats, means: Floats, variances: Floats) -> tuple[float, float]:
    """Welch's F and its denominator's degrees of freedom. For two groups, those are also his t test's."""
    from statsmodels.stats.oneway import anova_generic

    if not (variances > 0).all():
        return math.nan, math.nan
    test = anova_generic(means, variances, sizes, use_var="unequal")
    return float(test.statistic), float(test.df_denom)


def _two(groups: list[Floats], labels: list[str], alternative: str, level: float) -> list[GroupTest]:
    from scipy import stats

    sizes, means, variances, pooled = _moments(groups)
    difference, shares, df = means[0] - means[1], variances / sizes, sizes - 1
    # Beside a group that does not vary, the other's degrees of freedom are left.
    welch_df = _welch(sizes, means, variances)[1] if variances.all() else float(df[variances.argmax()])
    tied = _with_ties(groups)
    method = "exact" if _is_exact(np.concatenate(tied), sizes.max()) else "asymptotic"
    ranks = stats.mannwhitneyu(*tied, alternative=alternative, method=method)
    ratio = float(variances[0] / variances[1]) if variances[1] > 0 else math.nan
    ratio_p = 2 * float(np.minimum(special.fdtr(*df, ratio), f_tail(ratio, *df)))
    low, high = (ratio / special.fdtri(*df, [(1 + level) / 2, (1 - level) / 2])).tolist()
    return [
        _t("Pooled t", labels, difference, pooled * (1 / sizes).sum(), df.sum(), alternative, level),
        _t("Welch t", labels, difference, shares.sum(), welch_df, alternative, level),
        GroupTest("Mann-Whitney", "W", _claim("ranks", labels, alternative), float(ranks[0]), float(ranks[1])),
        GroupTest(
            "Variance ratio", "F", _claim("variance", labels, "two-sided"), ratio, ratio_p, df[0], df[1],
            _between(labels, "/"), ratio, low, high,
        ),
    ]  # fmt: skip


def _several(groups: list[Floats]) -> list[GroupTest]:
    from scipy import stats

    sizes, means, variances, pooled = _moments(groups)
    levels, df = len(groups), len(groups) - 1
    between = float(sizes @ (means - np.average(means, weights=sizes)) ** 2 / df)
    welch, welch_df = _welch(sizes, means, variances)
    bartlett = list(map(float, stats.bartlett(*groups))) if (variances > 0).all() else [math.nan, math.nan]
    tied = _with_ties(groups)
    ranks = stats.kruskal(*tied) if np.ptp(np.concatenate(tied)) else (math.nan, math.nan)
    return [
        _f("One-way F", between / pooled if pooled > 0 else math.nan, df, sizes.sum() - levels),
        _f("Welch F", welch, df, welch_df),
        GroupTest("Kruskal-Wallis", "χ²", "the ranks differ", float(ranks[0]), float(ranks[1]), df),
        GroupTest("Bartlett", "K²", "the variances differ", bartlett[0], bartlett[1], df),
    ]


def _robust(fit: Fit, factor: Factor, order: list[int], alternative: str, level: float) -> tuple[GroupTest, str]:
    """The model's own test, and the reason if it has none."""
    name = f"Linear model, {'clustered' if fit.spec.cluster else fit.spec.cov}"
    predictors = Predictors.of(fit)
    if isinstance(factor, TwoValues):
        rows = predictors.at({factor.name: factor.values})
    else:
        any_rows = fit.sample.rows(np.zeros(len(order), np.intp))
        rows = fit.design.matrix(any_rows, {factor.variable: np.eye(len(order))[order]}).T
    if len(order) > 2:
        joint = fit.joint_test(rows[0] - rows[1:])
        return _f(name, joint.f, joint.df, joint.df_resid), joint.reason
    difference = Estimates.of(fit, rows[0] - rows[1:])
    variance, df = difference.std_error.item() ** 2, np.asarray(difference.df).item()
    labels = [factor.levels[at] for at in order]
    return _t(name, labels, difference.estimate.item(), variance, df, alternative, level), fit.why_no_error


def _matched(fit: Fit, paired: Any, values: Floats, codes: Ints, labels: list[str]) -> Floats:
    """A table of levels × subjects, of those who have a row in every level."""
    if isinstance(paired, bool):
        raise ModelError("paired= names the column that says which rows belong together, as in paired='subject'.")
    name = fit.table.require(paired)
    if name in fit.formula.columns:
        raise ModelError(f"'{name}' is in the formula. paired= names another column, which identifies the subjects.")
    if fit.is_robust:
        raise ModelError("The paired tests take no cov= or cluster=: pairing already allows for the subjects.")
    column, index = fit.table[name], fit.sample.rows().index
    subjects = pd.factorize((column.codes if isinstance(column, Labels) else column.stored)[index])[0]
    named = np.arange(fit.n) if column.missing is None else np.flatnonzero(~column.missing[index])
    repeats = pd.Index(subjects[named] * len(labels) + codes[named]).duplicated()
    if repeats.any():
        row = named[repeats.argmax()]
        subject = fit.table.series(name).iloc[fit.sample.rows().positions[row]]
        raise ModelError(f"{name} '{subject}' has several rows in '{labels[codes[row]]}'. Average them first.")
    complete = named[np.bincount(subjects[named])[subjects[named]] == len(labels)]
    if len(complete) < 2 * len(labels):
        raise ModelError(
            f"Fewer than two values of '{name}' have a row in every level. Check that it names the subjects."
        )
    return values[complete[np.lexsort((subjects[complete], codes[complete]))]].reshape(len(labels), -1)


def _is_noise(spread: float, table: Floats) -> bool:
    return bool(spread <= 1e-15 * np.abs(table).max())


def _two_paired(table: Floats, precision: float, labels: list[str], alternative: str, level: float) -> list[GroupTest]:
    from scipy import stats

    differences, tied = table[0] - table[1], tied_differences(table[0], table[1], precision)
    pairs, changed = len(differences), tied[tied != 0]
    variance = differences.var(ddof=1) / pairs if np.ptp(tied) else 0.0
    statistic = p_value = math.nan
    if len(changed):
        method = "exact" if len(changed) == pairs and _is_exact(np.abs(changed), pairs) else "approx"
        statistic = float(stats.rankdata(np.abs(changed))[changed > 0].sum())
        p_value = float(stats.wilcoxon(changed, correction=True, alternative=alternative, method=method).pvalue)
    claim = f"{_between(labels, '−')} is centred {RELATIONS[alternative]} 0"
    return [
        _t("Paired t", labels, differences.mean(), variance, pairs - 1, alternative, level),
        GroupTest("Wilcoxon signed-rank", "V", claim, statistic, p_value),
    ]


def _several_paired(table: Floats) -> list[GroupTest]:
    from scipy import stats

    within, df = table - table.mean(axis=0), len(table) - 1
    effects, df_error = within.mean(axis=1), df * (table.shape[1] - 1)
    residuals = within - effects[:, None]
    error = float((residuals**2).sum() / df_error)
    f, epsilon = math.nan, 1.0
    if not _is_noise(math.sqrt(error), table):
        f, epsilon = table.shape[1] * (effects @ effects) / df / error, _greenhouse_geisser(residuals)
    tied = with_ties(table)
    ranks = stats.friedmanchisquare(*tied) if np.ptp(tied, axis=0).any() else (math.nan, math.nan)
    return [
        _f("Repeated-measures F", f, epsilon * df, epsilon * df_error),
        GroupTest("Friedman", "χ²", "the ranks differ", float(ranks[0]), float(ranks[1]), df),
    ]


def _greenhouse_geisser(residuals: Floats) -> float:
    """How near the differences between levels are to having one variance: Box's ε, from the sample's covariance."""
    scaled = residuals / np.abs(residuals).max()
    products = scaled @ scaled.T
    return float(products.trace() ** 2 / (len(products) - 1) / (products**2).sum())
