"""Models that between them say everything that a Spec can."""

from decimal import Decimal

import numpy as np
import pandas as pd

import lmwidgets as lmw
from lmwidgets.spec.coding import CODINGS
from lmwidgets.spec.tokens import quote, quote_name

ROWS = 90
AWKWARD = [
    "class", "C", "I", "np", "Q", "Sum", "Treatment", "Intercept", "data", "df", "d", "X", "scale", "if", "TRUE", "a b",
    "it's", 'say "hi"', "tick`s", "back\\slash", "two\nlines", "<img src=x onerror=alert(1)>", "$a_b$", "50%", "größe",
    "µm", "2nd", "a:b", "log(x)", "...", "x.1", "{x}", "a ~ b", "#1", "NA", "');raise SystemExit('",
]  # fmt: skip


def make_frame():
    rng = np.random.default_rng(7)

    def pick(*values):
        return rng.permutation(np.resize(np.array(values, dtype=object), ROWS))

    x, z = rng.uniform(1, 9, ROWS).round(3), rng.normal(size=ROWS).round(3)
    start = 1.7e9 + rng.uniform(0, 1e6, ROWS)
    span = rng.uniform(1, 9, ROWS)
    frame = pd.DataFrame(
        {
            "y": (x + z + rng.normal(size=ROWS) + 9).round(3),
            "x": x,
            "z": z,
            "total": x + z,
            "g": pick("a", "b", "c"),
            "h": pick("low", "High"),
            "four": pick("p", "q", "r", "s"),
            "many": pick(*"abcdefghijklmno"),
            "dose": pick(1, 2, 10).astype(int),
            "flag": pick(True, False).astype(bool),
            "maybe": pd.array(pick(True, False, True, None), dtype="boolean"),
            "w": pick(0, 0.5, 1, 2, 3).astype(float),
            "gappy": np.where(rng.random(ROWS) < 0.15, np.nan, rng.normal(size=ROWS)),
            "holes": pick("u", "v", "w", None),
            "spaced": pick("a", " a", "b ", "c", "", " ", "\u00a0c", "e\u0301", "é"),
            "region": pick("NA", "EU", "AS"),
            "ordered": pd.Categorical(pick("lo", "mid", "hi"), ["lo", "unused", "mid", "hi"], ordered=True),
            "coded": pd.Categorical(pick(3, 1, 20).astype(int), [20, 3, 1]),
            "nullable": pd.array(pick("k", "l", "m", None), dtype="string"),
            "counts": pd.array(pick(1, 5, 7, 8, None), dtype="Int64"),
            "small": rng.integers(20, 120, ROWS).astype(np.int8),
            "large": rng.integers(10**5, 4 * 10**6, ROWS),
            "single": pick(0.1, 0.7, 1.3, 2.9).astype(np.float32),
            "objects": [Decimal(str(value)) for value in rng.normal(size=ROWS).round(2)],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(pick(0, 31, 90, 200).astype(int), "D"),
            "moment": pd.Timestamp("2024-03-01", tz="Europe/Oslo") + pd.to_timedelta(rng.integers(1e7, size=ROWS), "s"),
            "month": pd.PeriodIndex(pick("2023-01", "2023-07", "2024-02"), freq="M"),
            "wait": pd.to_timedelta(rng.integers(-(10**5), 10**6, ROWS), "s"),
            "year": rng.integers(1990, 2025, ROWS),
            "huge": rng.normal(size=ROWS) * 1e14,
            "tiny": rng.normal(size=ROWS) * 1e-8,
            "utm": 6.5e6 + rng.normal(size=ROWS) / 10,
            "start": start,
            "end": start + span * 1e4,
            "span": span * 1e4,
        }
    )
    frame["nested"] = frame["four"].map({"p": "pq", "q": "pq", "r": "rs", "s": "rs"})
    frame["x32"], frame["z32"] = x.astype(np.float32), z.astype(np.float32)
    frame["total32"] = frame["x32"] + frame["z32"]
    frame["mg"] = frame["dose"].map("{} mg".format)
    frame["lone"] = ["only", *frame["g"][1:]]
    return frame


CODINGS_OF_TEXT = [coding for coding in CODINGS if coding != "poly_values"]
MATRIX = [[1, 0.5], [-1, 0.5], [0, -1]]
EMPTY_CELL = "not (g == 'a' and h == 'low')"
SPECS = [
    *[(f"y ~ {right}", {"contrasts": {"four": coding}, "reference": {"four": "q"}})
      for coding in CODINGS_OF_TEXT for right in ("x * four", "0 + four + x", "four + four:x", "x:four + four:h")],
    ("y ~ ns(x, df=3) * g + gappy", {"subset": "z > -1", "weights": "w"}),
    ("y ~ bs(year, df=5) + ns(moment, df=2) + ns(small, df=2)", {"cov": "HC3"}),
    ("y ~ ns(x, df=2) + x + g * h", {"subset": EMPTY_CELL}),
    ("log(y) ~ g + offset(log(x))", {}),
    ("y ~ x + offset(gappy) + offset(2 * z - small)", {"weights": "w", "cluster": "many"}),
    ("y ~ 0 + g + offset(flag) + offset(x > 3) + offset(scale(counts))", {}),
    ("flag ~ g * h + offset(z / 10)", {"subset": EMPTY_CELL}),
    ("y ~ offset(maybe)", {}),
    ("y ~ many", {"contrasts": {"many": "poly"}}),
    ("y ~ g * x", {"contrasts": {"g": MATRIX}}),
    ("y ~ g", {"contrasts": {"g": pd.DataFrame(MATRIX, columns=["a vs b", 'the "rest"'])}}),
    ("y ~ g", {"contrasts": {"g": pd.DataFrame(MATRIX, index=["c", "a", "b"])}}),
    ("y ~ four", {"contrasts": {"four": [1, -1, 0, 0]}}),
    ("y ~ four + h", {"contrasts": {"four": {"p-q": {"p": 1, "q": -1}}, "h": "simple"}}),
    ("y ~ four", {"levels": {"four": ["s", "p"]}, "contrasts": {"four": "difference"}}),
    ("y ~ four * x", {"merge": {"four": {"p or s": ["p", "s"]}}, "reference": {"four": "r"}}),
    ("y ~ factor(dose)", {"merge": {"dose": {"low": [1, 2]}}}),
    ("y ~ dose + factor(dose):x", {"reference": {"dose": 10}}),
    ("y ~ factor(dose) + flag", {"reference": {"dose": 2, "flag": True}}),
    ("y ~ I(x > 4) * z + factor(dose %% 2)", {"contrasts": {"I(x > 4)": "sum"}}),
    ("y ~ x", {"reference": {"g": "b"}, "contrasts": {"four": "sum"}, "levels": {"h": ["low"]},
               "merge": {"many": {"ab": ["a", "b"]}}}),
    *[(formula, {}) for formula in (
        "y ~ 1", "y ~ 0 + x", "y ~ g:h", "y ~ 0 + g:h", "y ~ 0 + x + x:g", "y ~ 0 + x:g + x:h", "y ~ x:g + g:h",
        "y ~ g / h", "y ~ z:x + g * h + x", "y ~ x + g:h:z", "log(y) ~ sqrt(x) + abs(z) + exp(-z) + I(-x^2 / 2)",
        "y ~ I(2 * x %% 3) + I((x + z)^2) + I(2^-z)", "scale(y) ~ scale(x) * center(z) + gappy",
        "y ~ poly(x, 3) * h + gappy", "y ~ poly(x, 2, raw=TRUE) + poly(z, 1)", "y ~ poly(x, 2):poly(z, 2)",
        "flag ~ x", "maybe ~ x", "I(y > 14) ~ x", "y ~ flag * x + maybe", "y ~ I(flag + maybe) + I((x > 3) * z)",
        "y ~ I(holes == 'u') + I(g in ['a', 'b'])", "y ~ holes + spaced", "y ~ region + ordered + coded",
        "y ~ nullable + counts", "y ~ factor(counts) + factor(single)", "y ~ I(small * small) + small:single",
        "y ~ I(large * large) + objects", "y ~ I(large^3)", "y ~ I(dose^-1)", "y ~ day + moment + wait + month",
        "y ~ factor(day)", "y ~ x + z + total + g", "y ~ nested + four", "y ~ four + nested + x", "y ~ g + factor(g)",
        "y ~ x32 + z32 + total32 + g", "y ~ start + end + span", "y ~ huge + tiny + x", "y ~ utm + x",
        "y ~ year + I(year^2) + I(year^3)",
    )],
    *[("y ~ x + four", {"subset": subset}) for subset in (
        "four != 'p'", "holes != 'u'", "holes not in ['u']", "not (gappy > 0 or maybe)", "maybe", "not flag",
        "2 < x <= 8 and g in ['a', 'b']", "day >= '2024-02-01'", "single != 0.1", "single > 0.7", "spaced != 'a'",
        "not is.na(holes)", "scale(gappy) > -1", "not log(z) > 0", "coded != 3", "nullable != 'k'", "counts != 5",
        "flag == 'True'", "(gappy > 0) + (x > 5) < 2", "holes != spaced", "ordered != 'lo'", "region == 'NA'",
    )],
    ("y ~ ordered + poly(x, 2)", {"subset": "ordered != 'lo'"}),
    ("y ~ g * h", {"subset": EMPTY_CELL}),
    ("y ~ g * h + poly(x, 2)", {"subset": EMPTY_CELL, "contrasts": {"g": "helmert"}, "weights": "w", "cov": "HC1"}),
    ("y ~ scale(x)", {"subset": np.arange(ROWS) % 7 < 3, "exclude_positions": [0, 8]}),
    ("y ~ x", {"subset": "scale(z) < 1", "exclude_positions": [0, 1, 2, 3, 40]}),
    ("y ~ x", {"exclude": [3, 5]}),
    ("y ~ center(x)", {"complete": ["gappy", "holes"]}),
    ("y ~ scale(x) + g", {"weights": "w"}),
    ("y ~ x + gappy", {"weights": "counts"}),
    ("y ~ x", {"weights": "flag"}),
    *[("y ~ x + g", {"cov": cov, "weights": "w"}) for cov in ("HC0", "HC1", "HC2", "HC3")],
    *[("y ~ gappy + g", {"cluster": "many", "cov": cov}) for cov in ("HC0", "HC1", "CR2")],
    *[(formula, {"cluster": "four", "cov": cov, **weights})
      for formula in ("y ~ x + four", "y ~ x + I(four == 'p') * z")
      for cov in ("HC1", "CR2") for weights in ({}, {"weights": "w"})],
    *[("y ~ x + lone", {"cov": cov, "weights": "x"}) for cov in ("HC1", "HC2", "HC3")],
    ("y ~ x + g", {"cluster": "many", "weights": "large"}),
    *[("I(y * (g != 'a') + 1) ~ g", options) for options in ({"cov": "HC3"}, {"cluster": "many"})],
    ("y ~ mg * x", {}),
    ("y ~ mg", {"contrasts": {"mg": "helmert"}}),
    ("y ~ factor(dose)", {"contrasts": {"dose": "poly_values"}, "levels": {"dose": [2, 10, 1]}}),
    ("y ~ x + holes", {"cluster": "spaced", "weights": "w"}),
    ("y ~ huge + tiny + x", {"cov": "HC3", "weights": "w"}),
]  # fmt: skip


def _awkward(frame):
    for name in AWKWARD:
        data = frame[["y", "z", "g", "h"]].assign(x=frame["x"], w=frame["w"])
        data["h"] = data["h"].map({"low": name, "High": "plain"})
        column, subset = quote_name(name), f"h in ['plain', {quote(name, chr(39))}] and x < 8"
        options = {"subset": subset, "reference": {"h": name}, "contrasts": {"g": "sum"}}
        formula = f"log(y) ~ {column} + I({column}^2) + scale(x) + g + h"
        yield f"number {name}", formula, data.rename(columns={"z": name}), options
        options = {"contrasts": {name: "sum"}, "reference": {"h": "plain"}}
        yield f"factor {name}", f"y ~ {column} * log(x) + h", data.rename(columns={"g": name}), options


def all_cases():
    """The name, model and frame of each."""
    frame = make_frame()
    few = frame[["y", "x", "g", "z"]]
    cases = [(f"{at} {formula}", formula, frame, options) for at, (formula, options) in enumerate(SPECS)]
    cases += [
        *_awkward(frame),
        ("number headers", "`0` ~ `1` + `2`", few.set_axis(range(4), axis=1), {}),
        ("spaced headers", "y ~ x + g", few.set_axis([" y", "x ", " g ", "z"], axis=1), {}),
        ("blank header", "y ~ x + g", few.set_axis(["y", "x", "g", ""], axis=1), {}),
        ("repeated header", "y ~ x", few.set_axis(["y", "x", "g", "g"], axis=1), {}),
        ("unused helper", "y ~ log(x) + I(x^2)", few.set_axis(["y", "x", "np", "I"], axis=1), {}),
        ("repeated index", "y ~ poly(x, 2) + g", few.set_axis([0, 1] * 45), {"exclude_positions": [4], "weights": "x"}),
        ("one column", "y ~ 1", few[["y"]], {"exclude": [1]}),
    ]
    return [(name, lmw.lm(formula, data, **options), data) for name, formula, data, options in cases]
