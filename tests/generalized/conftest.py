from pathlib import Path

import pandas as pd
import pytest

from tests.export.conftest import rscript  # noqa: F401


@pytest.fixture
def survey():
    """Simulated, with a response for every family."""
    return pd.read_csv(Path(__file__).with_name("survey.csv"))
