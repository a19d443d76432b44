"""A model on one page, as text and as HTML."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

import pandas as pd

from lmwidgets import wording
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.coefficients import coefficient_table
from lmwidgets.stats.inference import statistic_name
from lmwidgets.stats.notes import notes
from lmwidgets.wording import fixed, number, plain_text


@dataclass(frozen=True, repr=False)
class Summary:
    title: str
    table: pd.DataFrame
    lines: list[str]
    random: Mapping[str, str]

    def __repr__(self) -> str:
        numbers = self.table.drop(columns="Meaning").to_string().split("\n")
        rows = [f"{row}  {meaning}" for row, meaning in zip(numbers, ["Meaning", *self.table["Meaning"]], strict=False)]
        if self.random:
            rows += ["", pd.Series(self.random).to_string()]
        return plain_text("\n".join([self.title, "", *rows, "", *self.lines]))

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{escape(line)}</p>" for line in self.lines)
        with pd.option_context("display.max_colwidth", None):
            table = self.table.to_html(border=0)
            if self.random:
                table += pd.Series(self.random).to_frame().to_html(border=0, header=False)
        # Without these classes, a label such as $a_b$ would be typeset.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(self.title)}</b></p>{table}{lines}</div>'


def summary(fit: Fit, level: float = 0.95) -> Summary:
    table = coefficient_table(fit, level)
    limits = zip(table["conf_low"], table["conf_high"], strict=True)
    shown = pd.DataFrame(
        {
            "Estimate": table["estimate"].map(_estimate),
            "Std. error": table["std_error"].map(number),
            **({"df": table["df"].map(wording.degrees)} if fit.has_own_df else {}),
            statistic_name(fit): table[statistic_name(fit)].map(lambda t: fixed(t, 2)),
            "p": table["p_value"].map(wording.p_value),
            f"{wording.percent(level)} interval": [wording.interval(low, high) for low, high in limits],
            "Meaning": table["meaning"],
        }
    )
    weights = f", weighted by {fit.spec.weights}" if fit.spec.weights else ""
    return Summary(fit.formula.text + weights, shown, [fit.summary_line(), *notes(fit)], fit.random_summary())


def _estimate(value: float) -> str:
    if math.isinf(value):
        return "+inf" if value > 0 else "−inf"
    return number(value)
