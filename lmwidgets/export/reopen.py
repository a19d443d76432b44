"""The call that reopens a model in the explorer. Searches are run again, so that their paths and cautions return."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lmwidgets.arrays import Bools
from lmwidgets.data.table import Table
from lmwidgets.export.literals import WIDTH, bracketed, python_literal, string
from lmwidgets.export.rows import BY_POSITION, has_labels, python_labels, python_mask, python_positions, shorter_list
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.coding import CodingChoice, CustomMatrix, Planned
from lmwidgets.spec.expression import as_text
from lmwidgets.spec.spec import FactorSettings, Search, Spec
from lmwidgets.spec.terms import arrange, term_text

_USUAL_ARGUMENTS = {"direction": "both", "scope": None, "keep": ()}
_SEARCHED = "searched_model"  # a name for the model whose subsets are listed, since the call needs it twice


def explore_call(fit: Fit, frame_name: str = "data", **widget_options: object) -> str:
    """Code that opens this model on the frame called `frame_name`, with further arguments such as `views`."""
    spec, writer = fit.spec, _Writer(fit.table, frame_name)
    arguments = [writer.model(spec)] if spec.search else writer.arguments(spec)
    arguments += _keywords({option: python_literal(value) for option, value in widget_options.items()})
    lines = [*sorted(writer.imports), ""] if writer.imports else []
    if writer.uses_positions:
        lines.append(BY_POSITION)
    return "\n".join([*lines, bracketed("lmw.explore(", arguments, ")")])


def _fitter(spec: Spec) -> str:
    if spec.formula.random:
        return "lmer"
    return "lm" if spec.family == "gaussian" else "glm"


def _keywords(options: Mapping[str, str]) -> list[str]:
    return [f"{option}={value}" for option, value in options.items()]


def _chained(model: str, method: str, arguments: list[str]) -> str:
    call = bracketed(f".{method}(", arguments, ")")
    return model + call if len(model + call) <= WIDTH else f"{model}\n{call}"


class _Writer:
    """Writes Specs as calls, and notes what those need."""

    def __init__(self, table: Table, frame_name: str) -> None:
        self.table, self.frame_name = table, frame_name
        self.imports: set[str] = set()
        self.uses_positions = False

    def arguments(self, spec: Spec) -> list[str]:
        """For `lm` or `explore`."""
        return [string(spec.formula.text), self.frame_name, *self.changes(Spec(spec.formula), spec)]

    def model(self, spec: Spec) -> str:
        search = spec.search
        if search is None:
            return bracketed(f"lmw.{_fitter(spec)}(", self.arguments(spec), ")")
        model, before = self.searched(search), search.taking(search.chosen.terms)
        if replace(before, formula=spec.formula).edited_from(before).search is None:
            # The edits led away from the search's predictors in several steps. In one, it would be forgotten.
            both = arrange([*before.formula.terms, *spec.formula.terms])
            before = replace(before, formula=replace(before.formula, terms=both))
            model = _chained(model, "update", [string(before.formula.text)])
        edits = self.changes(before, spec)
        if before.formula.text != spec.formula.text:
            edits.insert(0, string(spec.formula.text))
        return _chained(model, "update", edits) if edits else model

    def searched(self, search: Search) -> str:
        """The model that was taken from a search."""
        start = self.model(search.start)
        if search.call == "submodel":
            return _chained(start, "submodel", [python_literal([term_text(term) for term in search.chosen.terms])])
        given = {name: value for name, value in search.arguments if (name, value) not in _USUAL_ARGUMENTS.items()}
        arguments = _keywords({name: python_literal(value) for name, value in given.items()})
        if search.call in ("subsets", "best_by_size"):
            listed = bracketed(f"{_SEARCHED}.{search.call}(", arguments, ")")
            return _chained(f"({_SEARCHED} := {start})", "submodel", [f"{listed}.iloc[{search.pick}]"])
        model = _chained(start, search.call, arguments)
        return model if search.pick is None else _chained(model, "at_step", [str(search.pick)])

    def changes(self, before: Spec, after: Spec) -> list[str]:
        """The options that lead from one to the other."""
        options = self.family_options(before, after) | self.factor_options(before, after)
        options |= self.row_options(before, after)
        for option in ("complete", "weights", "cov", "cluster", "reml"):
            value = getattr(after, option)
            # Without cov=, a change of cluster= would also choose the kind of errors.
            if value != getattr(before, option) or (option == "cov" and after.cluster != before.cluster):
                options[option] = python_literal(value)
        return _keywords(options)

    def family_options(self, before: Spec, after: Spec) -> dict[str, str]:
        """A new family, link or response can clear the other options, so those that are set are all given."""
        names, default = ("family", "link", "event", "firth"), Spec(after.formula)
        has_same_response = before.formula.response == after.formula.response
        if has_same_response and all(getattr(before, name) == getattr(after, name) for name in names):
            return {}
        given = [name for name in names if {getattr(before, name), getattr(after, name)} != {getattr(default, name)}]
        return {name: python_literal(getattr(after, name)) for name in given}

    def factor_options(self, before: Spec, after: Spec) -> dict[str, str]:
        # Settings of an expression, such as I(x > 3), can be named only while it is in the formula.
        known = {*self.table.names, *(variable.name for variable in after.formula.variables)}
        entries: dict[str, list[str]] = {"reference": [], "contrasts": [], "levels": [], "merge": []}
        for name in dict((*before.factors, *after.factors)):
            if name not in known or before.settings(name) == after.settings(name):
                continue
            old, new = self.settings(before.settings(name)), self.settings(after.settings(name))
            for option in entries:
                if option in old or option in new:
                    entries[option].append(f"{string(name)}: {new.get(option, 'None')}")
        return {option: bracketed("{", items, "}") for option, items in entries.items() if items}

    def settings(self, settings: FactorSettings) -> dict[str, str]:
        """Those that are not the default."""
        options = {}
        if settings.reference is not None:
            options["reference"] = string(settings.reference)
        if settings.coding != "treatment":
            options["contrasts"] = self.coding(settings.coding)
        if settings.order:
            options["levels"] = python_literal(settings.order)
        if settings.merged:
            options["merge"] = python_literal(dict(settings.merged))
        return options

    def coding(self, choice: CodingChoice) -> str:
        if isinstance(choice, Planned):
            return python_literal({name: dict(weights) for name, weights in choice.comparisons})
        if not isinstance(choice, CustomMatrix):
            return string(choice)
        axes = {"index": choice.labels, "columns": choice.names}
        named = _keywords({axis: python_literal(names) for axis, names in axes.items() if names})
        if not named:
            return python_literal(choice.rows)
        self.imports.add("import pandas as pd")
        return bracketed("pd.DataFrame(", [python_literal(choice.rows), *named], ")")

    def row_options(self, before: Spec, after: Spec) -> dict[str, str]:
        options = {}
        if (before.subset, before.mask) != (after.subset, after.mask):
            options["subset"] = self.subset(after)
        excluded = self.excluded(after)
        if np.array_equal(excluded, self.excluded(before)):
            return options
        if not excluded.any():
            return options | {"exclude": "None"}
        if has_labels(self.table):
            return options | {"exclude": python_labels(self.table, excluded, self.frame_name)}
        self.uses_positions = True
        return options | {"exclude_positions": python_positions(excluded)}

    def subset(self, spec: Spec) -> str:
        if spec.subset:
            return string(as_text(spec.subset))
        if spec.mask is None:
            return "None"
        if not has_labels(self.table):
            self.uses_positions = True
            self.imports.add("import numpy as np")
        listed, are_left_out = shorter_list(spec.mask.mask(self.table.length))
        mask = python_mask(self.table, listed, self.frame_name)
        return f"~{mask}" if are_left_out else mask

    def excluded(self, spec: Spec) -> Bools:
        """subset= takes an expression or a mask. Where a model has both, the mask's rows count as excluded."""
        excluded = spec.excluded.mask(self.table.length)
        return excluded | ~spec.mask.mask(self.table.length) if spec.subset and spec.mask is not None else excluded
