"""Searches of all sub-models of a generalised linear fit. Each model is fitted, so there can be far fewer of them."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.measures import CRITERIA
from lmwidgets.fit.sub_models import SubModels
from lmwidgets.generalized.fit import Generalized
from lmwidgets.spec.terms import Term, term_text
from lmwidgets.stats.noted import noted
from lmwidgets.wording import count
from lmwidgets.work import checkpoint

_MEASURES = ("df_resid", "deviance", "pseudo_r2", *CRITERIA)


def subsets(fit: Generalized, criterion: str, best: int, keep: Sequence[Term]) -> pd.DataFrame:
    models = _ranked(fit, criterion, keep)
    table = models.iloc[: _check_best(best)]
    table = table.assign(weight=_weights(table))
    notes = [_heading(fit, models, criterion), "The weights are shares among the models listed."]
    return noted(table, notes, best=int(best), **_listing(fit, "subsets", table, criterion, keep))


def best_by_size(fit: Generalized, criterion: str, keep: Sequence[Term]) -> pd.DataFrame:
    models = _ranked(fit, criterion, keep)
    table = models.set_axis(pd.Index(models["terms"].map(len), name="size"))
    table = table[~table.index.duplicated()].sort_index()
    return noted(table, [_heading(fit, models, criterion)], **_listing(fit, "best_by_size", table, criterion, keep))


def term_weights(fit: Generalized, criterion: str, best: int | None, keep: Sequence[Term]) -> pd.DataFrame:
    models = _ranked(fit, criterion, keep)
    summed = models if best is None else models.iloc[: _check_best(best)]
    names, weights = [term_text(term) for term in fit.formula.terms], _weights(summed)
    shares = [weights @ [name in terms for terms in summed["terms"]] for name in names]
    columns = {"weight": shares, "models": len(summed), "missing": _weights(models).iloc[len(summed) :].sum()}
    which = "all" if len(summed) == len(models) else f"the best {len(summed):,} of"
    note = (
        f"{CRITERIA[criterion]} weights, summed over {which} {count(len(models), 'model')}, on {count(fit.n, 'row')}."
    )
    return noted(pd.DataFrame(columns, names), [note])


def _check_best(best: object) -> int:
    if not isinstance(best, Integral) or int(best) < 1:
        raise ModelError(f"best must be a whole number from 1 up, not {best!r}.")
    return int(best)


def _weights(models: pd.DataFrame) -> pd.Series:
    likelihoods = np.exp(-models["delta"] / 2)
    return likelihoods / likelihoods.sum()


def _heading(fit: Generalized, models: pd.DataFrame, criterion: str) -> str:
    return f"The best of {count(len(models), 'model')} by {CRITERIA[criterion]}, on {count(fit.n, 'row')}."


def _listing(
    fit: Generalized, call: str, table: pd.DataFrame, criterion: str, keep: Sequence[Term]
) -> dict[str, object]:
    """Plain values from which `submodel` can tell where a row came from."""
    search = {"call": call, "criterion": criterion, "keep": tuple(map(term_text, keep))}
    return search | {"among": fit.formula.text, "ranking": "\n".join(map(" + ".join, table["terms"]))}


def _ranked(fit: Generalized, criterion: str, keep: Sequence[Term]) -> pd.DataFrame:
    """Best first, and the smaller of two that tie."""
    one_of("criterion", criterion, CRITERIA)
    if not fit.family.has_likelihood:
        raise ModelError(f"A {fit.family.title} model has no likelihood to rank subsets by. Use step(criterion='p').")
    sub_models = fit.sub_models()
    locked = sub_models.locked(keep)
    models = fit.once((_fit_all, locked), lambda: _fit_all(fit, sub_models, locked)).dropna(subset=criterion)
    if models.empty:
        raise ModelError(f"{CRITERIA[criterion]} is undefined for every model, since there are too few rows.")
    models = models.sort_values(criterion, kind="stable", key=lambda values: values.round(7), ignore_index=True)
    return models.assign(delta=models[criterion] - models[criterion].min())


def _fit_all(fit: Generalized, sub_models: SubModels, locked: int) -> pd.DataFrame:
    masks, table, rows = _masks(fit, sub_models, locked), fit.table.scratch(), []
    for done, mask in enumerate(masks):
        checkpoint(done / len(masks))
        measures = fit.refit(sub_models.spec(mask, fit.spec).classical(), table).measures()
        terms = tuple(map(term_text, sub_models.terms_in(mask)))
        rows.append({"terms": terms} | {name: measures[name] for name in _MEASURES})
    return pd.DataFrame(rows)


def _masks(fit: Generalized, sub_models: SubModels, locked: int) -> list[int]:
    """The sub-models that respect marginality, smallest first. A term's margins come before it."""
    affordable = max(limits.REFITTED_SUBSET_VALUES // (fit.n * fit.design.width), 2)
    most, masks = min(limits.REFITTED_SUBSETS, affordable), [locked]
    for at, margins in enumerate(sub_models.margins):
        if not locked >> at & 1:
            masks += [mask | 1 << at for mask in masks if not margins & ~mask]
        if len(masks) > most:
            raise ModelError(
                f"Every subset of a generalised linear model must be fitted, and at this size the limit is {most:,} "
                "models. Fix some terms with keep=, drop some, or use step()."
            )
    return sorted((mask for mask in masks if mask or sub_models.intercept), key=int.bit_count)
