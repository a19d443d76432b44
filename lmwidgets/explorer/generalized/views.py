"""The Family menu with its companions, the cures in the header, and the checks of probabilities and counts."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.explorer.generalized import choices
from lmwidgets.generalized.choices import FamilyChoice
from lmwidgets.generalized.families import FAMILIES
from lmwidgets.generalized.fit import Generalized, as_generalized
from lmwidgets.generalized.links.logit import LOGIT
from lmwidgets.generalized.overdispersion import dispersion_of_cases, is_overdispersed, looser_families
from lmwidgets.generalized.response import has_trials
from lmwidgets.plots.scene import Scene
from lmwidgets.plots.scenes import generalized as scenes
from lmwidgets.wording import number


def family_controls(context: Context) -> list[ui.Node | None]:
    """One line for least squares, and a further line for what else the family needs."""
    spec = context.asked
    offered = choices.choices(context.table, spec)
    own = offered[spec.family]
    options = [(name, choices.family_title(name), _why_not(offered, name)) for name in offered]
    menu = ui.select("Family", options, spec.family, ["family"])
    link = ui.select("Link", own.links, spec.link or own.links[0], ["link"])
    has_links = len(own.links) > 1 and not spec.formula.random
    firth = ui.checkbox("Firth's method", True, ["firth"]) if spec.firth else None
    return [ui.box("pair", menu, link if has_links else None), _companions(context, own), firth]


def _why_not(offered: dict[str, FamilyChoice], name: str) -> str:
    reason = offered[name].reason or ""
    if reason and name == "binomial":
        if not offered["quasibinomial"].reason:
            return "for proportions, choose quasi-binomial and then their trials"
        if not offered["poisson"].reason:
            return "needs two outcomes; for counts out of a total, choose Poisson and then “out of”"
    return reason


def _companions(context: Context, own: FamilyChoice) -> ui.Node | None:
    spec, response = context.asked, context.asked.formula.response
    trials = choices.trials_of(spec)

    def columns(label: str, action: str, current: str | None, shown: str) -> ui.Node:
        names = [name for name in context.amounts if name not in response.columns[:1]]
        return ui.select(
            label, [("", "none"), *dict.fromkeys(filter(None, [*names, current]))], current or "", [action], shown
        )

    if choices.is_of_counts(spec):
        exposure = columns("Exposure", "exposure", choices.exposure_of(spec), "exposure")
        can_have_trials = response.column is not None and not spec.formula.offsets
        return ui.box("fields", exposure, columns("Trials", "out_of", None, "out of") if can_have_trials else None)
    if trials:
        return ui.box("pair", columns("Trials", "out_of", trials, "out of"))
    if own.events:
        return ui.box("pair", ui.select("Event", own.events, spec.event or own.events[1], ["event"], "event"))
    if choices.has_events(spec) and not has_trials(response):
        return ui.box("pair", columns("Trials", "weights", spec.weights, "trials"))
    return None


def cure(context: Context) -> ui.Node | None:
    """What is wrong with the family, beside the fit statistics, with the clicks that put it right.

    It takes the place of the statistic that has its key.
    """
    fit = context.fit
    if not isinstance(fit, Generalized):
        return None
    value = None
    if fit.separation:
        name, hint = "Separation", "Some rows are predicted perfectly, so not every coefficient has a finite estimate."
        is_logistic = fit.family.name == "binomial" and fit.link is LOGIT
        title = "Use Firth's method" if is_logistic else "Use Firth's logistic regression"
        cures = [ui.button(title, ["firth", True], style="link")] if fit.family.name == "binomial" else []
    elif is_overdispersed(fit):
        name, value = "Overdispersed", ui.text(number(dispersion_of_cases(fit), 3), "value")
        hint = f"The response varies {number(dispersion_of_cases(fit), 3)} times as much as this family allows."
        titles = {other: FAMILIES[other].title for other in looser_families(fit)}
        cures = [ui.button(title, ["family", other], f"Use {title}", "link") for other, title in titles.items()]
    else:
        return None
    links = ui.box("change", ui.box("movers", *cures)) if context.offers("response") else None
    return ui.box(
        "stat", ui.text(name, "high", hint), value, links, key="separation" if fit.separation else "dispersion"
    )


def _check(context: Context, title: str, key: tuple[Hashable, ...], make: Callable[[Generalized], Scene]) -> ui.Node:
    fit = as_generalized(context.fit, title)
    scene = context.later(("scene", *key), lambda: make(fit), cost.of_sorting_rows(fit))
    body = ui.working("Reading the rows…") if scene is None else still(context, key, lambda: scene, "medium")
    return ui.card(title, body, width="half")


def calibration(context: Context) -> ui.Node:
    level = context.level
    return _check(context, "Calibration", ("calibration", level), lambda fit: scenes.calibration(fit, level=level))


def roc(context: Context) -> ui.Node:
    return _check(context, "ROC curve", ("roc",), scenes.roc)


def rootogram(context: Context) -> ui.Node:
    return _check(context, "Rootogram", ("rootogram",), scenes.rootogram)
