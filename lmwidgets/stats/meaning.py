"""What each coefficient estimates, as conditions on the other predictors and in words."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from lmwidgets.fit.design import Block, Factor, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.coding import degree_word
from lmwidgets.spec.expression import as_text
from lmwidgets.spec.terms import Variable
from lmwidgets.wording import linear_sum, listing


@dataclass(frozen=True)
class Conditions:
    """Where a term's coefficients apply: higher terms vanish when these numbers and factors are at their origin."""

    zeroed: tuple[Variable, ...]
    at_baseline: tuple[Factor, ...]


def conditions(fit: Fit) -> dict[Block, Conditions]:
    return fit.once(conditions, lambda: _conditions(fit))


def _conditions(fit: Fit) -> dict[Block, Conditions]:
    having = defaultdict(list)
    for block in fit.design.terms:
        for variable in block.term:
            having[variable].append(block)
    found = {}
    for block in fit.design.blocks:
        core = [part.variable for part in block.parts if not part.every_level]
        zeroed: dict[Variable, None] = {}
        at_baseline: dict[Factor, None] = {}
        for higher in having[core[0]] if core else fit.design.terms:
            if higher is block or not all(variable in higher.term for variable in core):
                continue
            extra = [part for part in higher.parts if part.variable not in block.term]
            if numeric := [part.variable for part in extra if not part.factor]:
                zeroed |= dict.fromkeys(numeric)
            else:
                at_baseline |= dict.fromkeys(part.factor for part in extra if part.factor)
        found[block] = Conditions(tuple(zeroed), tuple(at_baseline))
    return found


def meanings(fit: Fit) -> list[str]:
    return fit.once(meanings, lambda: _meanings(fit))


def _meanings(fit: Fit) -> list[str]:
    on_column = defaultdict(list)
    for variable in fit.formula.variables:
        on_column[variable.columns].append(variable)
    words = []
    for block, where in conditions(fit).items():
        curve = [other for v in block.term if len(v.columns) == 1 for other in on_column[v.columns] if other != v]
        tail = _tail(fit, block, where, curve)
        for column in block.columns:
            words.append(_head(fit, list(zip(block.parts, block.positions(column), strict=True)), curve) + tail)
    names, solution = fit.design.names, fit.solution
    if fit.rank < len(names):
        for column in solution.aliased:
            words[column] = "Aliased: cannot be estimated"
        for column, shares in zip(solution.kept, solution.dependencies, strict=True):
            if shares.any():
                mixed = listing((names[other] for other in solution.aliased[shares != 0]), 3)
                words[column] += f", but mixed with the aliased {mixed}"
    return words


def _head(fit: Fit, parts: list[tuple[Part, int]], curve: list[Variable]) -> str:
    response = fit.response.label
    slopes = [(part.variable, at) for part, at in parts if not part.factor]
    contrasts = [part.factor.coding.words[at] for part, at in parts if part.factor and not part.every_level]
    cells = [f"{part.factor.name} = {part.factor.levels[at]}" for part, at in parts if part.factor and part.every_level]
    compared = contrasts[0] if len(contrasts) == 1 else " × ".join(f"({words})" for words in contrasts)
    if not slopes:
        head = f"Difference of differences: {compared}" if contrasts[1:] else compared or f"Mean {response}"
    else:
        (first, at), *others = slopes
        subject = _slope(first, at, curve)
        if others:
            subject = f"change in the {subject} per {listing(_unit(fit, *other) for other in others)}"
        if contrasts:
            head = f"Difference in the {subject}: {compared}"
        elif subject == f"slope of {first.label}":
            head = f"Change in {response} per {_unit(fit, first, at)}"
        else:
            head = subject[0].upper() + subject[1:]
    return f"{head} in {', '.join(cells)}" if cells else head


def _is_power(variable: Variable) -> bool:
    expr = variable.expr
    return expr.op == "^" and expr.args[0].op == "column" and expr.args[1].op == "number" and expr.args[1].value > 1


def _slope(variable: Variable, at: int, curve: list[Variable]) -> str:
    expr, rivals = variable.expr, [other for other in curve if other.columns == variable.columns]
    if expr.op == "poly":
        return f"{degree_word(at + 1)} part of the curve in {as_text(expr.args[0])}"
    if not rivals:
        return f"slope of {variable.label}"
    if expr.op == "column" and all(map(_is_power, rivals)):
        return f"slope of {variable.label} where it is 0"
    return f"{variable.label} part of the curve in {variable.columns[0]}"


def _kind(fit: Fit, variable: Variable) -> str:
    return getattr(fit.table[variable.column], "unit", "number") if variable.column is not None else "number"


def _unit(fit: Fit, variable: Variable, at: int) -> str:
    if _kind(fit, variable) != "number":
        return f"day of {variable.label}"
    if variable.expr.op == "poly":
        return f"unit of {variable.label}[{at + 1}]"
    if variable.expr.op in ("scale", "center"):
        return f"{'SD' if variable.expr.op == 'scale' else 'unit'} of {as_text(variable.expr.args[0])}"
    return f"unit of {variable.label}"


def _tail(fit: Fit, block: Block, where: Conditions, curve: list[Variable]) -> str:
    zeroed_columns = {variable.column for variable in where.zeroed}
    values, averaged = [], []
    for variable in where.zeroed:
        expr = variable.expr
        if expr.op in ("scale", "center"):
            values.append(f"mean {as_text(expr.args[0])}")
        elif expr.op == "poly" and not expr.value[1]:
            averaged.append(as_text(expr.args[0]))
        elif _kind(fit, variable) == "date":
            values.append(f"{variable.label} = 1970-01-01")
        elif not (_is_power(variable) and variable.columns[0] in zeroed_columns):
            values.append(f"{as_text(expr.args[0]) if expr.op == 'poly' else variable.label} = 0")
    for factor in where.at_baseline:
        weights = [1.0] if factor.coding.name == "treatment" else factor.coding.baseline
        if factor.coding.name == "treatment":
            values.append(f"{factor.name} = {factor.levels[factor.coding.reference or 0]}")
        elif max(weights) - min(weights) < 1e-9:
            averaged.append(factor.name)
        else:
            values.append(f"{factor.name} = {linear_sum(weights, factor.levels, 3)}")
    settled = {*block.term, *curve, *where.zeroed, *(factor.variable for factor in where.at_baseline)}
    is_mean = all(part.every_level for part in block.parts)
    others = [] if is_mean else [variable for variable in fit.formula.variables if variable not in settled]
    equal = dict.fromkeys(other.columns[0] if len(other.columns) == 1 else other.label for other in others[:8])
    phrases = [
        f"at {listing(values, 5)}" if values else "",
        f"averaged over {listing(averaged, 4)}" if averaged else "",
        f"at equal {listing(equal)}" if 0 < len(equal) <= 3 else "other predictors equal" if equal else "",
    ]
    return "".join(f", {phrase}" for phrase in phrases if phrase)
