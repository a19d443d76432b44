"""What is quick enough to do while a click waits. A view states a cost, and `is_quick` decides.

The unit is the time to read one value of the model matrix. The rates are rough: they only place the sizes at which
a result moves to the background, and no result depends on them.
"""

from __future__ import annotations

import math

from lmwidgets.explorer.least_squares import is_least_squares
from lmwidgets.explorer.mixed import count_crossed_effects, count_effects
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.scales import has_link

NEGLIGIBLE = 0.0
UNBOUNDED = math.inf  # for what is slow, or is not worth any wait

# Up to here, doing the work at once costs less than painting the screen a second time.
_BUDGET = 600_000


def is_quick(cost: float) -> bool:
    return cost <= _BUDGET


def of_reading_rows(fit: Fit) -> float:
    """A link adds a pass for the working weights, and an exponential for each row."""
    return fit.n * fit.design.width * (3 if has_link(fit) else 1)


def of_solving_groups(fit: Fit) -> float:
    """For leverages, decorrelated rows and the errors of random effects: quick up to 1,000 effects, or 150 crossed."""
    crossed = count_crossed_effects(fit)
    return 600 * count_effects(fit) + crossed * (20 * crossed + fit.n / 10)


def of_testing_terms(fit: Fit) -> float:
    """Quick up to about 120 columns. Only robust tests go back to the rows, unless each term needs a refit."""
    refits = 0 if is_least_squares(fit) else len(fit.design.terms) * of_refitting(fit)
    return 40 * fit.design.width**2 + (of_reading_rows(fit) if fit.is_robust else 0) + refits


def of_refitting(fit: Fit) -> float:
    """Least squares reads the rows once. Any other kind takes several steps, each with a cost of its own."""
    return of_reading_rows(fit) if is_least_squares(fit) else 50_000 + 10 * fit.n * fit.design.width


def of_one_more_preview(fit: Fit) -> float:
    """Least squares gets all of its candidates from one pass over the rows. Any other kind refits for each."""
    return NEGLIGIBLE if is_least_squares(fit) else of_refitting(fit)


def of_sorting_rows(fit: Fit) -> float:
    return of_reading_rows(fit) + 20 * fit.n


def of_leaving_rows_out(fit: Fit) -> float:
    """For a number that only stands beside the others: it is quick only while it takes a fraction of a millisecond."""
    return UNBOUNDED if fit.spec.cluster else 100 * of_reading_rows(fit)


def of_fitting_each_term(fit: Fit) -> float:
    """Quick up to about a dozen terms."""
    return 50_000 * len(fit.design.terms) + of_testing_terms(fit)


def of_comparing_cells(cells: int) -> float:
    """Quick up to 60 cells, which have 1,770 pairs."""
    return 10_000 * cells


def of_raw_means(fit: Fit) -> float:
    """A tally by cell reads less than the model matrix does: quick up to about two million rows."""
    return fit.n / 4


def of_highlighting(rows: int) -> float:
    """Selected rows are looked up one by one in each panel: quick up to 30,000."""
    return 20 * rows
