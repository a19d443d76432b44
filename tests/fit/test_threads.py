import threading

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets import parallel
from lmwidgets.fit.plan import Plan
from lmwidgets.work import CancellationToken, Cancelled, checkpoint, current_token


@pytest.fixture(autouse=True)
def three_threads_and_short_chunks(monkeypatch):
    monkeypatch.setattr(parallel, "_MOST_THREADS", 3)
    monkeypatch.setattr(Plan, "chunk", lambda _: 100)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(size=(20_050, 2)), columns=["x", "y"])
    return numbers.assign(g=np.sort(rng.choice(list("abc"), len(numbers))), w=rng.uniform(1, 2, len(numbers)))


def test_shares_of_the_rows_add_up_to_the_whole_fit(frame):
    model = lmw.lm("y ~ x * g", frame, weights="w", cov="HC0")
    root = np.sqrt(frame["w"].to_numpy())
    matrix, response = model.design_matrix().to_numpy() * root[:, None], frame["y"].to_numpy() * root
    inverse = np.linalg.pinv(matrix)
    estimates = inverse @ response
    errors = np.linalg.norm(inverse * (response - matrix @ estimates), axis=1)
    np.testing.assert_allclose(model.coefficients()[["estimate", "std_error"]].T, [estimates, errors], rtol=1e-9)


@pytest.mark.parametrize("row", [150, 250, 350])
def test_a_row_with_leverage_one_is_seen_in_any_share(frame, row):
    frame.loc[row, "g"] = "alone"
    errors = lmw.lm("y ~ x + g", frame, cov="HC3").coefficients()["std_error"]
    assert list(errors.index[errors.isna()]) == ["g[T.alone]"]


@pytest.mark.parametrize("failing", [0, 1, 2])
def test_a_refusal_comes_out_of_any_share(failing):
    def work(items):
        if failing in items:
            raise lmw.ModelError(f"item {failing}")

    with pytest.raises(lmw.ModelError, match=f"item {failing}"):
        parallel.in_shares(work, range(9), threads=3)


def test_every_share_sees_that_the_work_is_abandoned():
    def is_stopped(_):
        try:
            checkpoint()
        except Cancelled:
            return True
        return False

    outer = current_token.set(CancellationToken(cancelled=True))
    try:
        assert parallel.in_shares(is_stopped, range(9), threads=3) == [True] * 3
    finally:
        current_token.reset(outer)


def test_without_threads_one_share_has_everything(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert parallel.in_shares(list, range(5), threads=3) == [[0, 1, 2, 3, 4]]
