"""The first half of an R script: the columns as the model reads them, and the rows that it uses."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from lmwidgets.arrays import Bools
from lmwidgets.data.column import Column, Labels, Numbers, label_of
from lmwidgets.data.misread import UNNAMED
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.export.literals import bracketed, r_vector, string
from lmwidgets.export.printers import RPrinter, r_reads_as
from lmwidgets.export.rows import r_may_mistake, r_positions, shorter_list
from lmwidgets.export.script import LONG_ID, Script
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.expression import Expr
from lmwidgets.spec.terms import Variable

_RESERVED = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA|NA_(?:integer|real|character|complex)_"
)
# Names that backticks do not save: dots, escapes, and what looks like a call in a model frame.
_UNQUOTABLE = re.compile(r"\.*|\.\.\d+|.*[`\\].*|[\w.]*\(.*\)")
_LOST_IN_A_FILE = re.compile(rf"{UNNAMED.pattern}|NA|.*\r.*", re.DOTALL)
_PERIOD_STARTS = {"D": "", "M": "-01", "Y": "-01-01"}


class _Printer(RPrinter):
    """Compares the columns that R must read as text with text."""

    def __init__(self, table: Table, column: Callable[[str], str], read_as_text: Collection[str]) -> None:
        super().__init__(table, column)
        self.read_as_text = read_as_text

    def comparable(self, subject: Expr, other: Expr) -> Expr:
        column = self.source(subject)
        if column is None or column.name not in self.read_as_text:
            return super().comparable(subject, other)
        spelled = column.level(other.value) if isinstance(column, Labels) else column.read_exactly(other.value)
        return Expr("text", value=label_of(spelled))


class RFrame(Script):
    def __init__(self, fit: Fit, response: Variable | None = None) -> None:
        super().__init__(fit, response)
        self.read_as_text = {name for name in self.names if self.would_merge(fit.table[name])}
        self.bare = _Printer(fit.table, lambda name: self.quoted(self.names[name]), self.read_as_text)
        self.values = _Printer(fit.table, self.series, self.read_as_text)

    def is_plain(self, name: str) -> bool:
        return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9._]*", name)) and not _RESERVED.fullmatch(name)

    def quoted(self, name: str) -> str:
        return name if self.is_plain(name) else f"`{name}`"

    def series(self, name: str) -> str:
        return f"{self.frame}${self.quoted(self.names[name])}"

    def step(self, value: str) -> None:
        self.lines.append(f"d <- {value}")
        self.frame = "d"

    def own(self) -> None:
        if self.frame == "data":
            self.step("data")

    def rename_columns(self) -> None:
        for name in self.names:
            if _UNQUOTABLE.fullmatch(name) or not name.isprintable():
                self.names[name] = self.new_name(name)
        headers = {name: str(self.header(name)) for name in self.names}
        if any(header.strip(" ") != name or _LOST_IN_A_FILE.fullmatch(name) for name, header in headers.items()):
            positions = r_vector(str(self.table.position_of[name] + 1) for name in self.names)
            self.step(f"setNames(data[{positions}], {r_vector(map(string, self.names.values()))})")
            return
        if any(header != name for name, header in headers.items()):
            self.step("setNames(data, trimws(names(data)))")
        if any(map(UNNAMED.fullmatch, self.table.names)):
            self.step(f'{self.frame}[names({self.frame}) != ""]  # lm cannot take a column with no name')
        for name, new in self.names.items():
            if new != name:
                self.own()
                self.lines.append(f"names(d)[names(d) == {string(name)}] <- {string(new)}")

    def convert_columns(self) -> None:
        for name in self.names:
            column = self.table[name]
            if name in self.read_as_text:
                self.require_text(column)
            if isinstance(column, Numbers):
                self.convert_numbers(column)
            else:
                self.convert_labels(column)

    def would_merge(self, column: Column) -> bool:
        """Whether R, reading the column as numbers, could take two of its IDs or labels for one."""
        if not self.is_identifier(column.name):
            return False
        if isinstance(column, Numbers):
            # factor() goes by 15 digits, while comparisons are exact as far as a double is.
            is_integer = pd.api.types.infer_dtype(self.table.series(column.name)) == "integer"
            is_long_level = is_integer and self.is_factor(column.name) and self.largest(column) >= LONG_ID
            return column.has_long_integers or is_long_level
        if r_reads_as(column) != "number":
            return False
        levels = [level for level in column.levels if level != "NA"]
        return len({f"{float(level):.15g}" for level in levels}) < len(levels)

    def require_text(self, column: Column) -> None:
        self.refuse_arithmetic(column.name)
        advice = f"As numbers, values of {column.name} would merge: read it with colClasses = 'character'"
        self.lines.append(
            bracketed("stopifnot(", [f"{string(advice)} = is.character({self.series(column.name)})"], ")")
        )

    def convert_numbers(self, column: Numbers) -> None:
        values = f"d${self.quoted(self.names[column.name])}"
        if column.unit == "date":
            converted = self._days_since_1970(column, values)
        elif column.unit == "duration":
            converted = f'as.numeric(sub(" day.*", "", {values}))'
            if not column.is_whole:
                clock = f'as.difftime(sub(".*days? [+]?", "", {values}), "%H:%M:%OS", units = "days")'
                converted += f" +\n    as.numeric({clock})"
        elif column.name in self.read_as_text:
            if column.missing is None:
                return
            converted = f'ifelse({values} == "", NA, {values})'
        elif self._may_overflow(column):
            converted = f"as.numeric({values})"
        else:
            return
        self.own()
        self.lines.append(f"{values} <- {converted}")

    def _days_since_1970(self, column: Numbers, values: str) -> str:
        series = self.table.series(column.name)
        if isinstance(series.dtype, pd.PeriodDtype):
            start = _PERIOD_STARTS.get(series.array.freqstr.removesuffix("-DEC"))
            if start is None:
                raise ModelError(f"R cannot read the periods in '{column.name}'. Convert them with .dt.to_timestamp().")
            values = f'paste0({values}, "{start}")' if start else values
        if getattr(series.iloc[int(series.notna().argmax())], "tzinfo", None):
            values, clock = f'sub(":(..)$", "\\\\1", {values})', "%OS%z"
        elif column.is_whole:
            return f'as.numeric(as.Date({values}, "%Y-%m-%d"))'
        else:
            clock = "%OS"
        return f'as.numeric(as.POSIXct({values}, "UTC", format = "%Y-%m-%d %H:%M:{clock}")) / 86400'

    def _may_overflow(self, column: Numbers) -> bool:
        """R's integers end at 2³¹. A constant is a double, so only arithmetic between columns is at risk."""
        mixed = [node.op for node in self.operations_on(column.name) if all(arg.columns() for arg in node.args)]
        is_at_risk = "*" in mixed or (("+" in mixed or "-" in mixed) and self.largest(column) > 1e7)
        return is_at_risk and column.is_whole

    def convert_labels(self, column: Labels) -> None:
        values, lines = f"d${self.quoted(self.names[column.name])}", []
        if column.is_boolean:
            lines.append(f"{values} <- as.logical({values})")  # read.csv leaves True and False as text
        if "NA" in column.levels:
            lines.append(f'{values}[is.na({values})] <- "NA"')
        if r_reads_as(column) == "text" or column.name in self.read_as_text:
            trimmed = {cell: cell.strip(" \t\r\n") for cell in column.respelled}
            if any(cell != trimmed[cell] for cell in trimmed):
                lines.append(f"{values} <- trimws({values})")
            changes = {trimmed[cell]: label for cell, label in column.respelled.items() if trimmed[cell] != label}
            # read.csv leaves an empty cell of text as it is.
            for cell, label in (changes | ({} if column.missing is None else {"": ""})).items():
                lines.append(f"{values}[{values} %in% {string(cell)}] <- {string(label) if label else 'NA'}")
        if lines:
            self.own()
            self.lines += lines

    def choose_rows(self, drop_gaps: bool) -> None:
        keep, subset = self.kept_rows(), self.spec.subset
        condition = ""
        if subset and self.fit.inclusion.outside_subset:
            condition = self.bare(subset)
        if keep is not None:
            listed, are_left_out = shorter_list(keep)
            rows = self.find_rows(listed)
            if condition:
                rows = f"{'setdiff' if are_left_out else 'intersect'}(which(with({self.frame}, {condition})), {rows})"
            elif are_left_out:
                rows = f"-{rows}"
            self.step(f"{self.frame}[{rows}, , drop = FALSE]" if len(self.names) == 1 else f"{self.frame}[{rows}, ]")
        elif condition:
            self.step(f"subset({self.frame}, {condition})")
        if self.gaps and drop_gaps:
            self.step(f"subset({self.frame}, complete.cases({', '.join(map(self.bare.column, self.gaps))}))")
        if self.spec.weights and self.fit.inclusion.weightless:
            self.step(f"subset({self.frame}, {self.bare.column(self.spec.weights)} > 0)")

    def find_rows(self, rows: Bools) -> str:
        """The name of a vector of these rows' positions. The script stops if the frame does not bear them out."""
        name = self.new_name("rows")
        self.lines += r_positions(self.table, rows, name)
        checks = [f'"The row names of data are not the labels that the model had" = !anyNA({name})']
        if r_may_mistake(self.table, rows) and (checksum := self._checksum(rows, name)):
            checks.append(f'"These are other rows than the model meant: data has lost its labels or order" ={checksum}')
        self.lines.append(bracketed("stopifnot(", checks, ")"))
        return name

    def _checksum(self, rows: Bools, positions: str) -> str | None:
        """A test that the rows' numbers add up as they do here."""
        totals, tolerance = {}, ""
        for name in self.names:
            column = self.table[name]
            if name not in self.read_as_text and (isinstance(column, Numbers) or column.is_boolean):
                sizes = np.abs(column.take(np.flatnonzero(rows)))
                if not (sizes >= LONG_ID).any():
                    totals[self.names[name]] = np.nansum(sizes)
                if isinstance(column, Numbers) and column.precision:
                    tolerance = ", tolerance = 1e-6"  # a file holds float32 values to seven digits
        if not totals:
            return None
        values = f"as.matrix({self.frame}[{positions}, {r_vector(map(string, totals))}])"
        return f"\n    isTRUE(all.equal(sum(abs({values}), na.rm = TRUE), {sum(totals.values()):.12g}{tolerance}))"
