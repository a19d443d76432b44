"""What a view or an action has to work with."""

from __future__ import annotations

import logging
from bisect import insort
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

from lmwidgets.data.usability import Usability, usability
from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.layout import Layout
from lmwidgets.explorer.state import State
from lmwidgets.explorer.studio import Studio
from lmwidgets.fit.fit import Fit
from lmwidgets.memo import memoized_property
from lmwidgets.plots.scene import Cloud
from lmwidgets.work import Cancelled

T = TypeVar("T")

LEVELS = {"0.8": "80%", "0.9": "90%", "0.95": "95%", "0.99": "99%", "0.999": "99.9%"}
# Up to this many values of the model matrix, one pass over the rows is not worth a second paint.
_QUICK = 600_000
# Lists of columns stop typing new ones after this many values, so that a wide frame costs little.
_MOST_JUDGED = 20_000_000

log = logging.getLogger("lmwidgets")


class Turn(IntEnum):
    FIRST = 0
    USUAL = 1
    LAST = 2


@dataclass(frozen=True)
class Job:
    key: Hashable
    run: Callable[[], None] = field(default=lambda: None, compare=False)
    is_done: Callable[[], object] = field(default=lambda: False, compare=False)
    turn: Turn = field(default=Turn.USUAL, compare=False)


def explain(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Use fewer rows or terms."
    log.error("Unexpected failure", exc_info=error)
    return f"This is a fault in lmwidgets, not in your data: {type(error).__name__}: {error}"


class Context:
    def __init__(self, state: State, layout: Layout, studio: Studio, clouds: Mapping[str, Cloud] | None = None) -> None:
        self.state, self.layout, self.studio = state, layout, studio
        self.fit, self.spec, self.table = state.fit, state.fit.spec, state.fit.table
        self.clouds = dict(clouds or {})  # by the id of their figure
        self.jobs: list[Job] = []

    def offers(self, control: str) -> bool:
        return control in self.layout.controls

    # Settings come from the browser, so each is checked when it is read.

    def choice(self, key: str, options: Iterable[str], default: str) -> str:
        value = self.state.settings.get(key)
        return value if isinstance(value, str) and value in options else default

    def flag(self, key: str, default: bool = False) -> bool:
        return bool(self.state.settings.get(key, default))

    def words(self, key: str, default: str = "") -> str:
        return str(self.state.settings.get(key, default))

    @property
    def level(self) -> float:
        return float(self.choice("level", LEVELS, "0.95"))

    def pick(
        self, key: str, label: str, options: Mapping[str, str] | Sequence[str], default: str, shown: str = ""
    ) -> tuple[str, ui.Node | None]:
        """A view's own setting, and the menu that changes it."""
        value = self.choice(key, options, default)
        if len(options) < 2 or not self.offers("options"):
            return value, None
        return value, ui.select(
            label, options.items() if isinstance(options, Mapping) else options, value, ["set", key], shown
        )

    def tick(self, key: str, label: str, default: bool = False) -> tuple[bool, ui.Node | None]:
        value = self.flag(key, default)
        return value, ui.checkbox(label, value, ["set", key]) if self.offers("options") else None

    def page(self, key: str, items: Sequence[T], size: int) -> tuple[Sequence[T], ui.Node | None]:
        """One page of a long list, and the buttons that turn it."""
        if len(items) <= size:
            return items, None
        last, wanted = (len(items) - 1) // size, self.state.settings.get(f"page {key}")
        page = min(max(wanted, 0), last) if isinstance(wanted, int) else 0
        shown = items[page * size : (page + 1) * size]
        return shown, ui.box(
            "pager",
            ui.button("‹", ["set", f"page {key}", page - 1], f"Previous {key}", off="" if page else "first page"),
            ui.text(f"{page * size + 1:,}–{page * size + len(shown):,} of {len(items):,}", "muted"),
            ui.button("›", ["set", f"page {key}", page + 1], f"Next {key}", off="" if page < last else "last page"),
        )

    @property
    def is_small(self) -> bool:
        return self.fit.n * self.fit.design.width <= _QUICK

    def later(
        self,
        key: Hashable,
        compute: Callable[[], T],
        now: bool = False,
        fit: Fit | None = None,
        turn: Turn = Turn.USUAL,
    ) -> T | None:
        """A result that is kept with the fit. Unless it is wanted `now`, it is None until the background has it."""
        fit, studio = fit or self.fit, self.studio

        def run() -> None:
            try:
                result: Any = compute()
            except Cancelled:
                raise
            except Exception as error:
                result = ModelError(explain(error))
            studio.remember(fit, key, result)

        found = studio.recall(fit, key)
        if found is None and (now or self.layout.is_saved):
            run()
            found = studio.recall(fit, key)
        if found is None:
            insort(self.jobs, Job((fit, key), run, lambda: studio.recall(fit, key), turn), key=lambda job: job.turn)
            return None
        if isinstance(found[0], ModelError):
            raise ModelError(str(found[0]))
        return found[0]

    def now(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self.later(key, compute, now=True)  # type: ignore[return-value]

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
        judged = max(30, min(_MOST_JUDGED // self.table.length, 300))
        names = dict.fromkeys([*self.offered[:judged], *self.spec.formula.columns])
        return [name for name in names if not (found := usability(self.table, name)).reason and test(found)]

    @memoized_property
    def numbers(self) -> list[str]:
        return self.columns(lambda found: not found.is_factor)

    @memoized_property
    def labels(self) -> list[str]:
        return self.columns(lambda found: found.is_factor)
