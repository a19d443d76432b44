import pytest
from hypothesis import HealthCheck, settings

import lmwidgets as lmw

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def penguins():
    return lmw.datasets.penguins()
