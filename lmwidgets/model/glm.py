"""`glm`, which makes a generalised linear Model."""

from __future__ import annotations

from typing import Any, Unpack

from lmwidgets.data.table import Table
from lmwidgets.fitting import fit_model
from lmwidgets.model.help import with_options
from lmwidgets.model.model import Model
from lmwidgets.spec.options import FamilyName, LinkName, SharedOptions, make_spec


@with_options(SharedOptions)
def glm(
    formula: str,
    data: Any,
    family: FamilyName,
    link: LinkName | None = None,
    *,
    event: Any = None,
    firth: bool = False,
    **options: Unpack[SharedOptions],
) -> Model:
    """Fit a generalised linear model, such as a logistic or a Poisson regression.

    Parameters
    ----------
    formula : str
        As for `lm`. A binomial response is 0 and 1, true and false, two labels, ``cbind(yes, no)``, or a proportion
        with its trials as `weights`. An exposure is written ``offset(log(area))``.
    data : pandas, polars or Arrow table
        As for `lm`.
    family : {"binomial", "quasibinomial", "poisson", "quasipoisson", "negative_binomial", "gamma", "gaussian"}
        How the response varies about its mean. The quasi families estimate a dispersion, and have no likelihood.
    link : {"logit", "probit", "cloglog", "log", "inverse", "identity"}, optional
        The scale on which the model is linear. The binomial families take "logit" (the default), "probit" or
        "cloglog"; counts take "log"; gamma takes "log" (the default) or "inverse"; and gaussian takes "identity"
        (the default, which is `lm`) or "log".
    event : label, optional
        The outcome whose probability a binomial model gives. By default it is the second of two, in level order.
    firth : bool, default False
        Fit a logistic regression by Firth's method, whose estimates are finite even under separation.
    reference, contrasts, levels, merge, subset, exclude, exclude_positions, complete, cov, cluster : optional
        As for `lm`.
    weights : str, optional
        A column of prior weights, as in R. For a proportion, they are its trials.

    Returns
    -------
    Model
        Under separation, a coefficient with no finite estimate is ±inf, and the notes name it.

    Raises
    ------
    ModelError
        If the family cannot have the response, or the fit does not converge.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.glm("sex ~ mass + species", lmw.datasets.penguins(), family="binomial")
    >>> round(float(model.fit_stats()["deviance"]), 1)
    212.1
    """
    table = Table(data)
    chosen = {"family": family, "link": link, "event": event, "firth": firth}
    return Model(fit_model(table, make_spec(table, formula, chosen | dict(options))))
