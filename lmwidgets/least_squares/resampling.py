"""Other samples of a least-squares model. A bootstrap resample only reweights the rows, so many are solved at once."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from lmwidgets.arrays import NARROW, Floats, Ints
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.stats.resampling.resampler import Refitted, Resampler, Solved, resampler_of
from lmwidgets.stats.resampling.samples import Chosen, Resample
from lmwidgets.work import checkpoint

_COUNTS_AT_ONCE = 2**25  # of one byte each
_ELEMENTS_AT_ONCE = 2**20
_MOST_AT_ONCE = 256  # resamples; more gain nothing, and progress would move in jumps
# The information is near the identity. The ridge keeps a singular one invertible, and changes one that passes the
# test on its inverse by less than 1e-7 of a step.
_RIDGE, _LARGEST_INVERSE = 1e-13, 1e6


class LeastSquaresResampler(Resampler):
    fit: LeastSquares

    def draw_responses(self, chosen: Chosen, random: np.random.Generator) -> Floats:
        fit, rows = self.fit, chosen.rows
        spread = fit.sigma if rows.weights is None else fit.sigma / np.sqrt(rows.weights)
        return fit.fitted(rows) + spread * random.standard_normal(rows.count)

    def describe_draws(self) -> str:
        spread = "a variance inversely proportional to the weights" if self.fit.spec.weights else "constant variance"
        despite = ", which the model's robust standard errors do not assume" if self.fit.is_robust else ""
        return f"The errors are normal and independent, with {spread}{despite}."

    def solve_quickly(self, resample: Resample, columns: Floats, start: Floats) -> Solved:
        """The columns are orthonormal under the weights, so their coefficients are plain sums."""
        rows = resample.chosen.rows
        weights = 1.0 if rows.weights is None else rows.weights
        residuals = resample.response - self.fit.offset(rows) - start @ columns
        step = columns @ (weights * residuals)
        residuals -= step @ columns
        df = rows.count - len(columns)
        variance = float((weights * residuals) @ residuals) / df if df else np.nan
        return Solved(start + step, variance * np.eye(len(columns)), df)

    def bootstrap(self, draws: int, random: np.random.Generator) -> Iterator[Refitted]:
        fit, units = self.fit, self.units.count
        at_once = max(1, min(_MOST_AT_ONCE, _COUNTS_AT_ONCE // units, _ELEMENTS_AT_ONCE // (fit.rank + 1) ** 2))
        no_errors = np.full(fit.design.width, np.nan)
        for done in range(0, draws, at_once):
            # How often a unit is drawn is about Poisson with mean 1, so a byte holds it.
            counts = np.empty((min(at_once, draws - done), units), dtype=np.uint8)
            for line in counts:
                checkpoint()
                line[:] = np.bincount(random.integers(units, size=units), minlength=units)
            for estimates in self._solve(self._cross_products(counts)):
                yield Refitted(estimates, no_errors, np.nan)

    def _cross_products(self, counts: Ints) -> Floats:
        """Of Q and the residual, under each resample's counts."""
        fit, codes, width = self.fit, self.units.codes, self.fit.rank + 1
        is_narrow = width <= NARROW
        size = _ELEMENTS_AT_ONCE // max(len(counts), width**2 if is_narrow else width)
        first, second = np.triu_indices(width)
        totals = np.zeros((len(counts), width, width))
        for start, rows in zip(range(0, fit.n, size), fit.sample.chunks(size), strict=True):
            columns = np.vstack([fit.orthonormal(rows), fit.residuals(rows)])
            if rows.weights is not None:
                columns *= np.sqrt(rows.weights)
            part = slice(start, start + size)
            times = counts[:, part if codes is None else codes[part]].astype(float)
            if is_narrow:
                totals[:, first, second] += times @ (columns[first] * columns[second]).T
                continue
            for total, own in zip(totals, times, strict=True):
                checkpoint()
                total += (columns * own) @ columns.T
        totals[:, second, first] = totals[:, first, second]
        return totals

    def _solve(self, products: Floats) -> Floats:
        """Each resample's coefficients, as a step from the model's."""
        fit = self.fit
        information, scores = products[:, :-1, :-1], products[:, :-1, -1]
        inverses = np.linalg.inv(information + _RIDGE * np.eye(fit.rank))
        estimates = fit.estimates + np.einsum("bij,bj->bi", inverses, scores) @ fit.r_inverse.T
        for at in np.flatnonzero(np.abs(inverses).max(axis=(1, 2)) > _LARGEST_INVERSE):
            basis, is_known = self.span(information[at])
            estimates[at] = np.where(is_known, fit.estimates + fit.r_inverse @ (basis @ (scores[at] @ basis)), np.nan)
        return estimates


resampler_of.register(LeastSquares, LeastSquaresResampler)
