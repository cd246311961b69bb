"""A tree, grown again by the real grower."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from gbdt.explain.blocked import Stopped, leaves_needed
from gbdt.explain.context import Context
from gbdt.explain.matching import Mismatch
from gbdt.explain.nodes import NodeView
from gbdt.explain.render.document import Block, Note, PictureView, Title
from gbdt.explain.render.trees import Twig, edge_label, tree_picture
from gbdt.explain.steps import StepView
from gbdt.explain.words import count_of, number, signed, tidy
from gbdt.split import Node, Split


class TreeView(PictureView):
    """`root`, `leaves` (by leaf index), `nodes` (those that split) and `steps`, both in growth order.

    The tree adds `start + shrinkage × leaf value` to a row's score; `start` is 0 after the first round.
    """

    def __init__(
        self,
        context: Context,
        title: str,
        values: Any,
        shrinkage: float,
        start: float,
        check: Callable[[], Mismatch | None],
        final_weight: float | None = None,
    ) -> None:
        self._context, self.title, self.shrinkage, self.start = context, title, shrinkage, start
        self._check, self._final_weight = check, final_weight
        self._views: dict[int, NodeView] = {}
        self._forced: dict[int, Split | None] = {}  # for a step made by hand, the split that the grower had found
        self._refresh(values)

    def _refresh(self, values: Any) -> None:
        self._values, steps = values, self._context.grower.steps
        self._split_at = {step.parent.id: k for k, step in enumerate(steps)}
        self.steps = [StepView(self, k) for k in range(len(steps))]
        self.root, self.nodes = self._view(self._context.grower.root), [step.node for step in self.steps]
        self.leaves = [self._view(leaf) for leaf in self._context.grower.leaves]

    def _view(self, node: Node) -> NodeView:
        if node.id not in self._views:
            self._views[node.id] = NodeView(self, node)
        return self._views[node.id]

    @cached_property
    def mismatch(self) -> Mismatch | None:
        """Where the replay first differs from the model's tree, if it does."""
        return self._check()

    @property
    def reproduced(self) -> bool:
        """Does it divide the rows as the model's tree does, with leaf values within 1e-6?"""
        return self.mismatch is None

    def why_stopped(self) -> Stopped:
        """For each leaf: the rules that blocked it, its best forbidden split, and values that would allow that."""
        found = {leaf._node.id: leaf._blocked for leaf in self.leaves}
        waiting = {key for key, each in found.items() if list(each.remedy) == ["num_leaves"]}
        for key, size in leaves_needed(self._context, waiting).items() if waiting and not self._forced else ():
            found[key] = replace(found[key], remedy={"num_leaves": size})
        return Stopped(self.title.lower(), list(found.values()), self._remarks())

    def top(self, n_splits: int) -> TreeTop:
        """The tree as it stood after its first splits: the way to look at a large one."""
        return TreeTop(self, min(max(n_splits, 0), len(self.steps)))

    def _remarks(self) -> list[Block]:
        if self.mismatch is None:
            return []
        where = "" if self.mismatch.step is None else f"at step {self.mismatch.step}, "
        return [Note(f"This is the replay's tree, which is not the model's: {where}{self.mismatch.message}.")]

    def _clipping(self) -> list[Block]:
        if not (clipped := sum(leaf.clipped for leaf in self.leaves)):
            return []
        return [
            f"max_step={number(self._context.params.max_step)} clipped {count_of(clipped, 'leaf', 'leaves')}: "
            "-G / H would have moved the score further than that."
        ]

    def _twigs(self, n_splits: int, marked: int | None = None) -> Twig:
        grower, twigs = self._context.grower, {}
        for node in [grower.root, *(child for step in grower.steps[:n_splits] for child in step[1:])]:
            view, step = self._view(node), self._split_at.get(node.id)
            value = view.value if node.parent or tidy(node.G, self._context.dust) else 0.0
            rows = count_of(node.count, "row")
            rows += f" (est. {view.estimated_count:,})" if view.estimated_count not in (None, node.count) else ""
            if step is not None and step < n_splits:
                lines = [f"split {step}", view.split.question, f"gain {number(node.split.gain)}, {rows}"]
            else:
                lines = [f"leaf {node.leaf}", f"value {signed(value)}" + (" (clipped)" if view.clipped else ""), rows]
            twigs[node.id] = twig = Twig(lines, node.count, value=value, marked=step is not None and step == marked)
            if node.parent:
                split, is_left = node.parent.split, node.id % 2 == 1
                nan_left = split.threshold >= 0 if split.bins.missing_type == "None" else split.missing_left
                twig.edge = edge_label(is_left, nan_left, split.bins.missing_type == "Zero")
                twigs[node.parent.id].children.append(twig)
        return twigs[0]

    def blocks(self) -> list[Block]:
        depths = np.array([leaf.depth for leaf in self.leaves])
        adds = (
            f"{number(self.start)} (the start score) + " * bool(self.start)
            + f"{number(self.shrinkage)} * its leaf's value"
        )
        lead = f"A row's score gains {adds}. Splits are numbered in the order in which they were made."
        if not self.steps:
            lead = "It has no split, and adds nothing to the start score. Ask why_stopped() for the reason."
        return [
            Title(f"{self.title}: {count_of(len(depths), 'leaf', 'leaves')}, depth {depths.max()}"),
            *self._remarks(),
            lead,
            *self._clipping(),
            tree_picture(self._twigs(len(self.steps)), f"{self.title}, with thicker lines for more rows"),
        ]


class TreeTop(PictureView):
    def __init__(self, tree: TreeView, n_splits: int) -> None:
        self.tree, self.n_splits = tree, n_splits

    def blocks(self) -> list[Block]:
        title = f"{self.tree.title}, after {self.n_splits} of its {count_of(len(self.tree.steps), 'split')}"
        return [Title(title), *self.tree._remarks(), tree_picture(self.tree._twigs(self.n_splits), title)]
