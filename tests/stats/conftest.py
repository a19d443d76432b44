import json
from pathlib import Path

import pytest

import lmwidgets as lmw
from lmwidgets.fit.fit import Fit

JUDGED = json.loads(Path(__file__).with_name("judging.json").read_text())


@pytest.fixture(params=[(name, chunk) for name in JUDGED for chunk in (1000, 83)], ids=str)
def judged(request, penguins, monkeypatch):
    """A model and what judging.R says of it. Its rows are read at once, or in chunks of which the last has one row."""
    name, chunk = request.param
    monkeypatch.setattr(Fit, "chunk", chunk)
    answers = JUDGED[name]
    return lmw.lm(answers["formula"], penguins.dropna(), weights=answers["weights"]), answers
