"""Finds things on the screen by the names that a screen reader has for them."""

from playwright.sync_api import expect

from benchmarks.lab import run, settle

expect.set_options(timeout=20_000)


def control(scope, label):
    return scope.get_by_label(label, exact=True)


def press(page, name):
    page.locator(".lmw").get_by_role("button", name=name, exact=True).click()
    settle(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    settle(page)


def type_formula(page, text):
    control(page, "Formula").fill(text)
    control(page, "Formula").press("Enter")
    settle(page)


def estimate(scope, name):
    row = control(scope, "Coefficients").locator("tr", has=scope.get_by_text(name, exact=True))
    return row.locator("td").first


def figure(page, label):
    return page.locator(f'figure[aria-label^="{label}"]')


def picture(page, label):
    """A plot is drawn only while it is in sight."""
    return figure(page, label).first.evaluate(
        """async figure => {
          figure.scrollIntoView({block: "nearest"});
          for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
          return figure.querySelector("canvas").toDataURL();
        }"""
    )


def drag(page, plot, start, end):
    """From one place to another, each a share of the plot's width and height."""
    plot.scroll_into_view_if_needed()
    box = plot.locator("canvas").bounding_box()
    page.mouse.move(box["x"] + start[0] * box["width"], box["y"] + start[1] * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + end[0] * box["width"], box["y"] + end[1] * box["height"], steps=5)
    page.mouse.up()
    settle(page)


def in_sight(locator):
    """Whether all of an element shows: inside the window, not scrolled out of its box, and with nothing over it."""
    return locator.evaluate(
        """element => {
          const {left, top, right, bottom} = element.getBoundingClientRect();
          const corners = [[left + 3, top + 3], [right - 3, top + 3], [left + 3, bottom - 3], [right - 3, bottom - 3]];
          const own = element.closest("figure, label") ?? element;
          return corners.every(([x, y]) => own.contains(document.elementFromPoint(x, y)));
        }"""
    )


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.wait_for_timeout(500)


def formula_in_use(page):
    settle(page)
    return run(page, "print(ex.model.formula)")
