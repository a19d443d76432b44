"""The manual's examples run, and its lists keep up with the source."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import lmwidgets as lmw
from docs import make_api
from lmwidgets import limits
from lmwidgets.explorer.layout import CONTROLS
from lmwidgets.spec.options import Options

DOCS = Path(__file__).parents[1] / "docs"
PACKAGE = Path(lmw.__file__).parent
MANUAL = sorted(path.stem for path in DOCS.glob("*.md") if path.stem != "architecture")


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


def examples(name):
    return re.findall(r"^```python\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", [name for name in MANUAL if examples(name)])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    names = {}
    for number, source in enumerate(examples(name), 1):
        exec(compile(source, f"{name}.md, example {number}", "exec"), names)
    plt.close("all")
    assert any(isinstance(value, lmw.Model | lmw.Explorer) for value in names.values())


@pytest.mark.parametrize(
    "module",
    [
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        for path in sorted(PACKAGE.rglob("*.py"))
        if ">>> " in path.read_text(encoding="utf-8")
    ],
)
def test_doctests_pass(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    assert doctest.testmod(importlib.import_module(module)).failed == 0
    plt.close("all")


CALLS = {
    f"{heading} {name}": member
    for heading, members in make_api.sections().items()
    for name, member in members.items()
    if inspect.isfunction(member)
}


@pytest.mark.parametrize("call", CALLS)
def test_every_call_documents_its_parameters_and_result_with_an_example(call):
    function, parts = CALLS[call], make_api.parts(CALLS[call])
    entries = make_api.entries(parts.get("Parameters", ""))
    documented = {name.strip("* ") for entry in entries if entry.text for name in entry.names.split(",")}
    wanted = {parameter.name for parameter in make_api.parameters(function)}
    if "options" in documented:  # they are those of lm
        documented, wanted = (
            documented - {"options"},
            wanted - (Options.__annotations__.keys() - documented) - {"options"},
        )
    assert documented == wanted
    assert "Returns" in parts or inspect.signature(function).return_annotation == "None"
    assert ">>> " in parts.get("Examples", "")


def test_the_reference_is_current():
    assert page("api") == make_api.page(), "Run python -m docs.make_api"


def test_every_control_is_explained():
    assert [name for name in CONTROLS if f"`{name}`" not in page("teaching")] == []


def test_limits_are_current():
    rows = re.findall(r"\| ([\d,e]+) \| `(\w+)` \|", page("limits"))
    listed = {name: float(value.replace(",", "")) for value, name in rows}
    assert listed == {name: value for name, value in vars(limits).items() if name.isupper()}
