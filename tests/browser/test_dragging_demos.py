"""What if, least squares by hand and "adjusted for", by pointer, finger and keyboard."""

from playwright.sync_api import expect

from benchmarks.drag import find_point
from benchmarks.lab import run, settle
from tests.browser.screen import control, figure, in_sight, picture, press

START = "import lmwidgets as lmw\nstudents = lmw.datasets.study_hours()\n"
TRAVELLING = ".lmw-surface[data-travelling]"
# Every picture that is painted until the marks have arrived.
WATCH = """() => {
  window.pictures = new Set();
  const look = () => {
    pictures.add(document.querySelector(".lmw-stage canvas").toDataURL());
    requestAnimationFrame(look);
  };
  look();
}"""


def explorer(view, formula="score ~ hours", options=""):
    return START + f"ex = lmw.explore({formula!r}, students, views=[{view!r}]{options})\nex"


def value(page, table, row, column):
    text = control(page, table).locator("tbody tr").nth(row).locator("td").nth(column).inner_text()
    return float(text.replace("−", "-").replace(",", ""))


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)
    settle(page)


def arrived(page):
    expect(page.locator(TRAVELLING)).to_have_count(0)


def fits(page):
    scrollers = page.locator(".lmw-pane, .lmw-aside")
    return not any(scrollers.evaluate_all("all => all.map(each => each.scrollHeight > each.clientHeight + 1)"))


def test_a_dragged_point_turns_the_line_and_leaves_the_model_alone(notebook):
    page = notebook(explorer("what_if"))
    plot, real = figure(page, "What if"), picture(page, "What if")
    x, y = find_point(page, plot)
    box = plot.locator("canvas").bounding_box()
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 15, box["y"] + 15, steps=12)
    page.mouse.up()
    settle(page)
    assert value(page, "What-if coefficients", 1, 1) > value(page, "What-if coefficients", 1, 0) + 0.1
    assert value(page, "What-if row", 2, 1) > value(page, "What-if row", 2, 0)
    assert value(page, "What-if row", 3, 1) > 0.5
    assert in_sight(page.get_by_text("your data and model are unchanged"))
    assert fits(page)
    assert run(page, "print(ex.model.coefficients()['estimate'].round(3).tolist())") == "[85.608, -1.562]"
    press(page, "Put it back")
    arrived(page)
    assert picture(page, "What if") == real


def test_a_finger_drags_a_point(notebook):
    page = notebook(explorer("what_if"))
    x, y = find_point(page, figure(page, "What if"))
    devtools = page.context.new_cdp_session(page)
    devtools.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for kind, down in [("touchStart", 0), *(("touchMove", down) for down in range(20, 121, 20))]:
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x + 5, "y": y + down}]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.get_by_text("your data and model are unchanged")).to_be_visible()
    settle(page)
    assert value(page, "What-if row", 1, 1) < value(page, "What-if row", 1, 0) - 15


def test_the_keys_flip_an_outcome_in_presentation_mode(notebook):
    model = "lmw.glm('I(score > 70) ~ hours', students, family='binomial')"
    page = notebook(START + f"lmw.explore({model}, views=['what_if'], presentation=True)")
    figure(page, "What if").get_by_role("application").focus()
    keys(page, "ArrowRight", "Enter")
    assert value(page, "What-if row", 1, 1) == 0
    keys(page, "ArrowUp", "ArrowLeft", "ArrowLeft")
    assert value(page, "What-if row", 1, 1) == 1
    assert value(page, "What-if row", 0, 1) < value(page, "What-if row", 0, 0) - 1
    assert fits(page)


def test_a_line_is_dragged_and_settles_on_the_fit(notebook):
    page = notebook(explorer("by_hand"))
    flat = value(page, "Your line", 0, 0)
    figure(page, "Least squares").get_by_role("application").focus()
    keys(page, "ArrowLeft", *["ArrowUp"] * 4)
    by_keys = value(page, "Your line", 0, 0)
    keys(page, "ArrowRight")
    ring = page.locator(".lmw-ring").first.bounding_box()
    page.mouse.move(ring["x"] + 6, ring["y"] + 6)
    page.mouse.down()
    page.mouse.move(ring["x"] + 6, ring["y"] + 40, steps=5)
    page.mouse.up()
    settle(page)
    assert flat > by_keys > value(page, "Your line", 0, 0) > value(page, "Your line", 0, 1) == 6259
    assert fits(page)
    page.evaluate(WATCH)
    press(page, "Let it settle")
    arrived(page)
    assert page.evaluate("pictures.size") > 3
    assert [value(page, "Your line", row, 0) for row in range(3)] == [6259, -1.562, 85.61]
    press(page, "Split")
    assert [value(page, "Sums of squares", row, 0) for row in range(3)] == [11999, 5739, 6259]


def test_the_points_travel_unless_motion_is_reduced(notebook):
    page = notebook(explorer("adjusted_for", "score ~ hours + course"))
    title = figure(page, "Adjusted for").locator("figcaption")
    expect(title).to_have_text("Alone: slope −1.562")
    page.evaluate(WATCH)
    press(page, "Next step")
    arrived(page)
    assert page.evaluate("pictures.size") > 3
    page.emulate_media(reduced_motion="reduce")
    page.evaluate("pictures.clear()")
    keys(page, "Enter")
    expect(title).to_have_text("Out of x: slope 1.863")
    page.wait_for_timeout(500)
    assert page.evaluate("pictures.size") <= 2
    assert fits(page)
