"""What each coefficient estimates: in words, and as a key that tells whether two fits estimate the same thing."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.data.column import Numbers
from lmwidgets.fit.design import Factor, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.coding import degree_word, weights_in_words
from lmwidgets.spec.expression import Expr, as_text
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.claims import Claim, Curve, Reading, claims, mixed_with, readings
from lmwidgets.stats.families import is_power_of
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
    words, mixed = [], mixed_with(fit)
    reading, conditions = None, ""
    for column, claim in enumerate(claims(fit)):
        if claim is None:
            words.append(_without_claim(fit, column, mixed))
            continue
        if claim.reading is not reading:
            reading, conditions = claim.reading, _conditions(fit, claim)
        words.append(_quantity(fit, claim) + conditions)
    return words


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


def _quantity(fit: Fit, claim: Claim) -> str:
    reading, positions = claim.reading, claim.positions
    contrasts = [factor.coding.words[positions[factor.variable]] for factor in reading.contrasts]
    compared = contrasts[0] if len(contrasts) == 1 else " × ".join(f"({words})" for words in contrasts)
    if reading.slopes or reading.curves:
        words = _slope(fit, claim, compared)
    elif len(contrasts) > 1:
        words = f"Difference of differences: {compared}"
    elif contrasts:
        words = compared
    elif _is_logical(fit):
        words = f"Proportion with {fit.response.label} true"
    else:
        words = f"Mean {fit.response.label}"
    if reading.cells:
        words += f" in {_cell(reading, positions)}"
    if claim.minus:
        words += f", minus that in {_cell(reading, claim.minus)}"
    return words


def _is_logical(fit: Fit) -> bool:
    return fit.sample.levels(fit.response) is not None


def _cell(reading: Reading, positions: Positions) -> str:
    return ", ".join(f"{factor.name} = {factor.levels[positions[factor.variable]]}" for factor in reading.cells)


def _slope(fit: Fit, claim: Claim, compared: str) -> str:
    slopes, curves = claim.reading.slopes, claim.reading.curves
    if len(slopes) == 1 and not curves and not compared:
        response = f"the proportion with {fit.response.label} true" if _is_logical(fit) else fit.response.label
        return f"Change in {response} per {_unit(fit, slopes[0])}"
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
    if len(curve.parts) == 1 and variable.expr.op == "poly":
        return f"{degree_word(positions[variable] + 1)} part of the curve in {as_text(variable.expr.args[0])}"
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
    expr = variable.expr
    if expr.op == "scale":
        return f"SD of {as_text(expr.args[0])}"
    if expr.op == "center":
        return f"{'day' if _times(fit, expr.args[0]) else 'unit'} of {as_text(expr.args[0])}"
    return f"{'day' if _times(fit, expr) else 'unit'} of {variable.label}"


def _conditions(fit: Fit, claim: Claim) -> str:
    reading = claim.reading
    values, averaged = [], []
    for variable in reading.zeroed:
        expr = variable.expr
        if expr.op in ("scale", "center"):
            values.append(f"mean {as_text(expr.args[0])}")
        elif expr.op != "poly":
            values.append(f"{variable.label} = {_zero(fit, expr)}")
        elif _is_raw(expr):
            values.append(f"{as_text(expr.args[0])} = {_zero(fit, expr.args[0])}")
        else:
            averaged.append(as_text(expr.args[0]))  # orthogonal polynomials have mean zero over the rows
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
        phrases.append(f"averaged over {listing(averaged, 4)}")
    if reading.held and (reading.slopes or reading.curves or reading.contrasts or claim.minus):
        phrases.append(f"at equal {listing(reading.held)}" if len(reading.held) <= 3 else "other predictors equal")
    return "".join(f", {phrase}" for phrase in phrases)


def _is_raw(poly: Expr) -> bool:
    _degree, is_raw = poly.value
    return bool(is_raw)


def _estimands(fit: Fit) -> list[Hashable]:
    levels = {factor: _LevelKeys(factor) for factor in fit.design.factors.values()}
    # A coefficient with no claim is the same only in a model with the same columns.
    design = (fit.formula.intercept, fit.formula.terms, tuple(keys.whole for keys in levels.values()))
    keys: list[Hashable] = []
    for column, claim in enumerate(claims(fit)):
        if claim is None:
            keys.append((fit.response, design, column))
        else:
            minus = _comparison(claim.reading, claim.minus, levels) if claim.minus else None
            keys.append((fit.response, _comparison(claim.reading, claim.positions, levels), minus))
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
    expr = variable.expr
    return ("mean", as_text(expr.args[0])) if expr.op in ("scale", "center") else variable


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
