"""Finds what the user's code calls a frame, so that copied code runs as it is pasted."""

from __future__ import annotations

import ast
import inspect
import linecache
from contextlib import suppress
from types import FrameType
from typing import Any

from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.explorer.notebook import running_cell
from lmwidgets.explorer.store.models import columns_used
from lmwidgets.fit.fit import Fit

_FRAME_TYPES = {("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "Table")}


def name_of_frame(frame: Any, fit: Fit, caller: FrameType) -> str | None:
    """Code that gives `frame` at the top level of the `caller`. With no frame, a variable that has the model's data."""
    variables = {name: value for name, value in caller.f_globals.copy().items() if not name.startswith("_")}
    if frame is None:
        return next((name for name, value in variables.items() if _has_data(value, fit)), None)
    argument = _frame_argument(caller)
    names = [name for name, value in variables.items() if value is frame]
    if isinstance(argument, ast.Name) and argument.id in names:
        return argument.id
    if names:
        return names[0]
    if isinstance(argument, ast.Call | ast.Attribute | ast.Subscript) and _may_be_shown(argument):
        return ast.unparse(argument)
    return None


def _has_data(value: Any, fit: Fit) -> bool:
    kind, table = type(value), fit.table
    is_a_frame = (str(kind.__module__).partition(".")[0], kind.__name__) in _FRAME_TYPES
    if not is_a_frame or value.shape != (table.length, len(table.headers)):
        return False
    with suppress(ModelError):
        other, used = Table(value), columns_used(fit.spec, table)
        return other.names == table.names and all(other.series(name).equals(table.series(name)) for name in used)
    return False


def _frame_argument(caller: FrameType) -> ast.expr | None:
    """As it is written in the call that is under way, if that is a call of `explore` outside any function."""
    span = inspect.getframeinfo(caller, context=0).positions
    if caller.f_locals is not caller.f_globals or span is None:
        return None
    try:
        tree = ast.parse("".join(linecache.getlines(caller.f_code.co_filename)))
    except (SyntaxError, ValueError):
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and (node.end_lineno, node.end_col_offset) == (
            span.end_lineno,
            span.end_col_offset,
        ):
            keywords = {keyword.arg: keyword.value for keyword in node.keywords}
            if None in keywords or not ast.unparse(node.func).endswith("explore"):
                return None
            given = dict(zip(("source", "data"), node.args, strict=False)) | keywords
            return given.get("data", given.get("source"))
    return None


def _may_be_shown(expression: ast.expr) -> bool:
    """Text may be a path or a password, which the visitors of a served page must not see. An editor shows it anyway."""
    constants = (node.value for node in ast.walk(expression) if isinstance(node, ast.Constant))
    return bool(running_cell().id) or not any(isinstance(value, str | bytes) for value in constants)
