import pytest

import lmwidgets as lmw
from lmwidgets.data.labels import in_order, numbers_in


@pytest.mark.parametrize(
    ("labels", "numbers"),
    [
        ("5 mg|10 mg|20mg", [5, 10, 20]),
        ("T2|T10", [2, 10]),
        ("0.25|.5|2|10", [0.25, 0.5, 2, 10]),
        ("0,25 g|0,5 g|2 g", [0.25, 0.5, 2]),
        ("500 IU|1,000 IU|10,000 IU", [500, 1000, 10000]),
        ("-20 °C|−4 °C|0 °C|+4 °C|37 °C", [-20, -4, 0, 4, 37]),
        ("plot-1|plot-2|plot-10", [1, 2, 10]),
        ("T-2|T-1|T0|T+1", [-2, -1, 0, 1]),
        ("No.5|No.10", [5, 10]),
        ("1 day|2 days|14 days", [1, 2, 14]),
        ("1st|2nd|10th", [1, 2, 10]),
        ("1e-06 M|1e-05 M|0.001 M", [1e-6, 1e-5, 1e-3]),
        ("CO2 400|CO2 1200", [400, 1200]),
        ("<5|5-9|10-14|15+", None),
        ("under 5|5 - 9|10 - 14|15 or more|unknown", None),
        ("(-Inf,-5]|(-5,5]|(5,10]|(10,100]|(100,Inf]", None),
        ("placebo|5 mg|10 mg", None),
        ("A2|A10|B1|B3", None),
        ("drug1|drug2|placebo", None),
        ("01|1|2", None),
        ("a|B|c", None),
    ],
)
def test_labels_go_by_their_numbers(labels, numbers):
    expected = labels.split("|")
    assert in_order(expected[::-1]) == expected
    assert numbers_in(expected) == numbers


def test_amounts_in_different_units_have_no_numbers():
    assert numbers_in(["5 mg", "10 g"]) is None
    assert numbers_in(["5 m", "10 ms"]) is None


def test_a_trend_over_doses_rises():
    frame = {"dose": ["5 mg", "10 mg", "20 mg"] * 3, "y": [1, 5, 9, 2, 6, 10, 3, 7, 11]}
    trend = lmw.lm("y ~ dose", frame, contrasts={"dose": "poly"}).coefficients().estimate.iloc[1]
    assert trend == pytest.approx(8 / 2**0.5)
