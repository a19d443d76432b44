"""Every claim about a coefficient is carried out on the fitted model, and must give the coefficient."""

import math
import random
from itertools import product

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.data.column import Labels, Numbers
from lmwidgets.fit.sample import Rows
from lmwidgets.spec.terms import written
from lmwidgets.stats.claims import claims
from lmwidgets.stats.meaning import meanings

RNG = np.random.default_rng(8)
ROWS = 300
LEVELS = {"a": list("pqr"), "b": list("uv"), "c": list("klm")}
FRAME = pd.DataFrame(
    {name: RNG.uniform(0.5, 4, ROWS) for name in "yxzw"} | {name: RNG.choice(LEVELS[name], ROWS) for name in LEVELS}
)
FRAME = FRAME[(FRAME["b"] != "v") | (FRAME["c"] != "l")]  # leaves a cell empty
ROOT = np.log(FRAME["w"] + 1).mean()
# Each variable, with the settings at which it is zero. None stands for every value in the data, averaged.
ZEROS = {
    **{name: {name: 0} for name in "xzw"},
    **{f"{centred}({name})": {name: FRAME[name].mean()} for centred in ("scale", "center") for name in "xz"},
    "I(x^2)": {"x": 0},
    "I(center(z)^2)": {"z": FRAME["z"].mean()},
    "I(x - 2)": {"x": 2},
    "log(x + 1)": {"x": 0},
    "log(z + 2)": {"z": -1},
    "scale(log(w + 1))": {"w": math.exp(ROOT) - 1},
    "I(x * z)": {"x": 0},
    "I(x^2 * w)": {"x": 0},
    "I(2 * z * w)": {"z": 0},
    "I(x / (z + 5))": {"x": 0},
    "I(w * (a == 'p'))": {"w": 0},
    "poly(z, 2)": {"z": None},
    "poly(w, 2, raw=TRUE)": {"w": 0},
}
VARIABLES = [*ZEROS, *"xzaabbcc", "I(x > 2)", "I(z < 3)", "I(c == 'k')"]
MATRIX = [[1, 0.5], [-2, 0.5], [0, 3]]
CODINGS = ["treatment", "simple", "sum", "helmert", "helmert_forward", "difference", "poly"]


def odd_model(seed):
    draw = random.Random(seed)
    pool = draw.sample(VARIABLES, draw.randint(2, 4))
    terms = [draw.choice("::*/").join(draw.sample(pool, draw.randint(1, min(3, len(pool))))) for _ in range(3)]
    contrasts = {
        "a": draw.choice([*CODINGS, MATRIX]),
        "b": draw.choice(CODINGS),
        "c": draw.choice([*CODINGS, {"ends": {"k": 2, "m": -2}}]),
    }
    formula = f"y ~ {draw.choice('110')} + {' + '.join(terms[: draw.randint(1, 3)])}"
    return lmw.lm(formula, FRAME, contrasts=contrasts, reference={"a": draw.choice("pqr")})._fit


def rows_at(fit, points):
    source = {name: Numbers(name, np.array([point[name] for point in points], float)) for name in "xzw"}
    for name, levels in LEVELS.items():
        source[name] = Labels(name, np.array([levels.index(point[name]) for point in points]), tuple(levels))
    return Rows(fit.sample, source, slice(None), len(points))


def anywhere(draw, names="xzwabc"):
    return {name: draw.choice(LEVELS[name]) if name in LEVELS else draw.uniform(0.5, 4) for name in names}


def on_levels(fit, factor, weights, draw):
    """Weights on a factor's levels, as weights on settings of its columns."""
    points = [anywhere(draw) for _ in range(60)]
    levels = factor.of(rows_at(fit, points)).tolist()
    chosen = [points[levels.index(level)] for level in range(len(weights))]
    settings = [{name: point[name] for name in factor.variable.columns} for point in chosen]
    return [(weight, setting) for weight, setting in zip(weights, settings, strict=True) if weight]


def at_zero(variable):
    [setting] = {str(zero): zero for text, zero in ZEROS.items() if variable.key == key_of(text)}.values()
    [(name, value)] = setting.items()
    return [(1, setting)] if value is not None else [(1 / len(FRAME), {name: each}) for each in FRAME[name]]


def key_of(text):
    return written(text).key


def along_slope(fit, variable, draw):
    points = [anywhere(draw) for _ in range(30)]
    values = rows_at(fit, points).values(variable)
    ends = [{name: points[at][name] for name in variable.columns} for at in (values.argmax(), values.argmin())]
    return [(1 / np.ptp(values), ends[0]), (-1 / np.ptp(values), ends[1])]


def along_curve(fit, curve, positions, draw):
    """Fit the curve's parts to predictions at many points, and take the weight of the term's own part."""
    points = [anywhere(draw) for _ in range(40)]
    rows = rows_at(fit, points)

    def values(part):
        return part.matrix[part.factor.of(rows)].T if part.factor else np.atleast_2d(rows.values(part.variable))

    def columns(parts):
        return [np.prod(lines, axis=0) for lines in product(*map(values, parts))]

    own = np.prod([values(part)[positions.get(part.variable, 0)] for part in curve.parts], axis=0)
    rest = [line for line in columns(curve.parts) if not np.allclose(line, own)]
    rest = np.array([np.ones(len(own)), *rest, *(line for other in curve.others for line in columns(other))]).T
    apart = own - rest @ np.linalg.lstsq(rest, own, rcond=1e-10)[0]
    if np.linalg.norm(apart) < 1e-3:
        return None  # too nearly dependent for this check to be accurate
    settings = [{name: point[name] for name in curve.columns} for point in points]
    return list(zip(apart / (apart @ apart), settings, strict=True))


def carry_out(fit, claim, positions, held, draw):
    reading = claim.reading
    steps = [along_curve(fit, curve, positions, draw) for curve in reading.curves]
    steps += [along_slope(fit, variable, draw) for variable in reading.slopes]
    steps += [on_levels(fit, f, f.coding.comparisons[positions[f.variable]], draw) for f in reading.contrasts]
    steps += [on_levels(fit, f, np.eye(len(f.levels))[positions[f.variable]], draw) for f in reading.cells]
    steps += [on_levels(fit, factor, factor.coding.baseline, draw) for factor in reading.at_baseline]
    steps += [at_zero(variable) for variable in reading.zeroed]
    if None in steps or math.prod(map(len, steps)) > 3000:
        return None
    weights, points = [], []
    for choice in product(*steps):
        weights.append(math.prod(weight for weight, _ in choice))
        # A column that the claim neither sets nor holds equal is different at every point.
        points.append(anywhere(draw) | held | {name: value for _, setting in choice for name, value in setting.items()})
    return weights @ fit.design.matrix(rows_at(fit, points)).T


def check(fit, draw):
    """How many claims could be carried out."""
    checked = 0
    for column, claim in draw.sample(list(enumerate(claims(fit))), min(fit.design.width, 8)):
        if claim is None:
            continue
        reading = claim.reading
        is_comparison = reading.slopes or reading.curves or reading.contrasts or claim.minus
        labels = {variable.label: variable.columns for variable in fit.formula.variables}
        names = [name for label in reading.held for name in labels.get(label, [label])]
        # A mean must come out the same wherever the columns that it does not mention are.
        held = anywhere(draw, names) if is_comparison else anywhere(draw)
        # The same seed gives both sides the same settings of the columns that they share.
        combination = carry_out(fit, claim, claim.positions, held, random.Random(column))
        if combination is None:
            continue
        if claim.minus:
            combination -= carry_out(fit, claim, claim.minus, held, random.Random(column))
        where = (fit.formula, fit.design.names[column], meanings(fit)[column])
        assert combination @ fit.coefficients == pytest.approx(fit.estimates[column], rel=1e-5, abs=1e-6), where
        checked += 1
    return checked


@pytest.mark.parametrize("batch", range(4))
def test_claims_about_odd_models_are_true(batch):
    assert sum(check(odd_model(seed), random.Random(seed)) for seed in range(75 * batch, 75 * batch + 75)) > 200
