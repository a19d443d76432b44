import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.stats.anova import anova


def table(frame, kind, formula="mass ~ flipper + species * sex", **options):
    return anova(lmw.lm(formula, frame.dropna(), **options)._fit, kind)


# R: options(contrasts = c("contr.sum", "contr.poly")); m <- lm(mass ~ flipper + species * sex, na.omit(penguins))
#    anova(m); car::Anova(m, type)
@pytest.mark.parametrize(
    ("kind", "sum_sq"),
    [
        (1, [164047700, 5368818.4, 17189576, 1739988.6, 26913579]),
        (2, [4389048.9, 13141806, 17189576, 1739988.6, 26913579]),
        ("III", [4389048.9, 12626073, 12747945, 1739988.6, 26913579]),
    ],
)
def test_sums_of_squares_equal_r(penguins, kind, sum_sq):
    assert table(penguins, kind)["sum_sq"].tolist() == pytest.approx(sum_sq)


# R: car::Anova(m, type, white.adjust = "hc3"); with weights, car::Anova(m, vcov. = sandwich::vcovHC(m, "HC1"))
@pytest.mark.parametrize(
    ("kind", "options", "f"),
    [
        (2, {"cov": "HC3"}, [56.956791, 76.037135, 213.99895, 10.264725]),
        (3, {"cov": "HC3"}, [56.956791, 74.06939, 156.20454, 10.264725]),
        (2, {"cov": "HC1", "weights": "bill_depth"}, [56.575829, 75.522392, 213.11547, 10.673603]),
    ],
)
def test_robust_tests_equal_car(penguins, kind, options, f):
    assert table(penguins, kind, **options)["f"].tolist()[:-1] == pytest.approx(f)


def test_empty_cells(penguins):
    # R: car::Anova(lm(mass ~ species * island, na.omit(penguins)))
    found = table(penguins, 2, "mass ~ species * island")
    assert found["df"].tolist() == [2, 2, 0, 328]
    assert found["sum_sq"].tolist() == pytest.approx([61451603, 2063.6965, 0, 70067383])
    assert np.isnan(found.loc["species:island", "p_value"])
    with pytest.raises(lmw.ModelError, match=r"empty cells.*Chinstrap × Biscoe"):
        table(penguins, 3, "mass ~ species * island")


def test_effect_sizes_of_one_factor(penguins):
    row, stats = table(penguins, 2, "mass ~ species").iloc[0], lmw.lm("mass ~ species", penguins.dropna()).fit_stats()
    omega = 2 * (stats["f"] - 1) / (2 * (stats["f"] - 1) + stats["n"])
    sizes = row[["eta_sq", "partial_eta_sq", "omega_sq", "partial_omega_sq"]]
    assert sizes.tolist() == pytest.approx([stats["r2"], stats["r2"], omega, omega])


def test_an_unknown_type_is_refused(penguins):
    with pytest.raises(lmw.ModelError, match="1, 2 or 3"):
        table(penguins, 4)


@pytest.mark.parametrize("right", ["a + b + total + c", "total + a * g + b", "g + inner + a", "g * h + a"])
def test_with_aliasing_each_sum_of_squares_is_that_of_two_refits(right):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(60, 4)), columns=list("yabc"))
    frame = frame.assign(total=frame.a + frame.b, g=list("pqr") * 20, inner=list("stuvwx") * 10, h=list("mmmmnn") * 10)
    model = lmw.lm(f"y ~ {right}", frame)
    for term, row in model.anova().drop("Residuals").iterrows():
        others = [other for other in model.terms if term not in (other, *other.split(":"))]
        small, large = (
            lmw.lm("y ~ " + " + ".join(terms), frame).anova().iloc[-1] for terms in (others, [*others, term])
        )
        assert (row["df"], row["sum_sq"]) == pytest.approx(
            (small["df"] - large["df"], small["sum_sq"] - large["sum_sq"]), abs=1e-9
        )
