import json
from pathlib import Path

import pytest

import lmwidgets as lmw
from lmwidgets.fit import orthonormal
from lmwidgets.fit.sample import Sample

JUDGED = json.loads(Path(__file__).with_name("judging.json").read_text())


@pytest.fixture(params=[(name, chunk) for name in JUDGED for chunk in (1000, 83)], ids=str)
def judged(request, penguins, monkeypatch):
    """A model and what judging.R says of it. Its rows are read at once, or in chunks of which the last has one row."""
    name, chunk = request.param
    chunks = Sample.chunks

    def small_chunks(sample, size=chunk, starts=None):
        return chunks(sample, size if starts else min(size, chunk), starts)

    monkeypatch.setattr(Sample, "chunks", small_chunks)
    monkeypatch.setattr(orthonormal, "CHUNK", chunk)
    answers = JUDGED[name]
    return lmw.lm(answers["formula"], penguins.dropna(), weights=answers["weights"]), answers
