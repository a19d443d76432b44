"""An output that holds the model on screen, for whoever opens the notebook without its kernel.

JupyterLab prefers a widget that it cannot find to that widget's own fallback, and would rebuild the widget if the
fallback were updated. So the table is a second output, which is out of sight while the explorer above it shows.
"""

from __future__ import annotations

from collections.abc import Callable

from IPython.display import DisplayHandle

from lmwidgets.explorer.follower import Follower
from lmwidgets.explorer.session import Session
from lmwidgets.explorer.state import State
from lmwidgets.model import Model

_DELAY = 1.0  # seconds; the output matters only once the notebook is saved
# The second selector is that of the words "model not found".
_STYLE = """<style>
.jp-OutputArea-child:has(.lmw) + .jp-OutputArea-child:has(.lmw-last-model),
.jp-OutputArea-child:has(> .jupyter-widgets):not(:has(.lmw)):has(+ .jp-OutputArea-child .lmw-last-model) {
  display: none;
}
</style>"""
_ADVICE = "<p><i>The last model recorded here. Run the cell to explore it.</i></p>"


class LastModel:
    def __init__(self, session: Session, publish: Callable[[dict[str, object]], None]) -> None:
        """`publish` hands each record to the widget, since a reloaded page ignores the updates of an output."""
        self._publish = publish
        self._session, self._shown = session, session.state.model
        self._output = DisplayHandle()  # one handle updates every place where it was displayed
        self._metadata = {"lmwidgets": self._output.display_id}
        self._follower = Follower(self._update, _DELAY)
        session.followers.append(self._follow)

    def display(self) -> None:
        self._output.display(self._bundle(), metadata=self._metadata, raw=True)

    def _follow(self, state: State) -> None:
        if state.model is not self._shown:
            self._shown = state.model
            self._follower.follow(state)

    def _update(self, _: State) -> None:
        if self._session.listeners:
            bundle = self._bundle()
            self._output.update(bundle, metadata=self._metadata, raw=True)
            self._publish({"data": bundle, "metadata": self._metadata})

    def _bundle(self) -> dict[str, str]:
        summary = Model(self._session.fit).summary()
        html = f'<div class="lmw-last-model">{_STYLE}{_ADVICE}{summary._repr_html_()}</div>'
        return {"text/plain": repr(summary), "text/html": html}
