"""What each coefficient estimates: in words, and as a key that tells whether two fits estimate the same thing."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.data.column import Numbers
from lmwidgets.fit.design import Factor, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.coding import weights_in_words
from lmwidgets.spec.expression import Expr, as_text
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.claims import MOST_HELD, Claim, Curve, Reading, claims, mixed_with, readings
from lmwidgets.stats.families import is_power_of
from lmwidgets.stats.model_scale import ModelScale, model_scale
from lmwidgets.stats.ratios import Step, between_levels, doubling, in_everyday_words
from lmwidgets.wording import listing

Positions = Mapping[Variable, int]


def meanings(fit: Fit) -> list[str]:
    """For each coefficient, what it estimates."""
    return fit.once(meanings, lambda: _meanings(fit))


def estimands(fit: Fit) -> list[Hashable]:
    """A key for each coefficient, equal in two fits if both make the same comparison under the same conditions.

    The predictors that are merely held equal do not count, and nor do the rows.
    """
    return fit.once(estimands, lambda: _estimands(fit))


def _meanings(fit: Fit) -> list[str]:
    words, mixed, scale = [], mixed_with(fit), model_scale(fit)
    reading, conditions = None, ""
    slope_steps: list[Step] | None = None
    for column, claim in enumerate(claims(fit)):
        if claim is None:
            words.append(_without_claim(fit, column, mixed))
            continue
        if claim.reading is not reading:
            reading, conditions = claim.reading, _conditions(fit, claim)
            slope_steps = _slope_steps(fit, scale, reading)
        everyday = None if slope_steps is None else _everyday(scale, claim, slope_steps, fit.estimates.item(column))
        if everyday:
            words.append(f"{everyday}{conditions} ({_in_passing(fit, scale, claim)})")
        else:
            words.append(_quantity(fit, scale, claim) + conditions)
    return words


def _slope_steps(fit: Fit, scale: ModelScale, reading: Reading) -> list[Step] | None:
    """The steps along a term's numbers, doublings first. None if the term has no logarithm to put in other words."""
    doublings = {variable: step for variable in reading.slopes if (step := doubling(variable))}
    if reading.curves or not (scale.multiplied or doublings):
        return None
    units = [Step(1.0, "per", _unit(fit, variable)) for variable in reading.slopes if variable not in doublings]
    return [*doublings.values(), *units]


def _everyday(scale: ModelScale, claim: Claim, slope_steps: list[Step], estimate: float) -> str | None:
    reading, steps = claim.reading, list(slope_steps)
    for factor in reading.contrasts:
        step = between_levels(scale, factor, claim.positions[factor.variable])
        if step is None:
            return None
        steps.append(step)
    if claim.minus:
        steps.append(Step(1.0, "in", _cell(reading, claim.positions), _cell(reading, claim.minus)))
    words = in_everyday_words(scale, estimate, steps)
    return words + _cells(claim) if words and not claim.minus else words


def _in_passing(fit: Fit, scale: ModelScale, claim: Claim) -> str:
    """What the number itself is, to follow its everyday words."""
    if not (claim.reading.slopes or claim.reading.contrasts):
        level = scale.level if fit.link.name == "identity" else scale.brief
        return f"the difference in {scale.brief}" if claim.minus else level[0].lower() + level[1:]
    words = _comparison_in_words(fit, claim, scale.brief, names_scale=bool(scale.multiplied) or not scale.is_response)
    starts_with_a_level = not claim.reading.slopes and len(claim.reading.contrasts) == 1
    return words if starts_with_a_level else words[0].lower() + words[1:]


def _without_claim(fit: Fit, column: int, mixed: Mapping[int, Mapping[int, float]]) -> str:
    design = fit.design
    if np.isnan(fit.estimates[column]):
        return "Aliased: cannot be estimated"
    if column in mixed:
        return f"Cannot be told apart from the aliased {listing((design.names[at] for at in mixed[column]), 3)}"
    block = design.block_of[column]
    reading = readings(fit)[block]
    involved = [*(other.label for other in reading.overlaps), *(variable.label for variable in reading.conflicts)]
    role = f"Multiplies {design.names[column]} in" if block.term else "Constant of"
    return f"{role} the equation; read it together with {listing(dict.fromkeys(involved), 4)}"


def _quantity(fit: Fit, scale: ModelScale, claim: Claim) -> str:
    reading = claim.reading
    if reading.slopes or reading.curves or reading.contrasts:
        return _comparison_in_words(fit, claim, scale.name, names_scale=not scale.is_response) + _cells(claim)
    return scale.level + _cells(claim)


def _comparison_in_words(fit: Fit, claim: Claim, scale: str, names_scale: bool) -> str:
    """A lone slope always names the scale."""
    reading = claim.reading
    contrasts = [factor.coding.words[claim.positions[factor.variable]] for factor in reading.contrasts]
    compared = contrasts[0] if len(contrasts) == 1 else " × ".join(f"({words})" for words in contrasts)
    if len(reading.slopes) == 1 and not reading.curves and not contrasts:
        return f"Change in {scale} per {_unit(fit, reading.slopes[0])}"
    if reading.slopes or reading.curves:
        words = _slope(fit, claim, compared)
    else:
        words = f"Difference of differences: {compared}" if len(contrasts) > 1 else compared
    return f"{words}, in {scale}" if names_scale else words


def _cells(claim: Claim) -> str:
    words = f" in {_cell(claim.reading, claim.positions)}" if claim.reading.cells else ""
    return f"{words}, minus that in {_cell(claim.reading, claim.minus)}" if claim.minus else words


def _cell(reading: Reading, positions: Positions) -> str:
    return ", ".join(f"{factor.name} = {factor.levels[positions[factor.variable]]}" for factor in reading.cells)


def _slope(fit: Fit, claim: Claim, compared: str) -> str:
    slopes, curves = claim.reading.slopes, claim.reading.curves
    if curves:
        subject, per = " × ".join(_curve(fit, curve, claim.positions) for curve in curves), slopes
    else:
        subject, per = f"slope of {slopes[0].label}", slopes[1:]
    if per:
        subject = f"change in the {subject} per {listing(_unit(fit, variable) for variable in per)}"
    if compared:
        return f"Difference in the {subject}: {compared}"
    starts_with_a_name = not per and subject.startswith(curves[0].parts[0].variable.label)
    return f"The {subject}" if starts_with_a_name else subject[0].upper() + subject[1:]


def _curve(fit: Fit, curve: Curve, positions: Positions) -> str:
    first = curve.parts[0]
    variable = first.variable
    basis = variable.function if len(curve.parts) == 1 and variable.is_basis else None
    if basis and (words := basis.part(variable.expr, as_text(variable.expr.args[0]), positions[variable])):
        return words
    beside_its_powers = all(len(other) == 1 and is_power_of(other[0].variable, variable) for other in curve.others)
    if len(curve.parts) == 1 and not first.factor and beside_its_powers:
        return f"slope of {variable.label} where it is {_zero(fit, variable.expr)}"
    if len(curve.parts) == 1 and all(len(other) == 1 for other in curve.others):
        others = [other[0].variable for other in curve.others]
        if not first.factor and all(_is_threshold_of(other, variable) for other in others):
            return f"slope of {variable.label} between the steps of {listing(each.label for each in others)}"
        if first.factor and not first.every_level and all(_is_threshold_of(variable, other) for other in others):
            return (
                f"step ({first.factor.coding.words[0]}) of the line in {others[0].label} where {variable.label} turns"
            )
    name = ":".join(part.names[positions.get(part.variable, 0)] for part in curve.parts)
    columns = sorted(curve.columns)
    if len(columns) == 1 and isinstance(fit.table[columns[0]], Numbers):
        return f"{name} part of the curve in {columns[0]}"
    return f"{name} part of the fit in {listing(columns, 4)}"


def _is_threshold_of(variable: Variable, number: Variable) -> bool:
    """As I(x > 3) is of x."""
    expr = variable.expr
    return expr.op in ("<", "<=", ">", ">=") and expr.args[0] == number.expr and not expr.args[1].columns()


def _times(fit: Fit, expr: Expr) -> Numbers | None:
    """The column, if `expr` is just one of dates or durations. Those are counted in days."""
    column = fit.table[expr.value] if expr.op == "column" else None
    return column if isinstance(column, Numbers) and column.unit != "number" else None


def _zero(fit: Fit, expr: Expr) -> str:
    times = _times(fit, expr)
    return times.describe(0.0) if times and times.unit == "date" else "0"


def _unit(fit: Fit, variable: Variable) -> str:
    function = variable.function
    counted = variable.expr.args[0] if function else variable.expr
    unit = "day" if _times(fit, counted) else "unit"
    return function.unit(as_text(counted), variable.label, unit) if function else f"{unit} of {variable.label}"


def _at_zero(fit: Fit, variable: Variable) -> str | None:
    """Where it is zero; None if that is its average over the rows."""
    if not variable.function:
        return f"{variable.label} = {_zero(fit, variable.expr)}"
    operand = variable.expr.args[0]
    return variable.function.at_zero(variable.expr, as_text(operand), variable.label, _zero(fit, operand))


def where_it_holds(fit: Fit, reading: Reading) -> list[str]:
    """Phrases such as "at x = 0" and "averaged over g", for the settings at which the other terms vanish."""
    values, averaged = [], []
    for variable in reading.zeroed:
        if value := _at_zero(fit, variable):
            values.append(value)
        else:
            averaged.append(as_text(variable.expr.args[0]))
    for factor in reading.at_baseline:
        weights = factor.coding.baseline
        if np.count_nonzero(weights) == 1:
            values.append(f"{factor.name} = {factor.levels[int(weights.argmax())]}")
        elif np.ptp(weights) < 1e-9:
            averaged.append(factor.name)
        else:
            values.append(f"{factor.name} = {weights_in_words(weights, factor.levels)}")

    phrases = []
    if values:
        phrases.append(f"at {listing(values, 5)}")
    if averaged:
        where = "" if fit.link.name == "identity" else f" on the {fit.link.name} scale"
        phrases.append(f"averaged over {listing(averaged, 4)}{where}")
    return phrases


def _conditions(fit: Fit, claim: Claim) -> str:
    reading = claim.reading
    phrases = where_it_holds(fit, reading)
    if reading.held and (reading.slopes or reading.curves or reading.contrasts or claim.minus):
        is_listed = len(reading.held) <= MOST_HELD
        phrases.append(f"at equal {listing(reading.held)}" if is_listed else "other predictors equal")
    return ", ".join(["", *phrases])


def _estimands(fit: Fit) -> list[Hashable]:
    levels = {factor: _LevelKeys(factor) for factor in fit.design.factors.values()}
    # A coefficient with no claim is the same only in a model with the same columns.
    design = (fit.formula.intercept, fit.formula.terms, tuple(keys.whole for keys in levels.values()))
    outcome = (fit.formula.response_less_offset, fit.outcome, fit.link.name)
    keys: list[Hashable] = []
    for column, claim in enumerate(claims(fit)):
        if claim is None:
            keys.append((outcome, design, column))
        else:
            minus = _comparison(claim.reading, claim.minus, levels) if claim.minus else None
            keys.append((outcome, _comparison(claim.reading, claim.positions, levels), minus))
    return keys


def _comparison(reading: Reading, positions: Positions, levels: Mapping[Factor, _LevelKeys]) -> Hashable:
    def parts_key(parts: list[Part]) -> Hashable:
        return tuple((part.variable, part.factor and levels[part.factor].whole, part.every_level) for part in parts)

    facts: list[Hashable] = [("slope", variable) for variable in reading.slopes]
    facts += [("zero", _origin(variable)) for variable in reading.zeroed]
    facts += [levels[factor].weighted(factor.coding.baseline) for factor in reading.at_baseline]
    facts += [levels[factor].single(positions[factor.variable]) for factor in reading.cells]
    for factor in reading.contrasts:
        facts.append(levels[factor].weighted(factor.coding.comparisons[positions[factor.variable]]))
    for curve in reading.curves:
        chosen = tuple(positions.get(part.variable, 0) for part in curve.parts)
        facts.append(("curve", parts_key(curve.parts), chosen, frozenset(map(parts_key, curve.others))))
    return frozenset(facts)


def _origin(variable: Variable) -> Hashable:
    return ("mean", variable.rescaled) if variable.rescaled else variable


class _LevelKeys:
    """Keys for weights on a factor's levels, whatever the levels' order and whatever a merged level is called."""

    def __init__(self, factor: Factor) -> None:
        members: list[list[str]] = [[] for _ in factor.levels]
        for label, level in zip(factor.source.labels, factor.level_of[:-1].tolist(), strict=True):
            members[level].append(label)
        self._name = factor.name
        self._members = np.array([repr(sorted(labels)) for labels in members], dtype=object)
        self._order = np.argsort(self._members)
        self.whole: Hashable = (tuple(self._members), factor.settings.coding, factor.settings.reference)

    def weighted(self, weights: Floats) -> Hashable:
        used = self._order[weights[self._order] != 0]
        # Single precision drops the rounding errors by which equal weights differ.
        return (self._name, tuple(self._members[used]), weights[used].astype(np.float32).tobytes())

    def single(self, level: int) -> Hashable:
        weights = np.zeros(len(self._members))
        weights[level] = 1
        return self.weighted(weights)
