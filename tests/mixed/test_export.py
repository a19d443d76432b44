import os
import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lmwidgets as lmw
from tests.export.running import ENGINES, formula_engine
from tests.mixed.cases import CASES, make_frame

ODD = {
    "renamed": ("height ~ week + (week | `the plant`)", {"subset": "week < 7", "exclude": [5]}),
    "slope alone": ("height ~ 1 + (1 | plant) + (0 + I(week / 2) | plant)", {}),
    "merged group": ("height ~ week + bench + (1 | bench:week)", {"merge": {"bench": {"AB": ["A", "B"]}}}),
    "recoded slope": ("leaf ~ side + (side | plant)", {"reference": {"side": "south"}}),
    "random factor alone": ("leaf ~ week + (0 + side | plant)", {}),
    "aliased": (
        "height ~ week + fertiliser * bench + I(2 * week) + (1 | plant)",
        {"subset": "plant != 'P02' and plant != 'P04'"},
    ),
    "curve": ("height ~ poly(week, 2) + (poly(week, 1) | plant)", {}),
}
MODELS = CASES | ODD


@pytest.fixture
def frame():
    frame = make_frame()
    return frame.assign(**{"the plant": frame["plant"].where(frame.index != 9)})


def model_of(name, frame):
    formula, options = MODELS[name]
    return lmw.lmer(formula, frame, **options)


def test_r_reproduces_every_model(frame, tmp_path):
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(lmerTest)"], capture_output=True).returncode
    ):
        (pytest.fail if os.environ.get("LMWIDGETS_REQUIRE_TOOLS") else pytest.skip)("R with lmerTest is not installed")
    frame.to_csv(tmp_path / "data.csv", index=False)
    models = {name: model_of(name, frame) for name in MODELS}
    lines = ['data <- read.csv("data.csv", check.names = FALSE)']
    for model in models.values():
        lines += [model.code("r"), 'cat(sprintf("%.12g", coef(summary(fit))[, 1:3]), "\\n")']
    (tmp_path / "all.R").write_text("\n".join(lines), encoding="utf-8")
    done = subprocess.run(["Rscript", "--vanilla", "all.R"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for (name, model), answer in zip(models.items(), done.stdout.splitlines(), strict=True):
        ours = model.coefficients()[["estimate", "std_error", "df"]].dropna().to_numpy().T.ravel()
        assert_allclose(np.array(answer.split(), dtype=float), ours, rtol=2e-3, atol=1e-6, err_msg=name)


@pytest.mark.filterwarnings("ignore")  # statsmodels warns of every small variance
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", [name for name in MODELS if name != "weighted"])
def test_statsmodels_finds_the_same_optimum(frame, name, engine):
    model, scope = model_of(name, frame), {"data": frame.copy()}
    with formula_engine(engine):
        exec(model.code("python"), scope)
    pd.testing.assert_frame_equal(scope["data"], frame)
    measures, fit = model.fit_stats(), scope["fit"]
    assert fit.llf == pytest.approx(-measures["reml_criterion"] / 2 if fit.reml else measures["log_lik"], abs=1e-3)
    assert_allclose(np.sort(fit.fe_params), np.sort(model.coefficients()["estimate"].dropna()), atol=2e-3)


def test_what_statsmodels_cannot_express_is_refused(frame):
    with pytest.raises(lmw.ModelError, match="weights"):
        model_of("weighted", frame).code("python")
    with pytest.raises(lmw.ModelError, match="correlated effects of plant"):
        model_of("weighted", frame).update(weights=None).code("python")
    with pytest.raises(lmw.ModelError, match="Satterthwaite"):
        model_of("slopes", frame).to_statsmodels()


@pytest.mark.parametrize("is_searched", [False, True])
def test_its_own_code_reopens_it(frame, is_searched):
    def explore(source, *data, **options):
        return lmw.lmer(source, *data, **options) if data else source

    model = model_of("maximum likelihood", frame)
    model = model.step() if is_searched else model
    again = eval(model.code("lmwidgets"), {"lmw": SimpleNamespace(explore=explore, lmer=lmw.lmer), "data": frame})
    assert repr(again) == repr(model)


def test_a_state_file_keeps_it(frame, tmp_path):
    model = model_of("maximum likelihood", frame)
    first = lmw.explore(model)
    first.save(tmp_path / "state.json")
    first.close()
    second = lmw.explore("height ~ week", frame, store=tmp_path / "state.json")
    assert repr(second.model) == repr(model)
    second.close()
