"""Runs the exported Python and R of every conformance case, and compares their coefficients with the model's.

python .ci/check_exported_code.py CONFORMANCE_FOLDER
"""

import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import lmwidgets as lmw

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.export.running import R_READER, check_python, check_r, run_r

OPTIONS = ("subset", "exclude", "weights", "reference", "contrasts")


def main(folder: Path) -> int:
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    checks: dict[str, Callable[[], None]] = {}
    models = []
    for case in cases:
        data = pd.read_csv(folder / case["data"])
        model = lmw.lm(case["formula"], data, **{key: case[key] for key in OPTIONS if key in case})
        checks[f"{case['name']} in Python"] = partial(check_python, model, data)
        models.append((model, folder / case["data"], R_READER))
    with tempfile.TemporaryDirectory() as scratch:
        answers = run_r(models, Path(scratch))
    for case, (model, *_), answer in zip(cases, models, answers, strict=True):
        checks[f"{case['name']} in R"] = partial(check_r, model, answer)
    failed = 0
    for name, check in checks.items():
        try:
            check()
        except Exception as error:
            failed += 1
            print(f"FAILED {name}: {type(error).__name__}: {error}")
    print(f"{len(checks) - failed} passed, {failed} failed")
    return int(failed > 0 or not checks)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
