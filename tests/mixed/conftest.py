import pytest

from tests.mixed.cases import make_frame


@pytest.fixture
def frame():
    return make_frame()
