"""Reads a saved page, and follows its links as the browser does."""

import base64
import json
import re
import struct
import zlib

from lmwidgets.explorer.page_controls import clicks_on
from tests.explorer.driver import nodes


def unpacked(html):
    return zlib.decompress(base64.b64decode(re.search(r'octet-stream">(.*?)<', html)[1]))


class SavedPage:
    def __init__(self, html):
        self.bytes, self.at = unpacked(html), 0
        self.screens, parts, start = [], [], 0
        while start < len(self.bytes):
            (length,) = struct.unpack_from("<I", self.bytes, start)
            record = json.loads(self.bytes[start + 4 : start + 4 + length])
            start += 4 + length + sum(size for _, size in record["blobs"])
            parts += record["parts"]
            if screen := record.get("screen"):
                whole = {name: parts[screen[name]] for name in ("header", "sidebar", "notes")}
                self.screens.append(screen | whole | {"cards": [parts[card] for card in screen["cards"]]})
            if "index" in record:
                index = record["index"]
        self.models, self.visited = index["models"], dict(index["visited"])
        self.links = [{} for _ in self.screens]
        for source, action, target, _ in index["links"]:
            self.links[source][tuple(json.loads(index["actions"][action]))] = target

    def act(self, *action):
        self.at = self.links[self.at][action]
        return self

    def find(self, **wanted):
        return list(nodes(self.screens[self.at], **wanted))

    def click(self, label, *value):
        [node] = [node for node in self.find(label=label) if "action" in node]
        return self.act(*node["action"], *([not node["checked"]] if "checked" in node else value))

    @property
    def formula(self):
        return self.find(label="Formula")[0]["value"]

    def dead_ends(self):
        """The clicks after which the same control is on screen, but cannot be put back."""
        offered = [{tuple(click.action): click for click in clicks_on(screen)} for screen in self.screens]
        return [
            (source, action)
            for source, links in enumerate(self.links)
            for action, target in links.items()
            if (back := tuple(offered[source][action].back or ())) in offered[target] and back not in self.links[target]
        ]

    def check(self):
        assert self.dead_ends() == []
        assert all(screen["cards"] for screen in self.screens)
        assert all(any(nodes(screen["header"], label="Undo")) for screen in self.screens)
        assert b"fault in lmwidgets" not in self.bytes
        return self
