import io

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw


def frame_with(labels, rows=120):
    return pd.DataFrame({"y": np.sin(np.arange(rows)), "v": np.resize(labels, rows)})


@pytest.mark.parametrize(
    ("labels", "rows"),
    [
        (["1st", "2nd", "3rd", "4th"], 7),
        (["5mg", "10mg", "20mg", "40mg"], 7),
        (["<18", "18-65", ">65"], 120),
        (["1", "2", "3", "4+"], 120),
        (["0.5", "1", "2", "control"], 120),
        (["NA", "EU", "AS"], 120),
        ([f"{age}-{age + 4}" for age in range(0, 110, 5)], 120),
        ([f"{row}{plot}" for row in range(1, 9) for plot in "ABC"], 120),
        ([f"{block}-{row}-{plot}" for block in "123" for row in "123" for plot in "123"], 120),
        ([f"{site:03}" for site in range(30)], 120),
    ],
)
def test_honest_factors_raise_no_alarm(labels, rows):
    assert len(lmw.lm("y ~ v", frame_with(labels, rows)).coefficients()) == len(labels)


@pytest.mark.parametrize(
    ("labels", "advice"),
    [
        (["3,5", "4,1", "2"], "'3,5'.*decimal"),
        (["3.5", "4.1", "n/a"], r"na_values=\['n/a'\]"),
        (["3.5", "4.1", "2.2", "<0.5"], "'<0.5'"),
        ([" 3.5", " 4.1", " "], "skipinitialspace"),
        (["1", "2", "3"] * 39 + ["1", "2", "about 2"], "'about 2'"),
        (["1.5", "2.5", "v"], "header"),
        ([f"{size}.5 kg" for size in range(30)], "to_numeric"),
        ([f"{size}m" for size in range(30)], "to_numeric"),
        ([f"${size}" for size in range(30)], "to_numeric"),
        ([f"2024-01-{day:02}" for day in range(1, 30)], "to_datetime"),
        ([f"Jan {day}, 2024" for day in range(1, 30)], "to_datetime"),
    ],
)
def test_measurements_left_as_text_are_refused_until_called_a_factor(labels, advice):
    frame = frame_with(labels)
    with pytest.raises(lmw.ModelError, match=advice):
        lmw.lm("y ~ v", frame)
    assert len(lmw.lm("y ~ factor(v)", frame).coefficients()) == sum(bool(label.strip()) for label in set(labels))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("y;x\n1;2\n", "sep=';'"),
        ("y\tx\n1\t2\n", r"sep='\\t'"),
        ("sep=;\ny;x\n1;2\n", "skiprows=1"),
        ("Survey,,\ny,x,g\n1,2,a\n", "title"),
        ("Sizes,Groups,,\ny,x,g,h\n1,2,a,b\n", "title"),
        ("1.5,2.5,a\n3,4,b\n", "no header"),
    ],
)
def test_a_misread_file_is_explained(text, advice):
    with pytest.raises(lmw.ModelError, match=advice):
        lmw.lm("y ~ x", pd.read_csv(io.StringIO(text)))
