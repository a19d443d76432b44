"""A Python script for the frame as the user's own code calls it."""

from __future__ import annotations

import ast


def reading_frame(script: str, frame: str) -> str:
    """With the code `frame` in place of the variable `data`. Text, comments and keyword arguments stay as they are."""
    names = [node for node in ast.walk(ast.parse(script)) if isinstance(node, ast.Name)]
    is_overwritten = any(name.id == frame and isinstance(name.ctx, ast.Store) for name in names)
    if is_overwritten or not frame.isidentifier():
        return f"data = {frame}\n\n{script}"
    lines = script.encode().split(b"\n")  # the tree counts bytes
    for name in sorted((name for name in names if name.id == "data"), key=lambda name: -name.col_offset):
        line = lines[name.lineno - 1]
        lines[name.lineno - 1] = line[: name.col_offset] + frame.encode() + line[name.end_col_offset :]
    return b"\n".join(lines).decode()
