"""The lessons' exercises as clicks. make_pages.py does them before it saves a page, and a browser test does them on it.

A lesson that is not listed gets a page all the same, with the states that are nearest to its widgets' own.
"""

from __future__ import annotations

from typing import NamedTuple

from lmwidgets.explorer.transforms import MENDING_SPLINE


class Step(NamedTuple):
    """The use of one control. A checkbox flips and a button is pressed; any other takes `value`."""

    label: str
    value: str | None = None
    shows: str = ""  # what the lesson says is then on screen


def tab(name: str, shows: str = "") -> Step:
    return Step("Views", name, shows)


# By lesson, and then by a piece of the code in the widget's cell. Widgets that share a model go by the first.
EXERCISES: dict[str, dict[str, list[Step]]] = {
    "01_tour": {
        "ex = lmw.explore": [
            Step("Reference level of species", "Gentoo", "species[T.Adelie]"),
            Step("Lines", "separate", "flipper:species"),
            Step("Lines", "parallel", "40.71"),
            Step("sex", shows="20.02"),
            Step("Formula", "log(mass) ~ flipper + species * sex", "species[T.Adelie]:sex"),
        ],
    },
    "02_one_model": {
        'explore("mass ~ sex"': [Step("t and limits", shows="8.54"), Step("Reference level of sex", "male", "−8.54")],
        "three = ": [Step("Reference level of species", "Gentoo", "−1375"), tab("ANOVA", "343.6")],
        'views=["what_if"]': [Step("flipper", shows="flipper")],
        '"mass ~ flipper",': [
            Step("flipper", shows="4202"),
            Step("flipper", shows="49.69"),
            Step("species", shows="40.71"),
        ],
    },
    "03_coding": {
        "ex = lmw.explore": [
            Step("Reference level of species", "Gentoo", "5076"),
            Step("Coding of species", "sum", "4170"),
            Step("Coding of species", "helmert", "453.0"),
            tab("Coding", "Design matrix"),
        ],
        '"mass ~ species * sex"': [
            Step("Reference level of species", "Chinstrap", "411.8"),
            Step("Coding of species", "sum", "630.5"),
        ],
    },
    "04_ancova": {
        '"score ~ hours", students': [Step("course", shows="1.86")],
        'views=["adjusted_for"]': [
            Step("Next step", shows="Step 2"),
            Step("Next step", shows="1.86"),
            Step("Next step"),
        ],
        'views=["means"]': [Step("hours", shows="78.89")],
        '"mass ~ flipper + species"': [
            Step("Lines", "means", "1375"),
            Step("Lines", "parallel", "p = 0.004"),
            Step("Lines", "separate", "−4251"),
            Step("Transform of flipper", "center", "126.7"),
            Step("Formula", "bill_depth ~ bill_length", "−0.085"),
            Step("Formula", "bill_depth ~ bill_length + species", "0.1999"),
        ],
    },
    "05_collinearity": {
        '"height ~ left_leg", people': [
            Step("right_leg", shows="1.386"),
            Step("right_leg", shows="1.72"),
            Step("right_leg", shows="0.799"),
            Step("arm_span"),
            Step("Formula", "height ~ I((left_leg + right_leg) / 2)", "1.72"),
        ],
        'views=["ellipse"]': [Step("arm_span"), Step("Coefficient up", "arm_span")],
        'views=["vif"]': [Step("arm_span", shows="2.9")],
    },
    "06_diagnostics": {
        "ex = lmw.explore": [
            tab("Diagnostics", "cube root"),
            tab("Model"),
            Step("Transform of girth", "log"),
            Step("Transform of height", "log"),
            tab("Diagnostics"),
            Step("Use the log", shows="not comparable"),
            tab("Model", "1.88"),
        ],
        'explore(mended, views=["residuals_by_column"': [Step("site", shows="0.110")],
        'views=["lineup"]': [
            Step("Pick plot 1"),
            Step("Formula", "log(volume) ~ log(girth) + log(height) + site"),
            Step("Pick plot 2"),
        ],
    },
    "07_unbalanced": {
        'views=["anova_table"]': [
            Step("Type of ANOVA", "all", "1.244"),
            Step("Move severity up", shows="105.8"),
            Step("Coding of dose", "sum", "105.8"),
        ],
        'views=["means"': [Step("Compare within", "severity", "−5.391")],
    },
    "08_selection": {
        '"biomass ~ temperature"': [
            Step("rain"),
            Step("nitrogen"),
            Step("grazing", shows="0.709"),
            tab("Select", "Trail"),
            Step("biomass ~ temperature"),
            tab("Model", "−6.576"),
        ],
        'views=["search"]': [
            Step("Run the search", shows="frost_days"),
            *[Step("Next step")] * 4,
            Step("Go to step 0"),
            Step("Kind of search", "subsets"),
            Step("Run the search", shows="Best models"),
            Step("Kind of search", "vif"),
            Step("Run the search", shows="temperature"),
            Step("Lock temperature"),
            Step("Run the search", shows="temperature (locked)"),
        ],
    },
    "09_paper": {
        "ex = lmw.explore": [
            Step("Transform of flipper", MENDING_SPLINE, "ns(flipper"),
            Step("Transform of flipper", "none"),
            Step("species"),
            Step("sex", shows="sex[T.male]"),
        ],
    },
    "10_least_squares": {
        'views=["by_hand"]': [
            Step("Squares", "least", "567.6"),
            Step("Squares", "total", "910.6"),
            Step("Squares", "split", "37.7%"),
        ],
    },
    "11_sampling": {
        "explore(model, ": [
            *[Step("Draw one sample")] * 3,
            Step("Start again"),
            Step("Draw 1,000 more", shows="1,000"),
            Step("Sample size", "0.25"),
            Step("Sample size", "4"),
            Step("Sample size", "1"),
            Step("How to sample", "shuffle"),
        ],
        "explore(line, ": [Step("Draw 1,000 more", shows="1,000"), Step("How to sample", "bootstrap")],
    },
    "12_logistic": {
        'views=["coefficients", "ancova"]': [
            Step("species", shows="species[T.Gentoo]"),
            Step("Draw on the link's scale"),
            Step("Event", "female"),
        ],
        'views=["calibration", "roc"]': [Step("species"), Step("mass")],
        '"adelie ~ island"': [Step("Use Firth's method", shows="255")],
    },
    "13_counts": {
        '"ticks ~ humidity + habitat",': [Step("Exposure", "metres", "2.866"), Step("Draw on the link's scale")],
        "explore(poisson, ": [
            Step("SE, z and limits"),
            Step("Use quasi-Poisson"),
            Step("Undo"),
            Step("Use negative binomial"),
        ],
    },
    "14_pooling": {
        '"height ~ week",': [Step("Random effects"), Step("Group by plant"), Step("Random slope of week in plant")],
        '"height ~ week + (week | plant)"': [
            Step("Pooling", "complete"),
            Step("Pooling", "none"),
            Step("Pooling", "partial"),
        ],
        '"height ~ week * fertiliser': [
            Step("Random slope of week in plant", shows="0.013"),
            Step("Group by bench"),
            Step("Random slope of week in bench"),
        ],
    },
}
