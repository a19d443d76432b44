"""The steps of a search. A Spec records only how the search was run, which is enough to find them again."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from lmwidgets.spec.spec import Search, Spec

S = TypeVar("S", bound=Any)


@dataclass(frozen=True, eq=False)
class Path(Generic[S]):
    steps: tuple[S, ...]

    @property
    def spec(self) -> Spec:
        """The model at its end."""
        return self.steps[-1].spec

    @property
    def search(self) -> Search:
        assert self.spec.search
        return self.spec.search
