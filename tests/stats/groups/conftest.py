import json
from pathlib import Path

import numpy as np
import pytest

ANSWERS = json.loads(Path(__file__).with_name("answers.json").read_text())


@pytest.fixture
def birds(penguins):
    return penguins.dropna()


@pytest.fixture
def agrees_with_r():
    """Compares a table with one of the answers that answers.R writes."""

    def check(table, name, rtol=1e-7, atol=0):
        for column, values in ANSWERS[name].items():
            np.testing.assert_allclose(table[column], np.array(values, dtype=float), rtol, atol, err_msg=column)

    return check
