"""A table with a few columns replaced, for fits to data that never were."""

from __future__ import annotations

from collections.abc import Iterable

from lmwidgets.data.column import Column
from lmwidgets.data.table import Table


class EditedTable(Table):
    """It has a cache of its own, and shares every other column with the real table, which is left as it is."""

    def __init__(self, real: Table, columns: Iterable[Column]) -> None:
        self.__setstate__(real.__getstate__())
        self._real, self._edited = real, {column.name: column for column in columns}

    def __getitem__(self, name: str) -> Column:
        return self._edited[name] if name in self._edited else self._real[name]
