"""A problem with its worked solution, and the forms in which the two can be shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gbdt.explain.render.document import Block, Title
from gbdt.explain.render.html import to_html
from gbdt.explain.render.markup import to_latex, to_markdown
from gbdt.explain.render.view import View


class Problem(NamedTuple):
    given: dict[str, Any]
    answer: dict[str, Any]
    statement: list[Block]
    questions: list[str]
    working: list[list[Block]]  # for each question


@dataclass(frozen=True, repr=False)
class Solution(View):
    parts: list[Block]

    def blocks(self) -> Sequence[Block]:
        return self.parts


class Worksheet(View):
    """It prints as the problem alone. In a notebook its `solution` is folded away below that.

    `given` has the problem's columns and parameters, and `answer` what is asked for. Numbers are `Fraction`s.
    """

    def __init__(self, topic: str, seed: int, title: str, problem: Problem) -> None:
        self.topic = topic
        self.seed = seed
        self.given = problem.given
        self.answer = problem.answer
        questions = [f"({letter}) {question}" for letter, question in zip("abcde", problem.questions)]
        self._problem: list[Block] = [Title(f"{title} (sheet {seed})"), *problem.statement, *questions]
        working: list[Block] = [Title(f"Solution: {title[0].lower()}{title[1:]} (sheet {seed})")]
        for letter, (lead, *rest) in zip("abcde", problem.working):
            working += [f"({letter}) {lead}", *rest]
        self.solution = Solution(working)

    def blocks(self) -> Sequence[Block]:
        return self._problem

    def _repr_html_(self) -> str:
        return f"{to_html(self._problem)}<details><summary>Solution</summary>{self.solution._repr_html_()}</details>"

    def to_markdown(self, solution: bool = False) -> str:
        return to_markdown(self._blocks(solution))

    def to_latex(self, solution: bool = False, standalone: bool = True) -> str:
        """A whole document, or with `standalone=False` only its body, to put in one of your own."""
        return to_latex(self._blocks(solution), standalone)

    def _blocks(self, solution: bool) -> list[Block]:
        return [*self._problem, *self.solution.parts] if solution else self._problem
