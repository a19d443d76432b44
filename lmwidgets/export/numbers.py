"""An estimate with its error and interval, to the digits that its precision warrants."""

from __future__ import annotations

import math
from typing import NamedTuple

from lmwidgets.arrays import Floats
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.claims import claims, mixed_with
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.stats.names import MIXED
from lmwidgets.stats.scales import Differences, can_back_transform, response_scale
from lmwidgets.wording import MISSING, fixed

_SIGNIFICANT, _OF_THE_ERROR = 3, 2
_MOST_DECIMALS, _LARGEST = 6, 1e9  # beyond these, an exponent is easier to read
_MOST_DIGITS = 14
_WIDE_RATIO = 100


class Shown(NamedTuple):
    estimate: str
    std_error: str
    low: str
    high: str

    @property
    def interval(self) -> str:
        return MISSING if MISSING in (self.low, self.high) else f"{self.low} to {self.high}"


def _decimals(value: float, digits: int) -> int:
    """That show so many significant digits."""
    return digits - 1 - int(f"{value:.{digits - 1}e}".partition("e")[2] or 0)


def _suitable_decimals(estimate: float, std_error: float) -> int:
    """Three digits of the estimate, but no fewer than two and no more than three of its error."""
    if not 0 < std_error < math.inf:
        return _decimals(estimate, _SIGNIFICANT + 1) if estimate else 0
    least, most = _decimals(std_error, _OF_THE_ERROR), _decimals(std_error, _SIGNIFICANT)
    return min(max(_decimals(estimate, _SIGNIFICANT), least), most)


def shown(
    estimate: float, std_error: float, low: float, high: float, decimals: int | None = None, null: float | None = None
) -> Shown:
    """All four share their decimals, but for an end of the interval that would then seem to be `null`.

    An error of zero, as in a perfect fit, is no error.
    """
    if not std_error > 0:
        std_error = low = high = math.nan
    values = (estimate, std_error, low, high)
    if decimals is not None:
        return Shown(*(_written(value, decimals, allows_exponent=False) for value in values))
    if low > 0 and high > _WIDE_RATIO * low:
        # The ends of such an interval, as for a ratio, differ too much in size to share their decimals.
        places = [_decimals(value, _SIGNIFICANT) for value in values]
    else:
        places = [_suitable_decimals(estimate, std_error)] * len(values)
    places[2:] = _decimals_apart(low, null, places[2]), _decimals_apart(high, null, places[3])
    return Shown(*map(_written, values, places))


def _decimals_apart(end: float, null: float | None, decimals: int) -> int:
    """A reader must see on which side of no effect an interval ends."""
    if null is None or end == null or not abs(end - null) <= 0.5 * 10.0 ** -max(decimals, 0):
        return decimals
    return max(decimals, _decimals(end - null, 1))


def _written(value: float, decimals: int, allows_exponent: bool = True) -> str:
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if math.isnan(value):
        return MISSING
    if not allows_exponent or (decimals <= _MOST_DECIMALS and abs(value) < _LARGEST):
        return fixed(value, max(decimals, 0))
    if not value:
        return "0"
    digits = min(max(decimals - _decimals(value, 1), 1), _MOST_DIGITS)
    mantissa, _, exponent = f"{value:.{digits}e}".partition("e")
    return f"{mantissa}e{int(exponent)}".replace("-", "−")


def ratios_of(fit: Fit) -> Differences | None:
    """How the model's coefficients become ratios, if they are logs of ratios."""
    differences = response_scale(fit, can_back_transform(fit)).differences
    return differences if differences.is_ratio else None


def shown_coefficients(
    fit: Fit, level: float, ratios: Differences | None = None, decimals: int | None = None
) -> list[Shown]:
    estimates = coefficient_estimates(fit)
    values = (estimates.estimate, estimates.std_error, *estimates.interval(level))
    if ratios:
        values = ratios.summaries(*values)
    null, mixed = 1.0 if ratios else 0.0, mixed_with(fit)
    texts = [shown(estimate, se, low, high, decimals, null) for estimate, se, low, high in zip(*values, strict=True)]
    return [text._replace(estimate=text.estimate + MIXED) if at in mixed else text for at, text in enumerate(texts)]


def shown_p_values(fit: Fit) -> Floats:
    """NaN for a coefficient that aliasing has left with no hypothesis to test."""
    p_values = coefficient_estimates(fit).p_value.copy()
    p_values[[at for at in mixed_with(fit) if claims(fit)[at] is None]] = math.nan
    return p_values
