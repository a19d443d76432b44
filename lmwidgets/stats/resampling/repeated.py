"""A study that is repeated many times, one sample after another, and what its intervals cover."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats, row_norms
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.terms import columns_in, term_label
from lmwidgets.stats.inference import Estimates
from lmwidgets.stats.resampling.resampler import Refitted, resampler_of
from lmwidgets.stats.resampling.samples import Resample, check_seed, shuffled
from lmwidgets.work import checkpoint

Method = Literal["model", "bootstrap", "shuffle"]
METHODS = {"model": "from the model", "bootstrap": "bootstrap", "shuffle": "shuffle a predictor"}


@dataclass(frozen=True)
class Plan:
    method: str = "model"
    size: int | None = None  # in rows, clusters or groups; None is the data's own
    shuffled: str = ""  # the predictor, for that method
    seed: int = 0


class Outcomes(NamedTuple):
    """Of one coefficient, in each sample that gave it an estimate and an interval."""

    estimates: Floats
    std_errors: Floats
    low: Floats
    high: Floats
    covers: Bools
    left_out: int


class Repetition:
    """Each sample depends only on the plan and its own number, so a run can be stopped and taken up again."""

    def __init__(self, fit: Fit, plan: Plan) -> None:
        self.fit, self.plan, self.resampler = fit, plan, resampler_of(fit)
        self.units = self.resampler.units
        self.size = self.units.count if plan.size is None else plan.size
        self._refits: dict[int, Refitted] = {}  # by number, so that two jobs at once cannot add a sample twice
        self._check()

    def _check(self) -> None:
        plan, resampler = self.plan, self.resampler
        one_of("method", plan.method, METHODS)
        check_seed(plan.seed)
        resampler.check_estimates()
        if not isinstance(self.size, Integral) or self.size < least_size(self.fit):
            least = self.units.describe(least_size(self.fit))
            raise ModelError(f"A sample for this model needs a whole number of at least {least}, not {self.size!r}.")
        resampler.check_size(self.size * self.units.rows // self.units.count)
        if plan.method == "bootstrap" and resampler.why_no_bootstrap:
            raise ModelError(f"{resampler.why_no_bootstrap} Draw from the model instead.")
        if plan.method == "model" and not resampler.can_draw_responses:
            raise ModelError("This model has a mean and a variance, but no distribution to draw from. Bootstrap it.")
        if plan.method == "shuffle":
            _check_shuffling(self.fit, plan.shuffled)

    @property
    def done(self) -> int:
        return len(self._refits)

    @property
    def is_resized(self) -> bool:
        return self.size != self.units.count

    def sample(self, number: int) -> Resample:
        plan, random = self.plan, np.random.default_rng([self.plan.seed, number])
        chosen = self.units.draw(self.size, random) if self.is_resized or plan.method == "bootstrap" else self.units.own
        if plan.method == "model":
            return self.resampler.simulated(chosen, random)
        if plan.method == "bootstrap":
            return self.resampler.observed(chosen)
        return Resample(chosen, self.fit.observed(chosen.rows), shuffled(chosen.rows, plan.shuffled, random))

    def extend(self, draws: int, seconds: float = math.inf) -> int:
        """Fit samples until there are `draws` of them or the time is up, and say how many there are."""
        if 3 * draws * self.fit.design.width > limits.MATRIX_ELEMENTS:
            raise ModelError(f"{draws:,} samples of {self.fit.design.width:,} coefficients are too many to keep.")
        end = time.monotonic() + seconds
        for number in range(self.done, draws):
            checkpoint(number / draws)
            self._refits[number] = self.resampler.estimate(self.sample(number))
            if time.monotonic() > end:
                break
        return self.done

    def coefficients(self, number: int) -> Floats:
        """A sample's estimates, with zeros for the columns that are aliased in the model."""
        return np.where(np.isnan(self.fit.estimates), 0.0, self._refits[number].estimates)

    def truth(self, column: int) -> float:
        """The value in the population that the samples come from."""
        return 0.0 if self.plan.method == "shuffle" else float(self.fit.estimates[column])

    def expected_error(self, column: int) -> float | None:
        """The spread that the model foretells for the estimates; None if its standard error says nothing of that."""
        fit = self.fit
        if self.plan.method == "shuffle" or (self.is_resized and self.resampler.why_no_bootstrap):
            return None
        # Responses that are drawn from the model meet its assumptions, whatever errors it reports.
        factor = fit.covariance.scale * fit.r_inverse if self.plan.method == "model" else fit.covariance_factor
        return float(row_norms(factor[[column]])[0]) * math.sqrt(self.units.count / self.size)

    def outcomes(self, column: int, draws: int, level: float) -> Outcomes:
        values = np.empty((3, draws))
        for number in range(draws):
            estimates, errors, df, _ = self._refits[number]
            values[:, number] = estimates[column], errors[column], df[column] if isinstance(df, np.ndarray) else df
        low, high = Estimates(values[0], values[1], values[2]).interval(level)
        kept, truth = np.isfinite(low) & np.isfinite(high), self.truth(column)
        covers = (low <= truth) & (truth <= high)
        return Outcomes(values[0, kept], values[1, kept], low[kept], high[kept], covers[kept], int((~kept).sum()))


def least_size(fit: Fit) -> int:
    """The fewest units that can be expected to leave a residual."""
    units = resampler_of(fit).units
    return min(units.count, max(3, math.ceil((fit.rank + 2) * units.count / units.rows)))


def sampled_columns(fit: Fit, method: str) -> list[int]:
    """The coefficients that can be followed. The intercept comes last, and has no predictor to shuffle."""
    columns = [int(at) for at in fit.decomposition.kept]
    slopes = [at for at in columns if at >= fit.design.intercept_columns]
    return slopes if method == "shuffle" else slopes + columns[: fit.design.intercept_columns]


def predictor_of(fit: Fit, column: int) -> str | None:
    """The first column of the frame in a coefficient's term; for the intercept, the first in the model."""
    names = columns_in([fit.design.block_of[column].term]) or columns_in(fit.formula.terms)
    return names[0] if names else None


def _check_shuffling(fit: Fit, name: str) -> None:
    """A shuffled predictor's coefficients are zero only if its columns cannot stand in for anything else."""
    terms, design = fit.formula.terms, fit.design
    # With no intercept, a factor that has a column for each of its levels takes the intercept's place.
    has_constant = design.intercept or any(
        len(block.parts) == 1 and block.parts[0].every_level and name not in columns_in([block.term])
        for block in design.terms
    )
    present = {frozenset(term) for term in terms}
    aliased = {frozenset(design.block_of[at].term) for at in fit.decomposition.aliased}
    for term in terms:
        own = [variable for variable in term if name in variable.columns]
        rest = tuple(variable for variable in term if variable not in own)
        if any(len(variable.columns) > 1 for variable in own):
            reason = f"{term_label(term)} is made of other columns too"
        elif own and not (frozenset(rest) in present if rest else has_constant):
            reason = f"the model has {term_label(term)} without {term_label(rest) or 'an intercept'}"
        elif own and frozenset(rest) in aliased:
            reason = f"{term_label(rest)} is aliased, and {term_label(term)} could take its place"
        else:
            continue
        raise ModelError(f"Shuffling {name} would not make its true coefficients zero, because {reason}.")
