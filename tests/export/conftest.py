import os
import shutil
import subprocess

import pytest

from tests.export.cases import make_frame

R_PACKAGES = ("MASS", "sandwich", "lmtest", "clubSandwich")


@pytest.fixture
def frame():
    return make_frame()


@pytest.fixture(scope="session")
def rscript():
    missing = pytest.fail if os.environ.get("LMWIDGETS_REQUIRE_TOOLS") else pytest.skip
    if not shutil.which("Rscript"):
        missing("Rscript is not installed")
    loading = "; ".join(f"library({package})" for package in R_PACKAGES)
    if subprocess.run(["Rscript", "--vanilla", "-e", loading], capture_output=True).returncode:
        missing(f"R lacks one of {R_PACKAGES}")
