"""For teaching: `check` for the lessons' exercises, the `grader` for the assignments, and `worksheets` for paper."""

from gbdt.lessons.exercises import EXERCISES, check
from gbdt.lessons.notebooks import answers_in

__all__ = ["EXERCISES", "answers_in", "check"]
