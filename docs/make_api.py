"""Writes api.md from the docstrings: python -m docs.make_api"""

import inspect
import re
from pathlib import Path
from typing import Any, NamedTuple

import lmwidgets as lmw
from lmwidgets.explorer.views import TABS
from lmwidgets.export.report import Report

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API reference

After `import lmwidgets as lmw`. Bad input raises `lmw.ModelError`, a `ValueError`. A table shows its notes, and
keeps them in `attrs["notes"]`. [Conventions](conventions.md) defines the numbers. `help()` on any call adds an example.

<!-- Made from the docstrings by `python -m docs.make_api`. -->"""


class Entry(NamedTuple):
    """One parameter, or one result."""

    names: str
    kind: str
    text: str


def public(owner: Any, names: Any) -> dict[str, Any]:
    return {name: inspect.getattr_static(owner, name) for name in names if not name.startswith("_")}


def sections() -> dict[str, dict[str, Any]]:
    """Everything public, under its heading."""
    functions = {name: getattr(lmw, name) for name in lmw.__all__ if inspect.isfunction(getattr(lmw, name))}
    model = [name for part in lmw.Model.__mro__ for name in vars(part)]
    explorer = public(lmw.Explorer, vars(lmw.Explorer))
    table = type(lmw.table(lmw.lm("mass ~ 1", lmw.datasets.penguins())))
    return {
        "Functions": functions,
        "Model": public(lmw.Model, model),
        "Figures": public(lmw.plots, lmw.plots.__all__),
        "Explorer": {name: each for name, each in explorer.items() if callable(each) or isinstance(each, property)},
        "Report": public(Report, dir(Report)),
        "Regression table": public(table, dir(table)),
        "Data sets": public(lmw.datasets, lmw.datasets.__all__),
    }


def parts(member: Any) -> dict[str, str]:
    """A numpydoc docstring's sections; the opening is under ""."""
    opening, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(member) or "", flags=re.MULTILINE)
    return {"": opening} | dict(zip(rest[::2], rest[1::2], strict=True))


def entries(section: str) -> list[Entry]:
    found = re.findall(r"^(\S.*)\n?((?: +.*\n?)*)", section, re.MULTILINE)
    return [Entry(*heading.partition(" : ")[::2], " ".join(text.split())) for heading, text in found]


def parameters(function: Any) -> list[inspect.Parameter]:
    return [each for name, each in inspect.signature(function).parameters.items() if name != "self"]


def _call(name: str, member: Any) -> str:
    if not inspect.isfunction(member):
        return name
    bare = [each.replace(annotation=each.empty) for each in parameters(member)]
    positional = [each for each in bare if each.kind is not each.KEYWORD_ONLY]
    return f"{name}({', '.join(map(str, positional))}{', ...' if len(positional) < len(bare) else ''})"


def _described(name: str, member: Any, said: set[Entry]) -> str:
    """A parameter that an earlier call of the section described in the same words is only named."""
    sections = parts(member)
    lines = [f"### `{_call(name, member)}`", "", " ".join(sections[""].split()), ""]
    repeated = []
    for entry in entries(sections.get("Parameters", "")):
        if entry in said:
            repeated.append(f"`{entry.names}`")
        else:
            lines.append(f"- `{entry.names}`{f' ({entry.kind})' if entry.kind else ''}: {entry.text}")
            said.add(entry)
    if repeated:
        lines.append(f"- {', '.join(repeated)}: as above.")
    lines += [f"- Returns {entry.names}: {entry.text}" for entry in entries(sections.get("Returns", ""))]
    return "\n".join(lines).rstrip().replace("``", "`")


def _views() -> str:
    rows = [f"| `{tab}` | {', '.join(f'`{view}`' for view in views)} |" for tab, views in TABS.items()]
    return "\n".join(
        ["### Views", "", "`views=` takes whole tabs and single views.", "", "| Tab | Views |", "|---|---|", *rows]
    )


def page() -> str:
    blocks = [INTRODUCTION]
    for heading, members in sections().items():
        blocks.append(f"## {heading}")
        if heading == "Figures":
            blocks.append(
                "Each is a method of a Model's `plot`, and a function in `lmw.plots` that takes the model first."
            )
        if heading == "Explorer":
            blocks += [f"- `{e.names}` ({e.kind}): {e.text}" for e in entries(parts(lmw.Explorer)["Attributes"])]
        said: set[Entry] = set()
        blocks += [_described(name, member, said) for name, member in members.items()]
        if heading == "Explorer":
            blocks.append(_views())
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
