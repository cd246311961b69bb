"""Every notebook runs without Numba, with each exercise's own solution typed in."""

import re
from fractions import Fraction

import numpy as np
import pytest
from helpers import ROOT

from gbdt.lessons import EXERCISES, check

LESSONS = sorted((ROOT / "examples" / "lessons").glob("*.ipynb"))


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_runs_and_its_solutions_are_accepted(path):
    nbclient = pytest.importorskip("nbclient")
    nbformat = pytest.importorskip("nbformat")
    notebook = nbformat.read(path, 4)
    new_cell = nbformat.v4.new_code_cell
    assert path.stat().st_size < 500_000
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    hidden = ["numba", "tqdm"] + ([] if "lightgbm" in path.name else ["lightgbm", "pandas", "scipy", "sklearn"])
    cells = [new_cell(f"import sys; sys.modules.update(dict.fromkeys({hidden}))")]
    solved = []
    for cell in notebook.cells:
        cells.append(cell)
        if solution := re.search(r"Solution</summary>\s*```python\n(.*?)```", cell.source, re.S):
            solved += re.findall(r'check\("(\w+)"', cells[-2].source)
            cells.append(new_cell(f"{solution[1]}\nassert check({solved[-1]!r}, answer)"))
    notebook.cells = cells
    nbclient.execute(notebook, timeout=120)
    assert solved == [name for name in EXERCISES if name[0] == path.name[0]]
    assert 2 <= len(solved) <= 3


@pytest.mark.parametrize("name", EXERCISES)
def test_a_typical_mistake_gets_its_own_hint(name):
    exercise = EXERCISES[name]
    assert exercise.mistakes
    for mistake, hint in [
        *exercise.mistakes,
        (None, exercise.hint),
        ("banana", exercise.hint),
        ([[1], 2], exercise.hint),
    ]:
        assert not check(name, mistake)
        assert hint in repr(check(name, mistake))
    assert "Replace" in repr(check(name, ...))


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("1a", [5]), ("1a", np.array([5.0])), ("1a", Fraction(5)), ("1b", (1.25, 1.25, 2.75, 2.75)),
        ("1b", np.array([[1.25], [1.25], [2.75], [2.75]])), ("3b", iter([2, -1, 0])), ("4a", ["c"]), ("4a", "C"),
        ("4b", ((3,), (7,))), ("5b", ("b", "c", "a")), ("5b", "b, c, a"), ("7b", {"a", "c"}), ("7b", ("c", "a")),
        ("2a", lambda *given: [EXERCISES["2a"].solution(*given)]),
        ("2a", lambda *given: np.array([EXERCISES["2a"].solution(*given)])),
    ],
)  # fmt: skip
def test_right_values_in_another_form_are_right(name, answer):
    assert check(name, answer)


def test_an_error_or_a_set_is_explained():
    assert "ZeroDivisionError" in repr(check("2a", lambda *_: 1 / 0))
    assert "no order" in repr(check("5b", {"a", "b", "c"}))
    assert not check("5b", ("c", "b", "a"))
