"""One step of the grower: the heap, the leaf that was popped, and the histograms of its children."""

from dataclasses import replace
from typing import NamedTuple

from gbdt.explain.nodes import NodeView
from gbdt.explain.outline import twigs_of
from gbdt.explain.render.document import Block, Picture, Table, Title
from gbdt.explain.render.scene import BLUE, GREEN, GREY, Box, Label, Scene, shortened, text_width
from gbdt.explain.render.trees import Twig, tree_lines, tree_scene
from gbdt.explain.render.view import PictureView
from gbdt.explain.replay.grown import Grown
from gbdt.explain.views.candidates import SplitView
from gbdt.explain.views.histograms import Subtraction
from gbdt.explain.words import count_of, number
from gbdt.grower import Node, may_split, smaller_first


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

    def __init__(self, grown: Grown, index: int) -> None:
        step = grown.context.grower.steps[index]
        self._grown = grown
        self.index = index
        self.node, self.left, self.right = (NodeView.of(grown, node) for node in step)
        self.built, self.sibling = (NodeView.of(grown, node) for node in smaller_first(step))
        self.popped = self.node

    split = property(lambda self: self.node.split)
    gain = property(lambda self: self.node.split.gain)

    def _leaves(self) -> list[Node]:
        """As they were before the step."""
        earlier = range(self.index)
        return [node for node in self._grown.nodes_after(self.index) if self._grown.step_of(node) not in earlier]

    @property
    def heap(self) -> list[Waiting]:
        """The leaves that had a split to offer, in the order in which they would be popped."""
        grown = self._grown
        keyed = []
        for node in self._leaves():
            step = grown.step_of(node)
            split = node.split if step is None else grown.forced.get(step, node.split)
            if split:
                key = grown.context.grower.rules.heap_key(replace(node, split=split))
                view = NodeView.of(grown, node)
                keyed.append((key, Waiting(node.leaf_index, split.gain, SplitView.of(grown.context, split), view)))
        return [waiting for _, waiting in sorted(keyed)]

    def subtraction(self, feature: int | str | None = None) -> Subtraction:
        """parent - built child = sibling, on the split's feature or on the one given."""
        feature = self.split.feature if feature is None else feature
        parent = self.node.histogram(feature)
        built = self.built.histogram(feature)
        sibling = replace(
            parent, G=parent.G - built.G, H=parent.H - built.H, count=parent.count - built.count, estimated_count=None
        )
        return Subtraction(parent, built, sibling)

    def _twigs(self) -> Twig:
        return twigs_of(self._grown, self.index + 1, self.index)

    def blocks(self) -> list[Block]:
        grown = self._grown
        heap = self.heap
        leaf = self.node._node.leaf_index
        how = f"was popped from a heap of {len(heap)}, as {grown.context.order_in_words}"
        if self.index in grown.forced:
            how = "was split by hand"
        idle = len(self._leaves()) - len(heap)
        side = "left" if self.built is self.left else "right"
        built = (
            f"Only the smaller child, the {side} one with {count_of(self.built.count, 'row')}, is added up from rows."
        )
        if not may_split(self.sibling._node, self.index + 2, grown.context.params):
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
            Title(f"{grown.title}, step {self.index}: {self.split.question}"),
            *grown.remarks(),
            f"Leaf {leaf} {how}, and gained {number(self.gain)}."
            + (
                f" {count_of(idle, 'other leaf', 'other leaves')} had no split to offer."
                if idle and marked is not None
                else ""
            ),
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
        scene = Scene(250, 60)
        heap = self.heap
        leaf = self.node._node.leaf_index
        scene.add(Label(8, 14, "The heap before the step", bold=True))
        top = max((each.gain for each in heap), default=1)
        for i, each in enumerate(heap[:12]):
            y = 40 + 38 * i
            color = GREEN if each.leaf == leaf else BLUE
            text = number(each.gain) + (" popped" if each.leaf == leaf else "")
            length = 1 + 110 * max(each.gain, 0) / top
            scene.add(Label(8, y, shortened(f"leaf {each.leaf}: {each.split.question}", 33)))
            scene.add(
                Box(8, y + 10, length, 10, color), Label(14 + length, y + 15, text, color, bold=each.leaf == leaf)
            )
            scene.width = max(scene.width, 24 + length + text_width(text, True))
            scene.height = y + 30
        if len(heap) > 12:
            scene.add(Label(8, scene.height + 8, f"and {len(heap) - 12} more", GREY))
            scene.height += 24
        left = scene.width + 14
        scene.add(Label(left + 8, 14, "The tree after it", bold=True))
        scene.place(tree_scene(self._twigs(), 700), left, 24)
        return scene
