"""Dragging

The pointer moves at every frame for three seconds. The lag is the time from a move to the first frame that shows it or
a later one. The empty round trip is the same time for a widget that only echoes, and gets one move at a time. A queue
would show as more than one place on its way at once, and as a long wait after the pointer stops.
"""

import statistics
import time

from benchmarks.clicks import PRELUDE
from benchmarks.common import FORMULA, Result
from benchmarks.lab import chromium, jupyterlab, settle

ROUNDS = 3
DRAGS = (("what_if", 1_000), ("by_hand", 1_000), ("what_if", 1_000_000), ("by_hand", 1_000_000))

# The least that a widget can do with a drag: send each move, and write the answer.
ECHO = """
import anywidget, traitlets

class Echo(anywidget.AnyWidget):
    _esm = '''export default { render({model, el}) {
      el.innerHTML = '<div class="echoed">0</div>';
      el.firstChild.onpointermove = () => model.send({});
      model.on("change:count", () => { el.firstChild.textContent = model.get("count"); });
    } }'''
    count = traitlets.Int().tag(sync=True)

echo = Echo()
echo.on_msg(lambda *_: setattr(echo, "count", echo.count + 1))
echo
"""

# Moves are made in the page, so that the driver's own delays are not timed. They are told apart by the messages that
# carry them: each answer is taken to show the last move before the message that it answers.
SWEEP = """async ([target, watch, x, y, isOneAtATime]) => {
  const surface = document.querySelector(target), shown = document.querySelector(watch);
  const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
  const frame = () => new Promise(requestAnimationFrame);
  const moves = [], inFlight = [], lags = [];
  let onTheirWay = 0, mostInFlight = 0, answered = 0;
  const onMessage = (_, {direction, msg}) => {
    const {content, buffer_paths} = msg.content.data ?? {};
    if (direction === "recv" && buffer_paths?.flat().includes("_frame")) onTheirWay--;
    if (direction !== "send" || !content || (content.kind ?? "act") !== "act") return;
    inFlight.push(moves.length);
    mostInFlight = Math.max(mostInFlight, ++onTheirWay);
  };
  kernel.anyMessage.connect(onMessage);
  const changes = new MutationObserver(() => {
    if (!inFlight.length) return;
    const reached = inFlight.shift(), covered = moves.slice(answered, reached);
    answered = reached;
    frame().then(() => lags.push(...covered.map(at => performance.now() - at)));
  });
  changes.observe(shown, {subtree: true, childList: true, characterData: true});
  for (const started = performance.now(); performance.now() - started < 3000; ) {
    await frame();
    if (isOneAtATime && lags.length < moves.length) continue;
    await new Promise(resolve => setTimeout(resolve, 10 * Math.random()));
    const rise = 12 + ((moves.push(performance.now()) * 1.37) % 70);
    surface.dispatchEvent(new PointerEvent("pointermove", {clientX: x, clientY: y + rise, bubbles: true}));
  }
  for (let waited = 0; lags.length < moves.length && waited < 300; waited++) await frame();
  changes.disconnect();
  kernel.anyMessage.disconnect(onMessage);
  return {lags, mostInFlight: mostInFlight, isComplete: lags.length === moves.length};
}"""


def find_point(page, plot, key="ArrowUp"):
    """Where the keyboard's first choice is on the screen: the outermost point, or a handle."""
    plot.get_by_role("application").focus()
    page.keyboard.press(key)
    ring = plot.locator(".lmw-ring").bounding_box()
    plot.get_by_role("application").blur()
    return ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2


def sweep(page, *arguments):
    swept = page.evaluate(SWEEP, list(arguments))
    if not swept["isComplete"]:
        raise TimeoutError("the last move was never shown")
    return swept


def drag(lab, browser, echo, view, rows):
    source = f"from benchmarks.common import simulated\nimport lmwidgets as lmw\ndata = simulated({rows})\n"
    page = lab.open(browser, PRELUDE + source + f"lmw.explore({FORMULA!r}, data, views=[{view!r}])", ".lmw-stage")
    settle(page)
    x, y = find_point(page, page.locator(".lmw-stage figure").first, "ArrowUp" if view == "what_if" else "ArrowRight")
    page.mouse.move(x, y)
    page.mouse.down()
    ours, empty = [], []
    for _ in range(ROUNDS):
        settle(page)
        time.sleep(0.5)
        empty += sweep(echo, ".echoed", ".echoed", 0, 0, True)["lags"]
        ours.append(sweep(page, ".lmw-stage .lmw-surface", ".lmw-aside", x, y, False))
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.close()
    name, round_trip = f"{view}, {rows:,} rows", statistics.median(empty)
    lag = statistics.median(lag for swept in ours for lag in swept["lags"])
    yield Result(
        f"{name}, behind the pointer", lag, "empty round trip", round_trip, within=2 if rows == 1_000 else None
    )
    last = statistics.median(swept["lags"][-1] for swept in ours)
    yield Result(f"{name}, after the pointer stops", last, "empty round trip", round_trip)
    most = max(swept["mostInFlight"] for swept in ours)
    yield Result(f"{name}, most on their way at once", most, "no queue", 1, within=1, unit="messages")


def measure():
    with chromium() as browser, jupyterlab() as lab:
        echo = lab.open(browser, ECHO, ".echoed")
        for view, rows in DRAGS:
            yield from drag(lab, browser, echo, view, rows)
