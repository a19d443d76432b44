"""Holds the nodes that the kernel sends to the types that the front end declares in nodes.ts."""

import re
from pathlib import Path

import lmwidgets as lmw
from tests.explorer.driver import nodes

SOURCE = (Path(__file__).parents[2] / "frontend/src/nodes.ts").read_text(encoding="utf-8")
INTERFACES = {
    name: (parent, dict(re.findall(r"^  (\w+\??): (.*?);", body, re.MULTILINE)))
    for name, parent, body in re.findall(r"interface (\w+)(?: extends (\w+))? \{(.*?)^\}", SOURCE, re.S | re.M)
}
PRIMITIVES = {"string": (str,), "number": (int, float), "boolean": (bool,), "null": (type(None),)}


def fields_of(interface):
    parent, own = INTERFACES[interface]
    return (fields_of(parent) if parent else {}) | own


INTERFACE_OF = {kind: name for name in INTERFACES for kind in re.findall(r'"(\w+)"', fields_of(name).get("type", ""))}


def check(value, interface):
    fields = fields_of(interface)
    types = {name.rstrip("?"): declared for name, declared in fields.items()}
    assert {name for name in fields if not name.endswith("?")} <= set(value) <= {*types, "key"}, interface
    for name in types.keys() & value.keys():
        choices, element = types[name].split(" | "), types[name].removesuffix("[]")
        if set(choices) <= set(PRIMITIVES):
            assert any(type(value[name]) in PRIMITIVES[choice] for choice in choices), (interface, name)
        elif element in INTERFACES:
            for each in value[name] if types[name].endswith("[]") else [value[name]]:
                check(each, element)


def test_the_kernel_sends_every_type_of_node_and_only_as_declared(drive):
    driver, roots = drive().act("pick", 0, False).act("set", "open rows", True).act("set", "open errors", True), []
    for tab in driver.screen["root"]["tabs"]:
        roots += [driver.act("set", "tab", tab).screen["root"], driver.settle().screen["root"]]
    searching = drive("biomass ~ .", lmw.datasets.ecology()).tab("Select").click("Run the search")
    roots += [searching.screen["root"], searching.settle().screen["root"]]
    for root in roots:
        check(root, "Root")
    sent = [node for node in nodes(roots) if "type" in node]
    assert {node["type"] for node in sent} == set(INTERFACE_OF)
    for node in sent:
        check(node, INTERFACE_OF[node["type"]])
