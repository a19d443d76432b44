"""The families. To add one, write a `Family` in a file of its own and list it here."""

from __future__ import annotations

from lmwidgets.errors import ModelError, one_of
from lmwidgets.generalized.families.base import Family
from lmwidgets.generalized.families.binomial import Binomial, QuasiBinomial
from lmwidgets.generalized.families.gamma import Gamma
from lmwidgets.generalized.families.gaussian import Gaussian
from lmwidgets.generalized.families.negative_binomial import NegativeBinomial
from lmwidgets.generalized.families.poisson import Poisson, QuasiPoisson
from lmwidgets.generalized.links.base import GlmLink
from lmwidgets.generalized.links.logit import LOGIT
from lmwidgets.spec.spec import Spec
from lmwidgets.wording import clip, listing

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (Gaussian(), Binomial(), QuasiBinomial(), Poisson(), QuasiPoisson(), NegativeBinomial(), Gamma())
}


def link_names(family: Family) -> list[str]:
    """The default first. The Gaussian family's is the identity, which is least squares."""
    names = [link.name for link in family.links]
    return ["identity", *names] if isinstance(family, Gaussian) else names


def family_and_link(spec: Spec) -> tuple[Family, GlmLink]:
    """Those of a Spec that is not least squares; or an error if its options do not go together."""
    family = FAMILIES[one_of("family", spec.family, FAMILIES)]
    link = next((each for each in family.links if spec.link in (None, each.name)), None)
    if link is None:
        names = listing((f"'{name}'" for name in link_names(family)), last="or")
        raise ModelError(f"The {family.title} family takes the link {names}, not '{clip(str(spec.link), 40)}'.")
    if spec.event is not None and not family.has_events:
        raise ModelError(
            f"event= names an outcome of a binomial response, so the {family.title} family has no use for it."
        )
    if spec.firth and (family.name != "binomial" or link is not LOGIT):
        raise ModelError(
            "Firth's method is for logistic regression: the binomial family with the logit link. "
            "For any other, set firth=False."
        )
    return family, link
