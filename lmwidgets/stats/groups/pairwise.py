"""Differences between levels, with p-values and intervals adjusted for their number."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats, Ints, row_norms
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.groups.distributions import dunnett, tukey
from lmwidgets.stats.groups.grid import At, By, Grid, level_position
from lmwidgets.stats.groups.logscale import require_log_scale
from lmwidgets.stats.groups.means import factor_grid, unknown_note
from lmwidgets.stats.inference import Estimates, check_level, t_critical
from lmwidgets.work import checkpoint

ADJUSTMENTS = ("tukey", "holm", "bonferroni", "dunnett", "none")


@dataclass(frozen=True, eq=False)
class Pairs:
    """`level` minus `versus`. The other arrays have an axis for each of `names[:-1]`, and then one for the pairs."""

    names: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]
    level: Ints  # positions in labels[-1]
    versus: Ints
    estimate: Floats
    std_error: Floats
    t: Floats
    p_value: Floats
    conf_low: Floats
    conf_high: Floats
    adjust: str
    held: str
    cautions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    is_ratio: bool = False


def pairwise(
    fit: Fit,
    factor: str,
    adjust: str = "tukey",
    by: By = None,
    *,
    weights: str = "equal",
    at: At = None,
    control: object = None,
    back_transform: bool = False,
    level: float = 0.95,
) -> Pairs:
    grid = factor_grid(fit, factor, by, weights, at)
    scale = require_log_scale(fit) if back_transform else None
    pairs = compare_rows(grid, grid.rows(), adjust, control, level)
    pairs = replace(pairs, cautions=grid.interaction_notes(grid.names[-1], "comparisons"))
    if not scale:
        return pairs
    ratio, spread, low, high = scale.ratios(pairs.estimate, pairs.std_error, pairs.conf_low, pairs.conf_high)
    return replace(
        pairs, estimate=ratio, std_error=spread, t=pairs.t * math.copysign(1, scale.rate), conf_low=low, conf_high=high,
        notes=(*pairs.notes, scale.ratios_note), is_ratio=True,
    )  # fmt: skip


def compare_rows(grid: Grid, rows: Floats, adjust: str, control: object, level: float) -> Pairs:
    """Compare combinations of coefficients along the grid's last axis. Each such line is a family of its own."""
    adjust, level = one_of("adjustment", adjust, ADJUSTMENTS), check_level(level)
    later, earlier = _choose_pairs(grid, adjust, control)
    families = rows.reshape(-1, grid.shape[-1], rows.shape[-1])
    results = np.empty((6, len(families), len(later)))
    for at, family in enumerate(families):
        checkpoint(at / len(families))
        found, roots = _differences(grid.fit, family, later, earlier)
        p_value, critical = _adjusted(found, roots, later, earlier, adjust, level)
        half = critical * found.std_error
        results[:, at] = found.estimate, found.std_error, found.t, p_value, found.estimate - half, found.estimate + half
    estimate, std_error, t, p_value, low, high = results.reshape(6, *grid.shape[:-1], len(later))
    notes = unknown_note(estimate, "comparison")
    if adjust == "holm":
        notes.append("Holm's method has no intervals of its own. These are Bonferroni's, which are a little stricter.")
    return Pairs(
        grid.names, grid.labels, later, earlier, estimate, std_error, t, p_value, low, high, adjust, grid.in_words(),
        notes=tuple(notes),
    )  # fmt: skip


def _choose_pairs(grid: Grid, adjust: str, control: object) -> tuple[Ints, Ints]:
    name, levels, factor = grid.names[-1], grid.shape[-1], grid.groupings[-1].factor
    if levels < 2:
        raise ModelError(f"There is only one value of '{name}' here, so nothing to compare. Give several in at=.")
    if levels > limits.COMPARED_LEVELS:
        raise ModelError(
            f"'{name}' has {levels:,} levels, above the limit of {limits.COMPARED_LEVELS:,} for comparisons. "
            "Merge levels, or use a subset."
        )
    if control is None and adjust != "dunnett":
        if grid.size * (levels - 1) // 2 > limits.COMPARISONS:
            raise ModelError(f"That is over the limit of {limits.COMPARISONS:,} comparisons. Leave out by=.")
        earlier, later = np.triu_indices(levels, 1)
        return later, earlier
    if adjust == "tukey":
        raise ModelError("Tukey's method compares all pairs. To compare with a control, pass adjust='dunnett'.")
    if control is None:
        reference = factor.settings.reference if factor else None
        position = factor.levels.index(reference) if factor and reference in factor.levels else 0
    elif factor:
        position = level_position(factor, control)
    else:
        raise ModelError(f"control= names a level of a factor, but '{name}' is numeric. Leave it out.")
    return np.delete(np.arange(levels), position), np.full(levels - 1, position)


def _differences(fit: Fit, rows: Floats, later: Ints, earlier: Ints) -> tuple[Estimates, Floats]:
    """The differences, without a row of weights for each pair; and a root of the covariance of the levels."""
    defined = ~np.isnan(rows.sum(axis=1))
    rows = np.where(defined[:, None], rows - rows[defined.argmax()], 0)
    values, roots = rows @ fit.beta, rows @ fit.root
    products = roots @ roots.T
    total = products.diagonal()[later] + products.diagonal()[earlier]
    variance = total - 2 * products[later, earlier]
    estimate = values[later] - values[earlier]
    cancelled = np.flatnonzero(variance < 1e-6 * total)
    for some in np.split(cancelled, range(1000, len(cancelled), 1000)):
        weights = rows[later[some]] - rows[earlier[some]]
        estimate[some], variance[some] = weights @ fit.beta, row_norms(weights @ fit.root) ** 2
    group = _comparable_groups(fit, rows, defined)
    known = np.where(group[later] == group[earlier], 1.0, np.nan)
    return Estimates(estimate * known, np.sqrt(variance) * known, fit.df_resid), roots


def _comparable_groups(fit: Fit, rows: Floats, defined: Bools) -> Ints:
    """Equal numbers for levels whose difference can be estimated, even if their own means cannot."""
    group, waiting = np.arange(len(rows)), np.flatnonzero(defined)
    while len(waiting) > 1:
        checkpoint()
        first, waiting = waiting[0], waiting[1:]
        joins = fit.solution.can_estimate(rows[waiting] - rows[first])
        group[waiting[joins]], waiting = first, waiting[~joins]
    return group


def _adjusted(
    found: Estimates, roots: Floats, later: Ints, earlier: Ints, adjust: str, level: float
) -> tuple[Floats, float]:
    """P-values, and the multiple of the standard error for intervals. Only what can be tested counts as a test."""
    tested = ~np.isnan(found.t)
    tests, later, earlier = int(tested.sum()), later[tested], earlier[tested]
    if adjust == "none" or tests <= 1:
        return found.p_value, t_critical(found.df, level)
    if adjust in ("bonferroni", "holm"):
        p_value = found.p_value
        if adjust == "holm":
            order = np.argsort(p_value)[:tests]
            p_value[order] = np.maximum.accumulate(p_value[order] * np.arange(tests, 0, -1))
        else:
            p_value *= tests
        return np.minimum(p_value, 1), t_critical(found.df, min(1 - (1 - level) / tests, 1 - 2**-53))
    if adjust == "tukey":
        largest = tukey(len(np.union1d(later, earlier)))
    else:
        directions = (roots[later] - roots[earlier]) / found.std_error[tested, None]
        largest = dunnett(directions @ directions.T)
    return largest.p_value(found.t, found.df), largest.critical(found.df, level)
