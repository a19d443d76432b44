"""What the kernel knows of the notebook, and of the cell that is running."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from dataclasses import dataclass

from IPython.core.getipython import get_ipython

# The notebook's path, as Jupyter's server and Voila tell it, and its owner on a hub whose users share a browser.
_NOTEBOOK_VARIABLES = ("JPY_SESSION_NAME", "SCRIPT_NAME", "JUPYTERHUB_USER")

_explorers_made: Counter[str] = Counter()  # by the latest request to run a cell


@dataclass(frozen=True)
class Cell:
    id: str = ""  # only an editor sends one; it is saved in the notebook, and outlasts edits
    source: str = ""
    request: str = ""  # differs for each run


def running_cell() -> Cell:
    request = getattr(get_ipython(), "parent_header", None) or {}
    metadata = request.get("metadata") or {}
    return Cell(
        metadata.get("cellId") or metadata.get("colab", {}).get("cell_id") or "",
        request.get("content", {}).get("code", ""),
        request.get("header", {}).get("msg_id", ""),
    )


def is_in_jupyter_editor() -> bool:
    """JupyterLab or Notebook, rather than a served page or another editor."""
    return "JPY_SESSION_NAME" in os.environ and bool(running_cell().id) and "vscode" not in running_cell().id


def place_of_new_explorer(call: str) -> str:
    """The same at each run of this cell of this notebook, and for no other. `call` stands in for a cell's id."""
    cell = running_cell()
    if cell.request not in _explorers_made:
        _explorers_made.clear()
    _explorers_made[cell.request] += 1
    ordinal = _explorers_made[cell.request] if cell.request else 0
    notebook = [os.environ.get(name) for name in _NOTEBOOK_VARIABLES]
    place = [notebook, cell.id or [cell.source, call], ordinal]
    return hashlib.sha256(ascii(place).encode()).hexdigest()[:24]
