"""Runs the exported Python and R of every case in some folders, and compares their coefficients with the model's.

python .ci/check_exported_code.py FOLDER ...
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
FITTERS = {"glm": lmw.glm, "mixed": lmw.lmer}
TOLERANCES = {"glm": 1e-5, "mixed": 1e-3}  # the peers stop their iterations sooner than we do


def main(folders: list[Path]) -> int:
    checks: dict[str, Callable[[], None]] = {}
    cases, models = [], []
    for folder in folders:
        for case in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
            data, area = pd.read_csv(folder / case["data"]), case.get("area")
            options = case.get("options", {key: case[key] for key in OPTIONS if key in case})
            model = FITTERS.get(area, lmw.lm)(case["formula"], data, **options)
            case["tolerance"] = TOLERANCES.get(area, 1e-6)
            if area != "mixed":  # statsmodels has other errors for those, and cannot express them all
                checks[f"{case['name']} in Python"] = partial(check_python, model, data, case["tolerance"])
            cases.append(case)
            models.append((model, folder / case["data"], R_READER))
    with tempfile.TemporaryDirectory() as scratch:
        answers = run_r(models, Path(scratch))
    for case, (model, *_), answer in zip(cases, models, answers, strict=True):
        checks[f"{case['name']} in R"] = partial(check_r, model, answer, case["tolerance"])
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
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main([Path(folder) for folder in sys.argv[1:]]))
