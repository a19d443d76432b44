import subprocess
import sys

import nbformat
from nbclient import NotebookClient


def test_a_figure_shows_exactly_once(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    cells = {
        "import lmwidgets as lmw; m = lmw.lm('mass ~ flipper', lmw.datasets.penguins())": 0,
        "m.plot.ancova()": 1,
        "figure = m.plot.coefficients()": 1,
        "figure": 1,
        "import matplotlib.pyplot as plt; _, ax = plt.subplots(); m.plot.ancova(ax=ax)": 1,
        "_, (a, b) = plt.subplots(1, 2); m.plot.ancova(ax=a); m.plot.vif(ax=b);": 1,
        "m.plot.ancova(); plt.show()": 1,
        "m.plot.ancova(); m.plot.vif()": 2,
    }
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in cells])
    NotebookClient(notebook, timeout=120).execute()
    shown = {cell.source: sum("image/png" in out.get("data", ()) for out in cell.outputs) for cell in notebook.cells}
    assert shown == cells


def test_a_fit_loads_no_drawing_or_widget_library():
    script = (
        "import sys, lmwidgets as lmw; m = lmw.lm('mass ~ flipper + species', lmw.datasets.penguins()); "
        "m.coefficients(); m.plot; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    heavy = {"matplotlib", "seaborn", "statsmodels", "ipywidgets", "anywidget", "scipy.stats", "scipy.optimize"}
    assert not heavy.intersection(loaded)
