"""The sentences of a report's Methods: what was fitted, to which rows, and how it was tested."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.export.labels import Labels
from lmwidgets.fit.design import Block, Factor, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.term_tests import Anova
from lmwidgets.spec.expression import as_text
from lmwidgets.spec.functions import function_of
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.wording import count, listing, percent

_NAMED_ROWS = 10


def were(amount: int) -> str:
    return "was" if amount == 1 else "were"


def model(fit: Fit, labels: Labels) -> Iterator[str]:
    formula = fit.formula
    yield from fit.method()
    renamed = [name for name in formula.columns if labels.column(name).casefold() != name.casefold()]
    if named := [f"{name} is {labels.column(name)}" for name in renamed]:
        yield f"In the formula, {listing(named, len(named))}."
    if not formula.intercept:
        yield "It has no intercept."
    if formula.offsets:
        offsets = listing(map(labels.variable, formula.offsets))
        role = "offsets, with coefficients" if len(formula.offsets) > 1 else "an offset, with its coefficient"
        yield f"We entered {offsets} as {role} fixed at 1."
    nodes = [node for variable in (fit.response, *formula.variables, *formula.offsets) for node in variable.expr.walk()]
    definitions = (function.definition(node) for node in nodes if (function := function_of(node)))
    yield from (f"The function {words}" for words in dict.fromkeys(definitions) if words)
    for unit, words in (("date", "days since 1 January 1970"), ("duration", "days")):
        measured = [v for v in (fit.response, *formula.variables) if v not in fit.design.factors]
        columns = dict.fromkeys(name for variable in measured for name in variable.columns)
        if names := [name for name in columns if getattr(fit.table[name], "unit", "") == unit]:
            yield f"We counted {listing(names)} in {words}."
    yield from _codings(fit, labels)


def _codings(fit: Fit, labels: Labels) -> Iterator[str]:
    uses: dict[Factor, list[tuple[Block, Part]]] = {factor: [] for factor in fit.design.factors.values()}
    for block in fit.design.terms:
        for part in block.parts:
            if part.factor:
                uses[part.factor].append((block, part))
    for factor, parts in uses.items():
        yield from _coding(factor, parts, labels)


def _coding(factor: Factor, parts: list[tuple[Block, Part]], labels: Labels) -> Iterator[str]:
    subject = (
        f"The factor {labels.variable(factor.variable)} ({len(factor.levels):,} levels: {listing(factor.levels, 8)})"
    )
    if all(part.every_level for _, part in parts):
        yield f"{subject} had a coefficient for each level."
    else:
        yield f"{subject} was coded by {factor.coding.description}."
        if in_full := [labels.term(block) for block, part in parts if part.every_level]:
            yield f"In {listing(in_full)} it had a coefficient for each level."
    for level, members in factor.settings.merged:
        if level in factor.levels:
            yield f"Its level {level} combines {listing(members, 8)}."


def rows(fit: Fit) -> Iterator[str]:
    lost, spec = fit.inclusion, fit.spec
    if fit.n == fit.table.length:
        yield f"All {fit.n:,} rows of the data were analysed."
        return
    yield f"Of the {fit.table.length:,} rows of the data, {fit.n:,} {were(fit.n)} analysed."
    if lost.outside_subset:
        subset = f"the subset {as_text(spec.subset)}" if spec.subset else "a subset that was given row by row"
        yield f"We left out {count(lost.outside_subset, 'row')} outside {subset}."
    if excluded := lost.excluded.count:
        labels = [str(label) for label in fit.table.index[lost.excluded.positions()[:_NAMED_ROWS]]]
        if excluded > _NAMED_ROWS:
            labels.append(f"{excluded - _NAMED_ROWS:,} more")
        named = listing(labels, len(labels))
        yield f"We excluded {count(excluded, 'row')} individually (labelled {named})."
    if lost.incomplete:
        columns = listing((f"{name} ({gaps:,})" for name, gaps in lost.gaps), 12)
        yield f"We dropped {count(lost.incomplete, 'row')} with missing values in {columns}."
        if further := [name for name, _ in lost.gaps if name in spec.complete and name not in fit.formula.columns]:
            yield f"Rows had to be complete in {listing(further)} too, to put several models on the same rows."
    if lost.weightless:
        yield f"We dropped {count(lost.weightless, 'row')} with zero weight."


def statistic_name(df: float | Floats) -> str:
    """A t with infinite degrees of freedom is z."""
    return "z" if np.isinf(df).any() and not np.isfinite(df).any() else "t"


def inference(fit: Fit, labels: Labels, tests: Anova | None, level: float) -> Iterator[str]:
    spec = fit.spec
    if fit.is_exact:
        return
    if fit.sandwich and spec.cluster:
        clusters = f"{fit.sandwich.clusters:,} clusters defined by {labels.column(spec.cluster)}"
        yield f"Standard errors were cluster-robust ({spec.cov}), with {clusters}."
    elif fit.is_robust:
        yield f"Standard errors were heteroskedasticity-consistent ({spec.cov})."
    else:
        yield fit.assumptions()
    df = coefficient_estimates(fit).df
    yield (
        f"Coefficients have two-sided {statistic_name(df)} tests and {percent(level)} confidence intervals"
        f"{_degrees_of_freedom(fit, df)}, with no adjustment for multiple comparisons."
    )
    if tests:
        yield f"Each term was tested after all others that do not contain it (Type II {_kind_of_tests(fit, tests)})."


def _degrees_of_freedom(fit: Fit, df: float | Floats) -> str:
    if statistic_name(df) == "z":
        return ""
    if np.ndim(df):
        return " on Satterthwaite's degrees of freedom"
    if fit.sandwich and fit.spec.cluster:
        return f" on {count(int(df), 'degree')} of freedom, one fewer than the clusters"
    return f" on {count(int(df), 'residual degree')} of freedom"


def has_f_tests(fit: Fit, tests: Anova) -> bool:
    """An F whose denominator has infinite degrees of freedom is a χ² divided by its own."""
    return "f" in tests.columns and statistic_name(tests.columns.get("df_resid", coefficient_estimates(fit).df)) == "t"


def _kind_of_tests(fit: Fit, tests: Anova) -> str:
    name = "F" if has_f_tests(fit, tests) else "χ²"
    if fit.is_robust:
        approximation = " and the HTZ approximation" if fit.spec.cov == "CR2" else ""
        return f"Wald {name} tests with the same covariance{approximation}"
    return f"{name} tests" if "f" in tests.columns else "likelihood-ratio χ² tests"
