"""Scripts for a mixed model. They prepare the frame and the fixed terms as those for least squares do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.export.literals import bracketed, comment, python_literal, string
from lmwidgets.export.python_script import PythonScript, written_by
from lmwidgets.export.r_script import RScript
from lmwidgets.export.script import Script
from lmwidgets.fit.design import Design, Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.mixed.fit import Mixed
from lmwidgets.mixed.grouping import Grouping
from lmwidgets.spec.terms import Variable, variables_in

_BADLY_SCALED = 100  # the size of a slope's values, or its inverse, from which other optimisers were seen to stop short
_MOST_CROSSED = 500  # statsmodels holds crossed effects in one dense matrix with a row for each row


def r_script(fit: Fit) -> str:
    return _RScript(fit).write()


def python_script(fit: Fit) -> str:
    return written_by(_PythonScript, fit)


class _WithRandomTerms(Script):
    """Adds the columns that only the random terms use."""

    fit: Mixed

    def __init__(self, fit: Fit, response: Variable | None = None) -> None:
        super().__init__(fit, response)
        slopes = variables_in([slope for term in fit.formula.random for slope in term.slopes])
        self.variables = tuple(dict.fromkeys([*self.variables, *slopes]))
        self.expressions += [variable.expr for variable in slopes]
        self.names |= {name: name for name in fit.formula.columns}
        self.group_columns = {name for term in fit.formula.random for name in term.group}

    def is_factor(self, name: str) -> bool:
        return name in self.group_columns or super().is_factor(name)

    def factor_column(self, factor: Factor) -> str:
        """Merging levels does not merge groups."""
        if factor.settings.merged and factor.variable.column in self.group_columns:
            return self.new_name(factor.name, "_factor")
        return super().factor_column(factor)

    def warn_of_scales(self) -> None:
        if any(np.linalg.cond(grouping.to_written) > _BADLY_SCALED for grouping in self.fit.groupings):
            name = "reml_criterion" if self.spec.reml else "log_lik"
            best = f"{self.fit.MEASURES[name].label} is {self.fit.measures()[name]:.3f}"
            self.lines += comment(
                "A random slope is far from unit scale, so the search may stop short of the optimum, where the "
                f"{best}. If it does, standardise that predictor."
            )


def _written_effects(block: Design, spelled: dict[Variable, list[str]]) -> str:
    terms = [":".join(pieces) for each in block.terms for pieces in product(*(spelled[v] for v in each.term))]
    return " + ".join(terms if block.intercept else ["0", *terms]) or "1"


def _slope_variables(block: Design) -> Sequence[Variable]:
    return variables_in([each.term for each in block.terms])


class _RScript(RScript, _WithRandomTerms):
    def finds_aliasing(self) -> bool:
        return False  # lmer has a tolerance of its own

    def fit_model(self, formula: str, options: list[str]) -> None:
        formula = " + ".join([formula, *self.random_terms()])
        if not self.spec.reml:
            options.append("REML = FALSE")
        self.warn_of_scales()
        control = 'control = lme4::lmerControl("bobyqa")'  # more exact than the default optimiser
        self.lines.append(
            bracketed("fit <- lmerTest::lmer(", [formula, f"data = {self.frame}", *options, control], ")")
        )

    def random_terms(self) -> Iterator[str]:
        for grouping in self.fit.groupings:
            group = ":".join(map(self.bare.column, grouping.columns))
            for block in grouping.blocks:
                spelled = {variable: [self.slope(block, variable)] for variable in _slope_variables(block)}
                yield f"({_written_effects(block, spelled)} | {group})"

    def slope(self, block: Design, variable: Variable) -> str:
        """A factor's coding changes how its random effects are written, and not the model."""
        if variable not in block.factors:
            return self.in_formula(variable.expr)
        stored = (name for factor, name in self.stored.items() if factor.variable == variable)
        return next(stored, None) or self.store_factor(block.factors[variable])


class _PythonScript(PythonScript, _WithRandomTerms):
    """MixedLM has one grouping with correlated effects. Any other effect is a variance component within it."""

    def engine_can_drop_gaps(self) -> bool:
        return False

    def constructor(self, *arguments: str, has_formula: bool) -> str:
        if self.spec.weights:
            raise _inexpressible("weights")
        formula = arguments[0] if has_formula else self.formula_of_matrix(arguments[0])
        outer, groupings = self.outer_grouping(), self.fit.groupings
        main = max(outer.blocks, key=lambda block: block.width) if outer else None
        components = {}
        for grouping in groupings:
            for block in (block for block in grouping.blocks if block is not main):
                if block.width > 1:
                    raise _inexpressible(f"correlated effects of {grouping.name} beside these other random terms")
                label = grouping.name if block.intercept else f"{grouping.name} {block.names[0]}"
                components[label] = self.component(grouping, block)
        groups = self.groups(outer) if outer else f"np.zeros(len({self.frame}))"
        options = [f"groups={groups}", f"re_formula={string(self.effects(main) if main else '0')}"]
        if components:
            options.append(f"vc_formula={python_literal(components)}")
        return bracketed("smf.mixedlm(", [formula, f"data={self.frame}", *options], ")")

    def outer_grouping(self) -> Grouping | None:
        """The one that holds all others; None if some are crossed, which takes one group of all the rows."""
        groupings = self.fit.groupings
        outer = min(groupings, key=lambda grouping: grouping.count)
        if all(grouping.lies_within(outer) for grouping in groupings):
            return outer
        if sum(grouping.count * grouping.width for grouping in groupings) > _MOST_CROSSED:
            raise _inexpressible(f"more than {_MOST_CROSSED} crossed effects in reasonable time and memory")
        return None

    def formula_of_matrix(self, response: str) -> str:
        name, columns = self.new_name("y"), [self.new_name("X", str(at + 1)) for at in range(self.fit.rank)]
        self.own()
        self.store(name, response)
        self.lines.append(f"df[{python_literal(columns)}] = X.to_numpy()")
        return string(" + ".join([f"{name} ~ 0", *columns]))

    def groups(self, grouping: Grouping) -> str:
        if len(grouping.columns) == 1 and not self.holds_long_ids(self.table[grouping.columns[0]]):
            return self.series(grouping.columns[0])
        return self.numbered(grouping)

    def numbered(self, grouping: Grouping) -> str:
        columns = python_literal([self.names[name] for name in grouping.columns])
        return f"{self.frame}.groupby({columns}, observed=True).ngroup()"

    def component(self, grouping: Grouping, block: Design) -> str:
        self.own()
        name = self.new_name(grouping.name, "_id")
        self.store(name, self.numbered(grouping))
        self.formula += f" C({name})"  # so that a column that hides C is found
        return f"0 + C({name})" if block.intercept else f"0 + C({name}):{self.effects(block).removeprefix('0 + ')}"

    def effects(self, block: Design) -> str:
        spelled = {}
        for variable in _slope_variables(block):
            if variable in self.stored:
                spelled[variable] = list(map(self.quoted, self.stored[variable]))
            elif variable in block.factors:
                spelled[variable] = [self.quoted(self.store_factor(block.factors[variable]))]
            else:
                spelled[variable] = self.number_in_formula(variable)
        effects = _written_effects(block, spelled)
        self.formula += f" {effects}"
        return effects

    def fit_model(self, model: str) -> None:
        if self.fit.formula.offsets:
            self.lines.append("# The offset is subtracted from the response, so add it to any prediction.")
        self.warn_of_scales()
        self.lines += comment(
            "statsmodels has z tests in place of Satterthwaite's, and finds its standard errors another way, so those "
            "differ. With few groups its p-values are too small."
        )
        self.lines += [f"model = {model}", f'fit = model.fit(reml={self.spec.reml}, method="powell", ftol=1e-12)']


def _inexpressible(what: str) -> ModelError:
    return ModelError(f"statsmodels' MixedLM cannot fit a model with {what}. Use code('r'), which lme4 runs.")
