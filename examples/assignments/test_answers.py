"""One test for each check of each assignment. Run `pytest test_answers.py` in the folder that has the notebooks."""

from functools import cache
from pathlib import Path

import pytest

import gbdt
from gbdt.lessons import answers_in

# The notebook, the function in it, what that is graded as, and against which objective.
QUESTIONS = [
    ("1_gradients", "gradients", "gradients", None),
    ("1_gradients", "logistic_gradients", "gradients", "binary"),
    ("2_bin_edges", "bin_edges", "bin_edges", None),
    ("3_histograms", "histogram", "histogram", None),
    ("3_histograms", "subtract", "subtract", None),
    ("4_splits", "leaf_value", "leaf_value", None),
    ("4_splits", "gain", "gain", None),
    ("4_splits", "best_split", "best_split", None),
    ("5_priority", "priority", "priority", None),
    ("6_booster", "booster", "booster", None),
]
# A report lists every check even if there is no function, so the tests are the same for every student.
CHECKS = [
    pytest.param(question, check.name, id=f"{question[1]}: {check.name}")
    for question in QUESTIONS
    for check in gbdt.grade(question[2], None, question[3])
]


@cache
def report(notebook, function, name, objective):
    answers = answers_in(Path(__file__).with_name(f"{notebook}.ipynb"))
    return gbdt.grade(name, answers[function], objective)


@pytest.mark.parametrize(("question", "check"), CHECKS)
def test_answer(question, check):
    result = report(*question)[check]
    if not result.passed:
        pytest.fail(str(result), pytrace=False)
