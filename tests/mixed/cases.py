"""The data and the models that R has answered. `python -m tests.mixed.cases` writes lme4.json again."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import lmwidgets as lmw

FOLDER = Path(__file__).parent
CASES = {
    "intercepts": ("height ~ week + fertiliser + (1 | plant)", {}),
    "slopes": ("height ~ week * fertiliser + (week | plant)", {}),
    "maximum likelihood": ("height ~ week + fertiliser + (week | plant)", {"reml": False}),
    "uncorrelated": ("height ~ week + fertiliser + (week || plant)", {}),
    "nested": ("height ~ week + fertiliser + (1 | bench/plant)", {}),
    "crossed": ("height ~ fertiliser + light + (1 | plant) + (1 | week)", {}),
    "weighted": ("height ~ week + fertiliser + (week | plant) + (1 | bench)", {"weights": "precision"}),
    "factor slope": ("leaf ~ side + fertiliser + (side | plant)", {}),
    "offset": ("log(height) ~ week + fertiliser + offset(light) + (1 | plant)", {}),
    "singular": ("light ~ week + fertiliser + (1 | bench)", {}),
}


def make_frame():
    frame, random = lmw.datasets.seedlings(), np.random.default_rng(1)
    plant, rows = pd.factorize(frame["plant"])[0], len(frame)
    light = random.normal(0, 0.1, rows)
    side = random.integers(2, size=rows)
    return frame.assign(
        fertiliser=frame["fertiliser"].astype(str),
        light=light - pd.Series(light).groupby(frame["bench"]).transform("mean"),
        precision=random.uniform(0.5, 3, rows),
        side=np.array(["north", "south"])[side],
        leaf=random.normal(size=(24, 2))[plant, side] + side + random.normal(0, 0.5, rows),
    )


def make_model(name):
    formula, options = CASES[name]
    return lmw.lmer(formula, make_frame(), **options)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make_frame().to_csv(Path(folder, "data.csv"), index=False)
        Path(folder, "cases.json").write_text(json.dumps(CASES))
        subprocess.run(["Rscript", FOLDER / "lme4.R", folder, FOLDER / "lme4.json"], check=True)
