"""What `grade` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gbdt.explain.render.document import Block, Lines, Note, Table, Title
from gbdt.explain.render.view import View
from gbdt.explain.words import number
from gbdt.lessons.grader.task import close


@dataclass(frozen=True, repr=False)
class Check(View):
    """If it failed: `advice`, the smallest `input` found, and what was `expected` and `got` for that, by label."""

    name: str
    passed: bool
    advice: str = ""
    input: Sequence[str] = ()
    expected: Mapping[str, Any] = field(default_factory=dict)
    got: Mapping[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.passed

    def blocks(self) -> list[Block]:
        if self.passed:
            return [Title(f"Passed: {self.name}")]
        blocks: list[Block] = [Title(f"Failed: {self.name}"), Note(self.advice)]
        if self.input:
            blocks += ["The smallest input on which it failed:", Lines(self.input)]
        labels = list({**self.expected, **self.got})
        differs = [not _same(self.expected.get(label), self.got.get(label)) for label in labels]
        rows = [[label, _cell(self.expected.get(label)), _cell(self.got.get(label))] for label in labels]
        if rows:
            rows = [[*row, "differs" if is_wrong else ""] for row, is_wrong in zip(rows, differs)]
            marked = differs.index(True) if any(differs) else None
            blocks.append(Table.of(["", "expected", "got", ""], rows, marked=marked, most=15))
        return blocks


def _same(one: Any, other: Any) -> bool:
    return close(one, other) if isinstance(one, float) and isinstance(other, float) else one == other


def _cell(value: Any) -> str:
    if value is None:
        return "nothing"
    return number(value, 7) if isinstance(value, float) else str(value)


@dataclass(frozen=True, repr=False)
class Report(View, Sequence[Check]):
    """The `checks`, from basic to advanced. It is true if all `passed`, and `score` is the share that did."""

    name: str
    checks: list[Check]

    @property
    def passed(self) -> bool:
        return all(self.checks)

    @property
    def score(self) -> float:
        return self._n_passed / len(self)

    @property
    def _n_passed(self) -> int:
        return len([check for check in self.checks if check.passed])

    def __bool__(self) -> bool:
        return self.passed

    def __len__(self) -> int:
        return len(self.checks)

    def __getitem__(self, index: Any) -> Any:
        """By position, or by a check's name."""
        return {check.name: check for check in self.checks}[index] if isinstance(index, str) else self.checks[index]

    def blocks(self) -> list[Block]:
        """Only the first failure is shown in full, since the later ones often follow from it."""
        rows = [[check.name, "passed" if check.passed else "FAILED"] for check in self.checks]
        blocks: list[Block] = [
            Title(f"{self.name}: {self._n_passed} of {len(self)} checks passed"),
            Table.of(["check", "result"], rows),
        ]
        if not self.passed:
            first, *later = (check for check in self.checks if not check.passed)
            blocks += first.blocks()
            others = {check.advice: check.name for check in reversed(later) if check.advice != first.advice}
            blocks += [f"Later, in '{name}': {advice}" for advice, name in reversed(others.items())]
        return blocks
