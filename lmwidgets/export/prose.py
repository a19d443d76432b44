"""Methods and Results for a model. The wording is of association and difference, never of cause."""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Callable, Iterator, Mapping

import pandas as pd

from lmwidgets.errors import ModelError
from lmwidgets.export import comparisons, methods, results
from lmwidgets.export.document import Document, Element, Heading, Reference, paragraph
from lmwidgets.export.labels import Labels, check_labels
from lmwidgets.export.main_figure import main_figure
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.anova import analyse
from lmwidgets.stats.inference import check_level
from lmwidgets.stats.notes import cautions, reversals
from lmwidgets.stats.scales import has_link
from lmwidgets.stats.selection.history import search_history

# The checks read every value of the model matrix several times. Up to here they take about a second.
_MOST_VALUES_CHECKED = 20_000_000
_MOST_FACTOR_VALUES_CHECKED = 3_000_000  # each factor's tests of spread sort the rows
_MOST_WORK_IN_REFITS = 5e9  # terms × rows × columns², which is a few seconds


def report_document(
    fit: Fit,
    level: float = 0.95,
    *,
    labels: Mapping[str, str] | None = None,
    checks: Callable[[], pd.DataFrame] | None = None,
    figure: bool = False,
) -> Document:
    """`checks` gives the table of `Model.checks`, which each kind of model makes in its own way."""
    level, names = check_level(level), Labels(fit, check_labels(labels, [fit]))
    tests = analyse(fit, 2) if fit.design.terms and _can_test_quickly(fit) else None
    compared, not_compared = comparisons.comparisons(fit, names, level)
    numbers, suffix = itertools.count(1), _fingerprint(fit)

    def next_table(key: str) -> Reference:
        return Reference("Table", next(numbers), f"tab:{key}-{suffix}")

    reversed_signs = list(reversals(fit))
    document: list[Element] = [
        Heading("Methods"),
        *paragraph(methods.model(fit, names)),
        *paragraph([*methods.rows(fit), *search_history(fit.spec)]),
        *paragraph([*methods.inference(fit, names, tests, level), *comparisons.method(compared, not_compared, names)]),
        Heading("Results"),
        *paragraph(map(names.caution, reversed_signs)),  # before any of the signs that they explain
    ]
    if tests:
        table = next_table("terms")
        document += paragraph([*results.overall(fit, names), *results.terms(fit, names, tests, level, table)])
        document.append(results.terms_table(fit, names, tests, table))
    else:
        untested = ["Tests of whole terms are not part of this report, because of the model's size."]
        document += paragraph([*results.overall(fit, names), *(untested if fit.design.terms else [])])

    table, factors = next_table("coefficients"), {name for each in compared for name in each.means.names}
    document += paragraph(results.estimates(fit, names, factors, level, table))
    document.append(results.coefficients_table(fit, names, level, table))

    for number, each in enumerate(compared, start=1):
        means, pairs = next_table(f"means{number}"), next_table(f"pairs{number}")
        document += [*paragraph(each.sentences(means, pairs)), each.means_table(means), each.pairs_table(pairs)]

    if figure and (picture := main_figure(fit, names, compared, level, Reference("Figure", 1, f"fig:fit-{suffix}"))):
        document += [*paragraph([(picture.reference, " shows the fitted model.")]), picture]
    if checks:
        document += paragraph(_findings(fit, names, checks))
    return (*document, *paragraph(names.caution(each) for each in cautions(fit) if each not in reversed_signs))


def _can_test_quickly(fit: Fit) -> bool:
    """With a link, each term's test needs a fit of its own, unless the tests are robust ones."""
    work = len(fit.design.terms) * fit.n * fit.design.width**2
    return fit.is_robust or not has_link(fit) or work <= _MOST_WORK_IN_REFITS


def _fingerprint(fit: Fit) -> str:
    """Keeps apart the LaTeX labels of several models' reports in one paper."""
    spec = fit.spec
    model = (fit.formula.text, fit.n, fit.link.name, spec.weights, spec.cov, spec.cluster)
    return f"{zlib.crc32(ascii(model).encode()):08x}"[:5]


def _findings(fit: Fit, labels: Labels, checks: Callable[[], pd.DataFrame]) -> Iterator[str]:
    if fit.is_exact:
        return
    if fit.n * fit.design.width > _MOST_VALUES_CHECKED or fit.n * len(fit.design.factors) > _MOST_FACTOR_VALUES_CHECKED:
        yield "Checks of the residuals are not part of this report, because of the model's size."
        return
    try:
        table = checks()
    except ModelError:  # this kind of model has none, or too few rows are left for them
        yield "Checks of the residuals are not part of this report."
        return
    yield from results.findings(fit, labels, table)
