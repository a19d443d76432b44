import logging

import pytest

import lmwidgets as lmw
from tests.explorer.driver import Driver


@pytest.fixture(autouse=True)
def no_hidden_faults(caplog):
    """The explorer survives a fault in its own code, but logs it. No test may cause one."""
    yield
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]


@pytest.fixture
def drive(penguins):
    opened = []

    def open_explorer(source="mass ~ flipper + species", data=penguins, **options):
        opened.append(lmw.explore(source, data if isinstance(source, str) else None, **options))
        return Driver(opened[-1])

    yield open_explorer
    for explorer in opened:
        explorer.close()
