"""Scripts for a generalised linear model. They prepare the frame as those for least squares do."""

from __future__ import annotations

import math
from collections.abc import Collection

from lmwidgets.errors import ModelError
from lmwidgets.export.layout import condition_number
from lmwidgets.export.literals import bracketed, comment, number, r_vector
from lmwidgets.export.python_script import PINV_CONDITION, PythonScript, written_by
from lmwidgets.export.r_script import RScript
from lmwidgets.export.robust_errors import python_arguments, python_corrections
from lmwidgets.export.script import inner
from lmwidgets.fit.fit import Fit
from lmwidgets.generalized.families import FAMILIES
from lmwidgets.generalized.families.base import Family
from lmwidgets.generalized.families.negative_binomial import NegativeBinomial
from lmwidgets.generalized.fit import Generalized, as_generalized
from lmwidgets.generalized.links.inverse import INVERSE
from lmwidgets.generalized.response import has_trials
from lmwidgets.spec.expression import LOGICAL, Expr, column, constant
from lmwidgets.spec.terms import Variable, variable_of
from lmwidgets.wording import listing

_FIRTH = """\
# statsmodels lacks Firth's method: each row gains half its leverage in events, and half in non-events.
params = np.zeros(model.exog.shape[1])
for _ in range(1000):
    mean = model.predict(params)
    variance = mean * (1 - mean)
    q, r = np.linalg.qr(model.exog * np.sqrt(model.var_weights * variance)[:, None])
    leverage = (q**2).sum(axis=1)
    scores = model.var_weights * (model.endog - mean) + leverage * (0.5 - mean)
    stretch = 1 + leverage / model.var_weights
    step = np.linalg.solve(q.T * stretch @ q, np.linalg.solve(r.T, model.exog.T @ scores))
    params += np.linalg.solve(r, step)
    if step @ step < 1e-18:
        break
root = np.linalg.inv(r)
model.mu, model.scale, model.scaletype = mean, 1.0, None
results = generalized_linear_model.GLMResults(model, params, root @ root.T, 1.0)
results.method, results.fit_history = "Firth", {"iteration": _ + 1}
fit = generalized_linear_model.GLMResultsWrapper(results)"""

_LAST_REGRESSION = """\
# R's robust errors are those of the last weighted regression. statsmodels' own for a GLM differ.
estimated, family = fit, fit.model.family
design = pd.DataFrame(fit.model.exog / family.link.deriv(fit.mu)[:, None], columns=fit.params.index)
working = design @ fit.params + fit.model.endog - fit.mu
regression = sm.WLS(working, design, weights=fit.model.var_weights / family.variance(fit.mu))"""


def numeric_response(fit: Generalized) -> Variable:
    """The response; or for labels, the test of whether it is the event."""
    factor = fit.outcomes.factor
    if factor is None:
        return fit.response
    subject, source = inner(factor.variable), factor.source
    if subject.op in LOGICAL:
        return variable_of(subject if fit.outcomes.event == "True" else Expr("not", (subject,)))
    tests = []
    for at, label in enumerate(source.labels):
        if factor.levels[factor.level_of[at]] == fit.outcomes.event:
            is_text = source.numbers is None or (subject.op == "column" and not _reads_as_number(label))
            value = Expr("text", value=label) if source.numbers is None or is_text else constant(source.numbers[at])
            tests.append(Expr("==", (subject, value)))
    return variable_of(tests[0] if len(tests) == 1 else Expr("or", tuple(tests)))


def _reads_as_number(label: str) -> bool:
    return label.lstrip("-").replace(".", "", 1).isdigit()


def family_to_export(fit: Generalized) -> Family:
    """No program takes an infinite θ."""
    is_poisson = isinstance(fit.family, NegativeBinomial) and math.isinf(fit.family.theta)
    return FAMILIES["poisson"] if is_poisson else fit.family


def _remarks(fit: Generalized) -> list[str]:
    lines = []
    if family_to_export(fit) is not fit.family:
        lines += comment("The negative binomial's theta is infinite, which makes it the Poisson family.")
    if unbounded := [name for name, value in zip(fit.design.names, fit.estimates, strict=True) if math.isinf(value)]:
        lines += comment(
            f"Separation: there is no finite estimate of {listing(unbounded, 4)}, whatever large number is printed."
        )
    return lines


def _trials(fit: Fit) -> Expr:
    return Expr("+", fit.response.expr.args)


def r_script(fit: Fit) -> str:
    return _RScript(as_generalized(fit, "This script")).write()


def python_script(fit: Fit) -> str:
    return written_by(_PythonScript, fit)


class _RScript(RScript):
    fit: Generalized

    def __init__(self, fit: Generalized) -> None:
        super().__init__(fit, numeric_response(fit))

    def finds_aliasing(self) -> bool:
        return False  # glm's tolerance for that shrinks with its tolerance for convergence

    def choose_rows(self, drop_gaps: bool) -> None:
        super().choose_rows(drop_gaps)
        if self.fit.untried:
            self.step(f"{self.frame}[which({self.values(_trials(self.fit))} > 0), ]")

    def fit_model(self, formula: str, options: list[str]) -> None:
        fit, family = self.fit, family_to_export(self.fit)
        function, arguments = "glm", [formula, f'family = {family.in_r}(link = "{fit.link.in_r}")']
        if isinstance(family, NegativeBinomial):
            function, arguments = "MASS::glm.nb", [formula]
        arguments += [f"data = {self.frame}", *options]
        if fit.link is INVERSE or (family.name == "gaussian" and fit.outcomes.extent.low <= 0):
            self.lines.append("# Under this link, R's own starting values can leave a row with no mean.")
            arguments.append(f"start = {r_vector(map(number, fit.coefficients[fit.decomposition.kept].tolist()))}")
        if fit.spec.firth:
            arguments += ["method = brglm2::brglmFit", 'type = "AS_mean"', "epsilon = 1e-10", "maxit = 1000"]
        else:
            arguments.append("control = glm.control(epsilon = 1e-12, maxit = 200)")
        self.lines += [*_remarks(fit), bracketed(f"fit <- {function}(", arguments, ")")]


class _PythonScript(PythonScript):
    fit: Generalized

    def __init__(self, fit: Fit, reserved: Collection[str]) -> None:
        super().__init__(fit, reserved, numeric_response(as_generalized(fit, "This script")))

    def choose_rows(self, drop_gaps: bool) -> None:
        super().choose_rows(drop_gaps or bool(self.fit.formula.offsets) or has_trials(self.fit.response))
        if self.fit.untried:
            self.step(f"[{self.values(_trials(self.fit))} > 0]")

    def number_in_formula(self, variable: Variable) -> list[str]:
        """Both engines would turn a boolean response into two columns, of which statsmodels predicts False."""
        if variable is self.regressand and (has_trials(variable) or self.values.is_truth(variable.expr)):
            return self.store_number(variable)
        return super().number_in_formula(variable)

    def constructor(self, *arguments: str, has_formula: bool) -> str:
        fit, family = self.fit, family_to_export(self.fit)
        settings = [f"sm.families.links.{fit.link.in_statsmodels}()"]
        if isinstance(family, NegativeBinomial):
            self.lines.append("# A GLM takes theta as given. This is its maximum-likelihood estimate.")
            settings.append(f"alpha=1 / {number(family.theta)}")
        options = [bracketed(f"family=sm.families.{family.in_statsmodels}(", settings, ")")]
        if fit.formula.offset:
            options.append(f"offset={self.values(fit.formula.offset.expr)}")
        weights = [_trials(fit)] if has_trials(fit.response) else []
        weights += [column(self.spec.weights)] if self.spec.weights else []
        if weights:
            options.append(f"var_weights={self.values(weights[0] if len(weights) == 1 else Expr('*', tuple(weights)))}")
        return bracketed("smf.glm(" if has_formula else "sm.GLM(", [*arguments, *options], ")")

    def fit_model(self, model: str) -> None:
        fit = self.fit
        self.lines += [*_remarks(fit), f"model = {model}"]
        if fit.spec.firth and fit.is_robust:
            raise ModelError("statsmodels has no Firth's method with robust errors. Use code('r'), or cov=None.")
        if fit.spec.firth:
            self.lines.append(_FIRTH)
            return
        arguments = ["maxiter=200", "atol=1e-12", "rtol=1e-13"]
        if fit.family.estimates_dispersion:
            arguments = ['scale="X2"', "use_t=True", *arguments]
        if condition_number(fit) > PINV_CONDITION:
            arguments.append('wls_method="qr"')
        self.lines.append(bracketed("fit = model.fit(", arguments, ")"))
        if fit.is_robust:
            self.robust_errors()

    def robust_errors(self) -> None:
        if self.spec.cluster:
            self.lines.append(f"groups = pd.factorize({self.series(self.spec.cluster)})[0]")
        self.lines += ["", _LAST_REGRESSION, bracketed("fit = regression.fit(", python_arguments(self.fit), ")")]
        self.lines += [*python_corrections(self.fit), "estimated._results.cov_params_default = fit.cov_params_default"]
        if self.spec.cluster:
            self.lines.append("estimated._results.use_t = True")
            self.lines.append("estimated._results.df_resid_inference = fit.df_resid_inference")
        self.lines.append("fit = estimated")
