"""One step of the grower: the heap, the leaf that was popped, and the histograms of its children."""

from dataclasses import replace
from typing import NamedTuple

from gbdt.explain.candidates import SplitView
from gbdt.explain.histograms import Subtraction
from gbdt.explain.nodes import NodeView
from gbdt.explain.render.document import Block, Picture, PictureView, Table, Title
from gbdt.explain.render.scene import BLUE, GREEN, GREY, Box, Label, Scene, shortened, text_width
from gbdt.explain.render.trees import Twig, tree_lines, tree_scene
from gbdt.explain.words import count_of, number
from gbdt.split import Node
lazy from gbdt.explain.trees import TreeView


class Waiting(NamedTuple):
    """A leaf in the heap."""

    leaf: int
    gain: float
    split: SplitView
    node: NodeView


class StepView(PictureView):
    """`node` was popped from `heap` and split into `left` and `right`.

    The smaller child, `built`, gets its histogram from its rows, and its `sibling` by subtraction.
    """

    def __init__(self, tree: TreeView, index: int) -> None:
        self._tree, self.index, step = tree, index, tree._context.grower.steps[index]
        self.node, self.left, self.right = map(tree._view, step)
        self.popped = self.node
        self.built, self.sibling = (
            (self.left, self.right) if step.left.count < step.right.count else (self.right, self.left)
        )

    split = property(lambda self: self.node.split)
    gain = property(lambda self: self.node.split.gain)

    def _leaves(self) -> list[Node]:
        """As they were before the step."""
        grower = self._tree._context.grower
        made = [grower.root, *(child for step in grower.steps[: self.index] for child in step[1:])]
        return [node for node in made if self._tree._split_at.get(node.id, self.index) >= self.index]

    @property
    def heap(self) -> list[Waiting]:
        """The leaves that had a split to offer, in the order in which they would be popped."""
        tree, context = self._tree, self._tree._context
        own = [
            replace(node, split=tree._forced.get(tree._split_at.get(node.id, -1), node.split))
            for node in self._leaves()
        ]
        ranked = sorted(
            (pair for pair in zip(own, self._leaves()) if pair[0].split),
            key=lambda pair: context.grower.priority(pair[0]),
        )
        return [
            Waiting(node.leaf, node.split.gain, SplitView.of(context, node.split), tree._view(real))
            for node, real in ranked
        ]

    def subtraction(self, feature: int | str | None = None) -> Subtraction:
        """parent - built child = sibling, on the split's feature or on the one given."""
        feature = self.split.feature if feature is None else feature
        parent, built = self.node.histogram(feature), self.built.histogram(feature)
        sibling = replace(
            parent, G=parent.G - built.G, H=parent.H - built.H, count=parent.count - built.count, estimated_count=None
        )
        return Subtraction(parent, built, sibling)

    def _twigs(self) -> Twig:
        return self._tree._twigs(self.index + 1, self.index)

    def blocks(self) -> list[Block]:
        tree, heap, leaf = self._tree, self.heap, self.node._node.leaf
        rule = "the shallowest" if tree._context.params.grow_policy == "levelwise" else "the highest gain"
        how = "was split by hand" if self.index in tree._forced else f"was popped from a heap of {len(heap)}, as {rule}"
        idle, grower = len(self._leaves()) - len(heap), tree._context.grower
        side = "left" if self.built is self.left else "right"
        built = (
            f"Only the smaller child, the {side} one with {count_of(self.built.count, 'row')}, is added up from rows."
        )
        if (
            self.index + 2 >= grower.params.num_leaves
            or 0 < grower.params.max_depth <= self.left.depth
            or self.sibling.count < 2 * grower.params.min_data_in_leaf
        ):
            built = (
                f"Neither child may split, so training skips their histograms. It would have built the {side} one, "
                f"with {count_of(self.built.count, 'row')}."
            )
        rows = [
            [f"leaf {each.leaf}", str(each.node.depth), f"{each.node.count:,}", each.split.in_full, number(each.gain)]
            for each in heap
        ]
        marked = next((i for i, each in enumerate(heap) if each.leaf == leaf), None)
        return [
            Title(f"{tree.title}, step {self.index}: {self.split.question}"),
            *tree._remarks(),
            f"Leaf {leaf} {how}, and gained {number(self.gain)}."
            + f" {count_of(idle, 'other leaf', 'other leaves')} had no split to offer."
            * bool(idle and marked is not None),
            Picture(self.draw, "The tree after the step, beside the heap before it", lambda: tree_lines(self._twigs())),
            Table.of(
                ["leaf", "depth", "rows", "best split", "gain"],
                rows,
                marked=marked,
                most=12,
                folded="The heap before the step",
            ),
            built,
            *self.subtraction().blocks(),
        ]

    def draw(self) -> Scene:
        scene, heap, leaf = Scene(250, 60), self.heap, self.node._node.leaf
        scene.add(Label(8, 14, "The heap before the step", bold=True))
        top = max((each.gain for each in heap), default=1)
        for i, each in enumerate(heap[:12]):
            y, color = 40 + 38 * i, GREEN if each.leaf == leaf else BLUE
            text, length = number(each.gain) + " popped" * (each.leaf == leaf), 1 + 110 * max(each.gain, 0) / top
            scene.add(Label(8, y, shortened(f"leaf {each.leaf}: {each.split.question}", 33)))
            scene.add(
                Box(8, y + 10, length, 10, color), Label(14 + length, y + 15, text, color, bold=each.leaf == leaf)
            )
            scene.width, scene.height = max(scene.width, 24 + length + text_width(text, True)), y + 30
        if len(heap) > 12:
            scene.add(Label(8, scene.height + 8, f"and {len(heap) - 12} more", GREY))
            scene.height += 24
        left = scene.width + 14
        scene.add(Label(left + 8, 14, "The tree after it", bold=True))
        scene.place(tree_scene(self._twigs(), 700), left, 24)
        return scene
