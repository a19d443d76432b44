"""The first half of a Python script: the columns as the model reads them, and the rows that it uses."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Collection

import numpy as np
import pandas as pd

from lmwidgets.data.column import Column, Labels, Numbers, label_of
from lmwidgets.export.literals import python_literal, string
from lmwidgets.export.printers import PythonPrinter
from lmwidgets.export.rows import BY_POSITION, has_labels, python_labels, python_mask, shorter_list
from lmwidgets.export.script import Script
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.functions import function_of
from lmwidgets.spec.terms import Variable

# Text that both formula engines read safely between quotes.
TAME = re.compile(r"[\w .%/()+-]+")
_CONJUNCTION = 3  # the binding that a test needs to stand beside & without brackets


class PythonFrame(Script):
    def __init__(self, fit: Fit, reserved: Collection[str], response: Variable | None = None) -> None:
        super().__init__(fit, response)
        self.reserved = reserved  # names that the formula needs, and that columns would hide
        self.converted: set[str] = set()
        self.values = PythonPrinter(fit.table, self.series, in_formula=False)
        self._is_copy = False

    def is_plain(self, name: str) -> bool:
        is_stable = unicodedata.normalize("NFKC", name) == name
        return name.isidentifier() and is_stable and not keyword.iskeyword(name) and name not in self.reserved

    def series(self, name: str) -> str:
        return f"{self.frame}[{string(self.names[name])}]"

    def step(self, method: str, is_copy: bool = False) -> None:
        self.lines.append(f"df = {self.frame}{method}")
        self.frame, self._is_copy = "df", is_copy

    def own(self) -> None:
        """Makes sure that assigning to the frame neither reaches `data` nor draws a warning."""
        if self.frame == "data":
            self.step(".copy()")
        elif not self._is_copy:
            self.lines[-1] += ".copy()"
        self._is_copy = True

    def rename_columns(self) -> None:
        for name in self.names:
            can_be_quoted = TAME.fullmatch(name) and unicodedata.normalize("NFKC", name) == name
            if name in self.reserved or not (self.is_plain(name) or can_be_quoted):
                self.names[name] = self.new_name(name)
        headers = self.table.headers
        hides = any(name in self.table.position_of and name not in self.names for name in self.reserved)
        if not all(isinstance(header, str) for header in headers) or len(self.table.names) < len(headers):
            positions = python_literal([self.table.position_of[name] for name in self.names])
            self.step(f".iloc[:, {positions}].set_axis({python_literal(list(self.names.values()))}, axis=1)")
            return
        if hides:
            self.step(f"[{python_literal([self.header(name) for name in self.names])}]")
        if renamed := {self.header(name): new for name, new in self.names.items() if self.header(name) != new}:
            self.step(f".rename(columns={python_literal(renamed)})", is_copy=True)

    def convert_columns(self) -> None:
        for name in self.names:
            column, series = self.table[name], self.table.series(name)
            if isinstance(column, Numbers):
                before, after = self._as_numbers(column, series)
            else:
                before, after = "", self._as_booleans(column, series) if column.is_boolean else self._as_text(series)
            if after:
                self.own()
                self.converted.add(name)
                self.lines.append(f"{self.series(name)} = {before}{self.series(name)}{after}")

    def _as_numbers(self, column: Numbers, series: pd.Series) -> tuple[str, str]:
        """What to write before and after the column."""
        day = "pd.Timedelta(days=1)"
        if column.unit == "date":
            start = ".dt.to_timestamp()" if isinstance(series.dtype, pd.PeriodDtype) else ""
            if isinstance(series.dtype, pd.ArrowDtype):
                start = ".astype(object)"
            return "(pd.to_datetime(", f'{start}, utc=True) - pd.Timestamp(0, tz="UTC")) / {day}'
        if column.unit == "duration":
            return "pd.to_timedelta(", f"{'' if isinstance(series.dtype, np.dtype) else '.astype(object)'}) / {day}"
        if self.holds_long_ids(column):
            self.refuse_arithmetic(column.name)
            return "", ""
        if series.dtype == object:
            return "pd.to_numeric(", ").astype(float)"
        if series.dtype == np.float64 or (series.dtype == np.int64 and not self._may_overflow(column)):
            return "", ""
        return "", ".astype(float)"

    def holds_long_ids(self, column: Column | None) -> bool:
        return isinstance(column, Numbers) and column.has_long_integers and self.is_identifier(column.name)

    def _may_overflow(self, column: Numbers) -> bool:
        """Whether integer arithmetic on the column could pass 2⁵³, up to which it agrees with floats."""
        powers = [len(term) for term in self.fit.formula.terms if any(column.name in v.columns for v in term)]
        degree = max(powers, default=1)
        for node in self.operations_on(column.name):
            if node.op == "^" and node.args[0].op == "column" and node.args[1].value in range(64):
                powers.append(degree * int(node.args[1].value))
            elif node.op in ("^", "*", "%") or ((function := function_of(node)) and function.is_basis):
                return True
        return self.largest(column) > 2 ** (53 / max([1, *powers]))

    def _as_booleans(self, column: Labels, series: pd.Series) -> str:
        if column.missing is not None:
            return '.astype("boolean").astype(float)'
        return "" if series.dtype == bool else ".astype(bool)"

    def _as_text(self, series: pd.Series) -> str:
        cells = series.drop_duplicates().dropna().astype(object).tolist()
        is_text = all(isinstance(cell, str) for cell in cells)
        spelled = {str(cell): label_of(cell) for cell in cells}
        steps = "" if is_text else '.map(str, na_action="ignore")'
        if any(cell != cell.strip() for cell in spelled):
            steps += ".str.strip()"
        if changes := {cell.strip(): label for cell, label in spelled.items() if label != cell.strip() or not label}:
            steps += f".replace({python_literal({cell: label or None for cell, label in changes.items()})})"
        dtype = series.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            # Categoricals can be compared with each other only if their categories agree.
            is_compared = any(len(node.columns()) > 1 for node in self.operations_on(label_of(series.name)))
            return f".astype(object){steps}" if steps or is_compared else ""
        if getattr(dtype, "na_value", None) is pd.NA:
            return f".astype(object).where(pd.notna, None){steps}"
        return steps

    def choose_rows(self, drop_gaps: bool) -> None:
        keep, subset = self.kept_rows(), self.spec.subset
        tests = []
        if subset:
            printer = PythonPrinter(self.table, self.series, in_formula=False, is_complete=False)
            tests.append(printer.test(subset, within=0 if keep is None else _CONJUNCTION))
        if keep is not None:
            listed, are_left_out = shorter_list(keep)
            if not has_labels(self.table):
                self.lines.append(BY_POSITION)
            if are_left_out and not subset and has_labels(self.table):
                self.step(f".drop(index={python_labels(self.table, listed)})", is_copy=True)
            else:
                mask = python_mask(self.table, listed)
                tests.append(f"~{mask}" if are_left_out else mask)
        if tests and (keep is not None or self.fit.inclusion.outside_subset):
            self.step(f"[{' & '.join(tests)}]")
        if self.gaps and drop_gaps:
            self.step(f".dropna(subset={python_literal([self.names[name] for name in self.gaps])})")
        if self.spec.weights and self.fit.inclusion.weightless:
            self.step(f"[{self.series(self.spec.weights)} > 0]")
