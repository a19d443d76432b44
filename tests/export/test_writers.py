import io
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from matplotlib import pyplot

import lmwidgets as lmw
from tests.export.cases import AWKWARD

HARD_LABELS = {"mass": "масса (mg·L⁻¹)", "flipper": "[δ¹³C] CO₂ größe ế Table 1", "species": "(a) " + " ".join(AWKWARD)}


def require(program):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("LMWIDGETS_REQUIRE_TOOLS") else pytest.skip)(f"{program} is not installed")


@pytest.fixture
def model(penguins):
    return lmw.lm("mass ~ flipper + species", penguins)


def compile_latex(path):
    require("pdflatex")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
    for _ in range(2):  # the second pass resolves references
        done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-800:]
    assert not re.search(r"undefined references|multiply.defined", done.stdout)


def test_a_report_compiles_with_any_script_in_a_name(model, tmp_path):
    compile_latex(model.report(labels=HARD_LABELS).save(tmp_path / "50% report.tex").rename(tmp_path / "report.tex"))


def test_parts_compile_in_a_paper_with_the_preamble_that_they_ask_for(model, penguins, tmp_path):
    long = lmw.lm("mass ~ factor(nest)", penguins.assign(nest=np.arange(344) % 40))
    parts = [
        lmw.table([model] * 9, labels=HARD_LABELS, uncertainty="ci", stars=True, latex_label="tab:wide").to_latex(),
        lmw.table(long, max_levels=None, caption="Long", latex_label="tab:long").to_latex(),
        model.report().to_latex(),
        long.report().to_latex(),
    ]
    preamble = [line[2:] for line in parts[0].splitlines()[1:] if line.startswith("% ")]
    lines = [r"\documentclass{article}", *preamble, r"\begin{document}\ref{tab:wide}\ref{tab:long}", *parts]
    (tmp_path / "paper.tex").write_text("\n".join([*lines, r"\end{document}"]), encoding="utf-8")
    compile_latex(tmp_path / "paper.tex")


def test_latex_refers_by_label(model):
    latex = model.report(labels={"flipper": "Table 1"}).to_latex()
    assert sorted(re.findall(r"\\ref\{(.*?)\}", latex)) == sorted(re.findall(r"\\label\{(.*?)\}", latex)) != []
    assert "per unit of Table 1" in latex and "Table 2" not in latex


def test_word_holds_the_text_the_tables_and_the_figure(model):
    docx = pytest.importorskip("docx")
    report = model.report(labels={"flipper": "<b>a & б</b>", "Intercept": "bell\x07"})
    file = docx.Document(io.BytesIO(report.to_bytes("docx")))
    assert len(file.tables) == 4 and len(file.inline_shapes) == 1
    assert [cell.text for cell in file.tables[1].rows[2].cells][:2] == ["<b>a & б</b>", "40.7"]
    assert any("342 were analysed" in paragraph.text for paragraph in file.paragraphs)


def test_the_figure_is_beside_a_file_or_not_mentioned(model, tmp_path):
    report = model.report()
    assert "![](my-paper-figure-1.png)" in report.save(tmp_path / "my paper.md").read_text(encoding="utf-8")
    assert "{my-paper-figure-1.pdf}" in report.save(tmp_path / "my paper.tex").read_text(encoding="utf-8")
    assert (tmp_path / "my-paper-figure-1.png").read_bytes()[1:4] == b"PNG"
    assert (tmp_path / "my-paper-figure-1.pdf").read_bytes()[1:4] == b"PDF"
    assert "data:image/png" in report.to_html()
    assert "Figure" not in report.to_markdown() + report.to_latex() + model.report(figure=False).to_html()


def test_the_figure_is_drawn_only_when_needed_and_not_left_open(model, monkeypatch):
    before = pyplot.get_fignums()
    model.report().to_html()
    assert pyplot.get_fignums() == before
    monkeypatch.delattr("lmwidgets.export.document.figure")
    assert model.report().to_markdown() and model.report().to_latex() and model.report(figure=False).to_html()


def test_pandoc_keeps_the_prose_and_the_labels_of_a_notebooks_output(model):
    require("pandoc")
    labels = {"flipper": r"$a$ *b* \input{c} @d x--y <i>", "mass": "(a) mass"}

    def converted(markdown, to):
        command = ["pandoc", "--from=markdown", f"--to={to}", "--wrap=none"]
        return subprocess.run(command, input=markdown, capture_output=True, encoding="utf-8", check=True).stdout

    markdown = model.report(labels=labels)._repr_markdown_()
    assert f"per unit of {labels['flipper']}" in converted(markdown, "plain")
    latex = converted(markdown, "latex")
    assert "ordinary least squares" in latex and r"\(\eta\)" in latex and r"\input{c}" not in latex
    assert latex.count(r"\begin{longtable}") == 4 and "<img" in converted(markdown, "html")
    notes = lmw.table([model, model.update("log(mass) ~ .")], exponentiate=True)._repr_markdown_()
    assert "enumerate" not in converted(notes, "latex")
