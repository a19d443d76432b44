"""Finds things on the screen by the names that a screen reader has for them."""

from playwright.sync_api import expect

from benchmarks.lab import settle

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
    return figure(page, label).first.locator("canvas").evaluate("canvas => canvas.toDataURL()")


def drag(page, plot, start, end):
    """From one place to another, each a share of the plot's width and height."""
    plot.scroll_into_view_if_needed()
    box = plot.locator("canvas").bounding_box()
    page.mouse.move(box["x"] + start[0] * box["width"], box["y"] + start[1] * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + end[0] * box["width"], box["y"] + end[1] * box["height"], steps=5)
    page.mouse.up()
    settle(page)
