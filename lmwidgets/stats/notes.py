"""What a reader must know about a fit: lost rows, aliased columns, and results that mean less than they seem to."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterator

import numpy as np

from lmwidgets.arrays import Floats, row_norms
from lmwidgets.data.column import Numbers
from lmwidgets.data.misread import stands_for_missing
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.two_values import two_values
from lmwidgets.spec.expression import as_text
from lmwidgets.spec.terms import Variable, plain
from lmwidgets.stats.coefficients import lacking_errors
from lmwidgets.stats.selection.history import search_history
from lmwidgets.wording import clip, count, listing, short

_NEARLY_DEPENDENT = 1e5  # a variance inflation factor
_NAMED = 6
_FEW_CLUSTERS = 50  # the usual rule of thumb (Cameron and Miller, 2015)
_VERY_FEW_CLUSTERS = 6  # fewer leave about 4 degrees of freedom or less, where the approximation is poor (Tipton, 2015)


def notes(fit: Fit) -> list[str]:
    own = [*row_notes(fit), *_aliasing(fit), *_inference(fit), *cautions(fit)]
    return [*own, *_better_family(fit), *search_history(fit.spec)]


def _better_family(fit: Fit) -> Iterator[str]:
    """For a plain column that least squares predicts beyond its possible values."""
    name = fit.response.column
    if not fit.spec.is_least_squares or fit.formula.random or name is None:
        return
    if fit.sample.levels(fit.response) or two_values(fit.sample, name):
        yield (
            f"{name} has only two values, and a straight line can predict beyond them. For probabilities and odds "
            "ratios, use the binomial family (glm)."
        )
    elif _looks_like_counts(fit.observed(fit.sample.rows(slice(32)))):  # enough rows to rule out most columns
        rows = fit.sample.rows(fit.sample.probe)
        if (
            _looks_like_counts(fit.observed(rows))
            and fit.fitted(rows).min() < -1e-8
            and fit.sample.spread(name).low >= 0
        ):
            yield (
                f"{name} looks like counts, but some fitted values are negative. For rates that stay positive, use "
                "the Poisson or negative binomial family (glm)."
            )


def _looks_like_counts(values: Floats) -> bool:
    return bool((values == np.abs(np.rint(values))).all())


def cautions(fit: Fit) -> list[str]:
    """What may make a result mean less than it seems to. The report repeats each of these."""
    sentences = [*_near_aliasing(fit), *_levels(fit), *_missing_codes(fit), *reversals(fit)]
    sentences += fit.cautions()
    if fit.sandwich:
        if fit.spec.cov != "CR2" and 0 < fit.sandwich.clusters < _FEW_CLUSTERS:
            sentences.append(f"With so few clusters, {fit.spec.cov} errors are too small. CR2 errors correct that.")
        elif 0 < fit.sandwich.clusters < _VERY_FEW_CLUSTERS:
            sentences.append(
                f"With only {fit.sandwich.clusters} clusters the tests have very few degrees of freedom, so a large "
                "p-value says little."
            )
        sentences += lacking_errors(fit)
    return sentences


def table_cautions(fit: Fit) -> list[str]:
    """Those that change how a table of estimates or tests reads, and cost no pass over the rows."""
    return [*_reversal(fit, fit.response), *search_history(fit.spec)[-1:]]


def row_notes(fit: Fit) -> Iterator[str]:
    lost, spec = fit.inclusion, fit.spec
    if lost.outside_subset:
        subset = f"the subset {clip(as_text(spec.subset), 120)}" if spec.subset else "the subset"
        yield f"{count(lost.outside_subset, 'row')} left out by {subset}."
    if lost.excluded:
        yield f"{count(lost.excluded.count, 'row')} excluded: {_row_labels(fit)}."
    if lost.incomplete:
        columns = listing((f"{name} ({gaps:,})" for name, gaps in lost.gaps), 8)
        if len(lost.gaps) == 1:
            columns = lost.gaps[0][0]
        yield f"{count(lost.incomplete, 'row')} dropped for missing values in {columns}."
    if lost.weightless:
        yield f"{count(lost.weightless, 'row')} dropped for zero weight in {spec.weights}."


def _row_labels(fit: Fit) -> str:
    excluded = fit.inclusion.excluded
    labels = [str(label) for label in fit.table.index[excluded.positions()[:10]]]
    return ", ".join(labels) + (", …" if excluded.count > 10 else "")


def _aliasing(fit: Fit) -> Iterator[str]:
    names, decomposition = fit.design.names, fit.decomposition
    if fit.rank < len(names):
        for column, shares in zip(decomposition.aliased[:_NAMED], decomposition.dependencies.T, strict=False):
            sources = [names[other] for other in decomposition.kept[shares != 0]]
            if not sources:
                cause = "it is zero in every row, as for a combination of levels with no rows"
            elif sources == ["Intercept"]:
                cause = "it is constant, like the Intercept"
            else:
                cause = f"it is a combination of {listing(sources)}"
            yield f"{names[column]} is aliased and has no estimate: {cause}."
        if len(decomposition.aliased) > _NAMED:
            yield f"{count(len(decomposition.aliased) - _NAMED, 'more column')} aliased."


def _near_aliasing(fit: Fit) -> Iterator[str]:
    names, decomposition, start = fit.design.names, fit.decomposition, int(fit.formula.intercept)
    kept = decomposition.r[start:, decomposition.kept[start:]]
    near = decomposition.kept[start:][kept.diagonal() ** 2 * _NEARLY_DEPENDENT < row_norms(kept.T) ** 2]
    near = near[np.isfinite(fit.estimates[near])]  # separation has a note of its own
    if len(near):
        yield (
            f"{listing(names[column] for column in near)} {'are' if len(near) > 1 else 'is'} nearly a combination of "
            "earlier columns, so the separate coefficients are unstable."
        )


def _levels(fit: Fit) -> Iterator[str]:
    for factor in fit.design.factors.values():
        folded = Counter(level.lower() for level in factor.levels)
        if alike := [f"'{level}'" for level in factor.levels if folded[level.lower()] > 1]:
            yield f"{factor.name} has levels that differ only in case, and are kept apart: {listing(alike)}."
        spellings = Counter(map(_bare, folded))
        if alike := [f"'{level}'" for level in factor.levels if spellings[_bare(level)] > 1]:
            yield f"{factor.name} has levels that look like one, spelled in several ways: {listing(alike)}."
        if gaps := [f"'{level}'" for level in factor.levels if stands_for_missing(level)]:
            yield f"{factor.name} has {listing(gaps)} as a level. If that stands for missing, set it to missing."
        if lone := [factor.levels[at] for at in np.flatnonzero(factor.counts == 1)]:
            yield f"{factor.name} has only one row in {listing(lone)}, which the model therefore fits exactly."


def _missing_codes(fit: Fit) -> Iterator[str]:
    factors = {factor.variable.column for factor in fit.design.factors.values()}
    for name in fit.formula.columns:
        if name not in factors and (suspect := fit.sample.missing_code(name)):
            code, rows = suspect
            yield (
                f"{name} is {short(code, 9)} in {count(rows, 'row')}, far from its other values. If that stands for "
                "missing, set it to missing."
            )


def reversals(fit: Fit) -> Iterator[str]:
    for variable in (fit.response, *fit.formula.variables):
        yield from _reversal(fit, variable)


def _reversal(fit: Fit, variable: Variable) -> Iterator[str]:
    """A reciprocal, a negative power or a reflection turns a column around."""
    if variable.column is None and _falls_as_its_column_rises(fit, variable):
        name = variable.columns[0]
        if variable is fit.response:
            yield f"{variable.label} falls as {name} rises, so every sign is the opposite of that for {name}."
        else:
            yield f"{variable.label} falls as {name} rises, so its slope has the opposite sign to that of {name}."


def _falls_as_its_column_rises(fit: Fit, variable: Variable) -> bool:
    if (
        len(variable.columns) > 1
        or fit.sample.levels(variable)
        or not isinstance(fit.table[variable.columns[0]], Numbers)
    ):
        return False
    rows = fit.sample.rows(fit.sample.probe)
    values = rows.values(variable)
    if values.ndim > 1:
        return False
    steps = np.diff(values[np.argsort(rows.numbers(variable.columns[0]))])
    return bool((steps <= 0).all() and steps.any())


def _bare(level: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", level.lower()).split()).strip(".,;:'\"")


def _inference(fit: Fit) -> Iterator[str]:
    if fit.is_exact:
        yield fit.why_no_error
    if fit.sandwich and fit.spec.cluster:
        clusters = fit.sandwich.clusters
        df = "Satterthwaite's" if fit.spec.cov == "CR2" else f"{clusters - 1:,}"
        yield (
            f"Standard errors are clustered by {fit.spec.cluster} ({fit.spec.cov}, {clusters:,} clusters), and tests "
            f"have {df} degrees of freedom."
        )
    elif fit.sandwich:
        yield f"Standard errors are heteroskedasticity-robust ({fit.spec.cov})."
    for name, _ in fit.spec.factors:
        if name in fit.table.position_of and plain(name) in set(fit.formula.variables) - fit.design.factors.keys():
            yield f"{name} is numeric here, so its level settings wait until it is written as factor({name})."
