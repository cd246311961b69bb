"""The grower: one tree, one split at a time.

Every leaf knows its best split and waits in a heap. Each step takes the leaf that gains most,

    next leaf = argmax over leaves of gain(best split of the leaf)

wherever in the tree it is. Splitting a leaf changes no other leaf's rows, so no gain goes stale.

>>> import numpy as np
>>> from gbdt.binning import bin_data
>>> params = Params(min_data_in_leaf=1, min_data_in_bin=1)
>>> data = bin_data(np.array([[1.0], [2.0], [3.0], [4.0]]), params)
>>> grower = Grower(Engine(data), np.array([1.0, 1.0, -1.0, -1.0]), np.ones(4), params)
>>> step = grower.step()
>>> step.parent.split.threshold, step.parent.split.gain, step.left.value, step.right.value
(2.5, 4.0, -1.0, 1.0)
>>> grower.step() is None  # both leaves are pure
True
"""

from collections.abc import Callable
from heapq import heappop, heappush
from typing import NamedTuple

from gbdt.arrays import Array
from gbdt.engine import Engine, Sample
from gbdt.params import DEFAULTS, Params
from gbdt.split import Criterion, Node, SplitFinder
from gbdt.tree import Tree

type Priority = Callable[[Node], tuple[float, ...]]
type Features = Callable[[Node], Array | None]
ALL_ROWS = Sample()


def highest_gain(node: Node) -> tuple[float, ...]:
    """`heapq` pops the smallest key, hence the minus. Ties go to the lower feature, then the lower leaf."""
    return -node.split.gain, node.split.feature, node.leaf


def all_features(node: Node) -> Array | None:
    return None


class Step(NamedTuple):
    parent: Node
    left: Node
    right: Node


class Grower:
    def __init__(
        self,
        engine: Engine,
        gradients: Array,
        hessians: Array,
        params: Params = DEFAULTS,
        *,
        sample: Sample = ALL_ROWS,
        features: Features = all_features,
        finder: SplitFinder | None = None,
        priority: Priority = highest_gain,
    ) -> None:
        self.engine, self.params, self.sample = engine, params, sample
        self.features, self.priority = features, priority
        self.finder = finder or SplitFinder(engine.data, Criterion(params))
        self.pairs, self.root = engine.root(gradients, hessians, sample)
        self.root.value = self.finder.criterion.root_value(self.root)
        self.leaves = [self.root]
        self.steps: list[Step] = []
        self.heap: list[tuple[tuple[float, ...], Node]] = []
        self.root.histogram = engine.histogram(self.pairs, self.root)
        self.offer(self.root)

    def step(self) -> Step | None:
        """Split the best leaf, or return None if the tree is finished."""
        if not self.heap or len(self.leaves) >= self.params.num_leaves:
            return None
        _, parent = heappop(self.heap)
        split, k = parent.split, len(self.steps)

        left_rows, right_rows = self.engine.partition(parent.rows, split)
        # A left child takes over its parent's place among the leaves, and a right child gets a new one.
        left = parent.child(left_rows, split.left, id=2 * k + 1, leaf=parent.leaf)
        right = parent.child(right_rows, split.right, id=2 * k + 2, leaf=k + 1)
        split.criterion.set_values(parent, left, right)
        self.leaves[left.leaf] = left
        self.leaves.append(right)
        self.steps.append(Step(parent, left, right))

        smaller, larger = (left, right) if left.count < right.count else (right, left)
        if self.may_split(larger):  # if the larger may not, neither may the smaller
            smaller.histogram = self.engine.histogram(self.pairs, smaller)
            larger.histogram = self.engine.subtract(parent.histogram, smaller.histogram)
            self.offer(smaller)
            self.offer(larger)
        parent.histogram = None
        return self.steps[-1]

    def may_split(self, node: Node) -> bool:
        """Checks that need no histogram."""
        params = self.params
        return (
            len(self.leaves) < params.num_leaves
            and not 0 < params.max_depth <= node.depth
            and node.count >= 2 * params.min_data_in_leaf
            and node.H + params.lambda_l2 > 0
        )

    def offer(self, node: Node) -> None:
        """Find a new leaf's best split, and queue the leaf if it has one."""
        node.features = self.features(node)
        if self.may_split(node) and (split := self.finder.best_split(node)):
            node.split = split
            heappush(self.heap, (self.priority(node), node))
        else:
            node.histogram = None

    def grow(self) -> Grower:
        while self.step():
            pass
        for _, leaf in self.heap:
            leaf.histogram = None
        return self

    def tree(self, leaf_values: list[float] | None = None) -> Tree:
        return Tree.from_nodes(self.steps, self.leaves, leaf_values or [leaf.value for leaf in self.leaves])
