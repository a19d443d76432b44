"""The explorer as a Jupyter widget, and `explore`, which makes one."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path
from types import MappingProxyType
from typing import Any, Unpack

import anywidget
import pandas as pd
import traitlets
from IPython.display import display

from lmwidgets.data.rowset import RowSet
from lmwidgets.errors import ModelError
from lmwidgets.explorer.channel import Channel
from lmwidgets.explorer.frame_name import name_of_frame
from lmwidgets.explorer.last_model import LastModel
from lmwidgets.explorer.layout import Layout, make_layout
from lmwidgets.explorer.notebook import is_in_jupyter_editor, place_of_new_explorer
from lmwidgets.explorer.opening import announce_sidebar_columns, is_model, new_session
from lmwidgets.explorer.page import write_page
from lmwidgets.explorer.page_contents import page_contents
from lmwidgets.explorer.session import Session
from lmwidgets.explorer.state import ModelKey
from lmwidgets.explorer.store.file import StoreFile, save
from lmwidgets.explorer.store.recovery import Recovery
from lmwidgets.explorer.views import TABS
from lmwidgets.fit.fit import Fit
from lmwidgets.fitting import fit_model
from lmwidgets.foreign import fit_of
from lmwidgets.model import Model
from lmwidgets.spec.options import Options, rows_labelled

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
    store: str | os.PathLike[str] | None = None,
    **options: Unpack[Options],
) -> Explorer:
    """Open a live explorer.

    When its cell is run again it shows the cell's model, with a Resume button that brings back the earlier work from
    the browser's storage.

    Parameters
    ----------
    source : str, Model, statsmodels result, frame or Explorer
        A formula needs `data`. A frame alone starts from the mean of its first numeric column. Another explorer
        shares its state with the new one.
    data : pandas, polars or Arrow table, optional
        The frame that a formula refers to.
    views : list of str, optional
        The tabs ("Model", "Coding", ...) or single views ("ancova", "coefficients", ...) to show. All by default.
    controls : list of str, optional
        Any of "formula", "stats", "history", "response", "predictors", "interactions", "transform", "reference",
        "coding", "rows", "errors" and "options". All by default. Copy code comes with "formula", and Resume with
        "history".
    predictors : list of str, optional
        The columns to offer beside those of the model. All by default.
    presentation : bool
        Start with large type, filling the window.
    height : int, optional
        In pixels. By default the explorer fits the height that is in view.
    store : str or path, optional
        A JSON file that keeps the work, in place of the browser. If it exists the explorer opens the work in it, and
        not the model of `source`; each change is written to it. A file that is damaged, from a newer release or made
        on other data raises a ModelError, and is left as it is. Everyone who runs the cell shares this file.
    **options
        As for `lm`; and `family`, `link`, `event` and `firth` as for `glm`. With no `family`, a response of two
        labels or ``cbind(yes, no)`` is binomial.

    Returns
    -------
    Explorer
        The widget. Its `model` is the model on screen.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> penguins = lmw.datasets.penguins()
    >>> explorer = lmw.explore("mass ~ flipper", penguins, store="mass.json")
    >>> explorer.model = explorer.model.update(". ~ . + species")
    >>> lmw.explore("mass ~ flipper", penguins, store="mass.json").model.formula
    'mass ~ flipper + species'
    >>> plot_alone = lmw.explore(explorer, views=["ancova"], controls=["reference"])
    """
    is_shared = isinstance(source, Explorer)
    if data is not None and not isinstance(source, str):
        raise ModelError("Only a formula takes a frame.")
    if is_shared and (options or store is not None):
        raise ModelError("An explorer that is shared takes no model options and no store=. Give them to the first.")
    session = source._open_channel().session if is_shared else new_session(source, data, options)
    layout = make_layout(TABS, session.fit, views, controls, predictors, presentation, height)
    if predictors is None:
        announce_sidebar_columns(session.fit.table)
    if is_shared:
        return Explorer(session, replace(layout, frame_name=source._open_channel().layout.frame_name), source._keeper)
    frame = data if isinstance(source, str) else source
    frame_name = name_of_frame(None if is_model(source) else frame, session.fit, sys._getframe(1))
    place = place_of_new_explorer(f"{session.state.model.formula_text} {layout.arguments(session.state.model)}")
    keeper = Recovery(session, place) if store is None else StoreFile(session, store)
    return Explorer(session, replace(layout, frame_name=frame_name), keeper)


class Explorer(anywidget.AnyWidget):
    """A live view of a model. Make one with `explore`.

    Attributes
    ----------
    model : Model
        The model on screen. Assign to it, and the screen follows; observe it like any trait.
    selection : pandas.Index
        The labels of the selected rows. It can be assigned and observed too.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> explorer = lmw.explore("mass ~ flipper", lmw.datasets.penguins())
    >>> explorer.observe(lambda change: print(change["new"].formula), "model")
    >>> explorer.model = explorer.model.update(". ~ . + sex")
    mass ~ flipper + sex
    """

    _esm = (_STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (_STATIC / "widget.css").read_text(encoding="utf-8")
    _frame = traitlets.Bytes().tag(sync=True)
    _recovery_key = traitlets.Unicode().tag(sync=True)  # empty where there is no Resume
    _record = traitlets.Any(None).tag(sync=True)  # see LastModel

    _keeper: StoreFile | Recovery | None = None

    model = traitlets.Any()
    selection = traitlets.Any()

    def __init__(self, session: Session, layout: Layout, keeper: StoreFile | Recovery | None) -> None:
        self._keeper = keeper
        self._last_model: LastModel | None = None
        self._channel: Channel | None = None
        self._selected: RowSet | None = None
        self._is_following = False
        first: list[bytes] = []
        channel = Channel(session, layout, first.append, self.send)
        key = keeper.key if isinstance(keeper, Recovery) and "history" in layout.controls else ""
        super().__init__(_frame=first[0], _recovery_key=key)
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
        """The kept models, by name.

        Returns
        -------
        mapping of str to Model
            It is read-only. `compare` and `table` take it as it is.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> explorer = lmw.explore("mass ~ flipper", lmw.datasets.penguins())
        >>> explorer.keep("simple")
        >>> explorer.models["simple"].formula
        'mass ~ flipper'
        """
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

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> explorer = lmw.explore("mass ~ flipper", lmw.datasets.penguins())
        >>> explorer.keep("simple")
        >>> explorer.keep("by sex", explorer.model.update(". ~ . + sex"))
        >>> list(explorer.models)
        ['simple', 'by sex']
        """
        session = self._open_channel().session
        with session.lock:
            key = session.state.model if model is None else session.cache.adopt(self._on_own_table(fit_of(model)))
            session.move_to(replace(session.state, kept={**session.state.kept, str(name): key}))
        self._finish_writing()

    @property
    def selected_rows(self) -> pd.DataFrame:
        """The selected rows.

        Returns
        -------
        pandas.DataFrame
            With all of the frame's columns, and its labels.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> explorer = lmw.explore("mass ~ flipper", lmw.datasets.penguins())
        >>> explorer.selection = [0, 2]
        >>> explorer.selected_rows["mass"].tolist()
        [3750.0, 3250.0]
        """
        table, selection = self._fit.table, self._open_channel().session.state.selection
        return table.frame(list(table.names), selection.positions())

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the work to a file once, for `explore(..., store=path)` to open.

        The file is JSON. It holds the model, the kept models, the history, the settings and the selection, and no
        column of data. Rows are named by label where the index is unique, so the frame may be sorted later.

        Parameters
        ----------
        path : str or path
            The file to write. One that exists is replaced only if it holds an explorer's work on these data.

        Returns
        -------
        pathlib.Path
            The file that was written.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> explorer = lmw.explore("mass ~ flipper", lmw.datasets.penguins())
        >>> explorer.keep("simple")
        >>> path = explorer.save("kept.json")
        >>> list(lmw.explore(lmw.datasets.penguins(), store=path).models)
        ['simple']
        """
        return save(self._open_channel().session, path)

    def to_html(
        self, path: str | os.PathLike[str], *, labels: bool = False, max_mb: float = 20, max_states: int = 160
    ) -> Path:
        """Write one file that works offline and with no kernel, and print what went into it.

        The page holds the columns of the models that were visited and those in `predictors=`, and no others. Its
        plots show their values row by row. It has every state that was visited, and then those nearest to them, each
        with its way back. A control that leads further says so, and one that leads nowhere is left out.

        Parameters
        ----------
        path : str or path
            The file to write.
        labels : bool
            Whether the page may hold the rows' labels. By default its rows are numbered from 0.
        max_mb : float
            The largest size of the file, in megabytes.
        max_states : int
            The most states that it holds, unless more were visited. Each tab of each model is a state.

        Returns
        -------
        pathlib.Path
            The file that was written.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> explorer = lmw.explore("mass ~ flipper", lmw.datasets.penguins())
        >>> path = explorer.to_html("mass.html", max_states=3)  # doctest: +ELLIPSIS
        Saved 3 states to mass.html (... MB). It holds the columns ..., and no row labels (labels=True adds them).
        """
        channel = self._open_channel()
        with channel.session.lock:
            contents = page_contents(channel.session, channel.layout, labels)
        print(write_page(Path(path), contents, max_mb, max_states))
        return Path(path)

    def close(self) -> None:
        """Remove the widget, and let go of the data unless another explorer shares it.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> explorer = lmw.explore("mass ~ flipper", lmw.datasets.penguins())
        >>> explorer.close()
        >>> explorer
        Explorer (closed)
        """
        self._finish_writing()
        if isinstance(self._keeper, Recovery):
            self._keeper.part_from(self.send)
        self._keeper = self._last_model = None
        channel, self._channel = getattr(self, "_channel", None), None
        super().close()
        if channel:
            channel.close()
            del channel.session.listeners[channel.show]
            if not channel.session.listeners:
                channel.session.followers.clear()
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

    def _ipython_display_(self) -> None:
        if self._channel is None:
            display({"text/plain": repr(self)}, raw=True)
            return
        data, metadata = self._repr_mimebundle_()
        if is_in_jupyter_editor():
            self._last_model = self._last_model or LastModel(self._channel.session, partial(self.set_trait, "_record"))
            del data["text/html"]
            display(data | {"text/plain": "Explorer"}, metadata=metadata, raw=True)
            self._last_model.display()
        else:
            display(data, metadata=metadata, raw=True)

    def _finish_writing(self) -> None:
        """After a change from Python, whose next line may read the file."""
        if isinstance(self._keeper, StoreFile) and (problem := self._keeper.finish()):
            warnings.warn(problem, stacklevel=3)

    def _publish(self, screen: bytes) -> None:
        self._frame = screen

    def _receive(self, _: object, message: Any, _buffers: object) -> None:
        if self._channel:
            if isinstance(self._keeper, Recovery) and self._recovery_key:
                self._keeper.receive(message, self._channel.layout, self.send)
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
            return fit_model(current.table, fit.spec)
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
            if fit is self._fit:
                return
            channel.error = ""
            session.move_to(session.state.showing(session.cache.visit(session.cache.adopt(fit))))
        self._finish_writing()

    @traitlets.validate("selection")
    def _take_selection(self, proposal: Any) -> Any:
        if self._is_following:
            self._is_following = False
            return proposal["value"]
        session, table = self._open_channel().session, self._fit.table
        with session.lock:
            self._selected = rows_labelled(table, proposal["value"])
            session.move_to(replace(session.state, selection=self._selected))
            labels = table.index[self._selected.positions()]
        self._finish_writing()
        return labels
