"""Which columns the ANCOVA plot shows along its axis, in colour and across panels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.spec.terms import columns_in
from lmwidgets.stats.collinearity import LIMITS, is_structural, term_inflation


@dataclass(frozen=True)
class Roles:
    """The columns along x, in colour and across panels. Without `x`, rows are drawn in their order."""

    x: str | None
    by: str | None = None
    facet: str | None = None


def default_roles(fit: Fit, x: str | None = None, by: str | None = None, facet: str | None = None) -> Roles:
    """Fills in what is None from the model, preferring predictors that interact. An empty name means none."""
    predictors = Predictors.of(fit)

    def first(names: Sequence[str], near: str | None, *taken: str | None) -> str | None:
        free = [name for name in names if name not in taken]
        partners = predictors.partners(near) if near in predictors.names and near is not None else []
        return next((name for name in free if name in partners), next(iter(free), None))

    factors = [*predictors.factors, *predictors.two_valued]
    if x is None:
        crossed = [name for term in fit.formula.terms if term[1:] for v in term for name in v.columns]
        numbers = [name for name in crossed if name in predictors.covariates] + predictors.covariates
        x = first(numbers, by, by, facet) or first(factors, by, by, facet)
    if by is None:
        moderators = predictors.partners(x) if x in predictors.names and x is not None else []
        by = first([name for name in moderators if name in factors] or moderators or factors, x, x, facet)
    if facet is None and by and x not in factors:
        crossed = [
            name for other in (x, by) if other in predictors.names and other for name in predictors.partners(other)
        ]
        facet = first(
            [name for name in crossed if name in factors and len(predictors.groups[name].levels) <= 3], x, x, by
        )
    return Roles(x or None, by if by and by != x else None, facet if facet and facet not in (x, by) else None)


def is_tangled(fit: Fit, roles: Roles) -> bool:
    """Whether x can hardly vary with the others held. Adjusted points would then hug a barely tested line."""
    predictors = Predictors.of(fit)
    if roles.x not in predictors.numbers or not set(predictors.numbers) - {roles.x, roles.by}:
        return False
    high = term_inflation(fit)[1] >= LIMITS[1]
    own = [at for at, block in enumerate(fit.design.terms) if high[at] and columns_in([block.term]) == (roles.x,)]
    return bool(own) and not all(is_structural(fit)[at] for at in own)
