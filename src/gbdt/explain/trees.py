"""A tree, grown again by the real grower."""

from dataclasses import replace

import numpy as np

from gbdt.explain.nodes import NodeView
from gbdt.explain.outline import twigs_of
from gbdt.explain.questions.blocked import Stopped, leaves_needed
from gbdt.explain.render.document import Block, Title
from gbdt.explain.render.trees import tree_picture
from gbdt.explain.render.view import PictureView
from gbdt.explain.replay.grown import Grown
from gbdt.explain.replay.matching import Mismatch
from gbdt.explain.steps import StepView
from gbdt.explain.words import count_of, number


class TreeView(PictureView):
    """`root`, `leaves` (by leaf index), `nodes` (those that split) and `steps`, both in growth order.

    The tree adds `start + shrinkage × leaf value` to a row's score; `start` is 0 after the first round.
    """

    def __init__(self, grown: Grown) -> None:
        self._grown = grown
        self._context = grown.context
        self.title = grown.title
        self.shrinkage = grown.shrinkage
        self.start = grown.start
        self.root = NodeView.of(grown, grown.context.grower.root)
        self._refresh()

    def _refresh(self) -> None:
        grower = self._context.grower
        self.steps = [StepView(self._grown, k) for k in range(len(grower.steps))]
        self.nodes = [step.node for step in self.steps]
        self.leaves = [NodeView.of(self._grown, leaf) for leaf in grower.leaves]

    @property
    def mismatch(self) -> Mismatch | None:
        """Where the replay first differs from the model's tree, if it does."""
        return self._grown.mismatch

    @property
    def reproduced(self) -> bool:
        """Does it divide the rows as the model's tree does, with leaf values within 1e-6?"""
        return self.mismatch is None

    def why_stopped(self) -> Stopped:
        """For each leaf: the rules that blocked it, its best forbidden split, and values that would allow that."""
        found = {leaf._node.id: leaf._blocked for leaf in self.leaves}
        waiting = {key for key, each in found.items() if list(each.remedy) == ["num_leaves"]}
        for key, size in leaves_needed(self._context, waiting).items() if waiting and not self._grown.forced else ():
            found[key] = replace(found[key], remedy={"num_leaves": size})
        return Stopped(self.title.lower(), list(found.values()), self._grown.remarks())

    def top(self, n_splits: int) -> TreeTop:
        """The tree as it stood after its first splits: the way to look at a large one."""
        return TreeTop(self, min(max(n_splits, 0), len(self.steps)))

    def _clipping(self) -> list[Block]:
        if not (clipped := sum(leaf.clipped for leaf in self.leaves)):
            return []
        return [
            f"max_step={number(self._context.params.max_step)} clipped {count_of(clipped, 'leaf', 'leaves')}: "
            "-G / H would have moved the score further than that."
        ]

    def blocks(self) -> list[Block]:
        depths = np.array([leaf.depth for leaf in self.leaves])
        adds = (
            f"{number(self.start)} (the start score) + " if self.start else ""
        ) + f"{number(self.shrinkage)} * its leaf's value"
        lead = f"A row's score gains {adds}. Splits are numbered in the order in which they were made."
        if not self.steps:
            lead = "It has no split, and adds nothing to the start score. Ask why_stopped() for the reason."
        return [
            Title(f"{self.title}: {count_of(len(depths), 'leaf', 'leaves')}, depth {depths.max()}"),
            *self._grown.remarks(),
            lead,
            *self._clipping(),
            tree_picture(twigs_of(self._grown, len(self.steps)), f"{self.title}, with thicker lines for more rows"),
        ]


class TreeTop(PictureView):
    def __init__(self, tree: TreeView, n_splits: int) -> None:
        self.tree = tree
        self.n_splits = n_splits

    def blocks(self) -> list[Block]:
        title = f"{self.tree.title}, after {self.n_splits} of its {count_of(len(self.tree.steps), 'split')}"
        grown = self.tree._grown
        return [Title(title), *grown.remarks(), tree_picture(twigs_of(grown, self.n_splits), title)]
