"""Methods and Results for a model. The wording is of association and difference, never of cause."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from lmwidgets.arrays import Floats
from lmwidgets.export.document import Document, Heading, Paragraph, TextTable
from lmwidgets.fit.design import Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.term_tests import Anova
from lmwidgets.spec.expression import as_text
from lmwidgets.spec.functions import function_of
from lmwidgets.stats.anova import analyse
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.stats.inference import check_level
from lmwidgets.stats.meaning import meanings
from lmwidgets.stats.notes import cautions
from lmwidgets.stats.selection.history import search_history
from lmwidgets.wording import (
    MISSING,
    count,
    degrees,
    f_clause,
    interval,
    listing,
    number,
    p_value,
    percent,
    statistic,
)

# With more than this many, the text leaves terms and coefficients to the tables.
_IN_WORDS = 8


def report_document(fit: Fit, level: float = 0.95) -> Document:
    level = check_level(level)
    coefficients = coefficient_estimates(fit).columns(level)
    tests = analyse(fit, 2) if fit.design.terms else None
    methods = [_model(fit), _rows(fit), _inference(fit, level), search_history(fit.spec)]
    results = [
        _overall(fit),
        _terms(fit, tests.columns if tests else None),
        _estimates(fit, coefficients, level),
        cautions(fit),
    ]
    tables = [_coefficient_table(fit, coefficients, level), *([_anova_table(fit, tests)] if tests else [])]
    return (Heading("Methods"), *_paragraphs(methods), Heading("Results"), *_paragraphs(results), *tables)


def _paragraphs(groups: Iterable[Iterable[str]]) -> list[Paragraph]:
    return [Paragraph(text) for sentences in groups if (text := " ".join(sentences))]


def _were(amount: int) -> str:
    return "was" if amount == 1 else "were"


def _model(fit: Fit) -> Iterator[str]:
    formula = fit.formula
    yield from fit.method()
    if not formula.intercept:
        yield "It has no intercept."
    nodes = [node for variable in (fit.response, *formula.variables) for node in variable.expr.walk()]
    definitions = (function.definition(node) for node in nodes if (function := function_of(node)))
    yield from (f"The function {words}" for words in dict.fromkeys(definitions) if words)
    for unit, words in (("date", "days since 1 January 1970"), ("duration", "days")):
        measured = [v for v in (fit.response, *formula.variables) if v not in fit.design.factors]
        columns = dict.fromkeys(name for variable in measured for name in variable.columns)
        if names := [name for name in columns if getattr(fit.table[name], "unit", "") == unit]:
            yield f"We counted {listing(names)} in {words}."
    for factor in fit.design.factors.values():
        yield from _coding(fit, factor)


def _coding(fit: Fit, factor: Factor) -> Iterator[str]:
    parts = [(block, part) for block in fit.design.terms for part in block.parts if part.factor is factor]
    subject = f"The factor {factor.name} ({len(factor.levels):,} levels: {listing(factor.levels, 8)})"
    if all(part.every_level for _, part in parts):
        yield f"{subject} had a coefficient for each level."
    else:
        yield f"{subject} was coded by {factor.coding.description}."
        if in_full := [block.label for block, part in parts if part.every_level]:
            yield f"In {listing(in_full)} it had a coefficient for each level."
    for level, members in factor.settings.merged:
        if level in factor.levels:
            yield f"Its level {level} combines {listing(members, 8)}."


def _rows(fit: Fit) -> Iterator[str]:
    lost, spec = fit.inclusion, fit.spec
    if fit.n == fit.table.length:
        yield f"All {fit.n:,} rows of the data were analysed."
        return
    yield f"Of the {fit.table.length:,} rows of the data, {fit.n:,} {_were(fit.n)} analysed."
    if lost.outside_subset:
        subset = f"the subset {as_text(spec.subset)}" if spec.subset else "a subset that was given row by row"
        yield f"We left out {count(lost.outside_subset, 'row')} outside {subset}."
    if excluded := lost.excluded.count:
        labels = [str(label) for label in fit.table.index[lost.excluded.positions()[:10]]]
        named = listing(labels + [f"{excluded - 10:,} more"] * (excluded > 10), 11)
        yield f"We excluded {count(excluded, 'row')} individually (labelled {named})."
    if lost.incomplete:
        columns = listing((f"{name} ({gaps:,})" for name, gaps in lost.gaps), 12)
        yield f"We dropped {count(lost.incomplete, 'row')} with missing values in {columns}."
        if further := [name for name, _ in lost.gaps if name in spec.complete and name not in fit.formula.columns]:
            yield f"Rows had to be complete in {listing(further)} too, to put several models on the same rows."
    if lost.weightless:
        yield f"We dropped {count(lost.weightless, 'row')} with zero weight."


def _inference(fit: Fit, level: float) -> Iterator[str]:
    spec = fit.spec
    if fit.is_exact:
        return
    df = f"{count(fit.df_resid, 'residual degree')} of freedom"
    tests = "Wald F tests with the same covariance" if fit.is_robust else "F tests"
    if fit.sandwich and spec.cluster:
        clusters = fit.sandwich.clusters
        yield f"Standard errors were cluster-robust ({spec.cov}), with {clusters:,} clusters defined by {spec.cluster}."
        df = f"{count(clusters - 1, 'degree')} of freedom, one fewer than the clusters"
        if spec.cov == "CR2":
            df, tests = "Satterthwaite's degrees of freedom", f"{tests} and the HTZ approximation"
    elif fit.is_robust:
        yield f"Standard errors were heteroskedasticity-consistent ({spec.cov})."
    else:
        yield fit.assumptions()
    yield (
        f"Coefficients have two-sided t tests and {percent(level)} confidence intervals on {df}, with no adjustment "
        "for multiple comparisons."
    )
    if fit.design.terms:
        yield f"Each term was tested after all others that do not contain it (Type II {tests})."


def _overall(fit: Fit) -> Iterator[str]:
    yield from fit.goodness()
    if aliased := [fit.design.names[column] for column in fit.decomposition.aliased]:
        yield (
            f"No estimate is possible for {listing(aliased)}, which {_were(len(aliased))} aliased with other columns; "
            "the other coefficients are those of the model without "
            f"{'it' if len(aliased) == 1 else 'them'}."
        )


def _terms(fit: Fit, tests: dict[str, Floats] | None) -> Iterator[str]:
    if not tests or fit.is_exact:
        return
    clauses, untested = [], []
    for at, block in enumerate(fit.design.terms):
        df, f, p = (tests[name][at] for name in ("df", "f", "p_value"))
        if math.isnan(f):
            untested.append(block.label)
        else:
            df_resid = tests["df_resid"][at] if "df_resid" in tests else fit.df_resid
            clauses.append(f"{f_clause(f, int(df), df_resid, p)} for {block.label}")
    if len(clauses) > _IN_WORDS:
        yield f"Table 2 gives the tests of the {len(clauses):,} terms."
    elif clauses:
        yield f"The Type II {'tests' if len(clauses) > 1 else 'test'} (Table 2) gave {'; '.join(clauses)}."
    if untested:
        yield f"No test was possible for {listing(untested)}."


def _estimates(fit: Fit, columns: dict[str, Floats], level: float) -> Iterator[str]:
    shown = fit.decomposition.kept[int(fit.formula.intercept and fit.rank > 1) :]
    yield "Table 1 gives the coefficients."
    # With aliasing, a coefficient may hold part of a dropped column, and so not mean what its name says.
    if len(shown) > _IN_WORDS or fit.rank < fit.design.width:
        return
    words = meanings(fit)
    for at in shown:
        limits = f" ({percent(level)} CI {_interval(columns, at)})" if columns["std_error"][at] > 0 else ""
        yield f"The estimate for {fit.design.names[at]} ({words[at]}) was {number(columns['estimate'][at])}{limits}."


def _interval(columns: dict[str, Floats], at: int) -> str:
    low, high = columns["conf_low"][at], columns["conf_high"][at]
    return interval(low, high) if low < high else MISSING


def _coefficient_table(fit: Fit, columns: dict[str, Floats], level: float) -> TextTable:
    cells = {
        "Coefficient": fit.design.names,
        "Estimate": [number(estimate) for estimate in columns["estimate"]],
        "SE": [number(error) if not fit.is_exact else MISSING for error in columns["std_error"]],
        f"{percent(level)} CI": [_interval(columns, at) for at in range(fit.design.width)],
        **({"df": [degrees(df) for df in columns["df"]]} if fit.has_own_df else {}),
        "t": [statistic(t) for t in columns["t"]],
        "p": [p_value(p) for p in columns["p_value"]],
    }
    return _table(f"Table 1. Coefficients of the model for {fit.response.label} (n = {fit.n:,}).", cells)


def _anova_table(fit: Fit, tests: Anova) -> TextTable:
    labels = [block.label for block in fit.design.terms]
    cells = {"Term": [*labels, "Residuals"] if tests.has_residuals else labels}
    for name in tests.essential:
        measure = fit.MEASURES[name]
        cells[measure.label] = [(statistic if name == "f" else measure.show)(value) for value in tests.columns[name]]
    return _table(" ".join([f"Table 2. Type II {tests.title} for {fit.response.label}.", *tests.notes]), cells)


def _table(caption: str, columns: dict[str, list[str]]) -> TextTable:
    return TextTable(caption, tuple(columns), tuple(zip(*columns.values(), strict=True)))
