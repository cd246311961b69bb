"""A tree that a student grows: one step at a time, with splits of their own, or with parts of their own."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.explain.nodes import NodeView
from gbdt.explain.questions.why_not import REASONS, proposed_split
from gbdt.explain.render.document import Block, Table, Title
from gbdt.explain.render.view import View
from gbdt.explain.replay.grown import Grown
from gbdt.explain.steps import StepView
from gbdt.explain.trees import TreeView
from gbdt.explain.views.candidates import HEADER, SplitView, below_zero
from gbdt.explain.words import number
from gbdt.grower import Grower


@dataclass(frozen=True, repr=False)
class Forced(View):
    """`split` is yours and `best` is the one that the grower had found for the leaf. `cost` is the gain given up."""

    step: StepView
    split: SplitView
    best: SplitView | None

    @property
    def gain(self) -> float:
        return self.split.gain

    @property
    def cost(self) -> float:
        return (self.best.gain if self.best else 0.0) - self.gain

    def blocks(self) -> list[Block]:
        if self.best:
            text = (
                f"It gains {number(self.gain)}. The grower's own choice gains {number(self.best.gain)}, "
                f"so yours costs {number(self.cost)}."
            )
        else:
            text = f"It gains {number(self.gain)}. The grower would not have split this leaf."
        rows = [self.split.cells(), *([self.best.cells()] if self.best else [])]
        return [
            Title(f"Forced: {self.split.question}"),
            text,
            Table.of(HEADER, rows, marked=0),
            *below_zero(self.step.node._context, [self.gain]),
        ]


class HandTree(TreeView):
    """Starts as one leaf. It answers every question that a replayed tree does, at any moment."""

    def __init__(self, grown: Grown, leaf_values: Callable[[Grower], Array]) -> None:
        self._leaf_values = leaf_values
        super().__init__(grown)

    def step(self) -> StepView | None:
        """Let the grower make its next split. None means that it has none to make."""
        if self._context.grower.step() is None:
            return None
        for leaf in self.leaves:
            vars(leaf).pop("_blocked", None)
        self._grown.values = self._leaf_values(self._context.grower)
        self._refresh()
        return self.steps[-1]

    def grow(self) -> HandTree:
        """Let the grower finish."""
        while self.step():
            pass
        return self

    def force(
        self, feature: int | str, threshold: Any, leaf: int | NodeView = 0, missing_left: bool | None = None
    ) -> Forced:
        """Split a leaf where you say, whatever the limits on leaves, and see what that costs.

        For a categorical feature, `threshold` is the categories that go left.
        """
        context = self._context
        grower = self._context.grower
        if isinstance(leaf, NodeView) and not any(leaf is each for each in self.leaves):
            raise ValueError(f"{leaf.name} is not a leaf of this tree")
        view = leaf if isinstance(leaf, NodeView) else self.leaves[leaf]
        node = view._node
        asked = view.why_not(feature, threshold, missing_left)
        split, fault = proposed_split(context, node, context.words.index(feature), threshold, missing_left)
        if fault or not np.isfinite(split.gain):
            in_order = "monotone_constraints" not in asked.rules
            reason = (
                "a side has H + lambda_l2 = 0" if in_order and not fault else REASONS[fault or "monotone_constraints"]
            )
            raise ValueError(f"cannot split at {asked.split.question}: {reason}")
        if len(self.leaves) >= context.params.num_leaves:
            raise ValueError(f"the tree already has num_leaves={context.params.num_leaves} leaves")
        self._grown.forced[len(self.steps)] = node.split
        node.split = split
        node.histogram = context.full(node).histogram
        grower.heap = [((-np.inf,), node), *(entry for entry in grower.heap if entry[1] is not node)]
        heapq.heapify(grower.heap)
        self.step()
        return Forced(self.steps[-1], replace(asked.split, gain=split.gain), asked.best)
