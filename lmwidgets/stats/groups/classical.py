"""The classical tests of one factor, with R's conventions: for two levels, the first minus the second."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.column import Labels
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.design import Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.hypothesis import RELATIONS, t_test
from lmwidgets.stats.inference import ALTERNATIVES, check_level, f_tail, joint_test
from lmwidgets.wording import count

_EXACT_BELOW = 50  # R's limit for exact rank tests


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
    """The factor of a model that has no other term."""
    terms = fit.formula.terms
    return fit.design.factors.get(terms[0][0]) if len(terms) == 1 and len(terms[0]) == 1 else None


def classical_tests(
    fit: Fit, alternative: str = "two-sided", paired: str | None = None, level: float = 0.95
) -> GroupTests:
    """`paired` names the column that says which rows belong together."""
    alternative, level = one_of("alternative", alternative, ALTERNATIVES), check_level(level)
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
        table, lost = _matched(fit, paired, values, codes, labels)
        tests = _two_paired(table, labels, alternative, level) if len(labels) == 2 else _several_paired(table)
        notes = [f"Left out {count(lost, 'row')} without a match in every level of {factor.name}."] if lost else []
        return GroupTests(tuple(tests), table.size, tuple(notes))
    ordered = values[np.argsort(codes.astype(np.int16), kind="stable")]
    groups = np.split(ordered, np.cumsum(factor.counts[order])[:-1])
    tests = _two(groups, labels, alternative, level) if len(labels) == 2 else _several(groups)
    if fit.is_robust:
        tests.insert(1, _robust(fit, factor, order, tests[0], alternative, level))
    notes = []
    if any(math.isnan(test.p_value) for test in tests):
        notes.append("Some tests are undefined, because a level has only one row or no variation.")
    if fit.spec.cluster:
        notes.append(f"Only the linear model's test allows for the clusters in {fit.spec.cluster}.")
    return GroupTests(tuple(tests), fit.n, tuple(notes))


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
    claim, comparison = _claim("mean", labels, alternative), " − ".join(labels)
    return GroupTest(name, "t", claim, t, p_value, float(df), math.nan, comparison, float(estimate), low, high)


def _f(name: str, f: float, df: float, df_denominator: float) -> GroupTest:
    return GroupTest(name, "F", "the means differ", f, float(f_tail(f, df, df_denominator)), df, df_denominator)


def _is_exact(values: Floats, size: int) -> bool:
    return size < _EXACT_BELOW and len(np.unique(values)) == len(values)


def _two(groups: list[Floats], labels: list[str], alternative: str, level: float) -> list[GroupTest]:
    from scipy import stats

    sizes, means, variances, pooled = _moments(groups)
    difference, shares, df = means[0] - means[1], variances / sizes, sizes - 1
    welch_df = 1 / ((shares / shares.sum()) ** 2 / df).sum() if shares.sum() > 0 else math.nan
    method = "exact" if _is_exact(np.concatenate(groups), sizes.max()) else "asymptotic"
    ranks = stats.mannwhitneyu(*groups, alternative=alternative, method=method)
    ratio = float(variances[0] / variances[1]) if variances[1] > 0 else math.nan
    ratio_p = 2 * float(np.minimum(special.fdtr(*df, ratio), f_tail(ratio, *df)))
    low, high = (ratio / special.fdtri(*df, [(1 + level) / 2, (1 - level) / 2])).tolist()
    return [
        _t("Pooled t", labels, difference, pooled * (1 / sizes).sum(), df.sum(), alternative, level),
        _t("Welch t", labels, difference, shares.sum(), welch_df, alternative, level),
        GroupTest("Mann-Whitney", "W", _claim("ranks", labels, alternative), float(ranks[0]), float(ranks[1])),
        GroupTest(
            "Variance ratio", "F", _claim("variance", labels, "two-sided"), ratio, ratio_p, df[0], df[1],
            " / ".join(labels), ratio, low, high,
        ),
    ]  # fmt: skip


def _several(groups: list[Floats]) -> list[GroupTest]:
    from scipy import stats

    sizes, means, variances, pooled = _moments(groups)
    levels, df = len(groups), len(groups) - 1
    between = float(sizes @ (means - np.average(means, weights=sizes)) ** 2 / df)
    welch, welch_df, bartlett = math.nan, math.nan, [math.nan, math.nan]
    if (variances > 0).all():
        precision = sizes / variances
        excess = ((1 - precision / precision.sum()) ** 2 / (sizes - 1)).sum() / (levels**2 - 1)
        welch = precision @ (means - np.average(means, weights=precision)) ** 2 / df / (1 + 2 * (levels - 2) * excess)
        welch_df, bartlett = 1 / (3 * excess), list(map(float, stats.bartlett(*groups)))
    ranks = stats.kruskal(*groups) if np.ptp(means) or pooled > 0 else (math.nan, math.nan)
    return [
        _f("One-way F", between / pooled if pooled > 0 else math.nan, df, sizes.sum() - levels),
        _f("Welch F", welch, df, welch_df),
        GroupTest("Kruskal-Wallis", "χ²", "the ranks differ", float(ranks[0]), float(ranks[1]), df),
        GroupTest("Bartlett", "K²", "the variances differ", bartlett[0], bartlett[1], df),
    ]


def _robust(fit: Fit, factor: Factor, order: list[int], pooled: GroupTest, alternative: str, level: float) -> GroupTest:
    name = f"Linear model, {'clustered' if fit.spec.cluster else fit.spec.cov}"
    rows = fit.design.matrix(
        fit.sample.rows(np.zeros(len(order), np.intp)), {factor.variable: np.eye(len(order))[order]}
    ).T
    if len(order) > 2:
        f, df, _ = joint_test(fit, rows[0] - rows[1:])
        return _f(name, f, df, fit.df_resid)
    std_error = fit.combine(rows[0] - rows[1:])[1][0]
    return _t(
        name, [factor.levels[at] for at in order], pooled.estimate, std_error**2, fit.df_resid, alternative, level
    )


def _matched(fit: Fit, paired: Any, values: Floats, codes: Ints, labels: list[str]) -> tuple[Floats, int]:
    """A table of levels × subjects, and the number of rows that it leaves out."""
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
    table = values[complete[np.lexsort((subjects[complete], codes[complete]))]].reshape(len(labels), -1)
    return table, fit.n - table.size


def _is_noise(spread: float, table: Floats) -> bool:
    return bool(spread <= 1e-15 * np.abs(table).max())


def _two_paired(table: Floats, labels: list[str], alternative: str, level: float) -> list[GroupTest]:
    from scipy import stats

    differences = table[0] - table[1]
    pairs, changed = len(differences), differences[differences != 0]
    variance = 0.0 if _is_noise(differences.std(), table) else differences.var(ddof=1) / pairs
    statistic = p_value = math.nan
    if len(changed):
        method = "exact" if len(changed) == pairs and _is_exact(np.abs(changed), pairs) else "approx"
        statistic = float(stats.rankdata(np.abs(changed))[changed > 0].sum())
        p_value = float(stats.wilcoxon(changed, correction=True, alternative=alternative, method=method).pvalue)
    claim = f"{' − '.join(labels)} is centred {RELATIONS[alternative]} 0"
    return [
        _t("Paired t", labels, differences.mean(), variance, pairs - 1, alternative, level),
        GroupTest("Wilcoxon signed-rank", "V", claim, statistic, p_value),
    ]


def _several_paired(table: Floats) -> list[GroupTest]:
    from scipy import stats

    within, df = table - table.mean(axis=0), len(table) - 1
    effects, df_error = within.mean(axis=1), df * (table.shape[1] - 1)
    error = float(((within - effects[:, None]) ** 2).sum() / df_error)
    f = math.nan if _is_noise(math.sqrt(error), table) else table.shape[1] * (effects @ effects) / df / error
    ranks = stats.friedmanchisquare(*table) if np.ptp(table, axis=0).any() else (math.nan, math.nan)
    return [
        _f("Repeated-measures F", f, df, df_error),
        GroupTest("Friedman", "χ²", "the ranks differ", float(ranks[0]), float(ranks[1]), df),
    ]
