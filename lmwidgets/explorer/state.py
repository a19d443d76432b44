"""Everything that decides what is on screen, as one value.

It is plain data: frozen records, tuples, dicts, text and numbers. It names models and holds no fit; `FitCache` does.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from lmwidgets.data.rowset import RowSet
from lmwidgets.explorer.settings import SettingValue, checked
from lmwidgets.spec.coding import Planned
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term, Variable
from lmwidgets.stats.what_if import Move

HISTORY = 200  # steps
_MOST_SETTINGS = 5_000  # enough to lock and to group every term of the largest model
_EARLIER_TABLES = 4


@dataclass(frozen=True)
class ModelKey:
    """A model, without its fit. It also holds what equal Specs may differ in."""

    table: int  # which of the session's tables
    spec: Spec
    formula_text: str

    @staticmethod
    def of(table: int, spec: Spec) -> ModelKey:
        return ModelKey(table, spec, spec.formula.text)

    def __hash__(self) -> int:
        return hash((self.table, self.formula_text))  # a Spec's hash would walk every term on each click


@dataclass(frozen=True)
class Visit:
    """A model that was on screen, with what the trail says of it."""

    model: ModelKey
    n: int = field(compare=False)
    aic: float | None = field(compare=False)
    rows_digest: str = field(compare=False)

    def has_likelihood_like(self, other: Visit) -> bool:
        """Whether the two AICs can be compared."""
        mine, theirs = self.model.spec, other.model.spec
        has_same_rows = self.model.table == other.model.table and self.rows_digest == other.rows_digest
        return has_same_rows and mine.formula.response == theirs.formula.response and mine.weights == theirs.weights


@dataclass(frozen=True)
class TypedContrast:
    """A planned contrast as it is being typed."""

    name: str
    weights: Mapping[str, str]  # by level


Drafts = Mapping[str, tuple[TypedContrast, ...]]  # by factor


@dataclass(frozen=True)
class Snapshot:
    """What Undo and Redo bring back."""

    model: ModelKey
    drafts: Drafts


@dataclass(frozen=True)
class SearchRequest:
    """A search that the user asked for. It stays with the model that it started from."""

    kind: str
    start: ModelKey
    options: tuple[tuple[str, str], ...]  # the settings of this kind of search, as they were
    scope: tuple[Term, ...] | None
    locked: tuple[Term, ...]
    groups: tuple[tuple[str, tuple[Term, ...]], ...]  # of a partition


@dataclass(frozen=True)
class MovedPoint:
    """It stays while the predictors change, so that a class can see which models it sways."""

    move: Move
    subject: tuple[int, str, str | None, str | None]  # the table, the outcome, the family and the column along x


@dataclass(frozen=True)
class HandLine:
    model: ModelKey
    column: int | None
    heights: tuple[float, ...]  # at its handles


@dataclass(frozen=True)
class State:
    model: ModelKey
    previous: ModelKey | None = None
    past: tuple[Snapshot, ...] = ()
    future: tuple[Snapshot, ...] = ()
    trail: tuple[Visit, ...] = ()
    kept: Mapping[str, ModelKey] = field(default_factory=dict)
    drafts: Drafts = field(default_factory=dict)
    forms: Mapping[str, tuple[Variable, ...]] = field(default_factory=dict)  # of predictors that are off, latest first
    order: tuple[str, ...] = ()  # where predictors go in the formula when they are turned on
    settings: Mapping[str, SettingValue] = field(default_factory=dict)
    selection: RowSet = field(default_factory=RowSet)
    search: SearchRequest | None = None
    notice: str = ""
    resumable: State | None = None  # the work of an earlier run of the cell
    unsaved: str = ""  # why the work is not being kept
    # What has been dragged in a demonstration is on screen and nowhere else: in no model, history or stored file.
    point: MovedPoint | None = None
    line: HandLine | None = None

    @staticmethod
    def starting(visit: Visit) -> State:
        return State(visit.model, trail=(visit,), order=tuple(predictors_of(visit.model.spec)))

    @property
    def spec(self) -> Spec:
        return self.model.spec

    @property
    def first_spec(self) -> Spec:
        """The earliest on the trail. Defaults that follow it hold still while the user clicks."""
        return self.trail[0].model.spec if self.trail else self.spec

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.model, self.drafts)

    @property
    def models_in_use(self) -> list[ModelKey]:
        models = [self.model, self.previous, self.search.start if self.search else None, *self.kept.values()]
        return [model for model in models if model]

    @property
    def tables(self) -> set[int]:
        """Those that can be reached from here."""
        history = [snapshot.model for snapshot in (*self.past, *self.future)]
        return {model.table for model in [*self.models_in_use, *history]}

    def showing(self, visit: Visit, **changes: Any) -> State:
        """The state after the model changes, as one step that can be undone."""
        model = visit.model
        if model == self.model:
            return replace(self, **changes)
        left_behind = Snapshot(self.model, _drafts_in_step(self.drafts, self.spec, model.spec))
        past = (*self.past, left_behind)[-HISTORY:]
        if model.table != self.model.table:
            # Each table holds data and a cache, so only the last few stay within reach of undo.
            tables = list(dict.fromkeys(snapshot.model.table for snapshot in reversed(past)))[:_EARLIER_TABLES]
            past = tuple(snapshot for snapshot in past if snapshot.model.table in tables)
            lasting = {name: getattr(self, name) for name in ("kept", "settings", "resumable", "unsaved")}
            return replace(State.starting(visit), past=past, **lasting, **changes)
        before, after = predictors_of(self.spec), predictors_of(model.spec)
        forms = {name: variables for name, variables in before.items() if name not in after}
        forms |= {name: variables for name, variables in self.forms.items() if name not in after and name not in forms}
        moved = replace(
            self,
            model=model,
            previous=self.model,
            past=past,
            future=(),
            trail=self.trail if visit in self.trail else (*self.trail, visit)[-HISTORY:],
            drafts=_drafts_in_step(self.drafts, model.spec, self.spec),
            forms=forms,
            order=_merged_order(self.order, list(after)),
            notice="",
        )
        return replace(moved, **changes)

    @property
    def has_work(self) -> bool:
        """Whether the user has done more than look."""
        return bool(self.past or self.future or self.kept or self.drafts or self.selection)

    def has_work_of(self, other: State) -> bool:
        """Whether to resume `other` would bring nothing back."""
        return (
            (self.model, self.drafts, self.selection) == (other.model, other.drafts, other.selection)
            and other.kept.items() <= self.kept.items()
            and all(visit in self.trail for visit in other.trail)
        )

    def resuming(self, earlier: State) -> State:
        """The earlier work, as one step that can be undone. What was done here meanwhile stays within reach."""
        kept = dict(earlier.kept)
        for name, model in self.kept.items():
            while kept.get(name, model) != model:
                name += " (new)"
            kept[name] = model
        is_a_step = self.snapshot != earlier.snapshot
        return replace(
            earlier,
            past=(*earlier.past, *self.past, self.snapshot)[-HISTORY:] if is_a_step else earlier.past,
            trail=(*earlier.trail, *(visit for visit in self.trail if visit not in earlier.trail))[-HISTORY:],
            kept=kept,
            unsaved=self.unsaved,
        )

    def with_setting(self, key: str, value: SettingValue) -> State:
        others = [item for item in self.settings.items() if item[0] != key]
        return replace(self, settings=dict([*others[-_MOST_SETTINGS:], (key, checked(key, value))]))


def _drafts_in_step(drafts: Drafts, spec: Spec, other: Spec) -> Drafts:
    """The drafts that go with `spec`, on a step to or from `other`.

    Where the step changes planned contrasts there is no draft, so that the editor shows those of the model.
    """

    def is_superseded(factor: str) -> bool:
        coding = spec.settings(factor).coding
        return isinstance(coding, Planned) and coding != other.settings(factor).coding

    return {factor: draft for factor, draft in drafts.items() if not is_superseded(factor)}


def predictor_name(variable: Variable) -> str:
    return variable.columns[0] if len(variable.columns) == 1 else variable.label


def predictors_of(spec: Spec) -> dict[str, tuple[Variable, ...]]:
    """What has a checkbox: a column with all that is made of it alone, or an expression in several columns."""
    predictors: dict[str, tuple[Variable, ...]] = {}
    for variable in spec.formula.variables:
        name = predictor_name(variable)
        predictors[name] = (*predictors.get(name, ()), variable)
    return predictors


def _merged_order(known: tuple[str, ...], current: list[str]) -> tuple[str, ...]:
    """The current predictors in their order, with the others keeping their places among them."""
    is_current, following = set(current), iter(current)
    return tuple(next(following) if name in is_current else name for name in dict.fromkeys([*known, *current]))
