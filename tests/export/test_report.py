import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from mistune import create_markdown

import lmwidgets as lmw
from lmwidgets.export.document import TextTable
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
    return lmw.lm("y ~ .", frame[["y", "g"]].replace({"a": name}).rename(columns={"g": name})).report()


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


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(frame, tmp_path):
    named(frame, "[δ] " + " ".join(AWKWARD)).save(tmp_path / "report.tex")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-800:]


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
