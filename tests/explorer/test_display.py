"""What IPython shows for an explorer, which ipywidgets 7 and 8 ask for in different ways."""

import nbformat
from nbclient import NotebookClient


def test_the_table_goes_out_beside_the_widget():
    source = "import lmwidgets as lmw\nlmw.explore('mass ~ flipper + species', lmw.datasets.penguins())"
    notebook = NotebookClient(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])).execute()
    bundles = [output["data"] for output in notebook.cells[0].outputs if "data" in output]
    assert any("application/vnd.jupyter.widget-view+json" in bundle for bundle in bundles)
    assert any("40.71" in bundle.get("text/html", "") for bundle in bundles)
