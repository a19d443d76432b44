"""A model as a script in plain R, for a frame that read.csv(check.names = FALSE) made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from lmwidgets.data.column import Labels
from lmwidgets.export.layout import (
    R_TOLERANCE,
    estimable_terms,
    has_indicator_part,
    r_finds_aliasing,
    r_tolerance,
    suits_r,
)
from lmwidgets.export.literals import bracketed, number, r_vector, string
from lmwidgets.export.printers import r_cell, r_reads_as
from lmwidgets.export.r_frame import RFrame
from lmwidgets.export.robust_errors import r_tests
from lmwidgets.export.script import PRODUCT, inner
from lmwidgets.fit.design import Block, Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.expression import LOGICAL, Expr, constant, is_operation
from lmwidgets.spec.formula import Formula
from lmwidgets.spec.functions import function_of
from lmwidgets.spec.terms import Variable, plain


def r_script(fit: Fit) -> str:
    return RScript(fit).write()


class RScript(RFrame):
    def __init__(self, fit: Fit, response: Variable | None = None) -> None:
        super().__init__(fit, response)
        self.stored: dict[Factor, str] = {}
        self.levels: dict[Factor, dict[str, str]] = {}  # how to write each level of a stored factor
        self.matrices: dict[Factor, str] = {}

    def write(self) -> str:
        blocks = self.fit.design.terms if self.finds_aliasing() else estimable_terms(self.fit)
        if blocks is not None and not suits_r(self.fit, blocks):
            blocks = None
        self.rename_columns()
        self.convert_columns()
        self.choose_rows(drop_gaps=blocks != self.fit.design.terms or self.must_drop_gaps())
        formula, *options = self.from_columns() if blocks is None else self.from_formula(blocks)
        if self.spec.weights:
            is_boolean = isinstance(self.table[self.spec.weights], Labels)
            weights = self.bare.column(self.spec.weights)
            options.append(f"weights = as.numeric({weights})" if is_boolean else f"weights = {weights}")
        self.fit_model(formula, options)
        if self.fit.is_robust:
            self.lines += r_tests(self.fit, self.series(self.spec.cluster) if self.spec.cluster else None)
        return "\n".join([*self.history(), *self.libraries(), *self.lines])

    def finds_aliasing(self) -> bool:
        return r_finds_aliasing(self.fit)

    def fit_model(self, formula: str, options: list[str]) -> None:
        if (tolerance := r_tolerance(self.fit)) < R_TOLERANCE:
            self.lines.append("# The default tolerance could drop a column that can be estimated.")
            options.append(f"tol = {tolerance:g}")
        self.lines.append(bracketed("fit <- lm(", [formula, f"data = {self.frame}", *options], ")"))

    def libraries(self) -> list[str]:
        functions = (function_of(node) for expr in self.expressions for node in expr.walk())
        packages = {function.r_package for function in functions if function and function.r_package}
        return [f"library({package})" for package in sorted(packages)]

    def offsets(self) -> tuple[Variable, ...]:
        """Spelled for R, whose offsets must be numbers and not TRUE or FALSE."""
        spelled = []
        for offset in self.fit.formula.offsets:
            text, is_logical = self.bare(offset.expr), self.fit.sample.levels(offset) is not None
            spelled.append(replace(offset, text=f"as.numeric({text})" if is_logical else text))
        return tuple(spelled)

    def cells(self, factor: Factor) -> list[Expr]:
        """The levels of the column before merging, as R holds them."""
        source, expr = factor.source, inner(factor.variable)
        column = self.bare.source(expr)
        if column is not None and column.name in self.read_as_text:
            return [Expr("text", value=label) for label in source.labels]
        if isinstance(column, Labels):
            kind = r_reads_as(column)
            return [r_cell(label, kind) for label in source.labels]
        if expr.op in LOGICAL:
            return [Expr("truth", value=label == "True") for label in source.labels]
        assert source.numbers is not None
        is_coarse = column is not None and column.precision
        return [constant(float(value)) for value in (source.labels if is_coarse else source.numbers)]

    def is_found_by_r(self, factor: Factor, levels: Sequence[str]) -> bool:
        """Whether factor() finds these levels by itself. Never so for text, which it sorts by the locale."""
        if self.needs_labels(factor):
            return False
        cells = self.cells(factor)
        values = [cells[at].value for at, _ in self.members(factor, levels)]
        return not any(cell.op == "text" for cell in cells) and values == sorted(values)

    def order(self, factor: Factor) -> list[str]:
        # Moving the reference would also move its column, where every level has one.
        return list(factor.levels) if has_indicator_part(self.fit, factor) else self.reference_in_place(factor)

    def store_factor(self, factor: Factor) -> str:
        self.own()
        levels, cells = self.order(factor), self.cells(factor)
        members = self.members(factor, levels)
        arguments = [self.values(inner(factor.variable))]
        if not self.is_found_by_r(factor, levels):
            arguments.append(f"levels = {r_vector(self.values(cells[at]) for at, _ in members)}")
        if self.needs_labels(factor):
            arguments.append(f"labels = {r_vector(string(level) for _, level in members)}")
        is_labelled = self.needs_labels(factor)
        self.levels[factor] = {level: string(level) if is_labelled else self.values(cells[at]) for at, level in members}
        name = self.stored[factor] = self.quoted(self.factor_column(factor))
        self.lines.append(bracketed(f"d${name} <- factor(", arguments, ")"))
        return name

    def matrix(self, factor: Factor) -> str | None:
        """The coding matrix, unless R's default will do."""
        if not self.is_coded(factor):
            return None
        coding = factor.coding
        in_place = self.reference_in_place(factor)
        if coding.r_matrix is None:
            names = [string(suffix.strip("[]") or "_") for suffix in coding.suffixes]
            columns = zip(names, coding.matrix.T, strict=True)
            return bracketed("cbind(", (f"{name} = {r_vector(map(number, values))}" for name, values in columns), ")")
        matrix = coding.r_matrix
        if self.order(factor) != in_place:
            return f"({matrix})[{r_vector(str(in_place.index(level) + 1) for level in factor.levels)}, , drop = FALSE]"
        return None if coding.name == "treatment" else matrix

    def in_formula(self, expr: Expr) -> str:
        return f"I({self.bare(expr)})" if is_operation(expr) else self.bare(expr)

    def from_formula(self, blocks: Sequence[Block]) -> list[str]:
        spelled, contrasts = {}, []
        for variable in dict.fromkeys(variable for block in blocks for variable in block.term):
            text = self.in_formula(variable.expr)
            if factor := self.fit.design.factors.get(variable):
                matrix = self.matrix(factor)
                if not self.is_found_by_r(factor, self.order(factor)) or matrix:  # contrasts= needs a column
                    text = self.store_factor(factor)
                elif self.cells(factor)[0].op == "number" and variable.expr.op != "factor":
                    text = f"factor({text})"
                if matrix:
                    contrasts.append(f"{text} = {matrix}")
            spelled[variable] = replace(variable, text=text)
        terms = tuple(tuple(spelled[variable] for variable in block.term) for block in blocks)
        response = replace(self.response, text=self.in_formula(self.response.expr))
        if len(blocks) < len(self.fit.design.terms):
            self.note_aliased()
        formula = Formula(response, terms, self.fit.formula.intercept, offsets=self.offsets()).text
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
        response = replace(self.response, text=self.in_formula(self.response.expr))
        return [Formula(response, ((plain(name),),), self.fit.formula.intercept, offsets=self.offsets()).text]

    def indicator(self, factor: Factor, level: str) -> str:
        return f"({self.stored[factor]} == {self.levels[factor][level]})"

    def coded(self, factor: Factor, column: int) -> str:
        return f"{self.matrices[factor]}[{self.stored[factor]}, {column + 1}]"

    def measured(self, variable: Variable, column: int) -> str:
        return self.bare(variable.expr, PRODUCT) + (f"[, {column + 1}]" if variable.is_basis else "")
