"""One thing that looks wrong with a model."""

from dataclasses import dataclass
from typing import Any

from gbdt.explain.render.document import Block, Note
from gbdt.explain.render.view import View


@dataclass(frozen=True, repr=False)
class Finding(View):
    """`kind` is one of these:

    "faulty_part", "diverged", "constant", "ran_out", "lost_cut", "unreachable_leaves", "tiny_leaves", "overfitting"
    """

    kind: str
    summary: str
    evidence: str
    advice: str
    remedy: dict[str, Any]  # parameters to merge into yours

    def blocks(self) -> list[Block]:
        return [Note(self.summary), f"Evidence: {self.evidence}", f"Remedy: {self.advice}"]
