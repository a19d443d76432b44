"""How a model came by its terms, in sentences for its notes and its report."""

from __future__ import annotations

from lmwidgets.spec.spec import Search, Spec
from lmwidgets.spec.terms import term_label
from lmwidgets.wording import clip, count, listing

_LONGEST_FORMULA = 200


def search_history(spec: Spec) -> list[str]:
    """Every search and every edit after one, oldest first, and then what they do to the p-values."""
    searches = spec.searches
    if not searches:
        return []
    sentences = []
    for search, following in zip(searches, [*(later.start for later in searches[1:]), spec], strict=False):
        is_edited = not search.gave(following.formula)
        sentences.append(_told(search, is_final=search is spec.search and not is_edited))
        if is_edited:
            sentences.append("That model was then edited by hand.")
    if any(search.call != "screen_vif" for search in searches):
        sentences.append("The tests do not allow for selection, so p-values are optimistic and intervals too narrow.")
    elif any(_dropped(search) for search in searches):
        sentences.append("The terms that remain stand in for those dropped, so p-values are optimistic.")
    return sentences


def _dropped(search: Search) -> list[str]:
    kept = set(map(frozenset, search.chosen.terms))
    return [term_label(term) for term in search.start.formula.terms if frozenset(term) not in kept]


def _told(search: Search, is_final: bool) -> str:
    how = f"{search.method} ({search.criterion}) on {count(search.rows, 'row')}"
    model = "The model" if is_final else f"The model {clip(search.chosen.text, _LONGEST_FORMULA)}"
    if search.call == "screen_vif":
        stop = "" if search.pick is None else ", and was stopped there by hand"
        return f"{how} dropped {listing(_dropped(search)) or 'no term'}{stop}."
    if search.call == "submodel":
        among = clip(search.start.formula.text, _LONGEST_FORMULA)
        judged = f", judged by {search.criterion}" if search.criterion else ""
        return f"{model} was picked by hand from the sub-models of {among}{judged}."
    if search.call == "best_by_size":
        return f"{model} was picked by hand as the best with {count(len(search.chosen.terms), 'term')} in {how}."
    if search.call == "subsets" and search.pick:
        return f"{model} was picked by hand from {how}, in which it ranked number {search.pick + 1:,}."
    if search.call == "step" and search.pick is not None:
        return f"{model} was picked by hand at step {search.pick} of {how}, before the search ended."
    return f"The terms were chosen by {how}." if is_final else f"{model} came from {how}."
