"""Reads an expression into a tree of allowed operations. Python parses the text but never runs it."""

from __future__ import annotations

import ast
import math
from functools import lru_cache
from typing import Any

from lmwidgets import limits
from lmwidgets.data.labels import label_of
from lmwidgets.errors import ModelError, unknown
from lmwidgets.spec.functions import function_named, unknown_function
from lmwidgets.spec.printer import Printer, as_text, is_operation
from lmwidgets.spec.tokens import PI, Token, tokenize
from lmwidgets.spec.tree import COMPARISONS, LITERALS, LOGICAL, Expr, column, constant
from lmwidgets.wording import clip

__all__ = [
    "COMPARISONS", "LOGICAL", "Expr", "Printer", "as_text", "column", "constant", "is_operation",
    "parse_expression",
]  # fmt: skip

_MODULES = ("np.", "numpy.", "math.", "scipy.special.", "special.")
_SPLINES = ("cr", "cc", "s", "te")
# A literal is at most a number with a sign or two before it.
_DEPTH_OF_A_LITERAL = limits.EXPRESSION_DEPTH - 2
_FACTOR = ("factor", "as.factor", "C", "relevel")
_CODINGS = {"Treatment": "treatment", "Sum": "sum", "Helmert": "helmert", "Diff": "difference", "Poly": "poly"}
_CODINGS |= {f"contr.{name}": name for name in ("treatment", "sum", "helmert", "poly")}
_AS_PYTHON = {"^": "**", "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "~": "not"}
_AS_PYTHON |= {"%in%": "in", "%%": "%", "TRUE": "True", "FALSE": "False"}
_AS_PYTHON |= {word: word for word in ("and", "or", "not", "in", "True", "False")}
_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^", ast.Mod: "%",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.And: "and", ast.Or: "or",
}  # fmt: skip


@lru_cache(maxsize=1024)
def parse_expression(text: str) -> Expr:
    """The tree for `text`. A "factor" node carries the options that were written inside it."""
    return _Reader(text).read()


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: dict[str, Token] = {}

    def read(self) -> Expr:
        # Names and literals become placeholders, so that Python's rules for them do not matter.
        words = []
        for token in tokenize(self.text):
            if token.kind == "symbol" or token.text in _AS_PYTHON:
                words.append(_AS_PYTHON.get(token.text, token.text))
            else:
                words.append(f"_{len(self.tokens)}")
                self.tokens[words[-1]] = token
        try:
            tree = ast.parse(" ".join(words), mode="eval")
        except (SyntaxError, RecursionError, MemoryError):
            advice = "Write == to compare." if "=" in words else "Put labels in quotes, and odd names in `backticks`."
            raise self.error(advice) from None
        return self.convert(tree.body, 0)

    def error(self, advice: str) -> ModelError:
        return ModelError(f"Cannot read '{clip(self.text, 80)}'. {advice}")

    def convert(self, node: ast.expr, depth: int) -> Expr:
        if depth > limits.EXPRESSION_DEPTH:
            raise self.error(f"It chains more than the limit of {limits.EXPRESSION_DEPTH} operations.")
        depth += 1
        match node:
            case ast.Name(id=placeholder):
                return self.leaf(self.tokens[placeholder])
            case ast.Constant(value=bool(truth)):
                return Expr("truth", value=truth)
            case ast.UnaryOp(op=op, operand=operand):
                inner = self.convert(operand, depth)
                if isinstance(op, ast.USub):
                    return constant(-inner.value) if inner.op == "number" else Expr("neg", (inner,))
                return Expr("not", (inner,)) if isinstance(op, ast.Not) else inner
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return Expr(_OPERATORS[type(op)], (self.convert(left, depth), self.convert(right, depth)))
            case ast.BoolOp(op=op, values=values):
                return Expr(_OPERATORS[type(op)], tuple(self.convert(value, depth) for value in values))
            case ast.Compare(left=left, ops=ops, comparators=rights):
                # A middle side is used twice, so nesting there would double the tree at every step.
                if any(isinstance(inner, ast.Compare) for side in rights[:-1] for inner in ast.walk(side)):
                    raise self.error("Join comparisons with 'and'.")
                sides = [left, *rights]
                tests = tuple(self.compare(op, sides[at], sides[at + 1], depth) for at, op in enumerate(ops))
                return tests[0] if len(tests) == 1 else Expr("and", tests)
            case ast.Call(func=ast.Name(id=placeholder)):
                return self.call(self.tokens[placeholder].text, node, depth)
        raise self.error("Only columns, numbers, arithmetic, comparisons and functions such as log() can be used.")

    def leaf(self, token: Token) -> Expr:
        if token.kind == "number":
            if not math.isfinite(value := float(token.text)):
                raise self.error(f"{clip(token.text, 20)} is too large.")
            return constant(int(token.text.lstrip("0") or "0") if token.text.isdigit() else value)
        if token.text in PI:
            return constant(math.pi)
        return Expr("text" if token.kind == "string" else "column", value=label_of(token.value))

    def compare(self, op: ast.cmpop, left: ast.expr, right: ast.expr, depth: int) -> Expr:
        if type(op) in _OPERATORS:
            return Expr(_OPERATORS[type(op)], (self.convert(left, depth), self.convert(right, depth)))
        test = Expr("in", (self.convert(left, depth), *self.literals(right)))
        return Expr("not", (test,)) if isinstance(op, ast.NotIn) else test

    def literals(self, node: ast.expr) -> tuple[Expr, ...]:
        if isinstance(node, ast.Call) and self.name_of(node.func) == "c":
            items = node.args
        else:
            items = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
        values = tuple(self.convert(item, _DEPTH_OF_A_LITERAL) for item in items)
        if not values or any(value.op not in LITERALS for value in values):
            raise self.error("List numbers or quoted labels, as in ['a', 'b'].")
        return values

    def name_of(self, node: ast.expr) -> str:
        return self.tokens[node.id].text if isinstance(node, ast.Name) else ""

    def keywords(self, node: ast.Call, *allowed: str) -> dict[str, ast.expr]:
        """Arguments after the first, by name or in the order of `allowed`."""
        given = dict(zip(allowed, node.args[1:], strict=False))
        given |= {self.tokens[word.arg].text if word.arg in self.tokens else "": word.value for word in node.keywords}
        if not node.args or len(given) != len(node.args) - 1 + len(node.keywords) or not given.keys() <= set(allowed):
            options = f", then optionally {', '.join(allowed)}" if allowed else ""
            raise self.error(f"{self.name_of(node.func)}() takes one column or expression{options}.")
        return given

    def call(self, written: str, node: ast.Call, depth: int) -> Expr:
        name = next((written.removeprefix(module) for module in _MODULES if written.startswith(module)), written)
        if function := function_named(name):
            return function.read(_Call(self, node, function.parameters, depth))
        if name in _FACTOR:
            options = self.factor_options(name, node)
            inner = self.convert(node.args[0], depth)
            return Expr("factor", inner.args if inner.op == "factor" else (inner,), options or None)
        if rewritten := self.notation(name, node, depth) or self.method(name, node):
            return rewritten
        if name in _SPLINES:
            raise self.error(f"{name}() is not supported. For a spline, use ns() or bs(), as in ns(x, df=4).")
        if name == "offset":
            raise self.error("offset() must stand alone on the right of the ~, as in y ~ x + offset(log(area)).")
        raise unknown_function(name, ("I", "Q", *_FACTOR, "is.na", "as.numeric", "offset"))

    def notation(self, name: str, node: ast.Call, depth: int) -> Expr | None:
        """Calls from R, patsy and NumPy that only spell a column or an operator."""
        if name == "power":
            call = _Call(self, node, ("exponent",), depth)
            if exponent := call.expression("exponent"):
                return Expr("^", (call.operand, exponent))
            raise self.error("power() takes a column and an exponent, as in power(x, 2).")
        if name not in ("I", "Q", "is.na", "isna", "square", "as.numeric"):
            return None
        operand = _Call(self, node, (), depth).operand
        match name:
            case "I":
                return operand
            case "Q" if operand.op == "text":
                return column(operand.value)
            case "Q":
                raise self.error('Q() takes a quoted column name, as in Q("body mass").')
            case "square":
                return Expr("^", (operand, constant(2)))
            case "as.numeric":
                return Expr("*", (constant(1), operand))
        return Expr("is.na", (operand,))

    def method(self, name: str, node: ast.Call) -> Expr | None:
        """pandas' tests, such as g.isin(['a']) and x.notna()."""
        owner, _, method = name.rpartition(".")
        if owner and method == "isin" and len(node.args) == 1 and not node.keywords:
            return Expr("in", (column(label_of(owner)), *self.literals(node.args[0])))
        if owner and method in ("isna", "isnull", "notna", "notnull") and not (node.args or node.keywords):
            test = Expr("is.na", (column(label_of(owner)),))
            return test if method.startswith("is") else Expr("not", (test,))
        return None

    def flag(self, node: ast.expr) -> bool:
        if self.name_of(node) in ("T", "F"):
            return self.name_of(node) == "T"
        if not (isinstance(node, ast.Constant) and isinstance(node.value, bool)):
            raise self.error("That option is TRUE or FALSE.")
        return node.value

    def factor_options(self, name: str, node: ast.Call) -> tuple[tuple[str, Any], ...]:
        allowed = {"relevel": ("ref",), "C": ("contrast", "levels")}.get(name, ("levels",))
        given = self.keywords(node, *allowed)
        options: dict[str, Any] = {}
        if contrast := given.get("contrast"):
            coding = self.name_of(contrast.func if isinstance(contrast, ast.Call) else contrast)
            if coding not in _CODINGS:
                raise unknown("coding", coding, _CODINGS, " for C()")
            options["contrasts"] = _CODINGS[coding]
            if isinstance(contrast, ast.Call) and (extra := [*contrast.args, *(w.value for w in contrast.keywords)]):
                if len(extra) > 1 or _CODINGS[coding] not in ("treatment", "sum"):
                    raise self.error("Give such a coding as a matrix, with contrasts=.")
                given["ref"] = extra[0]
        if "ref" in given:
            options["reference"] = self.literals(given["ref"])[0].value
        if "levels" in given:
            options["levels"] = tuple(level.value for level in self.literals(given["levels"]))
        return tuple(options.items())


class _Call:
    """The arguments of one call, read as a function asks for them."""

    def __init__(self, reader: _Reader, node: ast.Call, parameters: tuple[str, ...], depth: int) -> None:
        self.reader, self.depth = reader, depth
        self.given = reader.keywords(node, *parameters)
        self.operand = reader.convert(node.args[0], depth)

    def expression(self, name: str) -> Expr | None:
        return self.reader.convert(self.given[name], self.depth) if name in self.given else None

    def flag(self, name: str, default: bool) -> bool:
        return self.reader.flag(self.given[name]) if name in self.given else default

    def literals(self, name: str) -> tuple[Any, ...] | None:
        return tuple(item.value for item in self.reader.literals(self.given[name])) if name in self.given else None

    def error(self, advice: str) -> ModelError:
        return self.reader.error(advice)
