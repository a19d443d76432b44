"""What a view or an action has to work with."""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar, cast

from lmwidgets.data.usability import CONSTANT, Usability, usability
from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.cache import ABSENT, FitCache, Results
from lmwidgets.explorer.cost import NEGLIGIBLE, UNBOUNDED, is_quick
from lmwidgets.explorer.executor import Job, Priority, log
from lmwidgets.explorer.layout import Layout
from lmwidgets.explorer.settings import SettingValue, declared
from lmwidgets.explorer.state import ModelKey, State
from lmwidgets.fit.fit import Fit
from lmwidgets.memo import memoized_property
from lmwidgets.plots.scene import Cloud
from lmwidgets.spec.spec import Spec
from lmwidgets.work import CancellationToken, Cancelled, OutOfTime, current_token, time_limit

T = TypeVar("T")

# Lists of columns stop typing new ones after this many values, so that a wide frame costs little.
_MOST_JUDGED = 20_000_000

# A click waits this long for its fit, which then starts again in the background. A fit of few rows is never sent there.
SECONDS_FOR_A_FIT = 0.6
FEW_ROWS = 2_000


@dataclass(frozen=True)
class Wanted:
    """A model that a click asked for, and that is being fitted while `start` stays on screen."""

    start: ModelKey
    model: ModelKey
    changes: Mapping[str, Any]  # to the state, when it arrives
    results: Results = field(default_factory=Results)


@dataclass
class Waiting:
    wanted: Wanted | None = None

    def after(self, state: State) -> Wanted | None:
        """A model that came on screen in any other way has overtaken it."""
        return self.wanted if self.wanted and self.wanted.start == state.model else None


def explain(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Use fewer rows or terms."
    log.error("Unexpected failure", exc_info=error)
    return f"This is a fault in lmwidgets, not in your data: {type(error).__name__}: {error}"


class Context:
    """A state with its fit. Views add to `clouds` and `jobs`, which belong to one rendering, and to nothing else."""

    def __init__(
        self, state: State, layout: Layout, cache: FitCache, clouds: Mapping[str, Cloud] | None = None
    ) -> None:
        self.state, self.layout, self.cache = state, layout, cache
        entry = cache.entry(state.model)
        self.fit, self.spec, self.table = entry.fit, entry.fit.spec, entry.fit.table
        self._results = entry.results
        self.clouds = dict(clouds or {})  # by the id of their figure
        self.jobs: list[Job] = []
        self.wanted: Wanted | None = None
        self._waiting: Waiting | None = None
        self._is_hurried = False

    def take_click(self, waiting: Waiting) -> None:
        """An edit builds on the model that is awaited, so that no earlier click is lost."""
        self._waiting, self._is_hurried = waiting, True
        if wanted := waiting.after(self.state):
            self.spec = wanted.model.spec

    def await_fit(self, wanted: Wanted | None) -> None:
        self.wanted, self._is_hurried = wanted, True
        if wanted:
            with suppress(ModelError):  # the channel reports it
                visit = partial(self.cache.visit, wanted.model)
                self.later(wanted.model, visit, priority=Priority.HIGH, store=wanted.results)

    def stop_waiting(self) -> State:
        if self._waiting:
            self._waiting.wanted = None
        return replace(self.state)

    @property
    def asked(self) -> Spec:
        """What the controls show: the awaited model, if there is one."""
        return self.wanted.model.spec if self.wanted else self.spec

    @memoized_property
    def previous(self) -> Fit | None:
        return self.cache.fit(self.state.previous) if self.state.previous else None

    def showing(self, model: ModelKey, **changes: Any) -> State:
        """The state with `model` on screen. One that cannot be fitted raises its error here."""
        is_new = all(visit.model != model for visit in self.state.trail)
        if self._is_hurried and is_new and self.table.length > FEW_ROWS and not self._fits_in_time(model):
            if self._waiting is None:
                raise ModelError("This model is too slow to work out ahead.")
            self._waiting.wanted = Wanted(self.state.model, model, changes)
            return replace(self.state)
        visit = self.cache.visit(model)
        self.stop_waiting()
        return self.state.showing(visit, **changes)

    def _fits_in_time(self, model: ModelKey) -> bool:
        outer = current_token.set(current_token.get() or CancellationToken())
        try:
            with time_limit(SECONDS_FOR_A_FIT):
                self.cache.visit(model)
        except OutOfTime:
            return False
        finally:
            current_token.reset(outer)
        return True

    def offers(self, control: str) -> bool:
        return control in self.layout.controls

    # The choices and defaults that are passed to these are those that depend on the model. settings.py has the others.

    def setting(self, key: str) -> SettingValue | None:
        return self.state.settings.get(key, declared(key).default)

    def choice(self, key: str, options: Collection[str] | None = None, default: str | None = None) -> str:
        """A value that was chosen for an earlier model, and is not among `options` now, gives way to the default."""
        value = self.setting(key)
        if isinstance(value, str) and (options is None or value in options):
            return value
        return str(declared(key).default if default is None else default)

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.setting(key)
        return default if value is None else bool(value)

    def words(self, key: str) -> str:
        return str(self.setting(key))

    @property
    def level(self) -> float:
        return float(self.choice("level"))

    def menu(self, key: str, label: str, shown: str = "") -> ui.Node:
        """The menu of a setting whose choices are declared."""
        return _menu(key, label, declared(key).choices or (), self.choice(key), shown)

    def pick(
        self, key: str, label: str, options: Collection[str] | None = None, default: str | None = None, shown: str = ""
    ) -> tuple[str, ui.Node | None]:
        """A view's own setting, and the menu that changes it."""
        if options is None:
            options = declared(key).choices or ()
        value = self.choice(key, options, default)
        if len(options) < 2 or not self.offers("options"):
            return value, None
        return value, _menu(key, label, options, value, shown)

    def tick(self, key: str, label: str, default: bool = False) -> tuple[bool, ui.Node | None]:
        value = self.flag(key, default)
        return value, ui.checkbox(label, value, ["set", key]) if self.offers("options") else None

    def page(
        self, key: str, items: Sequence[T], size: int, default: int = 0, overlap: bool = False
    ) -> tuple[Sequence[T], ui.Node | None]:
        """One page of a long list, and the buttons that turn it. With `overlap`, the last page is full too."""
        if len(items) <= size:
            return items, None
        last = (len(items) - 1) // size
        page = min(max(cast(int, self.state.settings.get(f"page {key}", default)), 0), last)
        start = min(page * size, len(items) - size) if overlap else page * size
        shown = items[start : start + size]
        return shown, ui.box(
            "pager",
            ui.button("‹", ["set", f"page {key}", page - 1], f"Previous {key}", off="" if page else "first page"),
            ui.text(f"{start + 1:,}–{start + len(shown):,} of {len(items):,}", "muted"),
            ui.button("›", ["set", f"page {key}", page + 1], f"Next {key}", off="" if page < last else "last page"),
        )

    def later(
        self,
        key: Hashable,
        compute: Callable[[], T],
        cost: float = UNBOUNDED,
        priority: Priority = Priority.NORMAL,
        store: Results | None = None,
    ) -> T | None:
        """A result that is kept with the fit, or in `store`. Unless it is quick, it is None until a job has made it."""
        results = store or self._results

        def run() -> None:
            try:
                results.put(key, compute())
            except Cancelled:
                raise
            except Exception as error:
                results.put(key, ModelError(explain(error)))

        result = results.get(key)
        if result is ABSENT and (is_quick(cost) or self.layout.is_saved):
            run()
            result = results.get(key)
        if result is ABSENT:
            job = Job((results, key), run, lambda: results.get(key) is not ABSENT, priority)
            insort(self.jobs, job, key=lambda job: job.priority)
            return None
        if isinstance(result, ModelError):
            raise ModelError(str(result))
        return cast(T, result)

    def now(self, key: Hashable, compute: Callable[[], T]) -> T:
        return cast(T, self.later(key, compute, NEGLIGIBLE))

    @memoized_property
    def offered(self) -> Sequence[str]:
        """The columns that this widget may show."""
        if self.layout.predictors is None:
            return self.table.names
        spec = self.spec
        names = {*self.layout.predictors, *spec.formula.columns, spec.weights, spec.cluster}
        return [name for name in self.table.names if name in names]

    def columns(self, test: Callable[[Usability], bool]) -> list[str]:
        """The offered columns that can serve and pass a test. In a huge frame: the first ones and the model's."""
        return [name for name, verdict in self._verdicts.items() if not verdict.reason and test(verdict)]

    @memoized_property
    def _verdicts(self) -> dict[str, Usability]:
        judged = max(30, min(_MOST_JUDGED // self.table.length, 300))
        return {name: usability(self.table, name) for name in (*self.offered[:judged], *self.spec.formula.columns)}

    @memoized_property
    def amounts(self) -> list[str]:
        """`numbers`, and those that are the same in every row, as the trials of an experiment often are."""
        return [name for name, each in self._verdicts.items() if not each.is_factor and each.reason in ("", CONSTANT)]

    @memoized_property
    def numbers(self) -> list[str]:
        return self.columns(lambda verdict: not verdict.is_factor)

    @memoized_property
    def labels(self) -> list[str]:
        return self.columns(lambda verdict: verdict.is_factor)


def _menu(key: str, label: str, options: Collection[str], value: str, shown: str) -> ui.Node:
    return ui.select(label, options.items() if isinstance(options, Mapping) else options, value, ["set", key], shown)
