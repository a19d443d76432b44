"""Sparse elimination of crossed factors gives the numbers of the QR, which never squares a column."""

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.fit import compress, solve


@pytest.fixture(scope="module")
def panel():
    random, rows = np.random.default_rng(3), 4000
    a, b = random.integers(300, size=rows), random.integers(250, size=rows)
    frame = pd.DataFrame({"a": a, "b": b, "outer": a // 3, "c": random.integers(3, size=rows)})
    frame["apart"] = b // 2 * 2 + a % 2  # two sets of levels that share no row
    frame = frame.astype("category")
    frame["x"], frame["w"] = random.normal(size=rows), random.uniform(0.1, 9, size=rows)
    frame["far"], frame["of_b"] = 1e9 + random.normal(size=rows), np.sin(b) * 1e3
    return frame.assign(y=frame["x"] + a / 100 + np.cos(b) + random.normal(size=rows))


def by_qr(monkeypatch, formula, frame, **options):
    with monkeypatch.context() as patch:
        patch.setattr(compress, "_compress_quickest", compress._compress)
        patch.setattr(solve, "_WIDE", np.inf)
        return lmw.lm(formula, frame, **options)


def assert_same(model, expected):
    columns = ["estimate", "std_error"]
    np.testing.assert_allclose(model.coefficients()[columns], expected.coefficients()[columns], rtol=1e-7, atol=1e-9)
    np.testing.assert_allclose(model.fit_stats(), expected.fit_stats(), rtol=1e-9)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + a + b", {}),
        ("y ~ a + b + c + c:x + far", {"weights": "w", "contrasts": {"b": "sum"}}),
        ("y ~ 0 + a + b", {}),
        ("y ~ a + b + x", {"cov": "HC1"}),
        ("y ~ a + b + of_b + x", {"weights": "w"}),
        ("y ~ of_b + outer + a + b", {"weights": "w"}),
        ("y ~ outer + a + x", {"weights": "w"}),
        ("y ~ a + apart + x", {}),
        ("y ~ a + c:outer + x", {}),
    ],
)
@pytest.mark.parametrize("held", [compress.HELD_ELEMENTS, 30_000], ids=["at once", "in chunks"])
def test_it_equals_the_qr(panel, monkeypatch, formula, options, held):
    expected = by_qr(monkeypatch, formula, panel, **options)
    monkeypatch.setattr(compress, "HELD_ELEMENTS", held)
    monkeypatch.setattr(compress, "_compress", None)
    assert_same(lmw.lm(formula, panel, **options), expected)


def test_levels_that_hang_by_a_thread_go_to_the_qr(panel, monkeypatch):
    link = panel.iloc[:1].assign(apart=panel["apart"].iloc[0] ^ 1, w=1e-6)
    frame = pd.concat([panel, link], ignore_index=True).astype({"apart": "category"})
    model = lmw.lm("y ~ a + apart", frame, weights="w")
    assert model.coefficients()["estimate"].notna().all()
    assert_same(model, by_qr(monkeypatch, "y ~ a + apart", frame, weights="w"))


def test_a_wide_model_with_nearly_dependent_columns_keeps_its_digits(panel, monkeypatch):
    frame = panel.assign(near=panel["x"] + 1e-6 * panel["w"])
    formula = "y ~ x + near + a + b"
    assert_same(lmw.lm(formula, frame), by_qr(monkeypatch, formula, frame))
