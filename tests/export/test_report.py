import re
from html.parser import HTMLParser

import pytest
from mistune import create_markdown

import lmwidgets as lmw
from lmwidgets.export.document import Paragraph, Picture, TextTable
from tests.export.cases import AWKWARD, all_cases


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces = set(), []
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, text):
        self.pieces.append(text)


def named(frame, name):
    return lmw.lm("y ~ .", frame[["y", "g"]].replace({"a": name}).rename(columns={"g": name})).report(figure=False)


def test_the_figures_are_the_models(penguins):
    model = lmw.lm("mass ~ flipper + species", penguins, reference={"species": "Gentoo"})
    report, stats = model.report(level=0.9), model.fit_stats()
    low, high = model.coefficients(0.9).loc["flipper", ["conf_low", "conf_high"]]
    for words in (
        "reference level Gentoo",
        "Of the 344 rows of the data, 342 were analysed",
        f"R² = {stats['r2']:.3f}",
        f"F(3, 338) = {stats['f']:.2f}",
        f"90% CI {low:.1f} to {high:.1f}",
    ):
        assert words in report.to_markdown()
    tests, coefficients, *_ = (each for each in report.document if isinstance(each, TextTable))
    assert [row[0] for row in coefficients.rows] == [
        "Intercept",
        "flipper",
        "species: Adelie vs Gentoo",
        "species: Chinstrap vs Gentoo",
    ]
    assert tests.rows[0][3] == f"{model.coefficients().loc['flipper', 't'] ** 2:.2f}"


def test_methods_say_what_was_done(frame):
    options = {"subset": "x > 2", "exclude": [0, 1, 2], "weights": "w", "cluster": "many", "contrasts": {"four": "sum"}}
    model = lmw.lm("y ~ gappy + four", frame, merge={"four": {"pq": ["p", "q"]}}, **options)
    model = model.step(criterion="aicc", keep=["gappy", "four"])
    text = "".join(Page(model.report().to_html()).pieces)
    for words in (
        "w as precision weights", "sum-to-zero", "pq combines p and q", "outside the subset x > 2", "individually",
        "missing values in gappy", "zero weight", "15 clusters defined by many", "stepwise search (AICc)",
    ):  # fmt: skip
        assert words in text


def test_degenerate_models(frame):
    assert "No estimate is possible for total" in repr(lmw.lm("y ~ x + z + total", frame).report())
    perfect = repr(lmw.lm("total ~ x + z", frame).report())
    assert "fits perfectly" in perfect and "F(" not in perfect
    assert "nothing can be tested" in repr(lmw.lm("y ~ x", frame.head(2)).report())
    mean = repr(lmw.lm("y ~ 1", frame).report())
    assert f"was {frame['y'].mean():.2f}" in mean and "Table 2" not in mean


def test_no_report_has_a_gap_or_claims_a_cause():
    for name, model, _ in all_cases():
        assert not re.search(r"\b(nan|inf|None|effects?|caus\w+)\b|(=|was) –", repr(model.report())), name


@pytest.mark.parametrize("name", [*AWKWARD, "a|b", "*a* _b_", "[a](b)", "&amp;", "~~a~~", r"\(a\)", "http://a.example"])
def test_names_stay_text(frame, name):
    report = named(frame, name)
    rendered = create_markdown(escape=False, plugins=["table", "strikethrough", "url"])(report.to_markdown())
    for html in (report.to_html(), rendered):
        page = Page(html)
        assert page.tags <= {
            "div",
            "h2",
            "p",
            "span",
            "table",
            "caption",
            "thead",
            "tbody",
            "tfoot",
            "figure",
            "figcaption",
            "img",
            "tr",
            "th",
            "td",
        }
        assert f"The factor {name} (3 levels".replace("\n", " ") in "".join(page.pieces).replace("\n", " ")
    assert "mathjax_ignore" in report.to_html()
    assert all(piece.count("$") < 2 for piece in Page(rendered).pieces)


def test_latex_is_escaped(frame):
    assert r"\$a\_b\$ 50\% \textbackslash{}input\{x\}" in named(frame, r"$a_b$ 50% \input{x}").to_latex()


def test_saving(frame, tmp_path):
    report = lmw.lm("y ~ x", frame).report()
    for suffix, start in ((".md", "## Methods"), (".html", "<!doctype"), (".tex", r"\documentclass")):
        assert report.save(tmp_path / f"report{suffix}").read_text(encoding="utf-8").startswith(start)
    with pytest.raises(lmw.ModelError, match="End it in"):
        report.save(tmp_path / "report.pdf")
    with pytest.raises(lmw.ModelError, match="confidence level"):
        lmw.lm("y ~ x", frame).report(95)


def test_the_report_keeps_the_cautions_of_the_notes(penguins):
    penguins.loc[:1, "species"], penguins.loc[5:7, "flipper"] = "ADELIE", -999
    model = lmw.lm("I(1 / mass) ~ flipper + species + year + I(year^2)", penguins, cluster="island", cov="HC1")
    text = "".join(Page(model.report().to_html()).pieces)
    for words in ("only in case", "999 in 3 rows", "falls as mass rises", "nearly a combination", "so few clusters"):
        assert words in " ".join(model.notes)
        assert words in text


def prose(model, **options):
    return " ".join(part.text for part in model.report(**options).document if isinstance(part, Paragraph))


def test_means_and_comparisons_are_in_the_responses_units(penguins):
    model = lmw.lm("log(mass) ~ flipper + factor(year)", penguins)
    mean, ratio = model.means("year", back_transform=True).iloc[0], model.pairwise("year", back_transform=True).iloc[0]
    text = prose(model, labels={"mass": "body mass", "year": "season"})
    assert "By season, the adjusted geometric means of body mass" in text
    assert f"{mean.estimate:.0f} (95% CI {mean.conf_low:.0f} to {mean.conf_high:.0f}) for 2007" in text
    assert f"The ratio of geometric means was {ratio.estimate:.3f}" in text
    assert "[T." not in model.report().to_markdown() and "factor(" not in text.partition("least squares")[2]


def test_interacting_factors_are_compared_within_each_other(penguins):
    model = lmw.lm("mass ~ species * sex", penguins)
    *_, means, pairs = (each for each in model.report().document if isinstance(each, TextTable))
    assert means.header[:2] == ("sex", "species") and len(means.rows) == 6
    expected = model.pairwise("species", by="sex").p_value
    assert [row[-1] for row in pairs.rows] == [f"{p:.3f}" if p >= 0.001 else "<0.001" for p in expected]


def test_a_label_does_not_replace_an_ordinary_word(penguins):
    data = penguins.rename(columns={"flipper": "slope", "mass": "variance", "bill_depth": "slope age"})
    model = lmw.lm("variance ~ slope * sex + `slope age`", data)
    report = model.report(labels={"slope": "STEEP", "variance": "SPREAD"})
    text = report.to_markdown()
    assert "of the variance of SPREAD" in text and "in the slope of STEEP" in text and "per unit of slope age" in text
    [panel] = next(part for part in report.document if isinstance(part, Picture)).scene.panels
    assert (panel.x.label, panel.y.label) == ("STEEP", "SPREAD, adjusted")


def test_the_checks_are_told(penguins):
    model = lmw.lm("mass ~ flipper + species", penguins)
    p = model.checks().p_value
    assert f"spread changes with the predictors (Breusch-Pagan, p = {p['Breusch-Pagan']:.3f})" in prose(model)
    assert "no clear departure (Shapiro-Wilk and Bonferroni outlier" in prose(model)


def test_splines_and_offsets(penguins):
    text = prose(lmw.lm("log(mass) ~ ns(bill_depth, df=3) + sex + offset(log(flipper))", penguins))
    for words in (
        "natural cubic splines",
        "log(flipper) as an offset",
        "only when taken together",
        "offset log(flipper) at 0",
    ):
        assert words in text
    assert "part 1" not in text


def test_generalised_models_have_their_own_tests(penguins):
    logit = lmw.glm("sex ~ bill_depth + species", penguins, family="binomial")
    text = prose(logit)
    assert f"bill_depth (χ²(1) = {logit.anova().deviance['bill_depth']:.2f}" in text
    assert "z tests" in text and "adjusted probabilities of sex = male" in text and "F(" not in text
    assert "For bill_depth, the odds ratio was" in text
    robust = logit.update(cov="HC0")
    assert f"bill_depth (χ²(1) = {robust.coefficients().z['bill_depth'] ** 2:.2f}" in prose(robust)
    quasi = prose(logit.update(family="quasibinomial"))
    assert "F(1, 329)" in quasi and "t tests" in quasi


def test_separated_levels_get_no_made_up_ratio(penguins):
    model = lmw.glm("I(species == 'Gentoo') ~ island", penguins, family="binomial")
    *_, pairs = (each for each in model.report().document if isinstance(each, TextTable))
    assert pairs.rows[-1][:2] == ("Torgersen vs Dream", "–")
    assert "Separation" in prose(model) and "[T." not in prose(model)


def test_a_large_model_says_what_its_report_leaves_out(penguins, monkeypatch):
    monkeypatch.setattr("lmwidgets.export.prose._MOST_WORK_IN_REFITS", 10)
    monkeypatch.setattr("lmwidgets.export.prose._MOST_VALUES_CHECKED", 10)
    text = prose(lmw.glm("sex ~ bill_depth", penguins, family="binomial"))
    assert "Tests of whole terms are not part" in text and "Type II" not in text and "Table 1 gives the coeff" in text
    text = prose(lmw.lm("mass ~ bill_depth", penguins))
    assert "Checks of the residuals are not part" in text and "Type II" in text
