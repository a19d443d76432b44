"""cbind(yes, no), the response of a binomial model. Its value is the share of yes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lmwidgets.spec.functions.base import Call, Code, Function
from lmwidgets.spec.tree import Expr


class Outcomes(Function):
    name = "cbind"
    parameters = ("no",)
    advice = "Write cbind(yes, no), with two counts that are zero or more."

    def read(self, call: Call) -> Expr:
        no = call.expression("no")
        if no is None or not (no.columns() and call.operand.columns()):
            raise call.error("cbind() takes the counts of two outcomes, as in cbind(dead, total - dead).")
        return Expr(self.name, (call.operand, no))

    def evaluate(self, expr: Expr, arguments: Sequence[Any], learned: Any) -> Any:
        yes, no = arguments
        return yes / (yes + no)

    def in_python(self, expr: Expr, arguments: Sequence[Code]) -> str:
        yes, no = arguments
        return f"np.divide({yes.text}, {yes.enclosed} + {no.enclosed})"
