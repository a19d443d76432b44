"""`lmer`, which makes a mixed Model."""

from __future__ import annotations

from typing import Any, Unpack

from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.fitting import fit_model
from lmwidgets.model.help import with_options
from lmwidgets.model.model import Model
from lmwidgets.spec.options import SharedOptions, make_spec


@with_options(SharedOptions)
def lmer(formula: str, data: Any, reml: bool = True, **options: Unpack[SharedOptions]) -> Model:
    """Fit a linear mixed model, for rows that come in groups.

    Parameters
    ----------
    formula : str
        As for `lm`, with lme4's random terms: ``(1 | g)``, ``(x | g)``, ``(x || g)``, ``(0 + x | g)``, ``(1 | a/b)``
        and ``(1 | a:b)``. A grouping column is a factor whatever its type.
    data : pandas, polars or Arrow table
        As for `lm`.
    reml : bool, default True
        Estimate the variances by restricted maximum likelihood. The likelihood and the criteria always come from the
        maximum-likelihood fit, so that any two models can be compared.
    reference, contrasts, levels, merge, subset, exclude, exclude_positions, complete, weights : optional
        As for `lm`.
    cov, cluster : optional
        Refused, since the model allows for its groups itself.

    Returns
    -------
    Model
        Its tests and intervals have Satterthwaite's degrees of freedom. A singular fit says so in its notes.

    Raises
    ------
    ModelError
        If the data cannot tell the random effects apart, or the fit does not converge.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lmer("mass ~ flipper + (1 | species)", lmw.datasets.penguins())
    >>> round(float(model.fit_stats()["icc"]), 2)
    0.27
    """
    table = Table(data)
    spec = make_spec(table, formula, {"reml": reml, **options})
    if not spec.formula.random:
        raise ModelError("lmer needs a random term, as in y ~ x + (1 | g). Without one, use lm.")
    return Model(fit_model(table, spec))
