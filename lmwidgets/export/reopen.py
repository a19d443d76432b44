"""The call that reopens a model in the explorer."""

from __future__ import annotations

from lmwidgets.export.literals import bracketed, python_literal, string
from lmwidgets.export.rows import BY_POSITION, has_labels, python_labels, python_mask, python_positions, shorter_list
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.coding import CodingChoice, CustomMatrix, Planned
from lmwidgets.spec.expression import as_text


def explore_call(fit: Fit, frame_name: str = "data", **widget_options: object) -> str:
    """Code that opens this model on the frame called `frame_name`, with further arguments such as `views`."""
    spec = fit.spec
    options = _factor_options(fit) | _row_options(fit, frame_name)
    plain = {"complete": spec.complete, "weights": spec.weights, "cov": spec.cov, "cluster": spec.cluster}
    if not fit.is_robust:
        del plain["cov"]
    options |= {option: python_literal(value) for option, value in plain.items() if value}
    options |= {option: python_literal(value) for option, value in widget_options.items()}
    arguments = [string(fit.formula.text), frame_name, *(f"{option}={value}" for option, value in options.items())]
    lines = [bracketed("lmw.explore(", arguments, ")")]
    if any(isinstance(settings.coding, CustomMatrix) and settings.coding.names for _, settings in spec.factors):
        lines.insert(0, "import pandas as pd\n")
    if not has_labels(fit.table) and (spec.excluded or spec.mask is not None):
        lines.insert(0, BY_POSITION)
        if spec.mask is not None:
            lines.insert(0, "import numpy as np\n")
    if spec.search:
        lines.insert(0, "# A search chose these terms, so the p-values are optimistic.")
    return "\n".join(lines)


def _factor_options(fit: Fit) -> dict[str, str]:
    # Settings of an expression, such as I(x > 3), can be named only while it is in the formula.
    known = {*fit.table.names, *(variable.name for variable in fit.formula.variables)}
    entries: dict[str, list[str]] = {"reference": [], "contrasts": [], "levels": [], "merge": []}
    for name, settings in fit.spec.factors:
        values = {
            "reference": settings.reference is not None and string(settings.reference),
            "contrasts": settings.coding != "treatment" and _coding(settings.coding),
            "levels": settings.order and python_literal(settings.order),
            "merge": settings.merged and python_literal(dict(settings.merged)),
        }
        for option, value in values.items():
            if value and name in known:
                entries[option].append(f"{string(name)}: {value}")
    return {option: bracketed("{", items, "}") for option, items in entries.items() if items}


def _coding(choice: CodingChoice) -> str:
    if isinstance(choice, Planned):
        return python_literal({name: dict(weights) for name, weights in choice.comparisons})
    if isinstance(choice, CustomMatrix):
        rows = python_literal(choice.rows)
        axes = {"index": choice.labels, "columns": choice.names}
        named = [f"{axis}={python_literal(names)}" for axis, names in axes.items() if names]
        return bracketed("pd.DataFrame(", [rows, *named], ")") if named else rows
    return string(choice)


def _row_options(fit: Fit, frame_name: str) -> dict[str, str]:
    spec, table, options = fit.spec, fit.table, {}
    excluded = spec.excluded.mask(table.length)
    if spec.subset:
        options["subset"] = string(as_text(spec.subset))
        if spec.mask is not None:  # subset= takes only one of the two
            excluded = excluded | ~spec.mask.mask(table.length)
    elif spec.mask is not None:
        listed, are_left_out = shorter_list(spec.mask.mask(table.length))
        mask = python_mask(table, listed, frame_name)
        options["subset"] = f"~{mask}" if are_left_out else mask
    if excluded.any() and has_labels(table):
        options["exclude"] = python_labels(table, excluded, frame_name)
    elif excluded.any():
        options["exclude_positions"] = python_positions(excluded)
    return options
