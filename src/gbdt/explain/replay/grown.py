"""A tree that has been grown again, or by hand: the state that all of its views share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gbdt.arrays import Array
from gbdt.explain.render.document import Block, Note
from gbdt.explain.replay.context import Context
from gbdt.explain.replay.matching import Mismatch
from gbdt.grower import Node
from gbdt.split import Split


@dataclass(eq=False)
class Grown:
    context: Context
    title: str
    values: Array  # by leaf, after the objective's last word
    shrinkage: float
    start: float
    check: Callable[[], Mismatch | None] = lambda: None
    is_rescaled: bool = False  # do later rounds change its shrinkage?
    final_shrinkage: float | None = None  # if so, to this
    forced: dict[int, Split | None] = field(default_factory=dict)  # by step made by hand: the grower's own split
    views: dict[int, Any] = field(default_factory=dict)  # by node id, so that a node has one view
    _steps: dict[int, int] = field(default_factory=dict)

    def step_of(self, node: Node) -> int | None:
        """The step that split the node, if one has."""
        steps = self.context.grower.steps
        for k in range(len(self._steps), len(steps)):
            self._steps[steps[k].parent.id] = k
        return self._steps.get(node.id)

    def nodes_after(self, n_steps: int) -> list[Node]:
        grower = self.context.grower
        return [grower.root, *(child for step in grower.steps[:n_steps] for child in (step.left, step.right))]

    @cached_property
    def mismatch(self) -> Mismatch | None:
        return self.check()

    def remarks(self) -> list[Block]:
        if self.mismatch is None:
            return []
        where = "" if self.mismatch.step is None else f"at step {self.mismatch.step}, "
        return [Note(f"This is the replay's tree, which is not the model's: {where}{self.mismatch.message}.")]
