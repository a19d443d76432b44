"""Every setting of the views: its name, type, default and choices. Any other is refused."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from lmwidgets.errors import ModelError, one_of, unknown
from lmwidgets.fit.measures import CRITERIA, RANKINGS
from lmwidgets.plots.scenes.adjusted_for import STEPS
from lmwidgets.plots.scenes.groups import ADJUSTMENT_NAMES
from lmwidgets.plots.scenes.pooling import POOLINGS
from lmwidgets.stats.groups.grid import WEIGHTS
from lmwidgets.stats.inference import ALTERNATIVES
from lmwidgets.stats.resampling.repeated import METHODS
from lmwidgets.stats.selection.stepwise import DIRECTIONS

SettingValue = str | bool | int | float

PARTITION_GROUPS = ("A", "B", "C", "D")
SEARCH_KINDS = {"step": "Stepwise", "subsets": "All subsets", "vif": "VIF screening", "partition": "Partition"}
ANOVA_TYPES = {"1": "Type I", "2": "Type II", "3": "Type III"}
FILE_FORMATS = {"docx": "Word", "tex": "LaTeX", "html": "HTML", "md": "Markdown"}
SAMPLE_SIZES = ("0.05", "0.1", "0.25", "0.5", "1", "2", "4", "16")  # as multiples of the data's
SQUARES = {"yours": "Your line", "least": "Let it settle", "total": "Total", "split": "Split"}
_P_LIMITS = ("0.01", "0.05", "0.1", "0.15", "0.2")


@dataclass(frozen=True)
class Setting:
    """Where the default or the choices depend on the model they are None, and the view supplies them."""

    types: tuple[type, ...]
    default: SettingValue | None = None
    choices: Collection[str] | None = None  # a dict also gives each its words


def _menu(choices: Collection[str], default: str | None) -> Setting:
    return Setting((str,), default, choices)


_NAME = Setting((str,))  # of a tab, a column, a predictor or a row
_TEXT = Setting((str,), "")
_OFF = Setting((bool,), False)
_ON_OR_OFF = Setting((bool,))

SETTINGS: dict[str, Setting] = {
    "tab": _NAME,
    # The sidebar
    "search": _TEXT,
    "open rows": _ON_OR_OFF,
    "open errors": _ON_OR_OFF,
    "open random": _ON_OR_OFF,
    "level": _menu({"0.8": "80%", "0.9": "90%", "0.95": "95%", "0.99": "99%", "0.999": "99.9%"}, "0.95"),
    # Model
    "subject": _TEXT,
    "details": _OFF,
    "sizes": _OFF,
    "x": _NAME,
    "by": _NAME,
    "facet": _NAME,
    "adjust": _ON_OR_OFF,
    "axes": _menu(("model", "data"), None),
    "link axes": _menu(("model", "data"), None),
    "follow lines": _OFF,
    "grouping": _NAME,
    "pooling": _menu(POOLINGS, "partial"),
    # Groups and Predict
    "units": _menu(("data", "mean", "model"), "data"),
    # Coding, Diagnostics, ANOVA and Data
    "coded": _NAME,
    "worked": _NAME,
    "against": _NAME,
    "anova": _menu(ANOVA_TYPES | {"all": "Side by side"}, "2"),
    "pairs by": _NAME,
    # Groups
    "compared": _NAME,
    "within": _NAME,
    "averaging": _menu(WEIGHTS, "equal"),
    "crossed": _NAME,
    "adjustment": _menu(ADJUSTMENT_NAMES, "tukey"),
    "sloped": _NAME,
    "slopes within": _NAME,
    "alternative": _menu(ALTERNATIVES, "two-sided"),
    "paired": _NAME,
    # Select
    "search kind": _menu(SEARCH_KINDS, "step"),
    "scope": _menu({"model": "this model's terms", "all": "all usable columns"}, "model"),
    "direction": _menu(tuple(DIRECTIONS), "both"),
    "step criterion": _menu(CRITERIA | {"p": "p-values"}, "aic"),
    "enter": _menu(_P_LIMITS, "0.05"),
    "remove": _menu(_P_LIMITS, "0.1"),
    "ranking": _menu(RANKINGS, "aicc"),
    "best": _menu(("10", "20", "40"), "10"),
    "limit": _menu(("2", "3", "5", "10", "20"), "10"),
    "bent": _NAME,
    "curve": _menu({"spline": "Spline", "poly": "Polynomial"}, "spline"),
    "folds": _menu({"5": "5 folds", "10": "10 folds", "loo": "leave one out"}, "10"),
    "open table": _OFF,
    "uncertainty": _menu({"se": "standard errors", "ci": "intervals", "none": "estimates only"}, "se"),
    "stars": _OFF,
    "ratios": _OFF,
    # Demos
    "demo": _NAME,
    "slope shown": _NAME,
    "squares": _menu(SQUARES, "yours"),
    "adjusting": _menu(STEPS, "alone"),
    "sampling": _menu(METHODS, None),
    "sampled": _NAME,
    "sample size": _menu(SAMPLE_SIZES, "1"),
    "samples": Setting((int,), 0),
    "sample seed": Setting((int,), 0),
    "ellipse across": _NAME,
    "ellipse up": _NAME,
    "lineup size": _menu({"6": "6 plots", "12": "12 plots", "20": "20 plots"}, "12"),
    "lineup seed": Setting((int,), 0),
    "lineup pick": _TEXT,
}

# These have a value for each subject. The key is the name, a space and the subject, as in "lock age".
SETTINGS_BY_SUBJECT: dict[str, Setting] = {
    "page": Setting((int,), 0),  # of a long list
    "values": _TEXT,  # of a numeric moderator in the ANCOVA plot
    "at": Setting((str, int, float)),  # a predictor's level or value in the profiler
    "known": _TEXT,  # the group of a grouping to predict for
    "lock": _OFF,  # a term, in a search
    "group": _menu(("", *PARTITION_GROUPS), None),  # a term's, in a partition
    "file": _menu(("", *FILE_FORMATS), ""),  # that was asked for, of the report or the table
}


def declared(key: str) -> Setting:
    if key in SETTINGS:
        return SETTINGS[key]
    name, _, subject = key.partition(" ")
    if subject and name in SETTINGS_BY_SUBJECT:
        return SETTINGS_BY_SUBJECT[name]
    raise unknown("setting", key, SETTINGS)


def checked(key: str, value: SettingValue) -> SettingValue:
    """`value` if the setting can take it; otherwise an error."""
    setting = declared(key)
    if type(value) not in setting.types:
        raise ModelError(f"The setting '{key[:100]}' cannot take a value of type {type(value).__name__}.")
    return value if setting.choices is None else one_of(f"choice of {key[:100]}", value, setting.choices)
