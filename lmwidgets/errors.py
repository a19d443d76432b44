"""The exceptions that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class ModelError(ValueError):
    """The data, formula or options cannot give a model. The message names the cause and the way out."""


class StaleSettingError(ModelError):
    """A factor's reference level or custom coding does not suit the levels that have rows."""

    def __init__(self, message: str, factor: str, setting: str) -> None:
        super().__init__(message)
        self.factor, self.setting = factor, setting


def unknown(kind: str, given: object, known: Iterable[str], where: str = "") -> ModelError:
    """An error for a name that is not among `known`, with the nearest one if there is a likely typo."""
    names = list(islice(known, 3000))
    text = str(given)[:100]
    folded = {name.lower(): name for name in names}
    if near := get_close_matches(text.lower(), folded, n=1, cutoff=0.75):
        way_out = f"Did you mean '{folded[near[0]]}'?"
    elif names:
        way_out = "Choose from " + ", ".join(f"'{name}'" for name in names[:12]) + (", ..." if names[12:] else ".")
    else:
        way_out = "There is none to choose from."
    return ModelError(f"There is no {kind} '{text}'{where}. {way_out}")


def one_of(kind: str, given: object, known: Iterable[str]) -> str:
    """`given` if it is among `known`; otherwise an error."""
    if isinstance(given, str) and given in known:
        return given
    raise unknown(kind, given, known)
