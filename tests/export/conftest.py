import os
import shutil

import pytest

from tests.export.cases import make_frame


@pytest.fixture
def frame():
    return make_frame()


@pytest.fixture(scope="session")
def rscript():
    if not shutil.which("Rscript"):
        (pytest.fail if os.environ.get("LMWIDGETS_REQUIRE_TOOLS") else pytest.skip)("Rscript is not installed")
