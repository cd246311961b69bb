"""Each assignment runs to its end with its solution typed in, and stops without it."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT

from gbdt.lessons import answers_in

FOLDER = ROOT / "examples" / "assignments"
NAMES = sorted(path.stem for path in FOLDER.glob("*.ipynb"))


def handed_in(tmp_path, solved):
    folder = shutil.copytree(FOLDER, tmp_path / "work", ignore=shutil.ignore_patterns("solutions", "__pycache__"))
    for solution in (FOLDER / "solutions").glob("*.py") if solved else ():
        path = folder / f"{solution.stem}.ipynb"
        notebook = json.loads(path.read_bytes())
        (cell,) = (cell for cell in notebook["cells"] if "answer" in cell["metadata"].get("tags", ()))
        cell["source"] = solution.read_text("utf-8")
        path.write_text(json.dumps(notebook), "utf-8")
    return folder


@pytest.mark.parametrize("solved", [True, False], ids=["solved", "blank"])
@pytest.mark.parametrize("name", NAMES)
def test_a_notebook(name, solved, tmp_path):
    nbclient = pytest.importorskip("nbclient")
    nbformat = pytest.importorskip("nbformat")
    folder = handed_in(tmp_path, solved)
    notebook = nbformat.read(folder / f"{name}.ipynb", 4)
    hidden = ["numba", "pandas", "scipy", "sklearn", "hypothesis", "matplotlib", "tqdm"]
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f"import sys; sys.modules.update(dict.fromkeys({hidden}))"))
    nbclient.execute(notebook, cwd=folder, timeout=120, allow_errors=True)
    outputs = [(cell, output) for cell in notebook.cells for output in cell.get("outputs", ())]
    errors = [(cell.source, output.ename) for cell, output in outputs if output.output_type == "error"]
    if solved:
        assert errors == []
    else:
        assert errors[-1] == (notebook.cells[-1].source, "AssertionError")
        assert not any("gbdt.grade" in source for source, _ in errors)


@pytest.mark.parametrize("solved", [True, False], ids=["solved", "blank"])
def test_the_teachers_pytest_file(solved, tmp_path):
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "test_answers.py"]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, cwd=handed_in(tmp_path, solved), env=env, capture_output=True, text=True)
    count, outcome, then, *_ = done.stdout.splitlines()[-1].split()
    assert (outcome, then) == ("passed" if solved else "failed", "in")
    assert int(count) > 70


def test_a_notebook_that_has_lost_its_answer_cell(tmp_path):
    path = tmp_path / "one.ipynb"
    path.write_text(json.dumps({"cells": [{"cell_type": "code", "metadata": {}, "source": ["1 / 0"]}]}))
    with pytest.raises(ValueError, match="no cell with the tag"):
        answers_in(path)
