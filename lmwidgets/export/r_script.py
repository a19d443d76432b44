"""A model as a script in plain R, for a frame that read.csv(check.names = FALSE) made."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from lmwidgets.data.column import Labels, Numbers
from lmwidgets.data.suspicion import UNNAMED
from lmwidgets.errors import ModelError
from lmwidgets.export.layout import R_TOLERANCE, estimable_terms, r_finds_aliasing, r_tolerance, suits_r, uses
from lmwidgets.export.literals import bracketed, number, ranges, string
from lmwidgets.export.printers import RPrinter, r_cell, r_reads_as
from lmwidgets.export.script import POLY_LEVELS, Script, inner
from lmwidgets.fit.design import Block, Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.expression import LOGICAL, Expr, constant, is_operation
from lmwidgets.spec.formula import Formula
from lmwidgets.spec.terms import Variable

_RESERVED = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA|NA_(?:integer|real|character|complex)_"
)
# Names that backticks do not save: dots, escapes, and what looks like a call in a model frame.
_UNQUOTABLE = re.compile(r"\.*|\.\.\d+|.*[`\\].*|[\w.]*\(.*\)")
_LOST_IN_A_FILE = re.compile(rf"{UNNAMED.pattern}|NA|.*\r.*", re.DOTALL)
# For k levels and m = k − 1 columns, with the reference in place.
_MATRICES = {
    "treatment": "contr.treatment({k})",
    "simple": "contr.treatment({k}) - 1 / {k}",
    "sum": "contr.sum({k})",
    "helmert": "contr.helmert({k})",
    "helmert_forward": "outer(1:{k}, 1:{m}, function(i, j) (i == j) - (i >= j) / ({k} - j + 1))",
    "difference": "MASS::contr.sdif({k})",
    "poly": "contr.poly({k})",
}
_PERIOD_STARTS = {"D": "", "M": "-01", "Y": "-01-01"}


def r_script(fit: Fit) -> str:
    return _RScript(fit).write()


def _vector(items: Iterable[str]) -> str:
    return bracketed("c(", items, ")", fill=True)


def _sorts_alike(levels: Sequence[str]) -> bool:
    """Whether these are in order in any locale, where capitals and punctuation may or may not count."""
    letters = [re.sub(r"[^a-z0-9]", "", level.lower()) for level in levels]
    orders = (list(levels), [level.lower() for level in levels], letters)
    is_simple = all(re.fullmatch(r"[A-Za-z0-9 ]+", level) for level in levels)
    return is_simple and all(order == sorted(set(order)) for order in orders)


class _RScript(Script):
    def __init__(self, fit: Fit) -> None:
        super().__init__(fit)
        self.bare = RPrinter(fit.table, lambda name: self.quoted(self.names[name]))
        self.values = RPrinter(fit.table, self.series)
        self.stored: dict[Factor, str] = {}
        self.levels: dict[Factor, dict[str, str]] = {}  # how to write each level of a stored factor
        self.matrices: dict[Factor, str] = {}

    def write(self) -> str:
        blocks = self.fit.design.terms if r_finds_aliasing(self.fit) else estimable_terms(self.fit)
        if blocks is not None and not suits_r(self.fit, blocks):
            blocks = None
        self.rename_columns()
        for name in self.names:
            column = self.table[name]
            if isinstance(column, Numbers):
                self.convert_numbers(column)
            else:
                self.convert_labels(column)
        self.choose_rows(drop_gaps=blocks != self.fit.design.terms or self.must_drop_gaps())
        formula, *options = self.from_columns() if blocks is None else self.from_formula(blocks)
        if self.spec.weights:
            is_boolean = isinstance(self.table[self.spec.weights], Labels)
            weights = self.bare.column(self.spec.weights)
            options.append(f"weights = as.numeric({weights})" if is_boolean else f"weights = {weights}")
        if (tolerance := r_tolerance(self.fit)) < R_TOLERANCE:
            self.lines.append("# The default tolerance could drop a column that can be estimated.")
            options.append(f"tol = {tolerance:g}")
        self.lines.append(bracketed("fit <- lm(", [formula, f"data = {self.frame}", *options], ")"))
        if self.fit.is_robust:
            cluster = f"CL(fit, cluster = {self.clusters(self.spec.cluster)}" if self.spec.cluster else "HC(fit"
            self.lines.append(f'covariance <- sandwich::vcov{cluster}, type = "{self.spec.cov}")')
            self.lines.append("lmtest::coeftest(fit, vcov. = covariance)")
        return "\n".join(self.lines)

    def clusters(self, name: str) -> str:
        values = self.series(name)
        # vcovCL can give other errors for text than for the same clusters numbered.
        return f"match({values}, unique({values}))" if isinstance(self.table[name], Labels) else values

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
            positions = _vector(str(self.table.position_of[name] + 1) for name in self.names)
            self.step(f"setNames(data[{positions}], {_vector(map(string, self.names.values()))})")
            return
        if any(header != name for name, header in headers.items()):
            self.step("setNames(data, trimws(names(data)))")
        if any(map(UNNAMED.fullmatch, self.table.names)):
            self.step(f'{self.frame}[names({self.frame}) != ""]  # lm cannot take a column with no name')
        for name, new in self.names.items():
            if new != name:
                self.own()
                self.lines.append(f"names(d)[names(d) == {string(name)}] <- {string(new)}")

    def convert_numbers(self, column: Numbers) -> None:
        values = f"d${self.quoted(self.names[column.name])}"
        if column.unit == "date":
            converted = self._days_since_1970(column, values)
        elif column.unit == "duration":
            converted = f'as.numeric(sub(" day.*", "", {values}))'
            if not column.is_whole:
                clock = f'as.difftime(sub(".*days? [+]?", "", {values}), "%H:%M:%OS", units = "days")'
                converted += f" +\n    as.numeric({clock})"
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
        if r_reads_as(column) == "text":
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
        keep, subset = self.kept_by_position(), self.spec.subset
        condition = ""
        if subset and self.fit.inclusion.outside_subset:
            condition = self.bare(subset)
        if keep is not None:
            drops = bool(2 * keep.sum() > len(keep))
            rows = _vector(str(stop) if stop == at + 1 else f"{at + 1}:{stop}" for at, stop in ranges(keep != drops))
            if condition:
                condition = f"({condition}) & {'!' * drops}(seq_len({len(keep)}) %in% {rows})"
            else:
                self.step(f"{self.frame}[{'-' * drops}{rows}, {', drop = FALSE' * (len(self.names) == 1)}]")
        if condition:
            self.step(f"subset({self.frame}, {condition})")
        if self.gaps and drop_gaps:
            self.step(f"subset({self.frame}, complete.cases({', '.join(map(self.bare.column, self.gaps))}))")
        if self.spec.weights and self.fit.inclusion.weightless:
            self.step(f"subset({self.frame}, {self.bare.column(self.spec.weights)} > 0)")

    def cells(self, factor: Factor) -> list[Expr]:
        """The levels of the column before merging, as R holds them."""
        source, expr = factor.source, inner(factor.variable)
        column = self.bare.source(expr)
        if isinstance(column, Labels):
            kind = r_reads_as(column)
            return [r_cell(label, kind) for label in source.labels]
        if expr.op in LOGICAL:
            return [Expr("truth", value=label == "True") for label in source.labels]
        assert source.numbers is not None
        is_coarse = column is not None and column.precision
        return [constant(float(value)) for value in (source.labels if is_coarse else source.numbers)]

    def is_natural(self, factor: Factor, levels: Sequence[str]) -> bool:
        """Whether factor() finds these levels by itself."""
        if self.needs_labels(factor):
            return False
        cells = self.cells(factor)
        values = [cells[at].value for at, _ in self.members(factor, levels)]
        if any(cell.op == "text" for cell in cells):
            return _sorts_alike(levels)
        return values == sorted(values)

    def order(self, factor: Factor) -> list[str]:
        # Moving the reference would also move its column, where every level has one.
        return list(factor.levels) if True in uses(self.fit, factor) else self.reference_in_place(factor)

    def store_factor(self, factor: Factor) -> str:
        self.own()
        levels, cells = self.order(factor), self.cells(factor)
        members = self.members(factor, levels)
        arguments = [self.values(inner(factor.variable))]
        if not self.is_natural(factor, levels):
            arguments.append(f"levels = {_vector(self.values(cells[at]) for at, _ in members)}")
        if self.needs_labels(factor):
            arguments.append(f"labels = {_vector(string(level) for _, level in members)}")
        is_labelled = self.needs_labels(factor)
        self.levels[factor] = {level: string(level) if is_labelled else self.values(cells[at]) for at, level in members}
        name = self.stored[factor] = self.quoted(self.factor_column(factor))
        self.lines.append(bracketed(f"d${name} <- factor(", arguments, ")"))
        return name

    def matrix(self, factor: Factor) -> str | None:
        """The coding matrix, unless R's default will do."""
        if not self.is_coded(factor):
            return None
        coding, count = factor.coding, len(factor.levels)
        in_place = self.reference_in_place(factor)
        if coding.name not in _MATRICES or (coding.name == "poly" and count > POLY_LEVELS):
            names = [string(suffix.strip("[]") or "_") for suffix in coding.suffixes]
            columns = zip(names, coding.matrix.T, strict=True)
            return bracketed("cbind(", (f"{name} = {_vector(map(number, values))}" for name, values in columns), ")")
        matrix = _MATRICES[coding.name].format(k=count, m=count - 1)
        if self.order(factor) != in_place:
            return f"({matrix})[{_vector(str(in_place.index(level) + 1) for level in factor.levels)}, , drop = FALSE]"
        return None if coding.name == "treatment" else matrix

    def in_formula(self, expr: Expr) -> str:
        return f"I({self.bare(expr)})" if is_operation(expr) else self.bare(expr)

    def from_formula(self, blocks: Sequence[Block]) -> list[str]:
        spelled, contrasts = {}, []
        for variable in dict.fromkeys(variable for block in blocks for variable in block.term):
            text = self.in_formula(variable.expr)
            if factor := self.fit.design.factors.get(variable):
                matrix = self.matrix(factor)
                kind = self.cells(factor)[0].op
                is_named = kind == "text" and variable.expr.op == "column"  # as contrasts= needs it
                if not self.is_natural(factor, self.order(factor)) or (matrix and not is_named):
                    text = self.store_factor(factor)
                elif kind == "number" and variable.expr.op != "factor":
                    text = f"factor({text})"
                if matrix:
                    contrasts.append(f"{text} = {matrix}")
            spelled[variable] = replace(variable, text=text)
        terms = tuple(tuple(spelled[variable] for variable in block.term) for block in blocks)
        response = replace(self.fit.response, text=self.in_formula(self.fit.response.expr))
        if len(blocks) < len(self.fit.design.terms):
            self.note_aliased()
        formula = Formula(response, terms, self.fit.formula.intercept).text
        return [formula, bracketed("contrasts = list(", contrasts, ")")] if contrasts else [formula]

    def from_columns(self) -> list[str]:
        self.own()
        for factor in self.fit.design.factors.values():
            self.store_factor(factor)
            if factor.coding.name != "treatment" and (matrix := self.matrix(factor)):
                self.matrices[factor] = self.new_name(factor.name, "_coding")
                self.lines.append(f"{self.matrices[factor]} <- {matrix}")
        self.lines.append("# A formula would choose other columns, so they are written out.")
        self.note_aliased()
        name, columns = self.new_name("X"), (f"{string(name)} = {values}" for name, values in self.matrix_columns())
        self.lines.append(bracketed(f"d${name} <- with(d, 1 * cbind(", columns, "))"))
        return [f"{self.in_formula(self.fit.response.expr)} ~ {'' if self.fit.formula.intercept else '0 + '}{name}"]

    def indicator(self, factor: Factor, level: str) -> str:
        return f"({self.stored[factor]} == {self.levels[factor][level]})"

    def coded(self, factor: Factor, column: int) -> str:
        return f"{self.matrices[factor]}[{self.stored[factor]}, {column + 1}]"

    def measured(self, variable: Variable, column: int) -> str:
        return self.bare(variable.expr, 7) + (f"[, {column + 1}]" if variable.expr.op == "poly" else "")
