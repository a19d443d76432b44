"""`table`, which sets models side by side."""

from __future__ import annotations

from collections.abc import Mapping

from lmwidgets.export.document import TextTable
from lmwidgets.export.report import Report
from lmwidgets.model.base import Fitted
from lmwidgets.wording import number


def table(models: Mapping[str, Fitted]) -> Report:
    """The models' estimates, side by side."""
    columns = [dict(zip(m._fit.design.names, map(number, m._fit.estimates), strict=True)) for m in models.values()]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = tuple((name, *(column.get(name, "") for column in columns)) for name in names)
    return Report((TextTable("Estimates.", ("", *models), rows),))
