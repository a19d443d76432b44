"""Clicks are applied once and in order, however their messages fare. Fetching ahead gives way to all else."""

import threading
import time

import pytest
from IPython.core.events import EventManager, available_events

from lmwidgets.explorer import channel, prefetch
from lmwidgets.work import checkpoint
from tests.explorer.driver import read

SEX, YEAR, UNDO = ["predictor", "sex", True], ["predictor", "year", True], ["undo"]


def send_clicks(driver, actions, draw=True, client="page"):
    driver.send(kind="act", client=client, numbers=list(range(1, len(actions) + 1)), actions=actions, draw=draw)


def guess(driver, action):
    driver.send(kind="peek", version=driver.screen["version"], actions=[action], isGuess=True)


def replies_of(driver):
    driver.explorer._channel._prefetcher.executor.wait()
    return [(reply["kind"], len(screens)) for reply, screens in driver.replies]


@pytest.fixture
def endless(monkeypatch):
    """Makes every prefetch run until it is stopped. The event is set once one has begun."""
    begun = threading.Event()

    def screen_after(*_):
        begun.set()
        while True:
            checkpoint()
            time.sleep(0.001)

    monkeypatch.setattr(channel.Channel, "_screen_after", screen_after)
    monkeypatch.setattr(prefetch, "_SECONDS_FOR_A_GUESS", 60)
    return begun


@pytest.mark.parametrize("arrivals", [[1, 2, 3], [3], [3, 3], [2, 1, 3, 2], [3, 2, 1, 3]])
def test_messages_may_be_lost_repeated_or_overtaken(drive, arrivals):
    driver = drive()
    for length in arrivals:
        send_clicks(driver, [SEX, YEAR, UNDO][:length])
    assert driver.formula == "mass ~ flipper + species + sex"
    assert (len(driver.state.past), len(driver.state.future)) == (1, 1)
    assert driver.screen["acknowledged"] == {"page": 3}


def test_two_pages_count_their_own_clicks(drive):
    driver = drive()
    send_clicks(driver, [SEX], client="one")
    send_clicks(driver, [YEAR], client="other")
    assert driver.formula == "mass ~ flipper + species + sex + year"


def test_clicks_reach_the_model_at_once_and_only_the_last_screen_is_drawn(drive):
    driver = drive()
    twin, clicks = drive(driver.explorer), [SEX, ["formula", "mass ~ wings"], YEAR]
    for length in (1, 2, 3):
        send_clicks(driver, clicks[:length], draw=False)
    assert driver.formula == twin.formula == "mass ~ flipper + species + sex + year"
    assert driver.screen["serial"] == twin.screen["serial"] == 1
    send_clicks(driver, clicks)
    assert driver.screen["serial"] == twin.screen["serial"] == 2
    assert driver.one(label="Formula")["value"] == twin.one(label="Formula")["value"] == driver.formula
    assert "wings" in driver.error


def test_a_reloaded_page_gets_the_screen_that_nobody_asked_for(drive):
    driver = drive()
    send_clicks(driver, [SEX, YEAR], draw=False)
    driver.send(kind="hello", request=1)
    assert driver.one(label="Formula")["value"] == "mass ~ flipper + species + sex + year"
    assert driver.replies == [({"kind": "hello", "request": 1, "serial": 2}, [])]


def test_another_explorer_that_an_observer_changes_is_drawn(drive):
    driver, other = drive(), drive("mass ~ 1")
    driver.explorer.observe(lambda change: setattr(other.explorer, "model", change["new"]), "model")
    send_clicks(driver, [SEX], draw=False)
    assert other.one(label="Formula")["value"] == "mass ~ flipper + species + sex"


def test_a_guess_is_the_screen_of_the_click(drive):
    driver = drive()
    guess(driver, SEX)
    assert replies_of(driver) == [("peek", 1)]
    [(_, [screen])] = driver.replies
    assert read(screen)["root"] == driver.act(*SEX).screen["root"]


@pytest.mark.parametrize("budget", ["_BYTES_FOR_A_STATE", "_SECONDS_FOR_A_STATE"])
def test_each_state_has_a_budget_for_guesses_but_not_for_the_pointer(drive, monkeypatch, budget):
    monkeypatch.setattr(prefetch, budget, 1e-9)
    driver = drive()
    for action in (SEX, YEAR):
        guess(driver, action)
        replies_of(driver)
    driver.send(kind="peek", version=driver.screen["version"], actions=[YEAR])
    replies_of(driver)
    guess(driver.act(*SEX), YEAR)
    assert replies_of(driver) == [("peek", 1), ("enough", 0), ("peek", 1), ("peek", 1)]


def test_a_slow_guess_is_given_up(drive, endless, monkeypatch):
    monkeypatch.setattr(prefetch, "_SECONDS_FOR_A_GUESS", 0.01)
    driver = drive()
    guess(driver, SEX)
    assert replies_of(driver) == [("peek", 0)]


def test_a_guess_gives_way_to_a_click(drive, endless):
    driver = drive()
    guess(driver, SEX)
    assert endless.wait(30)
    assert driver.act(*YEAR).formula == "mass ~ flipper + species + year"
    assert replies_of(driver) == []


def test_a_guess_gives_way_to_a_cell(drive, endless, monkeypatch):
    class Shell:
        events = EventManager(None, available_events)

    monkeypatch.setattr(prefetch, "get_ipython", Shell)
    driver = drive()
    guess(driver, SEX)
    assert endless.wait(30)
    Shell.events.trigger("pre_run_cell", None)
    assert replies_of(driver) == [("interrupted", 0)]
