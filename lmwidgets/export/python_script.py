"""A model as a script in plain statsmodels, for either of its formula engines."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from itertools import product

import pandas as pd

from lmwidgets.export.layout import condition_number, estimable_terms, suits_patsy
from lmwidgets.export.literals import bracketed, number, python_literal, string
from lmwidgets.export.printers import ATOM, PythonPrinter
from lmwidgets.export.python_frame import TAME, PythonFrame
from lmwidgets.export.robust_errors import python_arguments, python_corrections
from lmwidgets.export.script import PRODUCT, inner
from lmwidgets.fit.design import Block, Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.expression import Expr, column, is_operation
from lmwidgets.spec.terms import Variable

_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "sm": "import statsmodels.api as sm",
    "smf": "import statsmodels.formula.api as smf",
    "interpolate": "from scipy import interpolate",
    "sparse": "from scipy import sparse",
    "stats": "from scipy import stats",
    "generalized_linear_model": "from statsmodels.genmod import generalized_linear_model",
    "linear_model": "from statsmodels.regression import linear_model",
}
_HELPERS = re.compile(r"\b(?:C|I|Q|Treatment|scale|center)(?=\()|\bnp(?=\.)|(?<=, )(?:Sum|Helmert|Diff|Poly)(?=\))")
_NO_RAW_ROWS = (
    "# fit.predict() needs the columns as they are made above, with the same levels and knots.\n"
    "# For raw rows, use the lmwidgets model's predict(), or that of its to_statsmodels()."
)
# Rounding of 1e-16 grows by the condition number in statsmodels' default pseudo-inverse; this leaves six digits.
PINV_CONDITION = 1e10
# Its QR method misjudges the rank past the first, and inverts R'R, which squares the second.
_QR_CONDITION, _QR_SCALED_CONDITION = 1e13, 1e5


def python_script(fit: Fit) -> str:
    return written_by(PythonScript, fit)


def written_by(writer: Callable[[Fit, Collection[str]], PythonScript], fit: Fit) -> str:
    """Written again while a column hides a helper that the formula needs, such as C or np."""
    reserved = {"Intercept"}
    while True:
        script = writer(fit, reserved)
        text = script.write()
        hidden = set(_HELPERS.findall(script.formula)) & set(fit.table.names)
        if hidden <= reserved:
            return text
        reserved |= hidden


class PythonScript(PythonFrame):
    def __init__(self, fit: Fit, reserved: Collection[str], response: Variable | None = None) -> None:
        super().__init__(fit, reserved, response)
        self.formula = ""
        self.regressand = response or fit.formula.response_less_offset
        self.in_formula = PythonPrinter(fit.table, lambda name: self.quoted(self.names[name]), in_formula=True)
        self.stored: dict[Variable, list[str]] = {}  # variables that the script has put in columns
        self.matrices: dict[Factor, str] = {}
        self._matrix_lines: list[str] = []
        self._categories: dict[Factor, dict[str, object]] = {}

    def write(self) -> str:
        blocks = estimable_terms(self.fit)
        if blocks is not None and not suits_patsy(self.fit, blocks):
            blocks = None
        self.rename_columns()
        self.convert_columns()
        self.choose_rows(drop_gaps=blocks is None or not self.engine_can_drop_gaps())
        self.fit_model(self.from_columns() if blocks is None else self.from_formula(blocks))
        is_renamed = any(name != new for name, new in self.names.items())
        if blocks is None or self.stored or self.converted or is_renamed:
            self.lines.append(_NO_RAW_ROWS)
        body = "\n".join(self.lines)
        imports = [line for name, line in _IMPORTS.items() if re.search(rf"\b{name}\.", body)]
        return "\n".join([*imports, "", *self.history(), body])

    def engine_can_drop_gaps(self) -> bool:
        if self.must_drop_gaps() or self.spec.weights or self.fit.rank < self.fit.design.width:
            return False
        if any(self.is_test(variable) for variable in self.variables):
            return False
        # patsy finds the levels before it drops rows.
        return all(
            (text := self.text_column(factor)) and len(text.levels) == len(factor.source.labels)
            for factor in self.fit.design.factors.values()
        )

    def is_test(self, variable: Variable) -> bool:
        return any(node.args and self.values.is_truth(node) for node in variable.expr.walk())

    def quoted(self, name: str) -> str:
        return name if self.is_plain(name) else f"Q('{name}')"

    def store(self, name: str, values: str) -> None:
        self.lines.append(f"df[{string(name)}] = {values}")

    def raw_values(self, expr: Expr, within: int = 0) -> str:
        return self.values.test(expr, within=within) if self.values.is_truth(expr) else self.values(expr, within)

    def cell(self, factor: Factor, at: int) -> str | float | bool:
        """A level of the column before merging, as the script's frame holds it."""
        if factor.source.numbers is None:
            return factor.source.labels[at]
        if self.holds_long_ids(self.column_of(factor)):
            return int(factor.source.labels[at])
        value = float(factor.source.numbers[at])
        return bool(value) if self.values.is_truth(inner(factor.variable)) else value

    def categories(self, factor: Factor) -> dict[str, object]:
        levels = self.reference_in_place(factor)
        if self.needs_labels(factor):
            return {level: level for level in levels}
        return {level: self.cell(factor, at) for at, level in self.members(factor, levels)}

    def store_factor(self, factor: Factor) -> str:
        self.own()
        values = self.raw_values(inner(factor.variable), ATOM if self.needs_labels(factor) else 0)
        if self.needs_labels(factor):
            labels = {self.cell(factor, at): level for at, level in self.members(factor, factor.levels)}
            values += f".map({python_literal(labels)})"
        elif self.is_categorical(factor) and len(self.own_order(factor)) > len(factor.levels):
            values += ".astype(object)"
        name = self.factor_column(factor)
        self.store(name, f"pd.Categorical({values}, {python_literal(list(self.categories(factor).values()))})")
        self.stored[factor.variable] = [name]
        return name

    def is_categorical(self, factor: Factor) -> bool:
        name = factor.variable.column
        is_stored = name is not None and name not in self.converted
        return is_stored and isinstance(self.table.series(str(name)).dtype, pd.CategoricalDtype)

    def own_order(self, factor: Factor) -> list[str]:
        """The levels that the formula engine would find by itself."""
        if self.is_categorical(factor):
            return list(self.table.series(str(factor.variable.column)).dtype.categories)
        return sorted(factor.source.labels) if self.text_column(factor) else list(factor.source.labels)

    def store_matrix(self, factor: Factor) -> str:
        coding = factor.coding
        name = self.matrices[factor] = self.new_name(factor.name, "_coding")
        matrix = coding.numpy_matrix or f"np.array({python_literal(coding.matrix.tolist())})"
        self._matrix_lines.append(f"{name} = {matrix}")
        return name

    def store_number(self, variable: Variable) -> list[str]:
        self.own()
        expr = variable.expr
        if variable.function and variable.is_basis:
            names = [self.new_name(variable.columns[0], f"_{expr.op}{at + 1}") for at in range(variable.width)]
            columns = variable.function.python_columns(expr, self.values.code(expr.args[0]))
            self.lines += [*columns.preparation, f"df[{python_literal(names)}] = {columns.matrix}"]
        else:
            names = [self.new_name(variable.label)]
            self.store(names[0], self.values(expr))
        self.stored[variable] = names
        return names

    def is_writable(self, variable: Variable) -> bool:
        """Whether it can stand in a formula, where patsy lacks R's bases and odd labels would upset formulaic."""
        return not variable.is_basis and not self.is_test(variable)

    def number_in_formula(self, variable: Variable) -> list[str]:
        if not self.is_writable(variable):
            return self.store_number(variable)
        text = self.in_formula(variable.expr)
        return [f"I({text})" if is_operation(variable.expr) or self.values.is_truth(variable.expr) else text]

    def factor_in_formula(self, factor: Factor) -> str:
        coding = factor.coding.name if self.is_coded(factor) else "treatment"
        expr, levels = inner(factor.variable), self.reference_in_place(factor)
        is_usable = self.is_writable(factor.variable) and not self.needs_labels(factor)
        is_usable &= not self.holds_long_ids(self.column_of(factor))  # an engine may make floats of them
        is_truth, own_order = self.values.is_truth(expr), self.own_order(factor)
        if is_usable and own_order == levels:
            text = self.in_formula.test(expr) if is_truth else self.in_formula(expr)
            is_factor = is_truth or bool(self.text_column(factor))
        elif is_usable and coding == "treatment" and own_order == list(factor.levels) and self.can_name(factor):
            reference = self.categories(factor)[levels[0]]
            label = number(reference) if isinstance(reference, float) else repr(reference)
            return f"C({self.in_formula(expr)}, Treatment({label}))"
        else:
            text, is_factor = self.quoted(self.store_factor(factor)), True
        if coding == "treatment":
            # formulaic would take a boolean for a number.
            return text if is_factor and not is_truth and factor.variable.expr.op != "factor" else f"C({text})"
        return f"C({text}, {factor.coding.patsy_name or self.store_matrix(factor)})"

    def can_name(self, factor: Factor) -> bool:
        is_tame = TAME.fullmatch(self.reference_in_place(factor)[0])
        is_hidden = "Treatment" in self.table.position_of
        return bool(is_tame) and not is_hidden and not self.values.is_truth(inner(factor.variable))

    def from_formula(self, blocks: Sequence[Block]) -> str:
        factors, spelled = self.fit.design.factors, {}
        for variable in dict.fromkeys([self.regressand, *(v for block in blocks for v in block.term)]):
            factor = factors.get(variable)
            spelled[variable] = [self.factor_in_formula(factor)] if factor else self.number_in_formula(variable)
        self.lines += self._matrix_lines
        terms = [
            ":".join(reversed(pieces))
            for block in blocks
            for pieces in product(*(spelled[variable] for variable in reversed(block.term)))
        ]
        right = " + ".join(terms if self.fit.formula.intercept else ["0", *terms]) or "1"
        self.formula = f"{spelled[self.regressand][0]} ~ {right}"
        self.note_aliased()
        return self.constructor(string(self.formula), f"data={self.frame}", has_formula=True)

    def from_columns(self) -> str:
        for variable in self.fit.formula.variables:
            if factor := self.fit.design.factors.get(variable):
                self.store_factor(factor)
                if self.is_coded(factor) and factor.coding.name != "treatment":
                    self.store_matrix(factor)
            elif variable.is_basis:
                self.store_number(variable)
        self._categories = {factor: self.categories(factor) for factor in self.fit.design.factors.values()}
        entries = [f"{string(name)}: {values}" for name, values in self.matrix_columns()]
        columns = bracketed("{", ['"Intercept": 1', *entries] if self.fit.formula.intercept else entries, "}")
        self.lines += [*self._matrix_lines, "# A formula would choose other columns, so they are written out."]
        self.note_aliased()
        self.lines.append(f"X = pd.DataFrame({columns}, index={self.frame}.index, dtype=float)")
        return self.constructor(self.values(self.regressand.expr), "X", has_formula=False)

    def indicator(self, factor: Factor, level: str) -> str:
        return f"(df[{string(self.stored[factor.variable][0])}] == {python_literal(self._categories[factor][level])})"

    def coded(self, factor: Factor, column: int) -> str:
        return f"{self.matrices[factor]}[df[{string(self.stored[factor.variable][0])}].cat.codes, {column}]"

    def measured(self, variable: Variable, column: int) -> str:
        if variable in self.stored:
            return f"df[{string(self.stored[variable][column])}]"
        return self.values(variable.expr, PRODUCT)

    def constructor(self, *arguments: str, has_formula: bool) -> str:
        plain, weighted = ("smf.ols", "smf.wls") if has_formula else ("sm.OLS", "sm.WLS")
        if not self.spec.weights:
            return bracketed(f"{plain}(", arguments, ")")
        return bracketed(f"{weighted}(", [*arguments, f"weights={self.values(column(self.spec.weights))}"], ")")

    def fit_model(self, model: str) -> None:
        notes = [self.lines.pop()] if self.lines and self.lines[-1].startswith("#") else []
        if self.spec.cluster:
            self.lines.append(f"groups = pd.factorize({self.series(self.spec.cluster)})[0]")
        arguments, condition = python_arguments(self.fit), condition_number(self.fit)
        self.lines += notes
        if self.fit.formula.offsets:
            self.lines.append("# The offset is subtracted from the response, so add it to any prediction.")
        if condition < PINV_CONDITION:
            self.lines.append(f"fit = {model}{bracketed('.fit(', arguments, ')')}")
        elif condition < _QR_CONDITION and condition_number(self.fit, scaled=True) < _QR_SCALED_CONDITION:
            method = bracketed(".fit(", ['method="qr"', *arguments], ")")
            self.lines.append(f"fit = {model}{method}  # the columns differ greatly in scale")
        else:
            results = f"linear_model.{'RegressionResults' if self.spec.weights else 'OLSResults'}("
            self.lines += [
                f"model = {model}",
                "# On columns of such different scales model.fit() misjudges the rank, so solve by QR.",
                "q, r = np.linalg.qr(model.wexog)",
                "model.pinv_wexog, model.rank = np.linalg.solve(r, q.T), len(r)",
                "params, root = np.linalg.solve(r, q.T @ model.wendog), np.linalg.inv(r)",
                bracketed(f"results = {results}", ["model", "params", "root @ root.T", *arguments], ")"),
                "fit = linear_model.RegressionResultsWrapper(results)",
            ]
        self.lines += python_corrections(self.fit)
