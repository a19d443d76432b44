"""Models side by side, a column for each, as papers print them."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Integral

import numpy as np

from lmwidgets.errors import ModelError, one_of, unknown
from lmwidgets.export.document import TextTable
from lmwidgets.export.labels import Labels
from lmwidgets.export.numbers import ratios_of, shown_coefficients, shown_p_values
from lmwidgets.export.table_notes import LEFT_OUT, STARS, Column, notes
from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.measures import CRITERIA
from lmwidgets.spec.tree import without_factor
from lmwidgets.stats.inference import check_level
from lmwidgets.stats.scales import has_link
from lmwidgets.stats.validation import held_out_errors
from lmwidgets.wording import MISSING, listing
from lmwidgets.work import checkpoint

_MOST_DIGITS = 15
_INTERCEPT: Hashable = frozenset()

Row = tuple[str, ...]


@dataclass(frozen=True)
class TableOptions:
    """Those of `lmwidgets.table`."""

    uncertainty: str | None = None
    level: float = 0.95
    stars: bool = False
    exponentiate: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)
    hide: Sequence[str] = ()
    max_levels: int | None = 10
    digits: int | None = None
    measures: Sequence[str] | None = None
    caption: str = ""
    notes: Sequence[str] = ()
    latex_label: str = ""

    def __post_init__(self) -> None:
        check_level(self.level)
        one_of("uncertainty", self.beneath, ("se", "ci", "none"))
        for name in ("stars", "exponentiate"):
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise ModelError(f"{name}= takes True or False, not {getattr(self, name)!r}.")
        if self.digits is not None and not (isinstance(self.digits, Integral) and 0 <= self.digits <= _MOST_DIGITS):
            raise ModelError(f"digits= takes a number of decimals from 0 to {_MOST_DIGITS}, not {self.digits!r}.")
        if self.max_levels is not None and not isinstance(self.max_levels, Integral):
            raise ModelError(f"max_levels= takes a whole number, or None for no limit, not {self.max_levels!r}.")
        if not re.fullmatch(r"[A-Za-z0-9:._-]*", self.latex_label):
            raise ModelError("latex_label= takes letters, digits and : . _ -, as in 'tab:models'.")

    @property
    def beneath(self) -> str:
        """A ratio's interval is not symmetric, so its standard error says little."""
        if self.uncertainty is None:
            return "ci" if self.exponentiate else "se"
        return self.uncertainty


def regression_table(fits: Mapping[str, Fit], options: TableOptions) -> TextTable:
    columns = [
        Column(name, fit, Labels(fit, options.labels), ratios_of(fit) if options.exponentiate else None)
        for name, fit in fits.items()
    ]
    if options.exponentiate and not any(column.ratios for column in columns):
        raise ModelError(
            "exponentiate=True needs a model whose coefficients are logs of ratios: one with a logged response, or "
            "with a log or logit link. Leave it out."
        )
    hidden = _hidden_terms(list(fits.values()), options)
    estimates = list(_estimate_rows(columns, hidden, options))
    about = [*_hidden_rows(columns, hidden), *_random_rows(columns), *_measure_rows(columns, options.measures)]
    if not estimates and not about:
        raise ModelError("Nothing is left to show. Hide fewer terms, or give some measures.")
    shown_columns = [_shown_columns(column.fit, hidden) for column in columns]
    return TextTable(
        options.caption,
        ("", *fits),
        (*estimates, *about),
        (*notes(columns, shown_columns, options, _measure_names(columns, options.measures)), *options.notes),
        alignment="center",
        rules=(len(estimates),) if estimates else (),
        key=options.latex_label,
    )


def _term_key(block: Block) -> Hashable:
    return frozenset(without_factor(variable.expr) for variable in block.term)


def _hidden_terms(fits: Sequence[Fit], options: TableOptions) -> set[Hashable]:
    blocks = [block for fit in fits for block in fit.design.terms]
    most = math.inf if options.max_levels is None else options.max_levels
    hidden = {_term_key(b) for b in blocks if any(part.factor and len(part.factor.levels) > most for part in b.parts)}
    for name in options.hide:
        named = {_INTERCEPT} if name == "Intercept" else set()
        for fit in fits:
            with suppress(ModelError):  # another model may have it
                named.add(_term_key(fit.block(name)))
        if not named:
            raise unknown("term", name, dict.fromkeys(["Intercept", *(block.label for block in blocks)]), " to hide")
        hidden |= named
    return hidden


def _shown_columns(fit: Fit, hidden: set[Hashable]) -> list[int]:
    return [column for block in fit.design.blocks if _term_key(block) not in hidden for column in block.columns]


def _estimate_rows(columns: Sequence[Column], hidden: set[Hashable], options: TableOptions) -> Iterator[Row]:
    """A term's rows stay together, though models may code it differently, and interactions come last."""
    labels: dict[Hashable, dict[Hashable, str]] = {}
    degree: dict[Hashable, int] = {}
    cells: list[dict[Hashable, tuple[str, str]]] = []
    for column in columns:
        checkpoint()
        own, texts = {}, _cells(column, options)
        for at in _shown_columns(column.fit, hidden):
            block, coefficient = column.fit.design.block_of[at], column.labels.coefficient(at)
            labels.setdefault(_term_key(block), {}).setdefault(coefficient.key, coefficient.label)
            degree[_term_key(block)] = len(block.term)
            own[coefficient.key] = texts[at]
        cells.append(own)
    for term in sorted(labels, key=degree.__getitem__):
        for key, label in labels[term].items():
            estimates, beneath = zip(*(own.get(key, ("", "")) for own in cells), strict=True)
            yield (label, *estimates)
            if any(beneath):
                yield ("", *beneath)


def _cells(column: Column, options: TableOptions) -> list[tuple[str, str]]:
    """Each coefficient's estimate, and what stands beneath it."""
    cells, texts = [], shown_coefficients(column.fit, options.level, column.ratios, options.digits)
    for text, p_value in zip(texts, shown_p_values(column.fit), strict=True):
        stars = next((stars for stars, limit in STARS.items() if options.stars and p_value < limit), "")
        beneath = {"se": f"({text.std_error})", "ci": f"[{text.low}, {text.high}]", "none": ""}[options.beneath]
        cells.append((text.estimate + stars, "" if text.std_error == MISSING else beneath))
    return cells


def _hidden_rows(columns: Sequence[Column], hidden: set[Hashable]) -> Iterator[Row]:
    labels: dict[Hashable, str] = {}
    present = []
    for column in columns:
        blocks = {_term_key(block): block for block in column.fit.design.terms if _term_key(block) in hidden}
        present.append(blocks.keys())
        for key, block in blocks.items():
            labels.setdefault(key, column.labels.term(block))
    for key, label in labels.items():
        yield (label, *("Yes" if key in keys else "No" for keys in present))


def _random_rows(columns: Sequence[Column]) -> Iterator[Row]:
    summaries = [column.fit.random_summary(column.labels.column) for column in columns]
    labels = dict.fromkeys(label for summary in summaries for label in summary)
    for label in sorted(labels, key=lambda label: label.startswith("Residual")):
        yield (label, *(summary.get(label, "") for summary in summaries))


def _measure_names(columns: Sequence[Column], asked: Sequence[str] | None) -> list[str]:
    if asked is None:
        names = dict.fromkeys(["n", *(name for column in columns for name in column.fit.HEADLINE)])
        return sorted(names, key=lambda name: name in CRITERIA)
    known = dict.fromkeys(name for c in columns for name in c.fit.measures() if name in c.fit.MEASURES)
    return [one_of("measure", name, [*known, *LEFT_OUT]) for name in asked]


def _measure_rows(columns: Sequence[Column], asked: Sequence[str] | None) -> Iterator[Row]:
    fits = [column.fit for column in columns]
    outcomes = [column.labels.outcome for column in columns]
    if len(set(outcomes)) > 1:
        yield ("Response", *outcomes)
    if any(has_link(fit) for fit in fits):
        yield ("Family", *(fit.family_title[0].upper() + fit.family_title[1:] for fit in fits))
        yield ("Link", *(fit.link.name for fit in fits))
    if any(fit.formula.offsets for fit in fits):
        yield ("Offset", *(listing(map(c.labels.variable, c.fit.formula.offsets)) or "None" for c in columns))
    for name in _measure_names(columns, asked):
        if measure := LEFT_OUT.get(name):
            errors = [held_out_errors(fit, "loo") for fit in fits]
            yield (measure.label, *(measure.show(each.r2 if name == "loo_r2" else each.rmse) for each in errors))
            continue
        # Two kinds of model may use one name for different measures, which then get a row each.
        rows: dict[str, list[str]] = {}
        for at, fit in enumerate(fits):
            is_wanted = name in (fit.MEASURES if asked else ("n", *fit.HEADLINE, *CRITERIA))
            if is_wanted and math.isfinite(value := fit.measures().get(name, math.nan)):
                rows.setdefault(fit.MEASURES[name].label, [""] * len(fits))[at] = fit.MEASURES[name].show(value)
        yield from ((label, *cells) for label, cells in rows.items())
        if name == "n" and any(clusters := list(map(_clusters, fits))):
            yield ("Clusters", *clusters)


def _clusters(fit: Fit) -> str:
    return f"{fit.sandwich.clusters:,}" if fit.sandwich and fit.spec.cluster else ""
