"""The explorer as a Jupyter widget, and `explore`, which makes one."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from types import MappingProxyType
from typing import Any, Unpack

import anywidget
import pandas as pd
import traitlets

from lmwidgets.data.misread import misread_header
from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.data.usability import usability
from lmwidgets.errors import ModelError
from lmwidgets.explorer.channel import Channel
from lmwidgets.explorer.layout import Layout, make_layout
from lmwidgets.explorer.page import write_page
from lmwidgets.explorer.page_contents import page_contents
from lmwidgets.explorer.session import Session
from lmwidgets.explorer.state import ModelKey
from lmwidgets.explorer.views import TABS
from lmwidgets.fit.fit import Fit
from lmwidgets.fitting import fit_model
from lmwidgets.foreign import fit_of
from lmwidgets.model import Model
from lmwidgets.spec.options import Options, make_spec, rows_labelled
from lmwidgets.spec.terms import plain

_STATIC = files("lmwidgets.explorer") / "static"


def explore(
    source: Any,
    data: Any = None,
    *,
    views: Sequence[str] | None = None,
    controls: Sequence[str] | None = None,
    predictors: Sequence[str] | None = None,
    presentation: bool = False,
    height: int | None = None,
    **options: Unpack[Options],
) -> Explorer:
    """Open a live explorer.

    Parameters
    ----------
    source : str, Model, statsmodels result, frame or Explorer
        A formula needs `data`. A frame alone starts from the mean of its first numeric column. Another explorer
        shares its state with the new one.
    views : list of str, optional
        The tabs ("Model", "Coding", ...) or single views ("ancova", "coefficients", ...) to show. All by default.
    controls : list of str, optional
        Any of "formula", "stats", "history", "response", "predictors", "interactions", "transform", "reference",
        "coding", "rows", "errors" and "options". All by default.
    predictors : list of str, optional
        The columns to offer beside those of the model. All by default.
    presentation : bool
        Start with large type, filling the window.
    height : int, optional
        In pixels. By default the explorer fits the height that is in view.
    **options
        As for `lm`.

    Returns
    -------
    Explorer
        The widget. Its `model` is the model on screen.

    Examples
    --------
    >>> explorer = lmw.explore("mass ~ flipper + species", lmw.datasets.penguins())  # doctest: +SKIP
    >>> lmw.explore(explorer, views=["ancova"], controls=["reference"])  # doctest: +SKIP
    """
    if isinstance(source, str):
        if data is None:
            raise ModelError("A formula needs a frame: explore(formula, frame).")
        table = Table(data)
        session = Session(fit_model(table, make_spec(table, source, options)))
    elif data is not None or (options and isinstance(source, Explorer)):
        raise ModelError("Only a formula takes a frame, and an explorer that is shared takes no model options.")
    elif isinstance(source, Explorer):
        session = source._open_channel().session
    elif isinstance(source, Model) or type(source).__module__.startswith("statsmodels"):
        fit = fit_of(source)
        session = Session(fit.refit(make_spec(fit.table, None, options, fit.spec)) if options else fit)
    else:
        table = Table(source)
        session = Session(fit_model(table, make_spec(table, f"{plain(_first_response(table)).text} ~ 1", options)))
        session.state = replace(
            session.state, notice="The response is a first guess. Choose yours, then tick some predictors."
        )
    return Explorer(session, make_layout(TABS, session.fit, views, controls, predictors, presentation, height))


def _first_response(table: Table) -> str:
    """A column named like a response, or else the first one that looks like a measurement."""
    named = [name for name in table.names if name.lower() in ("y", "response", "outcome", "target")]
    judged = {name: usability(table, name) for name in [*named, *table.names[:100]]}
    usable = [name for name, verdict in judged.items() if not verdict.is_factor and not verdict.reason]
    if not usable:
        misread = (verdict.detail for verdict in judged.values() if verdict.reason == "misread as text")
        hint = misread_header(table.names) or next(misread, "")
        raise ModelError(f"No column can be the response, which must hold numbers that vary. {hint}".strip())
    measured = (name for name in usable if name in named or not 0 < judged[name].levels <= 10)
    return next(measured, usable[0])


class Explorer(anywidget.AnyWidget):
    """A live view of a model. Make one with `explore`.

    Attributes
    ----------
    model : Model
        The model on screen. Assign to it, and the screen follows; observe it like any trait.
    selection : pandas.Index
        The labels of the selected rows. It can be assigned and observed too.
    """

    _esm = (_STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (_STATIC / "widget.css").read_text(encoding="utf-8")
    _frame = traitlets.Bytes().tag(sync=True)

    model = traitlets.Any()
    selection = traitlets.Any()

    def __init__(self, session: Session, layout: Layout) -> None:
        self._channel: Channel | None = None
        self._selected: RowSet | None = None
        self._is_following = False
        first: list[bytes] = []
        channel = Channel(session, layout, first.append, self.send)
        super().__init__(_frame=first[0])
        self._channel, channel.publish = channel, self._publish
        self._mirror()
        session.listeners[channel.show] = self._mirror
        self.on_msg(self._receive)

    def _open_channel(self) -> Channel:
        if self._channel is None:
            raise ModelError("This explorer is closed.")
        return self._channel

    @property
    def _fit(self) -> Fit:
        return self._open_channel().session.fit

    @property
    def models(self) -> Mapping[str, Model]:
        """The kept models, by name."""
        session = self._open_channel().session
        return MappingProxyType({name: Model(session.cache.fit(model)) for name, model in session.state.kept.items()})

    def keep(self, name: str, model: Model | None = None) -> None:
        """Keep a model under a name, for comparison: the one on screen, unless another is given.

        Parameters
        ----------
        name : str
            Its key in `models`. A model that has this name already is replaced.
        model : Model, optional
            The one on screen by default.
        """
        session = self._open_channel().session
        with session.lock:
            key = session.state.model if model is None else session.cache.adopt(self._on_own_table(fit_of(model)))
            session.move_to(replace(session.state, kept={**session.state.kept, str(name): key}))

    @property
    def selected_rows(self) -> pd.DataFrame:
        """The selected rows, with all of their columns."""
        table, selection = self._fit.table, self._open_channel().session.state.selection
        return table.frame(list(table.names), selection.positions())

    def to_html(
        self, path: str | os.PathLike[str], *, labels: bool = False, max_mb: float = 20, max_states: int = 600
    ) -> Path:
        """Write one file that works offline and with no kernel, and print what went into it.

        The page holds the columns of the models that were visited and those in `predictors=`, and no others. Its
        plots show their values row by row. It has the states nearest to this one; controls that lead further are
        disabled.

        Parameters
        ----------
        path : str or path
            The file to write.
        labels : bool
            Whether the page may hold the rows' labels. By default its rows are numbered from 0.
        max_mb : float
            The largest size of the file, in megabytes.
        max_states : int
            The most states that it holds.

        Returns
        -------
        pathlib.Path
            The file that was written.
        """
        channel = self._open_channel()
        with channel.session.lock:
            contents = page_contents(channel.session.state, self._fit, channel.layout, labels)
        print(write_page(Path(path), contents, max_mb, max_states))
        return Path(path)

    def close(self) -> None:
        """Remove the widget, and let go of the data unless another explorer shares it."""
        channel, self._channel = getattr(self, "_channel", None), None
        super().close()
        if channel:
            channel.close()
            del channel.session.listeners[channel.show]
            if not channel.session.listeners:
                channel.session.cache.clear()
            self._trait_values.update(model=None, selection=None, _frame=b"")

    def __repr__(self) -> str:
        return repr(self.model) if self._channel else "Explorer (closed)"

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """Where widgets cannot run, the coefficient table shows."""
        bundle = super()._repr_mimebundle_(**kwargs)
        if bundle and self._channel:
            bundle[0].update({"text/plain": repr(self), "text/html": self.model._repr_html_()})
        return bundle

    def _publish(self, screen: bytes) -> None:
        self._frame = screen

    def _receive(self, _: object, message: Any, _buffers: object) -> None:
        if self._channel:
            self._channel.receive(message)

    def _mirror(self) -> None:
        """Bring the Python traits up to date."""
        state, fit = self._open_channel().session.state, self._fit
        if self.model is None or self.model._fit is not fit:
            self.model = Model(fit)
        if self._open_channel().session.state is state and self._selected != state.selection:
            self._selected, self._is_following = state.selection, True
            self.selection = fit.table.index[state.selection.positions()]

    def _on_own_table(self, fit: Fit) -> Fit:
        """A model that was made afresh from the same frame continues the history, and the comparisons, of this one."""
        current = self._fit
        if fit.table is not current.table and fit.table.has_data_of(current.table):
            return current.refit(fit.spec)
        return fit

    @traitlets.validate("model")
    def _take_model(self, proposal: Any) -> Model:
        given, current, shown = proposal["value"], self._fit, self._open_channel().session.state.model
        fit = self._on_own_table(fit_of(given))
        if fit is not current and fit.table is current.table and ModelKey.of(shown.table, fit.spec) == shown:
            return self.model
        return given if isinstance(given, Model) and given._fit is fit else Model(fit)

    @traitlets.observe("model")
    def _show_model(self, change: Any) -> None:
        channel, fit = self._open_channel(), change["new"]._fit
        session = channel.session
        with session.lock:
            if fit is not self._fit:
                channel.error = ""
                session.move_to(session.state.showing(session.cache.visit(session.cache.adopt(fit))))

    @traitlets.validate("selection")
    def _take_selection(self, proposal: Any) -> Any:
        if self._is_following:
            self._is_following = False
            return proposal["value"]
        session, table = self._open_channel().session, self._fit.table
        with session.lock:
            self._selected = rows_labelled(table, proposal["value"])
            session.move_to(replace(session.state, selection=self._selected))
            return table.index[self._selected.positions()]
