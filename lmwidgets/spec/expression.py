"""Reads an expression into a tree of allowed operations. Python parses the text but never runs it."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from lmwidgets import limits
from lmwidgets.data.column import label_of
from lmwidgets.errors import ModelError, unknown
from lmwidgets.spec.tokens import PI, Token, quote, quote_name, tokenize
from lmwidgets.wording import clip


class Expr(NamedTuple):
    """An operation on other expressions; or a leaf ("column", "number", "text", "truth") and its value."""

    op: str
    args: tuple[Expr, ...] = ()
    value: Any = None

    def walk(self) -> Iterator[Expr]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.value for node in self.walk() if node.op == "column"))


MATHS = ("log", "log2", "log10", "log1p", "sqrt", "exp", "abs", "sin", "cos", "tan")
LEARNED = ("scale", "center", "poly")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
LOGICAL = (*COMPARISONS, "and", "or", "not", "in", "is.na", "truth")
_FACTOR = ("factor", "as.factor", "C", "relevel")
_CODINGS = {"Treatment": "treatment", "Sum": "sum", "Helmert": "helmert", "Diff": "difference", "Poly": "poly"}
_CODINGS |= {f"contr.{name}": name for name in ("treatment", "sum", "helmert", "poly")}
_ALIASES = {"standardize": "scale", "centre": "center", "isna": "is.na", "absolute": "abs"}
_AS_PYTHON = {"^": "**", "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "~": "not"}
_AS_PYTHON |= {"%in%": "in", "%%": "%", "TRUE": "True", "FALSE": "False"}
_AS_PYTHON |= {word: word for word in ("and", "or", "not", "in", "True", "False")}
_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^", ast.Mod: "%",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.And: "and", ast.Or: "or",
}  # fmt: skip


def column(name: str) -> Expr:
    return Expr("column", value=name)


def constant(value: float) -> Expr:
    return Expr("number", value=float(value))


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
            return constant(value)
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
        values = tuple(self.convert(item, limits.EXPRESSION_DEPTH - 2) for item in items)
        if not values or any(value.op not in ("number", "text", "truth") for value in values):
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
        name = written.removeprefix("np.").removeprefix("numpy.")
        name = _ALIASES.get(name, name)
        if rewritten := self.other_spelling(name, node, depth):
            return rewritten
        if name in ("Q", "I", "center", "is.na", *MATHS):
            self.keywords(node)
            inner = self.convert(node.args[0], depth)
            if name == "Q" and inner.op != "text":
                raise self.error('Q() takes a quoted column name, as in Q("body mass").')
            return column(inner.value) if name == "Q" else inner if name == "I" else Expr(name, (inner,))
        if name == "poly":
            given = self.keywords(node, "degree", "raw")
            degree = self.convert(given["degree"], depth) if "degree" in given else constant(1)
            if degree.op != "number" or degree.value not in range(1, limits.POLYNOMIAL_DEGREE + 1):
                raise self.error(f"The degree must be a whole number from 1 to {limits.POLYNOMIAL_DEGREE}.")
            raw = "raw" in given and self.flag(given["raw"])
            return Expr("poly", (self.convert(node.args[0], depth),), (int(degree.value), raw))
        if name in _FACTOR:
            options = self.factor_options(name, node)
            inner = self.convert(node.args[0], depth)
            return Expr("factor", inner.args if inner.op == "factor" else (inner,), options or None)
        if name in ("bs", "ns", "cr", "cc", "s", "te"):
            raise self.error("Splines are not supported. Use poly(), or add the basis to the frame as columns.")
        if name == "offset":
            raise self.error("offset() is not supported. Subtract it from the response, as in I(y - z).")
        raise unknown("function", written, ("I", *MATHS, *LEARNED, *_FACTOR, "Q", "is.na"))

    def other_spelling(self, name: str, node: ast.Call, depth: int) -> Expr | None:
        """Calls from R, NumPy and pandas that stand for one of our own operations."""
        if name == "scale":
            flags = {key: self.flag(value) for key, value in self.keywords(node, "center", "scale").items()}
            if not flags.get("center", True):
                raise self.error("scale() always centres. To divide only, write I(x / 10).")
            return Expr("scale" if flags.get("scale", True) else "center", (self.convert(node.args[0], depth),))
        if name == "log" and (given := self.keywords(node, "base")):
            inner, base = self.convert(node.args[0], depth), self.convert(given["base"], depth)
            if base in (constant(2), constant(10)):
                return Expr(f"log{base.value:.0f}", (inner,))
            return Expr("/", (Expr("log", (inner,)), Expr("log", (base,))))
        if name == "square" or (name == "power" and node.args[1:]):
            given = self.keywords(node, *["exponent"][: name == "power"])
            exponent = self.convert(given["exponent"], depth) if given else constant(2)
            return Expr("^", (self.convert(node.args[0], depth), exponent))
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


_BINDING = {"or": 1, "and": 2, "not": 3, "in": 4, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6, "neg": 7, "^": 8}
_BINDING |= dict.fromkeys(COMPARISONS, 4)


class Printer:
    """Writes a tree as text that reads back the same. Other languages override the parts that differ."""

    def __call__(self, expr: Expr, within: int = 0) -> str:
        binding = self.binding(expr)
        text = self.write(expr, binding)
        return f"({text})" if binding < within else text

    def binding(self, expr: Expr) -> int:
        return 7 if expr.op == "number" and expr.value < 0 else _BINDING.get(expr.op, 9)

    def write(self, expr: Expr, binding: int) -> str:
        op, args = expr.op, expr.args
        if not args:
            return self.leaf(expr)
        if op == "neg":
            return "-" + self(args[0], binding + 1)
        if op == "not":
            return self.negation(args[0])
        if op == "in":
            return self.membership(args[0], args[1:])
        if op == "^":
            return self(args[0], binding + 1) + self.operator(op) + self(args[1], binding)
        if op in _BINDING:
            first = self(args[0], binding + (op in COMPARISONS))
            return self.operator(op).join([first, *(self(arg, binding + 1) for arg in args[1:])])
        return self.call(expr)

    def leaf(self, expr: Expr) -> str:
        if expr.op == "number":
            return repr(expr.value).removesuffix(".0")
        if expr.op == "truth":
            return str(expr.value)
        return quote_name(expr.value) if expr.op == "column" else quote(expr.value, "'")

    def operator(self, op: str) -> str:
        return op if op == "^" else f" {op} "

    def negation(self, inner: Expr) -> str:
        if inner.op == "in":
            return f"{self(inner.args[0], 5)} not in [{', '.join(map(self, inner.args[1:]))}]"
        return f"not {self(inner, 3)}"

    def membership(self, subject: Expr, items: tuple[Expr, ...]) -> str:
        return f"{self(subject, 5)} in [{', '.join(map(self, items))}]"

    def call(self, expr: Expr) -> str:
        options = f", {expr.value[0]}{', raw=TRUE' if expr.value[1] else ''}" if expr.op == "poly" else ""
        return f"{expr.op}({self(expr.args[0])}{options})"


as_text = Printer()


def is_operation(expr: Expr) -> bool:
    """Whether a formula needs I() around it."""
    return expr.op in _BINDING
