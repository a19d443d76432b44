"""Help at the prompt: completion of options, and answers to the guesses of people who know statsmodels or R."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from lmwidgets.errors import ModelError

F = TypeVar("F", bound=Callable[..., Any])

# Our way, and the names that it has elsewhere.
_OUR_WAYS = {
    'coefficients()["estimate"]': ("params", "coef", "coef_", "coefs", "intercept_", "fixef"),
    'coefficients()["std_error"]': ("bse",),
    'coefficients()["t"]': ("tvalues",),
    'coefficients()["p_value"]': ("pvalues",),
    'coefficients()[["conf_low", "conf_high"]]': ("conf_int", "confint"),
    "coefficients()": ("tidy",),
    'observations()["residual"]': ("resid", "residuals"),
    'observations()["fitted"]': ("fitted", "fittedvalues", "fitted_values"),
    "observations()": ("get_influence", "hatvalues", "cooks_distance", "rstandard", "rstudent", "augment"),
    **{f'fit_stats()["{name}"]': (name, name.upper()) for name in ("aic", "bic")},
    'fit_stats()["r2"]': ("rsquared", "r_squared", "r2"),
    'fit_stats()["adj_r2"]': ("rsquared_adj", "adj_r2"),
    'fit_stats()["log_lik"]': ("llf", "logLik"),
    'fit_stats()["n"]': ("nobs", "n"),
    'fit_stats()["df_resid"]': ("df_resid",),
    'fit_stats()["sigma"]': ("sigma", "scale", "mse_resid"),
    "fit_stats()": ("fvalue", "f_pvalue", "glance", "deviance"),
    "vcov()": ("cov_params",),
    "design_matrix()": ("exog", "model_matrix"),
    "predict(frame)": ("get_prediction",),
    'test("a = b")': ("t_test", "f_test", "wald_test", "linearHypothesis"),
    "means(factor)": ("emmeans", "lsmeans"),
    "pairwise(factor)": ("TukeyHSD", "tukey", "t_test_pairwise"),
    'update(cov="HC3")': ("get_robustcov_results",),
}
_GUESSES = {guess: ours for ours, guesses in _OUR_WAYS.items() for guess in guesses}


def no_attribute(model: object, name: str) -> AttributeError:
    message = f"A Model has no '{name}'."
    if name == "fit":
        message += " It is fitted already."
    elif name in _GUESSES:
        message += f" Use model.{_GUESSES[name]}."
    return AttributeError(message, name=name, obj=model)


def answers_keywords(**ours: str) -> Callable[[F], F]:
    """For a method that has other keywords elsewhere: each of those raises an error that shows our own."""

    def decorate(method: F) -> F:
        @wraps(method)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            for guess in ours.keys() & keywords.keys():
                raise ModelError(f"{method.__name__}() has no {guess}=. Write {method.__name__}({ours[guess]}).")
            return method(*arguments, **keywords)

        return cast(F, checked)

    return decorate


def with_options(options: type) -> Callable[[F], F]:
    """Spells `**options`, a TypedDict, out in the signature, which is what Tab completes from."""

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
            for name in options.__annotations__
            if name not in signature.parameters
        ]
        function.__signature__ = signature.replace(parameters=[*own, *keywords])  # type: ignore[attr-defined]
        return function

    return decorate
