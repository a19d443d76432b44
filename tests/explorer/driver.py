"""Drives an explorer as the browser does, and reads its screens."""

import json
import struct
import time
from uuid import uuid4

from lmwidgets.explorer.page_controls import actions_in


def read(message):
    (length,) = struct.unpack_from("<I", message)
    return json.loads(message[4 : 4 + length])


def nodes(tree, **wanted):
    """Every node in a tree that has these fields."""
    if isinstance(tree, dict) and all(tree.get(key) == value for key, value in wanted.items()):
        yield tree
    for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(branch, **wanted)


class Driver:
    def __init__(self, explorer):
        self.explorer, self.replies = explorer, []
        explorer._channel._reply = lambda message, buffers: self.replies.append((message, buffers))

    @property
    def screen(self):
        return read(self.explorer._frame)

    @property
    def state(self):
        return self.explorer._channel.session.state

    @property
    def fit(self):
        return self.explorer._fit

    @property
    def error(self):
        return self.screen["error"]

    @property
    def formula(self):
        return self.explorer.model.formula

    def send(self, **message):
        self.explorer._receive(None, json.loads(json.dumps(message)), [])

    def act(self, *action):
        """Each click comes from a page of its own, so that threads may click in any order."""
        self.send(kind="act", client=uuid4().hex, numbers=[1], actions=[action])
        return self

    def settle(self):
        deadline = time.monotonic() + 60
        while self.screen["pending"]:
            assert time.monotonic() < deadline, "the screen never became complete"
            self.send(kind="poll", serial=self.screen["serial"])
            time.sleep(0.002)
        return self

    def tab(self, name):
        return self.act("set", "tab", name).settle()

    def find(self, **wanted):
        return list(nodes(self.screen["root"], **wanted))

    def one(self, **wanted):
        [node] = self.find(**wanted)
        return node

    def click(self, label, *value):
        """Use a control by its label. A checkbox flips; a menu or text box takes the value."""
        [node] = [node for node in self.find(label=label) if "action" in node]
        assert not node.get("off"), node["off"]
        return self.act(*node["action"], *([not node["checked"]] if "checked" in node else value))

    def brush(self, key, *box):
        return self.act("brush", self.one(key=key)["id"], *box, False)

    def table(self, label):
        rows = self.one(type="table", label=label)["rows"]
        return [[cell if isinstance(cell, str) else cell.get("text") for cell in row["cells"]] for row in rows]

    def text(self):
        root = self.screen["root"]
        return " ".join([root["notice"], *(str(node["text"]) for node in nodes(root) if "text" in node)])

    def actions(self):
        return list(actions_in(self.screen["root"]))
