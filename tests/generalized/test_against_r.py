"""r_values.json holds what R 4.2.2 gives for survey.csv, with MASS, car, sandwich and brglm2."""

import json
from pathlib import Path

import numpy as np
import pytest

import lmwidgets as lmw

CASES = json.loads(Path(__file__).with_name("r_values.json").read_text(encoding="utf-8"))
ANSWERS = [
    pytest.param(case, answer, id=f"{name}-{answer['method']}-{at}")
    for name, case in CASES.items()
    for at, answer in enumerate(case["answers"])
]


@pytest.mark.parametrize(("case", "answer"), ANSWERS)
def test_equals_r(case, answer, survey):
    model = lmw.glm(case["formula"], survey, **case["options"], **answer.get("options", {}))
    meant = {
        "ROWS": survey.loc[case["rows"]],
        "FIRST_TERM": model.terms[0],
        "LAST_COEFFICIENT": model.design_matrix().columns[-1],
    }
    arguments = [meant.get(argument, argument) for argument in answer.get("arguments", ())]
    table = getattr(model, answer["method"])(*arguments, **answer.get("keywords", {}))
    if "rows" in answer:
        table = table.loc[answer["rows"]]
    for name, values in answer["values"].items():
        rtol = answer.get("rtol", 0) * (100 if name == "p_value" else 1)
        ours, expected = np.atleast_1d(table[name]).astype(float), np.array(values, dtype=float)
        np.testing.assert_allclose(ours, expected, rtol, answer.get("atol", 0) + 1e-9, err_msg=name)
