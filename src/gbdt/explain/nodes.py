"""A node of a replayed tree, and the questions that it can be asked."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.explain.questions.blocked import Blocked, blocked
from gbdt.explain.questions.why import Why
from gbdt.explain.questions.why_not import WhyNot
from gbdt.explain.render.document import Block, Note, Table, Title
from gbdt.explain.render.view import View
from gbdt.explain.replay.grown import Grown
from gbdt.explain.views.arithmetic import Arithmetic, searched_sums
from gbdt.explain.views.candidates import CandidateList, SplitView
from gbdt.explain.views.histograms import HistogramView
from gbdt.explain.words import number, tidy
from gbdt.grower import Node
from gbdt.histogram import Sums


class NodeView(View):
    """`G`, `H` and `count` are sums over `rows`. `value` is before shrinkage, and `output` after it.

    A leaf has None for `split`, `left` and `right`. Features are given by name or by index.
    """

    def __init__(self, grown: Grown, node: Node) -> None:
        self._grown = grown
        self._node = node
        self._context = grown.context
        self.G, self.H, self.count = node.sums
        self.depth = node.depth

    @classmethod
    def of(cls, grown: Grown, node: Node) -> NodeView:
        if node.id not in grown.views:
            grown.views[node.id] = cls(grown, node)
        return grown.views[node.id]

    @property
    def _step(self) -> int | None:
        return self._grown.step_of(self._node)

    @property
    def is_leaf(self) -> bool:
        return self._step is None

    @property
    def index(self) -> int:
        """LightGBM's number for it: its leaf index, or the number of its split."""
        return self._node.leaf_index if self._step is None else self._step

    @property
    def name(self) -> str:
        return f"{'leaf' if self.is_leaf else 'split'} {self.index}"

    @property
    def rows(self) -> Array:
        return np.sort(self._node.rows).astype(np.intp)

    @property
    def value(self) -> float:
        renewed = self.is_leaf and self._node.parent is not None
        return float(self._grown.values[self._node.leaf_index] if renewed else self._node.value)

    @property
    def clipped(self) -> bool:
        """Did `max_step` cut this leaf's value short?"""
        return self._context.is_clipped(self._node, self.value)

    @property
    def output(self) -> float:
        """What it adds to a row's score: shrunk, and with the start score in the first round."""
        value = self.value if self._context.grower.steps else 0.0
        return self._grown.start + self._grown.shrinkage * value

    @property
    def estimated_count(self) -> int | None:
        """The count that LightGBM estimated from Hessians and checked its limits with; None unless mimicking."""
        return searched_sums(self._node).count if self._context.dialect.estimates_counts else None

    @property
    def parent(self) -> NodeView | None:
        return NodeView.of(self._grown, self._node.parent) if self._node.parent else None

    @property
    def left(self) -> Any:
        return None if self._step is None else NodeView.of(self._grown, self._context.grower.steps[self._step].left)

    @property
    def right(self) -> Any:
        return None if self._step is None else NodeView.of(self._grown, self._context.grower.steps[self._step].right)

    @property
    def split(self) -> Any:
        return None if self.is_leaf else SplitView.of(self._context, self._node.split)

    @property
    def _title(self) -> str:
        return f"{self._grown.title}, {self.name}"

    def histogram(self, feature: int | str) -> HistogramView:
        return HistogramView.of(self._context, self._node, self._title, self._context.words.index(feature))

    def candidates(self, feature: int | str | None = None) -> CandidateList:
        """Every way to split the node, or every way on one feature, with sums, gain and verdict."""
        index = None if feature is None else self._context.words.index(feature)
        by_search = not self.is_leaf and self._step not in self._grown.forced
        return CandidateList(self._context, self._node, self._title, by_search, index)

    def why(self, feature: int | str | None = None) -> Why:
        """Why the best split won, or why the feature that is given lost to it."""
        index = None if feature is None else self._context.words.index(feature)
        return Why.of(self.candidates(), index, self._remarks())

    def why_not(self, feature: int | str, threshold: Any = None, missing_left: bool | None = None) -> WhyNot:
        """Why not `feature <= threshold`? Without a threshold: why not that feature's best split?

        For a categorical feature, give the categories that would go left.
        """
        index = self._context.words.index(feature)
        if threshold is not None:
            return WhyNot.of(self.candidates(), index, threshold, missing_left, self._remarks())
        if missing_left is not None:
            raise ValueError("missing_left needs a threshold")
        return WhyNot.of_feature(self.candidates(), index, self._remarks())

    def math(self) -> Arithmetic:
        """The node's value, and its gain or its output, worked out."""
        children = None if self.is_leaf else (self.left._node, self.right._node)
        node = self._node
        value = self.value
        is_stock = "leaf_value" not in self._context.own.parts
        if is_stock and node.parent is None and not tidy(self.G, self._context.dust):
            node = replace(node, sums=Sums(0.0, self.H, self.count), value=0.0)
            value = 0.0
        return Arithmetic(self._title, self._grown, node, children, value, self.output)

    @cached_property
    def _blocked(self) -> Blocked:
        return blocked(self._context, self._node, self.name, len(self._context.grower.leaves))

    @property
    def blocked_by(self) -> str | None:
        """The main parameter that kept this leaf from splitting, or "no_gain". None if nothing did."""
        return (self._blocked.blocked_by or None) if self.is_leaf else None

    def _remarks(self) -> list[Block]:
        stopped = [Note(f"This is a leaf. {self._blocked.sentence()}")] if self.blocked_by else []
        clipped = f"max_step clipped its value from {number(self._node.value)} to {number(self.value)}."
        return [*self._grown.remarks(), *stopped, *([Note(clipped)] if self.clipped else [])]

    def blocks(self) -> list[Block]:
        G = tidy(self.G, self._context.dust)
        cells = {"rows": f"{self.count:,}", "G": number(G), "H": number(self.H), "depth": str(self.depth)}
        if self.estimated_count is not None:
            cells["LightGBM's estimate of the rows"] = f"{self.estimated_count:,}"
        cells |= {
            "value": number(self.value if G or self.depth else 0),
            **({"output": number(self.output)} if self.is_leaf else {}),
        }
        table = Table.of(list(cells), [list(cells.values())])
        return [Title(self._title), *self._remarks(), table, *([] if self.is_leaf else self.split.blocks())]
