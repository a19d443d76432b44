"""The sentences and tables of a report's Results on the whole model, its terms, its coefficients and its checks."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from lmwidgets.export.document import Reference, Sentence, TextTable
from lmwidgets.export.labels import Labels
from lmwidgets.export.methods import has_f_tests, statistic_name, were
from lmwidgets.export.numbers import Shown, ratios_of, shown_coefficients, shown_p_values
from lmwidgets.fit.design import Block, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.term_tests import Anova
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.stats.meaning import meanings
from lmwidgets.stats.scales import has_link
from lmwidgets.wording import MISSING, count, degrees, f_clause, listing, p_clause, p_value, percent, statistic

# With more than this many, the text leaves terms and coefficients to the tables.
_IN_WORDS = 8
_QUANTITIES = ("Change in ", "Difference in ", "Slope of ", "Mean ", "Proportion ")  # meanings that can be a subject
_EVERYDAY = re.compile(r" (?:is|are) \S+ (?:higher|lower|times as high) ")  # a meaning that is a sentence
_CHECK_LEVEL = 0.05  # at which the checks' own readings change
_MANY_ROWS = 1000


def table_of(title: str, columns: Mapping[str, Sequence[str]], notes: Sequence[str], reference: Reference) -> TextTable:
    return TextTable(title, tuple(columns), tuple(zip(*columns.values(), strict=True)), tuple(notes), reference)


def overall(fit: Fit, labels: Labels) -> Iterator[str]:
    yield from map(labels.phrase, fit.goodness())
    if aliased := [labels.coefficient(column).label for column in fit.decomposition.aliased]:
        yield (
            f"No estimate is possible for {listing(aliased)}, which {were(len(aliased))} aliased with other columns; "
            "the other coefficients are those of the model without "
            f"{'it' if len(aliased) == 1 else 'them'}."
        )


def terms(fit: Fit, labels: Labels, tests: Anova, level: float, table: Reference) -> Iterator[Sentence]:
    if fit.is_exact:
        return
    p_values, blocks = tests.columns["p_value"], fit.design.terms
    # Interactions come first, since they decide how the terms within them can be read.
    order = sorted(range(len(blocks)), key=lambda at: -len(blocks[at].term))
    clear = [at for at in order if p_values[at] < 1 - level]
    unclear = [at for at in order if p_values[at] >= 1 - level]
    threshold, tested = f"At the {percent(round(1 - level, 12))} level", len(clear) + len(unclear)

    def told(positions: list[int], last: str) -> str:
        clauses = [f"{_term_name(blocks[at], labels)} ({_test_clause(fit, tests, at)})" for at in positions]
        return listing(clauses, len(clauses), last)

    if tested > _IN_WORDS:
        yield (
            f"{threshold}, {len(clear):,} of the {tested:,} terms tested {were(len(clear))} significant (",
            table,
            ").",
        )
    elif clear:
        rest = f", but not for {told(unclear, 'or')}" if unclear else ""
        yield (f"{threshold}, the test was significant for {told(clear, 'and')}{rest}; see ", table, ".")
    elif unclear:
        yield (f"{threshold}, the test was not significant for {told(unclear, 'or')}; see ", table, ".")
    if untested := [labels.term(blocks[at]) for at in order if math.isnan(p_values[at])]:
        yield f"No test was possible for {listing(untested)}."


def _term_name(block: Block, labels: Labels) -> str:
    return f"the {labels.term(block)} interaction" if len(block.term) > 1 else labels.term(block)


def _test_clause(fit: Fit, tests: Anova, at: int) -> str:
    values = {name: column[at] for name, column in tests.columns.items()}
    if has_f_tests(fit, tests):
        df_resid = values["df_resid"] if "df_resid" in values else coefficient_estimates(fit).df
        return f_clause(values["f"], values["df"], df_resid, values["p_value"])
    if "f" in values:
        chi_squared = values["f"] * values["df"]
    else:
        chi_squared = next(values[name] for name in ("lr", "deviance") if name in values)
    return f"χ²({degrees(values['df'])}) = {statistic(chi_squared)}, {p_clause(values['p_value'])}"


def terms_table(fit: Fit, labels: Labels, tests: Anova, reference: Reference) -> TextTable:
    names = [labels.term(block) for block in fit.design.terms]
    cells = {"Term": [*names, "Residuals"] if tests.has_residuals else names}
    for name in tests.essential:
        measure, values = fit.MEASURES[name], tests.columns[name]
        if name == "f" and not has_f_tests(fit, tests):
            cells["χ²"] = list(map(statistic, values * tests.columns["df"]))
        elif name != "df_resid" or np.isfinite(values).any():
            cells[measure.label] = [(statistic if name == "f" else measure.show)(value) for value in values]
            if tests.has_residuals and cells[measure.label][-1] == MISSING:
                cells[measure.label][-1] = ""
    notes = [labels.phrase(note) for note in tests.notes if "η² and ω²" not in note]  # neither is in this table
    return table_of(f"Type II {tests.title} for {labels.outcome}.", cells, notes, reference)


def with_interval(text: Shown, level: float, *clauses: str) -> str:
    """'40.6 (95% CI 34.6 to 46.7, p < 0.001)'."""
    if text.interval == MISSING:
        return text.estimate
    return f"{text.estimate} ({', '.join([f'{percent(level)} CI {text.interval}', *clauses])})"


def estimates(
    fit: Fit, labels: Labels, compared: Collection[str], level: float, table: Reference
) -> Iterator[Sentence]:
    """`compared` are the factors that have a paragraph on their means, which says more than their coefficients do."""
    design = fit.design
    curves = [block for block in design.terms if any(variable.is_basis for variable in block.term)]

    def is_in_means(part: Part) -> bool:
        if not part.factor:
            return part.variable.column in compared  # a number with two values
        # Planned contrasts are the very comparisons that their author wanted.
        return part.factor.name in compared and part.factor.coding.name == "treatment"

    def is_told(block: Block) -> bool:
        if not block.term:
            return not design.terms
        return block not in curves and not all(map(is_in_means, block.parts))

    told = [at for block in design.blocks if is_told(block) for at in block.columns]
    yield (table, " gives the coefficients.")
    # With aliasing, a coefficient may hold part of a dropped column, and so not mean what its name says.
    if 0 < len(told) <= _IN_WORDS and fit.rank == design.width:
        yield from (_estimate(fit, labels, at, level) for at in told)
    if curves:
        yield f"The coefficients of {listing(map(labels.term, curves))} describe a curve only when taken together."


def _estimate(fit: Fit, labels: Labels, at: int, level: float) -> str:
    block, label, meaning = fit.design.block_of[at], labels.coefficient(at).label, labels.phrase(meanings(fit)[at])
    if not np.isfinite(fit.estimates[at]):
        return f"The coefficient of {label} has no finite estimate."
    tested = [p_clause(coefficient_estimates(fit).p_value[at])] if block.term else []
    value = with_interval(shown_coefficients(fit, level)[at], level, *tested)
    if _EVERYDAY.search(meaning) and meaning.endswith(")"):
        claim = _without_last_brackets(meaning)
        claim = f"by this estimate, {claim[0].lower()}{claim[1:]}"
        if (ratios := ratios_of(fit)) and _is_one_step(block):
            ratio = with_interval(shown_coefficients(fit, level, ratios)[at], level, *tested)
            return f"For {label}, the {ratios.noun} was {ratio}: {claim}."
        return f"The coefficient of {label} was {value}: {claim}."
    if " part of the " in meaning:  # of a curve, such as a square beside its column
        return f"The coefficient of {label}, which is only one part of a curve or surface, was {value}."
    if meaning.startswith(_QUANTITIES):
        return f"The estimated {meaning[0].lower()}{meaning[1:]}{',' if ', ' in meaning else ''} was {value}."
    return f"The estimate for {labels.term(block)} ({meaning}) was {value}."


def _is_one_step(block: Block) -> bool:
    """Whether each coefficient is for one unit of a column, or for one level against another."""
    if len(block.parts) != 1 or block.parts[0].every_level:
        return False
    [part] = block.parts
    return part.factor.coding.name in ("treatment", "simple") if part.factor else part.variable.column is not None


def _without_last_brackets(text: str) -> str:
    depth = 0
    for at in reversed(range(len(text))):
        depth += {")": 1, "(": -1}.get(text[at], 0)
        if not depth:
            return text[:at].rstrip() or text
    return text


def coefficients_table(fit: Fit, labels: Labels, level: float, reference: Reference) -> TextTable:
    tests, texts = coefficient_estimates(fit), shown_coefficients(fit, level)
    cells = {
        "Coefficient": [labels.coefficient(at).label for at in range(fit.design.width)],
        "Estimate": [text.estimate for text in texts],
        "SE": [text.std_error for text in texts],
    }
    notes = [f"Estimates are on the {fit.link.name} scale."] if has_link(fit) else []
    if has_link(fit) and (ratios := ratios_of(fit)):
        texts = shown_coefficients(fit, level, ratios)
        cells[ratios.noun.capitalize()] = [text.estimate for text in texts]
        notes.append(f"Each {ratios.noun} is the exponential of its estimate, and the interval is the ratio's.")
        notes += _what_is_no_ratio(fit.design.blocks)
    cells[f"{percent(level)} CI"] = [text.interval for text in texts]
    if fit.has_own_df and statistic_name(tests.df) == "t":
        cells["df"] = list(map(degrees, tests.columns(level)["df"]))
    p_values = shown_p_values(fit)
    cells[statistic_name(tests.df)] = list(map(statistic, np.where(np.isnan(p_values), np.nan, tests.t)))
    cells["p"] = list(map(p_value, p_values))
    notes += labels.caveats(range(fit.design.width), labels.phrase)
    return table_of(f"Coefficients of the model for {labels.outcome} (n = {fit.n:,}).", cells, notes, reference)


def _what_is_no_ratio(blocks: Sequence[Block]) -> Iterator[str]:
    contrasts = [sum(not part.every_level for part in block.parts) for block in blocks]
    if 0 in contrasts:
        yield "For an intercept it is a baseline, not a ratio."
    if max(contrasts, default=0) > 1:
        yield "An interaction is a ratio of such ratios."


def findings(fit: Fit, labels: Labels, checks: pd.DataFrame) -> Iterator[str]:
    """From the table of `Model.checks`."""
    tested = checks[checks["p_value"].notna()]
    names = [_check_name(str(name), labels) for name in tested.index]
    is_flagged = (tested["p_value"] < _CHECK_LEVEL).to_numpy()
    flagged, quiet = np.flatnonzero(is_flagged), np.flatnonzero(~is_flagged)
    if len(flagged):
        yield f"We checked the residuals with {count(len(tested), 'test')}, and {len(flagged):,} found a departure."
    if len(flagged) > _IN_WORDS:
        yield f"The first {_IN_WORDS} follow."
    remarks = set()
    for at in flagged[:_IN_WORDS]:
        finding, remark = _finding(names[at], tested["reading"].iloc[at], tested["p_value"].iloc[at])
        yield finding
        if remark and remark not in remarks:
            remarks.add(remark)
            yield remark
    if len(quiet):
        smallest = p_clause(tested["p_value"].iloc[quiet].min())
        which = "The rest" if len(flagged) else "Tests of the residuals"
        yield (
            f"{which} showed no clear departure ({listing((names[at] for at in quiet), _IN_WORDS)}; "
            f"{'smallest ' if len(quiet) > 1 else ''}{smallest}), which does not prove that the assumptions hold."
        )
    yield from _allowed_for(fit, labels, " ".join(tested["reading"].iloc[flagged]))
    if len(flagged) and fit.n >= _MANY_ROWS:
        yield f"With {fit.n:,} rows, even departures too small to matter are significant."


def _allowed_for(fit: Fit, labels: Labels, readings: str) -> Iterator[str]:
    """Those of the departures that robust errors do not assume away."""
    allowed = ["unequal spread"] if fit.is_robust and "spread" in readings else []
    if fit.is_robust and fit.spec.cluster and "rows are related" in readings:
        allowed.append(f"related rows within each {labels.column(fit.spec.cluster)}")
    if allowed:
        yield f"The {fit.spec.cov} standard errors already allow for {' and for '.join(allowed)}."


def _check_name(name: str, labels: Labels) -> str:
    test, by, factor = name.partition(", by ")
    return f"{test} by {labels.name(factor)}" if by else test


def _finding(name: str, reading: str, p: float) -> tuple[str, str]:
    """A sentence, and any remark on it. A reading starts with a noun ("Clear signs of…") or a clause ("Row 17 is…")."""
    if not reading.startswith(("Clear signs", "Some signs")):
        return f"{reading.removesuffix('.')} ({name}, {p_clause(p)}).", ""
    signs, _, remark = reading.partition(". ")
    remark = re.sub(r"^It also", f"{name.partition(' by ')[0]}'s test also", remark)
    remark = re.sub(r"^It matters only if row order does", "That matters only if the rows' order has a meaning", remark)
    signs, _, size = signs.removesuffix(".").partition(" (")
    evidence = "; ".join(filter(None, [size.removesuffix(")"), f"{name}, {p_clause(p)}"]))
    # The p-value beside it says how clear they are.
    return f"There were {signs.partition(' ')[2]} ({evidence}).", remark
