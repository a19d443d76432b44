"""Sets lmwidgets up in .venv, with nothing but Python, and then opens the tour or runs the tests.

python run.py tour [JupyterLab's options]
python run.py test [pytest's options]
"""

import json
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
TASKS = {"tour": ("lab", ["jupyterlab", "demo_notebooks/01_tour.ipynb"]), "test": ("test", ["pytest"])}
# With this default of JupyterLab's, a notebook that is reopened without its kernel still shows its explorers.
SAVE_WIDGET_STATE = {"@jupyter-widgets/jupyterlab-manager:plugin": {"saveState": True}}


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    extra, command = TASKS[sys.argv[1]]
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    # The record of what was installed lets later runs start at once, and offline.
    record, wanted = ROOT / ".venv" / f"installed-{extra}.toml", (ROOT / "pyproject.toml").read_bytes()
    if not record.exists() or record.read_bytes() != wanted:
        print("Installing into .venv. This takes a minute or two, once.", flush=True)
        if status := subprocess.call(
            [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]"], cwd=ROOT
        ):
            return status
        record.write_bytes(wanted)
    if extra == "lab":
        overrides = ROOT / ".venv/share/jupyter/lab/settings/overrides.d/lmwidgets.json"
        overrides.parent.mkdir(parents=True, exist_ok=True)
        overrides.write_text(json.dumps(SAVE_WIDGET_STATE))
    return subprocess.call([PYTHON, "-m", *command, *sys.argv[2:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
