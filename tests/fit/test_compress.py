"""Every path through the compression must equal least squares on the whole model matrix."""

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.fit import compress, plan


def simulated(rows, **levels):
    rng = np.random.default_rng(rows)
    factors = {name: pd.Categorical(rng.permutation(rows) % count) for name, count in levels.items()}
    x, z, noise = rng.normal(size=(3, rows))
    return pd.DataFrame({"y": 50 + x + noise, "x": x + 20, "z": z, "w": rng.uniform(0.1, 4, rows), **factors})


def force(monkeypatch, absorbed, chunk):
    """Absorb just these factors, a few rows at a time, whatever would be quickest."""

    def cost(candidate, *_):
        return 1e12 * len({variable.name for variable in candidate.absorbed} ^ set(absorbed))

    monkeypatch.setattr(plan.Plan, "cost", cost)
    monkeypatch.setattr(plan.Plan, "chunk", lambda _: chunk)


def absorbed_by(model):
    return {variable.name for variable in compress.compressed(model._fit.design, model._fit.response).plan.absorbed}


def assert_equals_dense(model, frame, weighted=False):
    matrix, table = model.design_matrix(), model.coefficients()
    used = frame.loc[matrix.index]
    root = np.sqrt(used["w"].to_numpy()) if weighted else np.ones(len(used))
    scaled, kept = matrix.to_numpy() * root[:, None], table["estimate"].notna().to_numpy()
    assert kept.all() or kept.sum() == np.linalg.matrix_rank(scaled)
    beta, [rss], *_ = np.linalg.lstsq(scaled[:, kept], used["y"] * root)
    errors = np.linalg.norm(np.linalg.inv(np.linalg.qr(scaled[:, kept], "r")), axis=1)
    np.testing.assert_allclose(table["estimate"][kept], beta, rtol=1e-6, atol=1e-8)
    np.testing.assert_allclose(table["std_error"][kept], errors * (rss / (len(used) - kept.sum())) ** 0.5, rtol=1e-7)


@pytest.mark.parametrize("right", ["x + a + b", "a * x + b * z", "a * b * x", "0 + b:x + a", "b / a + poly(x, 2):a:z"])
@pytest.mark.parametrize("absorbed", ["", "a", "b", "ab"])
@pytest.mark.parametrize(("chunk", "weights"), [(1000, None), (130, "w"), (7, None)])
def test_any_plan_gives_the_dense_fit(monkeypatch, right, absorbed, chunk, weights):
    force(monkeypatch, absorbed, chunk)
    frame = simulated(300, a=4, b=3).sort_values(["a", "x"])
    model = lmw.lm(f"y ~ {right}", frame, weights=weights, contrasts={"a": "helmert"}, subset="z < 1.5")
    assert absorbed_by(model) == set(absorbed)
    assert_equals_dense(model, frame, bool(weights))


@pytest.mark.parametrize(
    "levels",
    [{"a": 127}, {"a": 128}, {"a": 255}, {"a": 256}, {"a": 85, "b": 3}, {"a": 128, "b": 2}, {"a": 181, "b": 180}],
)
def test_cell_numbers_do_not_overflow(monkeypatch, levels):
    force(monkeypatch, levels, 400)
    frame = simulated(900, **levels)
    assert_equals_dense(lmw.lm("y ~ x + " + " + ".join(levels), frame), frame)


def test_the_plan_chosen_for_many_rows_gives_the_dense_fit(monkeypatch):
    for module in (compress, plan):
        monkeypatch.setattr(module, "CHUNK_ELEMENTS", 2**10)
    frame = simulated(20_000, a=40, b=3)
    model = lmw.lm("y ~ a + b * x + z", frame)
    assert absorbed_by(model)
    assert_equals_dense(model, frame)


@pytest.mark.parametrize("absorbed", ["", "a", "ab"])
def test_smaller_models_reuse_the_compression(monkeypatch, absorbed):
    force(monkeypatch, absorbed, 100)
    frame = simulated(300, a=4, b=3)
    full = lmw.lm("y ~ a * b * x + z + poly(w, 2) * b", frame)
    monkeypatch.delattr(compress, "_compress")
    for right in ["1", "z + b", "x * b * a", "0 + b:a", "b * poly(w, 2)", "a:x"]:
        assert_equals_dense(full.update(f"y ~ {right}", contrasts={"b": "sum"}, reference={"a": 2}), frame)
    assert_equals_dense(full.update("y ~ a * x", merge={"a": {"low": [0, 1]}}), frame)


def test_a_compression_is_not_reused_for_what_it_lacks(monkeypatch):
    force(monkeypatch, "a", 100)
    frame = simulated(300, a=4, b=3)
    model = lmw.lm("y ~ a + x + z", frame)
    assert_equals_dense(model.update("y ~ a * x + z"), frame)
    assert_equals_dense(model.update(weights="w"), frame, weighted=True)
    assert_equals_dense(model.update(exclude=[5]), frame)


@pytest.mark.parametrize("absorbed", ["", "a"])
@pytest.mark.parametrize(("noise", "aliased"), [(0, 1), (1e-7, 0)])
@pytest.mark.parametrize("right", ["a + by_level", "by_level + a", "a + x + z + total"])
def test_only_exact_dependence_is_aliasing(monkeypatch, absorbed, right, noise, aliased):
    force(monkeypatch, absorbed, 64)
    frame = simulated(4000, a=12).sort_values(["a", "x"])
    frame["by_level"] = 1000 + np.sqrt(frame["a"].astype(float)) + noise * frame["w"]
    frame["total"] = 0.1 * frame["x"] + 0.3 * frame["z"] + noise * frame["w"]
    assert lmw.lm(f"y ~ {right}", frame).coefficients()["estimate"].isna().sum() == aliased
