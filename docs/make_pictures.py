"""Makes the pictures in docs/pictures, in real JupyterLab: python -m docs.make_pictures"""

from pathlib import Path

import matplotlib.pyplot as plt
import seaborn as sns

import lmwidgets as lmw
from benchmarks.lab import chromium, jupyterlab, run, settle

FOLDER = Path(__file__).parent / "pictures"
START = "import lmwidgets as lmw\nex = lmw.explore('mass ~ flipper + species', lmw.datasets.penguins())\nex"


def screens(page):
    widget = page.locator(".lmw")

    def take(name, height=None):
        settle(page)
        box = widget.bounding_box()
        page.screenshot(path=FOLDER / f"{name}.png", clip=box | {"height": min(box["height"], height or box["height"])})

    def click(role, name):
        widget.get_by_role(role, name=name, exact=True).click()
        page.mouse.move(0, 0)
        settle(page)

    page.set_viewport_size({"width": 1340, "height": 1800})
    page.evaluate("jupyterapp.shell.collapseLeft()")
    click("checkbox", "bill_depth")
    take("model")
    click("checkbox", "bill_depth")
    widget.get_by_label("Coding of species").select_option("sum")
    settle(page)
    widget.get_by_text("species[S.Chinstrap]").first.hover()
    take("coefficient", 590)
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
    take("select", 880)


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
        screens(lab.open(browser, START, ready=".lmw"))
    figures()
