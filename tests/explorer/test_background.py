"""Background work, with threads and without."""

import random
import threading
import time

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.explorer import executor
from lmwidgets.explorer.executor import Executor, Job
from lmwidgets.work import checkpoint, current_token
from tests.explorer.driver import Driver


@pytest.fixture
def no_threads(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)


def test_without_threads_every_tab_gets_its_results(drive, request):
    threaded = drive().click("sex")
    expected = {tab: threaded.tab(tab).screen["root"] for tab in threaded.screen["root"]["tabs"]}
    request.getfixturevalue("no_threads")
    inline, action = drive(), ["predictor", "sex", True]
    inline.send(kind="peek", version=inline.screen["version"], actions=[action])
    assert inline.replies[0][0]["action"] == action
    inline.act(*action)
    assert {tab: inline.tab(tab).screen["root"] for tab in expected} == expected


def test_without_threads_a_search_ends_or_can_be_cancelled(drive, no_threads, monkeypatch):
    monkeypatch.setattr(executor, "_FIRST_TIME_SLICE", 0.001)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 35))).add_prefix("c")
    driver = drive("c0 ~ .", frame).tab("Select").click("Kind of search", "subsets").click("Run the search")
    for _ in range(3):
        driver.send(kind="poll", serial=driver.screen["serial"])
    driver.act(*driver.one(type="working", text="Searching…")["cancel"]).settle()
    assert "Searching…" not in driver.text()
    driver.click("Kind of search", "step").click("Run the search").settle()
    assert driver.click("Go to the end").formula == lmw.lm("c0 ~ .", frame).step().formula


def test_an_inline_job_gets_twice_the_time_at_each_step(no_threads, monkeypatch):
    clock, attempts = [0.0], []
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def work():
        attempts.append(0)
        for _ in range(15):
            clock[0] += 0.125
            checkpoint()
            attempts[-1] += 1

    runner = Executor()
    runner.assign([Job("work", work)])
    for _ in range(6):
        runner.step()
    assert attempts == [2, 4, 8, 15]
    assert current_token.get() is None


@pytest.mark.parametrize(("dtype", "seed"), [("float32", 0), ("float64", 1)])
def test_clicks_at_random_moments_of_background_work_are_answered(dtype, seed):
    numbers, chance = np.random.default_rng(seed), random.Random(seed)
    frame = pd.DataFrame(numbers.normal(size=(150_000, 6)).astype(dtype), columns=list("yabcde"))
    driver = Driver(lmw.explore("y ~ a + b + g", frame.assign(g=numbers.choice(list("pqr"), len(frame)))))
    answered = []

    def click_about():
        for _ in range(30):
            name = chance.choice("abcde")
            toggle = ["predictor", name, not driver.one(type="checkbox", label=name)["checked"]]
            driver.send(kind="poll", serial=driver.screen["serial"])
            if chance.random() < 0.3:
                driver.send(kind="peek", version=driver.screen["version"], actions=[toggle])
            time.sleep(chance.uniform(0, 0.02))
            tab = ["set", "tab", chance.choice(["Model", "Diagnostics", "ANOVA", "Data"])]
            answered.append(driver.act(*(toggle if chance.random() < 0.7 else tab)).error)
        driver.settle()

    # A deadlock must fail this test, not hang the suite.
    user = threading.Thread(target=click_about, daemon=True)
    user.start()
    user.join(120)
    assert answered == [""] * 30 and not driver.screen["pending"]
    driver.explorer.close()
