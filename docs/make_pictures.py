"""Makes the pictures in docs/pictures, in real JupyterLab: python -m docs.make_pictures"""

from io import BytesIO
from pathlib import Path

import matplotlib.pyplot as plt
import seaborn as sns
from PIL import Image, ImageDraw

import lmwidgets as lmw
from benchmarks.drag import find_point
from benchmarks.lab import chromium, close, jupyterlab, run, settle

FOLDER = Path(__file__).parent / "pictures"
WINDOW = {"width": 1440, "height": 790}
START = "import lmwidgets as lmw\nex = lmw.explore({!r}, lmw.datasets.penguins())\nex"

MOST_BYTES_IN_THE_TOUR = 1_500_000
STEP_MS, PAUSE_MS = 50, 1500
POINTER = [(0, 0), (0, 19), (5, 15), (8, 22), (11, 21), (8, 14), (14, 14)]  # a screenshot has none of its own


def open_explorer(lab, browser, formula):
    page = lab.open(browser, START.format(formula), ready=".lmw", viewport=WINDOW)
    page.evaluate("jupyterapp.shell.collapseLeft()")
    page.wait_for_timeout(1000)  # the explorer follows the room that it is given
    settle(page)
    return page


def screens(page):
    widget = page.locator(".lmw")

    def take(name):
        settle(page)
        widget.screenshot(path=FOLDER / f"{name}.png")

    def click(role, name):
        widget.get_by_role(role, name=name, exact=True).click()
        page.mouse.move(0, 0)
        settle(page)

    click("checkbox", "bill_depth")
    take("model")
    click("checkbox", "bill_depth")
    widget.get_by_label("Coding of species").select_option("sum")
    settle(page)
    widget.get_by_text("species[S.Chinstrap]").first.hover()
    page.wait_for_timeout(500)
    take("coefficient")
    widget.get_by_label("Coding of species").select_option("helmert_forward")
    click("tab", "Coding")
    take("coding")
    run(page, "ex.model = lmw.lm('volume ~ girth + height', lmw.datasets.trees()); ex.selection = [17]")
    click("tab", "Diagnostics")
    take("diagnostics")
    run(page, "ex.model = lmw.lm('days ~ dose * severity + age', lmw.datasets.clinic())")
    click("tab", "ANOVA")
    click("button", "Side by side")
    take("anova")
    click("tab", "Groups")
    take("groups")
    run(page, "ex.model = lmw.lm('biomass ~ .', lmw.datasets.ecology())")
    click("tab", "Select")
    click("button", "All subsets")
    click("button", "Run the search")
    take("select")


class Film:
    """Screenshots of the explorer with a pointer drawn on them, and how long each is shown."""

    def __init__(self, page):
        self.page, self.box = page, page.locator(".lmw").bounding_box()
        self.pointer = (self.box["x"] + 0.3 * self.box["width"], self.box["y"] + 0.6 * self.box["height"])
        self.frames, self.durations = [], []
        self.shoot(PAUSE_MS)

    def shoot(self, duration):
        settle(self.page)
        self.screen = Image.open(BytesIO(self.page.screenshot(clip=self.box))).convert("RGB")
        self.add_frame(duration)

    def add_frame(self, duration):
        frame, (x, y) = self.screen.copy(), self.pointer
        corners = [(x - self.box["x"] + across, y - self.box["y"] + down) for across, down in POINTER]
        ImageDraw.Draw(frame).polygon(corners, fill="black", outline="white")
        self.frames.append(frame)
        self.durations.append(duration)

    def glide(self, x, y, steps=8, is_dragging=False):
        from_x, from_y = self.pointer
        for step in range(1, steps + 1):
            self.pointer = (from_x + (x - from_x) * step / steps, from_y + (y - from_y) * step / steps)
            if is_dragging:
                self.page.mouse.move(*self.pointer)
                self.shoot(2 * STEP_MS)
            else:
                self.add_frame(STEP_MS)
        self.add_frame(6 * STEP_MS)

    def click(self, role, name):
        control = self.page.locator(".lmw").get_by_role(role, name=name, exact=True)
        box = control.bounding_box()
        self.glide(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        control.click()
        self.page.wait_for_timeout(400)
        self.shoot(PAUSE_MS)

    def save(self, path):
        """With one palette for all frames, each need only store what has changed."""
        width, height = self.screen.size
        stills = [frame for frame, ms in zip(self.frames, self.durations, strict=True) if ms == PAUSE_MS]
        sheet = Image.new("RGB", (width, height * len(stills)))
        for at, still in enumerate(stills):
            sheet.paste(still, (0, at * height))
        palette = sheet.quantize(255, Image.Quantize.FASTOCTREE)
        first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self.frames)
        first.save(path, save_all=True, append_images=rest, duration=self.durations, loop=0, optimize=True)
        if path.stat().st_size > MOST_BYTES_IN_THE_TOUR:
            raise ValueError(f"{path.name} has {path.stat().st_size:,} bytes. Make it shorter.")


def tour(page):
    film = Film(page)
    film.click("checkbox", "species")
    film.click("button", "Gentoo")
    film.click("button", "Separate slopes")
    film.click("tab", "Demos")
    plot = page.locator(".lmw-stage figure")
    x, y = find_point(page, plot, "ArrowRight")
    box = plot.locator("canvas").bounding_box()
    film.glide(x, y)
    page.mouse.move(x, y)
    page.mouse.down()
    film.glide(box["x"] + 0.95 * box["width"], box["y"] + 0.8 * box["height"], 10, is_dragging=True)
    film.glide(box["x"] + 0.5 * box["width"], box["y"] + 0.8 * box["height"], 10, is_dragging=True)
    page.mouse.up()
    film.shoot(PAUSE_MS)
    film.save(FOLDER / "tour.gif")


def figures():
    sns.set_theme(style="ticks", palette="colorblind")
    model = lmw.lm("mass ~ flipper + bill_depth + species", lmw.datasets.penguins())
    figure, axes = plt.subplots(1, 3, figsize=(13, 4.4), layout="constrained")
    model.plot.ancova(ax=axes[0])
    model.plot.added_variable("bill_depth", ax=axes[1])
    model.plot.means("species", ax=axes[2])
    figure.savefig(FOLDER / "figures.png", dpi=90)


if __name__ == "__main__":
    with chromium() as browser, jupyterlab() as lab:
        for make, formula in ((screens, "mass ~ flipper + species"), (tour, "mass ~ flipper")):
            make(page := open_explorer(lab, browser, formula))
            close(page)
    figures()
