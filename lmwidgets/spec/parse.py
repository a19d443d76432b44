"""Reads formulas. formulaic finds the structure; the terms are expanded here, within limits."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any

from formulaic.errors import FormulaicError  # type: ignore[import-untyped]
from formulaic.parser import DefaultFormulaParser  # type: ignore[import-untyped]

from lmwidgets import limits
from lmwidgets.data.misread import UNNAMED
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.spec.expression import Expr, parse_expression
from lmwidgets.spec.formula import Formula, Spelling, order_of
from lmwidgets.spec.random_terms import RandomTerm, WrittenTerm, groupings, split_random
from lmwidgets.spec.terms import Term, Variable, arrange, plain, variable_of, variables_in, written
from lmwidgets.spec.tokens import Token, quote_name, tokenize
from lmwidgets.wording import clip

_PARSER = DefaultFormulaParser(include_intercept=False)
_OPERATORS = {"+", "-", ":", "*", "/", "^", "**", "%in%", "(", ")"}
_INTERCEPT: frozenset[Variable] = frozenset()

# An ordered set of terms.
_Terms = dict[frozenset[Variable], None]


def parse_formula(
    text: object, table: Table, base: Formula | None = None, set_aside: Collection[str | None] = ()
) -> tuple[Formula, dict[str, dict[str, Any]]]:
    """The formula, and the options written inside C() or relevel().

    With `base`, a dot stands for its side. Otherwise it is every other column but those `set_aside`.
    """
    if not isinstance(text, str):
        raise ModelError(f"The formula must be text such as 'y ~ x + g', not {type(text).__name__}.")
    with advice_on_quoting(text, table):
        return _parse(text, table, base, set_aside)


@contextmanager
def advice_on_quoting(text: str, table: Table) -> Iterator[None]:
    """If `text` cannot be read and holds a column's odd name without backticks, that is the likeliest cause."""
    try:
        yield
    except ModelError as error:
        unquoted = re.sub(r"""`[^`]*`|Q\(["'].*?["']\)""", " ", text[: limits.TEXT_LENGTH])
        odd = [name for name in table.names if name in unquoted and name != quote_name(name)]
        for name in sorted(odd, key=len, reverse=True):
            if re.search(r"[^\W\d]", name) and re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", unquoted):
                advice = f"Put the column's name in backticks: {clip(quote_name(name), 80)}."
                raise ModelError(f"Cannot read '{clip(text, 80)}'. {advice}") from error
        raise


def _parse(
    text: str, table: Table, base: Formula | None, set_aside: Collection[str | None]
) -> tuple[Formula, dict[str, dict[str, Any]]]:
    tokens = tokenize(text)
    tildes = [at for at, token in enumerate(tokens) if token.text == "~"]
    if not tildes or (tildes[0] == 0 and base is None):
        raise ModelError(f"'{clip(text, 80)}' needs a response, a ~ and predictors, as in 'y ~ x + g'.")
    response = _response(text, tokens[: tildes[0]], base)
    for name in response.columns:
        table.require(name)
    fixed, written_terms = split_random(tokens[tildes[0] + 1 :])
    inherits = base is not None and any(token.text == "." for token in fixed)
    random = dict.fromkeys(base.random if base and inherits else ())
    for each in written_terms:
        for term in _random_terms(text, table, response, each):
            if each.is_added:
                random[term] = None
            else:
                random.pop(term, None)
    taken = {*response.columns, *set_aside, *(name for term in random for name in term.group)}
    reader = _RightSide(text, table, response, base, taken)
    formula = reader.read(fixed or (tokenize("1") if written_terms else []))
    return replace(formula, random=tuple(random)) if random else formula, reader.options


def _random_terms(text: str, table: Table, response: Variable, term: WrittenTerm) -> Iterator[RandomTerm]:
    if not term.effects or any(token.text in (".", "offset") for token in term.effects):
        raise ModelError("Name what varies before the bar: 1 for the intercept, as in (1 | g), or a predictor.")
    effects = _RightSide(text, table, response, None, ()).read(term.effects)
    if not (effects.terms or effects.intercept):
        raise ModelError("A random term needs an intercept or a slope, as in (1 | g) or (0 + x | g).")
    for names in groupings(term.grouping):
        group = tuple(map(table.require, names))
        if not set(group).isdisjoint(response.columns):
            raise ModelError(f"'{response.label}' is the response, so it cannot also make the groups.")
        yield RandomTerm(group, effects.terms, effects.intercept, term.is_correlated)


def parse_terms(text: str, table: Table, base: Formula) -> tuple[Term, ...]:
    """The terms of a right-hand side, or of a whole formula."""
    has_tilde = any(token.text == "~" for token in tokenize(text))
    formula = parse_formula(text if has_tilde else f"~ {text}", table, base)[0]
    if new := [offset for offset in formula.offsets if offset not in base.offsets]:
        raise ModelError(f"offset({new[0].label}) is not a term that can be chosen. Add it to the model with update().")
    if not set(formula.random) <= set(base.random):
        raise ModelError("A search chooses among fixed terms. Add a random term to the model with update().")
    return formula.terms


def _response(text: str, tokens: list[Token], base: Formula | None) -> Variable:
    if base and [token.text for token in tokens] in ([], ["."]):
        return base.response
    source = text[tokens[0].start : tokens[-1].end]
    for token in reversed(tokens):
        if base and token.text == ".":
            at = token.start - tokens[0].start
            source = source[:at] + variable_of(base.response.expr).text + source[at + 1 :]
    response = written(source)
    if not response.columns:
        raise ModelError(f"The response '{clip(source, 80)}' names no column. Put an odd name in `backticks`.")
    return response


@lru_cache(maxsize=256)
def _structure(skeleton: str) -> Any:
    return _PARSER.get_ast(skeleton)


class _RightSide:
    def __init__(
        self, text: str, table: Table, response: Variable, base: Formula | None, taken: Collection[str | None]
    ) -> None:
        self.text, self.table, self.response, self.base, self.taken = text, table, response, base, taken
        self.operands: dict[str, _Terms] = {}
        self.order: dict[Variable, None] = {}
        self.options: dict[str, dict[str, Any]] = {}
        self.spellings: dict[Variable, Spelling] = {}
        self.intercept = True
        # An offset is expanded as a variable that stands in for it. Those of the base formula pass by, as a dot's
        # intercept does, so that ". * g" does not cross them.
        self.offset_of: dict[Variable, Variable] = {}
        self.inherited_offsets: list[Variable] = []
        self.steps = 0

    def error(self, advice: str) -> ModelError:
        return ModelError(f"Cannot read the formula '{clip(self.text, 80)}'. {advice}")

    def read(self, tokens: list[Token]) -> Formula:
        try:
            tree = _structure(self.skeleton(tokens))
        except (FormulaicError, RecursionError):
            raise self.error("Join terms with +, : or *, and put a name that has spaces in `backticks`.") from None
        if tree is None:
            raise self.error("Nothing follows the ~. Write 1 for a model with no predictors.")
        terms = [tuple(term) for term in self.expand(tree, adding=True) if term]
        offsets = self.offsets_among(terms)
        terms = [term for term in terms if term[0] not in self.offset_of]
        if any(self.response in term for term in terms):
            raise ModelError(f"'{self.response.label}' is the response, so it cannot also be a predictor.")
        # Equal variables may be spelled differently; the first spelling stands for all.
        spelled = {variable: variable for variable in self.order}
        arranged = arrange([tuple(spelled[variable] for variable in term) for term in terms], list(self.order))
        return Formula(self.response, arranged, self.intercept, tuple(self.spellings.values()), offsets)

    def offsets_among(self, terms: Sequence[Term]) -> tuple[Variable, ...]:
        if not (self.offset_of or self.inherited_offsets):
            return ()
        if any(len(term) > 1 and not self.offset_of.keys().isdisjoint(term) for term in terms):
            raise self.error("An offset has no coefficient, so it cannot be in an interaction. Add it with + alone.")
        added = [self.offset_of[term[0]] for term in terms if term[0] in self.offset_of]
        offsets = tuple(dict.fromkeys([*self.inherited_offsets, *added]))
        if len(offsets) > limits.VARIABLES_IN_A_TERM:
            raise self.error(f"It has more than the limit of {limits.VARIABLES_IN_A_TERM} offsets. Add them up in one.")
        if self.response in offsets:
            raise ModelError(f"'{self.response.label}' is the response, so it cannot also be an offset.")
        return offsets

    def skeleton(self, tokens: list[Token]) -> str:
        """The right side with a placeholder for each name and call, which formulaic would misread."""
        words: list[str] = []
        at = 0
        while at < len(tokens):
            token, end = tokens[at], _end_of_operand(tokens, at)
            if token.text in _OPERATORS:
                if token.text == "(" and words and words[-1] not in _OPERATORS - {")"}:
                    raise self.error("An operator is missing before a bracket.")
                if token.text == "-" and words[-1:] == ["-"]:
                    raise self.error("Two minus signs follow each other.")
                words.append(token.text)
            elif token.kind == "number":
                words.append(token.text)
            elif token.kind in ("name", "quoted") or token.text == ".":
                words.append(f"v{len(self.operands)}")
                if token.text == "offset" and end > at:
                    self.operands[words[-1]] = self.offset(self.text[tokens[at + 1].end : tokens[end].start])
                else:
                    self.operands[words[-1]] = self.dot() if token.text == "." else self.operand(token, tokens[end])
            elif token.text in ("|", "||"):
                raise self.error("Put a random term in brackets of its own, as in y ~ x + (1 | g).")
            else:
                raise self.error(
                    f"{clip(token.text, 30)} cannot stand there. Use I() for arithmetic, `backticks` for names."
                )
            at = end + 1
        return " ".join(words)

    def operand(self, first: Token, last: Token) -> _Terms:
        if first is last and first.value in self.table.position_of:
            variable = plain(first.value)
        else:
            variable = written(self.text[first.start : last.end])
        self.require_columns(variable)
        if variable.expr.op == "factor" and (options := parse_expression(variable.text).value):
            text, variable = variable.text, variable_of(Expr("factor", variable.expr.args))
            self.spellings[variable] = Spelling(variable, text, frozenset(dict(options)))
            for option, value in options:
                self.options.setdefault(option, {})[variable.name] = value
        self.order.setdefault(variable)
        return {frozenset([variable]): None}

    def offset(self, source: str) -> _Terms:
        if not source.strip():
            raise self.error("offset() takes one column or expression, as in offset(log(area)).")
        offset = written(source.strip())
        self.require_columns(offset)
        if offset.expr.op == "factor" or offset.is_basis:
            raise self.error(f"An offset must be one column of numbers, but '{clip(offset.label, 40)}' is not.")
        stand_in = replace(offset, key=f"offset({offset.key})", text=f"offset({offset.text})")
        self.offset_of.setdefault(stand_in, offset)
        return {frozenset([stand_in]): None}

    def require_columns(self, variable: Variable) -> None:
        if not variable.columns:
            raise self.error(f"'{clip(variable.text, 40)}' names no column.")
        for name in variable.columns:
            self.table.require(name)

    def dot(self) -> _Terms:
        if self.base:
            self.inherited_offsets = [offset for offset in self.base.offsets if offset != self.response]
            self.intercept = self.base.intercept
            terms = [term for term in self.base.terms if self.response not in term]
            self.order |= dict.fromkeys(order_of(self.base))
            self.spellings = {spelling.variable: spelling for spelling in self.base.spellings} | self.spellings
        else:
            # A column with no name is an index that was saved with the file.
            names = [name for name in self.table.names if name not in self.taken]
            terms = [(plain(self.table.require(name)),) for name in names if not UNNAMED.fullmatch(name)]
            self.order |= dict.fromkeys(variables_in(terms))
        self.check_size(len(terms))
        return dict.fromkeys(map(frozenset, terms))

    def expand(self, node: Any, adding: bool) -> _Terms:
        # Long sums lean left, and are walked in a loop so that their length costs no stack.
        spine = []
        while len(getattr(node, "args", ())) == 2:
            spine.append(node)
            node = node.args[0]
        if not hasattr(node, "args"):
            terms = self.leaf(node.token, adding)
        elif node.operator.symbol == "-":
            self.expand(node.args[0], not adding)
            terms = {}
        else:
            terms = self.expand(node.args[0], adding)
        for step in reversed(spine):
            terms = self.combine(step.operator.symbol, terms, step.args[1], adding)
            self.check_size(len(terms))
        return terms

    def leaf(self, word: str, adding: bool) -> _Terms:
        if word in self.operands:
            if not adding:
                removed = [self.offset_of.get(variable) for term in self.operands[word] for variable in term]
                self.inherited_offsets = [offset for offset in self.inherited_offsets if offset not in removed]
            return dict(self.operands[word])
        if word != "1":
            raise self.error(f"The number {word} is not a term. Use I() for arithmetic, and `backticks` for a name.")
        self.intercept = adding
        return {_INTERCEPT: None}

    def combine(self, operator: str, left: _Terms, operand: Any, adding: bool) -> _Terms:
        if operator in ("^", "**"):
            return self.power(left, getattr(operand, "token", ""))
        right = self.expand(operand, adding != (operator == "-"))
        if operator == "+":
            left |= right
            return left
        if operator == "-":
            return {term: None for term in left if term not in right}
        if operator == ":":
            return self.cross(left, right)
        if operator == "*":
            return left | right | self.cross(left, right)
        if operator == "/":
            if _INTERCEPT in left and len(left) == 1:
                raise self.error("Outside I(), / nests terms. For a reciprocal, write I(1 / x).")
            return left | self.cross({_INTERCEPT.union(*left): None}, right)
        return self.cross(left, {_INTERCEPT.union(*right): None})

    def power(self, terms: _Terms, exponent: str) -> _Terms:
        if not (exponent.isdigit() and len(exponent) < 9 and int(exponent) > 0):
            raise self.error("A positive whole number must follow ^.")
        if len(terms) == 1 and int(exponent) > 1:
            # R reads x^2 as x without a word, which nobody who types it means.
            inner = ":".join(variable.text for variable in next(iter(terms)))
            raise self.error(f"Outside I(), ^ crosses terms. For a power, write I({inner}^{exponent}).")
        result = terms
        for _ in range(int(exponent) - 1):
            result, before = self.cross(terms, result), result
            if len(result) == len(before):
                break
        return result

    def cross(self, left: _Terms, right: _Terms) -> _Terms:
        crossed: _Terms = {}
        for first in left:
            crossed |= dict.fromkeys(first | second for second in right)
            self.steps += len(right)
            self.check_size(len(crossed))
        if max(map(len, crossed), default=0) > limits.VARIABLES_IN_A_TERM:
            raise self.error(f"An interaction has more than the limit of {limits.VARIABLES_IN_A_TERM} variables.")
        return crossed

    def check_size(self, terms: int) -> None:
        self.steps += terms // 50
        if terms > limits.TERMS or self.steps > 250 * limits.TERMS:
            raise self.error(f"It expands to more than the limit of {limits.TERMS:,} terms.")


def _end_of_operand(tokens: list[Token], start: int) -> int:
    """The position of a call's closing bracket; for anything else, `start`."""
    if tokens[start].kind != "name" or start + 1 == len(tokens) or tokens[start + 1].text != "(":
        return start
    depth = 0
    for at in range(start + 1, len(tokens)):
        depth += (tokens[at].text in ("(", "[")) - (tokens[at].text in (")", "]"))
        if not depth:
            return at
    return start
