from itertools import combinations

import numpy as np
import pandas as pd
import pytest


def _simulate(seed=0, rows=80):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 5)) + random.normal(size=(rows, 1)), columns=list("abcde"))
    frame["g"] = random.permutation(np.resize(list("pqr"), rows))
    frame["h"] = random.permutation(np.resize(list("uv"), rows))
    frame["w"] = random.uniform(0.3, 3, rows)
    frame["total"] = frame.a + frame.b
    frame["gappy"] = np.where(np.arange(rows) % 7, random.normal(size=rows), np.nan)
    frame["site"] = np.arange(rows) % 12
    effects = random.choice([0, 0.3, 1], 5)
    parts = [frame.a, frame.b, frame.c, frame.g == "q", frame.a * (frame.h == "u")]
    frame["y"] = sum(effect * part for effect, part in zip(effects, parts, strict=True)) + random.normal(size=rows)
    return frame


def _refit(model, terms):
    constant = "1" if model._fit.formula.intercept else "0"
    return model.update(". ~ " + " + ".join([constant, *terms]))


def _every_submodel(model, keep=()):
    """Each sub-model that respects marginality, fitted from its formula."""
    parts = {term: set(term.split(":")) for term in model.terms}
    return {
        terms: _refit(model, terms).fit_stats()
        for size in range(not model._fit.formula.intercept, len(parts) + 1)
        for terms in combinations(parts, size)
        if set(keep) <= set(terms) and all(m in terms for term in terms for m in parts if parts[m] < parts[term])
    }


@pytest.fixture(scope="session")
def simulate():
    return _simulate


@pytest.fixture(scope="session")
def refit():
    return _refit


@pytest.fixture(scope="session")
def every_submodel():
    return _every_submodel


@pytest.fixture
def frame():
    return _simulate(3)
