"""The manual's examples run, and its lists keep up with the source."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import lmwidgets as lmw
from lmwidgets import limits
from lmwidgets.explorer.layout import CONTROLS
from lmwidgets.explorer.views import TABS
from lmwidgets.spec.options import Options

DOCS = Path(__file__).parents[1] / "docs"
PACKAGE = Path(lmw.__file__).parent
MANUAL = ["guide", "teaching", "api", "conventions", "from-r", "limits"]


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


def examples(name):
    return re.findall(r"^```python\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


def api_section(heading):
    marks, rest = re.search(rf"^(#+) {heading}\n(.*)", page("api"), re.DOTALL | re.MULTILINE).groups()
    return re.split(rf"^#{{1,{len(marks)}}} ", rest, flags=re.MULTILINE)[0]


def public(names):
    return [name for name in names if not name.startswith("_")]


def members(owner, names):
    return {name: inspect.getattr_static(owner, name) for name in public(names)}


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
def test_doctests_pass(module):
    assert doctest.testmod(importlib.import_module(module)).failed == 0


@pytest.mark.parametrize(
    ("heading", "named"),
    [
        ("Functions", {name: getattr(lmw, name) for name in lmw.__all__ if inspect.isfunction(getattr(lmw, name))}),
        ("Model", members(lmw.Model, set(dir(lmw.Model)) - {"plot"})),
        ("Figures", members(lmw.plots, lmw.plots.__all__)),
        ("Explorer", members(lmw.Explorer, vars(lmw.Explorer))),
        ("Data sets", members(lmw.datasets, lmw.datasets.__all__)),
    ],
)
def test_api_names_every_member_with_its_parameters(heading, named):
    listed = dict(re.findall(r"`(\w+)\((.*?)\)`", api_section(heading)))
    for name, member in named.items():
        if not inspect.isfunction(member):
            assert f"`{name}`" in api_section(heading)
            continue
        implied = {"self", "model", "ax"} if heading == "Figures" else {"self"}
        parameters = [parameter for parameter in inspect.signature(member).parameters if parameter not in implied]
        assert re.findall(r"(?:^|, )\**(\w+)", listed[name]) == parameters, name


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("Model options", list(Options.__annotations__)),
        ("Views", [*TABS, *(view for views in TABS.values() for view in views)]),
        ("Controls", CONTROLS),
    ],
)
def test_api_names_every_choice(heading, names):
    assert [name for name in names if f"`{name}`" not in api_section(heading)] == []


def test_limits_are_current():
    rows = re.findall(r"\| ([\d,e]+) \| `(\w+)` \|", page("limits"))
    listed = {name: float(value.replace(",", "")) for value, name in rows}
    assert listed == {name: value for name, value in vars(limits).items() if name.isupper()}
