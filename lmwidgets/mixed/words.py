"""What the notes and a report say of a mixed model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from lmwidgets.mixed.grouping import Grouping
from lmwidgets.wording import fixed, listing, number

if TYPE_CHECKING:
    from lmwidgets.mixed.fit import Mixed

_FEW_GROUPS = 5  # the usual rule of thumb (Gelman and Hill, 2007)


def method(fit: Mixed) -> Iterator[str]:
    how = "restricted maximum likelihood" if fit.spec.reml else "maximum likelihood"
    weights = f", with {fit.spec.weights} as precision weights" if fit.spec.weights else ""
    yield f"We fitted the linear mixed model {fit.formula.text} by {how}{weights}."
    yield from structure(fit)
    if fit.spec.reml:
        yield "The likelihood and the information criteria come from a refit by maximum likelihood."


def structure(fit: Mixed) -> Iterator[str]:
    """What varies over each grouping, and how the groupings lie in the data."""
    for grouping in fit.groupings:
        yield f"Each of the {grouping.count:,} groups of {grouping.name} has its own {_effects(grouping)}."
    for first, second in combinations(sorted(fit.groupings, key=lambda grouping: -grouping.count), 2):
        relation = "nested in" if first.lies_within(second) else "crossed with"
        yield f"The groups of {first.name} are {relation} those of {second.name}."


def _effects(grouping: Grouping) -> str:
    return listing(map(_effect, grouping.effect_names))


def _effect(name: str) -> str:
    return "intercept" if name == "Intercept" else f"coefficient of {name}"


def goodness(fit: Mixed) -> Iterator[str]:
    measures = fit.measures()
    yield (
        f"The fixed terms accounted for {fixed(100 * measures['r2_marginal'], 1)}% of the variance of "
        f"{fit.response.label} (marginal R²), and with the random effects for "
        f"{fixed(100 * measures['r2_conditional'], 1)}% (conditional R²)."
    )
    for grouping in fit.groupings:
        spreads = np.sqrt(fit.covariance_of(grouping).diagonal())
        parts = (
            f"{number(sd)} for the {_effect(name)}" for name, sd in zip(grouping.effect_names, spreads, strict=True)
        )
        yield f"Among the groups of {grouping.name}, the standard deviation was {listing(parts)}."
    yield f"The residual standard deviation was {number(fit.sigma)}{' at unit weight' if fit.spec.weights else ''}."


def summary(fit: Mixed, label: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    for grouping in fit.groupings:
        name, effects = ":".join(map(label, grouping.columns)), list(map(label, grouping.effect_names))
        covariance = fit.covariance_of(grouping)
        spreads = np.sqrt(covariance.diagonal())
        yield f"Groups ({name})", f"{grouping.count:,}"
        for effect, spread in zip(effects, spreads, strict=True):
            yield f"SD of {effect} ({name})", number(spread)
        for later, earlier in zip(*grouping.free, strict=True):
            if later != earlier and spreads[later] and spreads[earlier]:
                correlation = covariance[later, earlier] / spreads[later] / spreads[earlier]
                pair = f"{effects[earlier]} and {effects[later]}"
                yield f"Correlation of {pair} ({name})", fixed(correlation, 2)
    yield "Residual SD", number(fit.sigma)


def cautions(fit: Mixed) -> Iterator[str]:
    for grouping in fit.groupings:
        yield from _singular(fit, grouping)
        if grouping.count < _FEW_GROUPS:
            yield f"With only {grouping.count} groups of {grouping.name}, their variance is poorly known."


def _singular(fit: Mixed, grouping: Grouping) -> Iterator[str]:
    factor, start = fit.factor_of(grouping), 0
    for block in grouping.blocks:
        own = factor[start : start + block.width, start : (start := start + block.width)]
        if own.diagonal().all():
            continue
        if np.abs(own).max() < 1e-6:
            yield (
                f"The variance of the {listing(map(_effect, block.names))} among the groups of {grouping.name} is "
                "estimated as zero (a singular fit): they differ no more than chance explains. The model without that "
                "random term fits as well."
            )
        else:
            how = "have a correlation of ±1" if block.width == 2 else "are perfectly related"
            yield (
                f"The random effects of {grouping.name} {how} (a singular fit), so the data cannot tell them apart. "
                f"Try fewer random slopes{'' if block.factors else ', or || for no correlation'}."
            )
