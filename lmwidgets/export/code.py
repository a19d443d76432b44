"""A model as a script, in any of the languages."""

from __future__ import annotations

from collections.abc import Callable

from lmwidgets.errors import one_of
from lmwidgets.export import generalized, mixed
from lmwidgets.export.python_script import python_script
from lmwidgets.export.r_script import r_script
from lmwidgets.export.reopen import explore_call
from lmwidgets.fit.fit import Fit

LANGUAGES: dict[str, Callable[[Fit], str]] = {"python": python_script, "r": r_script, "lmwidgets": explore_call}

_FOR_GLM = LANGUAGES | {"python": generalized.python_script, "r": generalized.r_script}
_FOR_MIXED = LANGUAGES | {"python": mixed.python_script, "r": mixed.r_script}


class Code(str):
    """Text that a notebook shows as it is, without quotes or escapes."""

    def __repr__(self) -> str:
        return str(self)


def code(fit: Fit, language: object) -> Code:
    name = one_of("language", language.lower() if isinstance(language, str) else language, LANGUAGES)
    if fit.formula.random:
        return Code(_FOR_MIXED[name](fit))
    writers = LANGUAGES if fit.spec.is_least_squares else _FOR_GLM
    return Code(writers[name](fit))
