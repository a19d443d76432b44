"""Start-up, in a new interpreter"""

import subprocess
import sys

from benchmarks.common import Result, median_ms

OURS = "import lmwidgets as lmw; lmw.lm('mass ~ flipper + species', lmw.datasets.penguins()).coefficients()"
THEIRS = "import statsmodels.formula.api"


def measure():
    ours, theirs = (
        median_ms(lambda c=code: subprocess.run([sys.executable, "-c", c], check=True)) for code in (OURS, THEIRS)
    )
    yield Result("import and a first fit", ours, THEIRS, theirs, within=1)
