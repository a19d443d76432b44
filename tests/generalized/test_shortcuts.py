"""Cross-products, thinned starts and chord steps only save time: QR steps on all rows must give the same fit."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lmwidgets as lmw
from lmwidgets.fit.recoding import has_all_margins, recoding
from lmwidgets.generalized import model_matrix, newton, optimum, theta
from lmwidgets.generalized.families.negative_binomial import NegativeBinomial
from lmwidgets.generalized.links.log import LOG

FAMILIES = [
    ("hit", "binomial", "logit"),
    ("hit", "binomial", "cloglog"),
    ("count", "poisson", None),
    ("count", "negative_binomial", None),
    ("cost", "gamma", "log"),
]
CHANGES = [
    {"reference": {"g": "c"}},
    {"contrasts": {"g": "helmert", "h": "sum"}},
    {"levels": {"g": ["c", "a", "b"]}, "contrasts": {"g": "poly"}},
]


def sorted_rows(rows):
    """In order of a skewed column, with a far origin and a rare level: all that a sample of the rows may miss."""
    random = np.random.default_rng(0)
    x, year = np.sort(random.lognormal(0, 0.5, rows)), random.integers(2000, 2020, rows)
    g, h = random.choice(list("abc"), rows, p=[0.6, 0.38, 0.02]), random.choice(["up", "down"], rows)
    linear = 0.5 * x - 0.04 * (year - 2000) + 0.4 * (g == "b") - 0.5 * (h == "up")
    cost = random.gamma(3, np.exp(linear) / 3)
    hit, weight = (random.logistic(size=rows) < linear).astype(int), random.integers(1, 4, rows)
    return pd.DataFrame(
        {"x": x, "year": year, "g": g, "h": h, "w": weight, "hit": hit, "cost": cost, "count": random.poisson(cost)}
    )


def without_shortcuts(monkeypatch):
    for module in (newton, optimum, theta):
        monkeypatch.setattr(module, "matrix_for", lambda problem: None)
    monkeypatch.setattr(optimum, "head_start", lambda *arguments: None)


def numbers(model):
    return [*model.coefficients()[["estimate", "std_error"]].to_numpy().ravel(), *model.fit_stats()]


@pytest.mark.parametrize(("response", "family", "link"), FAMILIES)
@pytest.mark.parametrize(("rows", "is_kept"), [(2_000, True), (40_000, True), (40_000, False)])
def test_the_quick_way_gives_the_fit_of_the_safe_one(response, family, link, rows, is_kept, monkeypatch):
    def fit():
        return lmw.glm(f"{response} ~ x * h + year + g + offset(x / 9)", sorted_rows(rows), family, link, weights="w")

    with monkeypatch.context() as patch:
        patch.setattr(optimum, "by_compression", None)  # so that the quick way is known to have served
        if not is_kept:
            patch.setattr(model_matrix, "_KEPT_ELEMENTS", 0)
        quick = fit()
        results = [numbers(quick), *(numbers(quick.update(**change)) for change in CHANGES)]
    without_shortcuts(monkeypatch)
    safe = fit()
    for result, change in zip(results, [{}, *CHANGES], strict=True):
        assert result == approx(numbers(safe.update(**change)), rel=1e-6, abs=1e-9)


def test_an_intercept_that_is_held_does_not_move_with_a_far_column(monkeypatch):
    def intervals():
        table = lmw.glm("hit ~ year + x", sorted_rows(500), "binomial").coefficients(interval="profile")
        return table[["conf_low", "conf_high"]].to_numpy()

    quick = intervals()
    without_shortcuts(monkeypatch)
    assert quick == approx(intervals(), rel=1e-6)


@pytest.mark.parametrize("terms", ["g + x", "g * h", "x * g * h", "g * poly(x, 2) + h", "h + g + x + x:g + x:year"])
@pytest.mark.parametrize("change", CHANGES)
def test_recoding_gives_the_new_model_matrix(terms, change):
    old = lmw.lm(f"cost ~ {terms}", sorted_rows(600), contrasts={"g": "sum"})
    new = old.update(**change)
    assert has_all_margins(old._fit.design)
    recoded = old.design_matrix().to_numpy() @ recoding(old._fit.design, new._fit.design)
    assert recoded == approx(new.design_matrix().to_numpy(), abs=1e-9)


@pytest.mark.parametrize("terms", ["g:h", "g / x", "0 + g + x", "h + h:g"])
def test_a_model_without_its_margins_is_recoded_too(terms):
    frame = sorted_rows(2_000)
    recoded = lmw.glm(f"hit ~ {terms}", frame, "binomial").update(reference={"g": "c"})
    fresh = lmw.glm(f"hit ~ {terms}", frame, "binomial", reference={"g": "c"})
    assert numbers(recoded) == approx(numbers(fresh), rel=1e-6, nan_ok=True)


def far_rows(seed, rows=17_000):
    """A skewed x with a slope for each level, one of them rare: a straight line is wild at the farthest rows."""
    random = np.random.default_rng(seed)
    x, g = random.lognormal(0, 1.2, rows), random.choice(list("abc"), rows, p=[0.6, 0.39, 0.01])
    mean = np.exp(4 * np.tanh(x / 3) - 2)
    return pd.DataFrame(
        {
            "x": x,
            "g": g,
            "hit": (random.random(rows) < mean / (4 + mean)).astype(int),
            "count": random.poisson(random.gamma(2, 2 * mean)),
            "level": mean * random.normal(1, 0.2, rows),
        }
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("response", "family", "link"),
    [("hit", "binomial", "cloglog"), ("count", "negative_binomial", None), ("level", "gaussian", "log")],
)
def test_a_wild_start_neither_stalls_nor_stops_early(seed, response, family, link, monkeypatch):
    def fit():
        return numbers(lmw.glm(f"{response} ~ x * g", far_rows(seed), family, link))

    quick = fit()
    monkeypatch.setattr(optimum, "head_start", lambda *arguments: np.array([0, 0.2, 0, 0, 0, 0]))
    assert fit() == approx(quick, rel=1e-5)
    without_shortcuts(monkeypatch)
    assert fit() == approx(quick, rel=1e-5)


def test_the_negative_binomial_deviance_keeps_its_digits_at_a_huge_mean():
    counts, means, family = np.array([0.0, 3.0]), np.array([1e20, 1e20]), NegativeBinomial(2.0)
    deviances = family.deviances(counts, family.moments(LOG, counts, np.log(means)))
    assert deviances == approx([4 * np.log(1e20 / 2), 6 * np.log(3 / 1e20) + 10 * np.log(1e20 / 5)], rel=1e-12)


@pytest.mark.parametrize("slope", [-0.3, 0.05, 0.1])
@pytest.mark.parametrize(("family", "link"), [("binomial", "cloglog"), ("binomial", "logit"), ("gamma", "log")])
def test_the_intercept_of_the_last_model_is_no_start_once_a_far_column_has_gone(slope, family, link):
    random, rows = np.random.default_rng(0), 20_000
    frame = pd.DataFrame({"year": random.integers(2000, 2021, rows), "z": random.normal(size=rows)})
    linear = slope * (frame.year - 2010) + 0.3 * frame.z - 1
    frame["y"] = random.gamma(2, np.exp(linear)) if family == "gamma" else (random.logistic(size=rows) < linear) * 1
    dropped = lmw.glm("y ~ year + z", frame, family, link).update("y ~ z")
    assert numbers(dropped) == approx(numbers(lmw.glm("y ~ z", frame, family, link)), rel=1e-6)
