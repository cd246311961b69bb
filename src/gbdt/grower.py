"""The grower: one tree, one split at a time.

Every leaf knows its best split and waits in a heap. Each step takes the leaf that gains most,

    next leaf = argmax over leaves of gain(best split of the leaf)

wherever in the tree it is. Splitting a leaf changes no other leaf's rows, so no gain goes stale.

>>> from gbdt.binning import bin_data
>>> params = Params(min_data_in_leaf=1, min_data_in_bin=1)
>>> data = bin_data(np.array([[1.0], [2.0], [3.0], [4.0]]), params)
>>> grower = Grower(Engine(data), np.array([1.0, 1.0, -1.0, -1.0]), np.ones(4), params)
>>> step = grower.step()
>>> step.parent.split.gain, step.left.rows, step.left.value, step.right.value
(4.0, array([0, 1]), -1.0, 1.0)
>>> grower.step() is None  # both leaves are pure
True
>>> grower.tree().threshold
array([2.5])

The grower decides, and an *engine* holds the binned table and does the work on its rows:

    engine.root         `make_exact` on g and h, and their totals
    engine.histogram    `build_histogram` on a node's rows
    engine.best_split   `best_split` on a node's histogram
    engine.partition    a node's rows, divided by `Bins.goes_left`
"""

from collections.abc import Callable
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.engine import ALL_ROWS, Engine, Sample
from gbdt.fine_print.alone import refuse_alone
from gbdt.fine_print.grid import rounding_noise
from gbdt.fine_print.routing import is_by_category, other_questions
from gbdt.histogram import Sums
from gbdt.params import DEFAULTS, Params
from gbdt.split import Gain, Split, gain, has_value, leaf_score, leaf_value, left_is_smaller, rank
from gbdt.tree import Tree


@dataclass(eq=False, slots=True)
class Node:
    """Some rows of a growing tree. It is a leaf until it is split."""

    rows: Array
    sums: Sums
    id: int = 0  # in order of creation: step k makes nodes 2k + 1 and 2k + 2
    leaf_index: int = 0  # its place in the list of leaves
    depth: int = 0
    parent: Node | None = None
    value: float = 0.0
    histogram: Sums | Any = None  # held only while the node waits to be split
    split: Split | Any = None  # its best split, if it has one
    features: Array | None = None  # for feature sampling: a mask of those on offer
    bounds: tuple[float, float] = (-np.inf, np.inf)  # for monotone constraints: limits on the value


class Step(NamedTuple):
    parent: Node
    left: Node
    right: Node


type Features = Callable[[Node], Array | None]
type LastWord = Callable[[list[Node]], Array]


def priority(leaf: Node) -> float:
    """The leaf with the highest priority is split next."""
    return leaf.split.gain


def all_features(node: Node) -> Array | None:
    return None


def is_too_deep(node: Node, params: Params) -> bool:
    return 0 < params.max_depth <= node.depth


def may_split(node: Node, n_leaves: int, params: Params) -> bool:
    """The checks that need no histogram."""
    return (
        n_leaves < params.num_leaves
        and not is_too_deep(node, params)
        and node.sums.count >= 2 * params.min_data_in_leaf
        and has_value(node.sums.H, params)
    )


def smaller_first(step: Step) -> tuple[Node, Node]:
    if left_is_smaller(step.parent.split):
        return step.left, step.right
    return step.right, step.left


@dataclass(eq=False)
class Rules:
    """The formulas that a tree grows by. Pass your own as arguments, as in `Rules(params, gain=my_gain)`.

    The methods only apply them to nodes, and are there for constraints on leaf values to override.
    """

    params: Params = DEFAULTS
    gain: Gain = gain
    leaf_value: Callable[[float, float, Params], float] = leaf_value
    priority: Callable[[Node], float] = priority
    resolution: float = 0.0  # leaf values closer than this differ only by rounding, so no split should part them

    def root_value(self, root: Node) -> float:
        if not has_value(root.sums.H, self.params):
            return 0.0
        return float(self.leaf_value(root.sums.G, root.sums.H, self.params))

    def set_values(self, step: Step) -> None:
        for child in step.left, step.right:
            child.value = float(self.leaf_value(child.sums.G, child.sums.H, step.parent.split.params))

    def gain_at(self, node: Node, features: Array) -> Gain:
        """The function that scores a node's candidates. Here it is the same everywhere."""
        return self.gain

    def parent_score(self, node: Node, by_category: bool = False) -> float:
        return leaf_score(node.sums.G, node.sums.H, self.params)

    def noise(self, node: Node, by_category: bool = False) -> float:
        """A gain is a difference of rounded scores, so this much can appear where the truth is 0."""
        return rounding_noise(self.parent_score(node, by_category), node.sums.H, self.resolution)

    def is_noise(self, node: Node, split: Split) -> bool:
        return split.gain <= self.noise(node, is_by_category(split))

    def final_values(self, grower: Grower, last_word: LastWord) -> Array:
        """`last_word` asks the objective for the values of some nodes."""
        return last_word(grower.leaves)

    def heap_key(self, leaf: Node) -> tuple[Any, ...]:
        """`heapq` pops the smallest key, hence the minus. The other two entries settle ties."""
        return -self.priority(leaf), rank(leaf.split), leaf.leaf_index


def as_rules(rules: Rules | Params) -> Rules:
    return Rules(rules) if isinstance(rules, Params) else rules


def find_split(engine: Engine, node: Node, rules: Rules) -> Split | None:
    split = engine.best_split(node, rules)
    if split and not rules.is_noise(node, split):
        return split
    return None


class Grower:
    """Grows one tree for these gradients and Hessians. `rules` may be just the `Params` for the usual rules."""

    def __init__(
        self,
        engine: Engine,
        gradients: Array,
        hessians: Array,
        rules: Rules | Params = DEFAULTS,
        sample: Sample = ALL_ROWS,
        features: Features = all_features,
    ) -> None:
        rules = as_rules(rules)
        if sample is ALL_ROWS:  # no booster has checked the parameters
            refuse_alone(rules, engine.data)
        self.engine = engine
        self.rules = rules
        self.sample = sample
        self.features = features
        rows, total, self.gradients, self.hessians = engine.root(gradients, hessians, sample)
        self.root = Node(rows, total)
        self.root.value = rules.root_value(self.root)
        self.root.histogram = engine.histogram(self.root, self.gradients, self.hessians)
        self.leaves = [self.root]
        self.steps: list[Step] = []
        self.heap: list[tuple[Any, Node]] = []
        self.offer(self.root)

    def offer(self, leaf: Node) -> None:
        """Find a new leaf's best split, and queue the leaf if it has one."""
        leaf.features = self.features(leaf)
        if may_split(leaf, len(self.leaves), self.rules.params):
            leaf.split = find_split(self.engine, leaf, self.rules)
        if leaf.split:
            heappush(self.heap, (self.rules.heap_key(leaf), leaf))
        else:
            leaf.histogram = None

    def step(self) -> Step | None:
        """Split the best leaf, or return None if the tree is finished."""
        if not self.heap or len(self.leaves) >= self.rules.params.num_leaves:
            return None
        _, parent = heappop(self.heap)
        step = self.divide(parent)
        smaller, larger = smaller_first(step)
        if may_split(larger, len(self.leaves), self.rules.params):  # if it may not, neither may the smaller
            smaller.histogram = self.engine.histogram(smaller, self.gradients, self.hessians)
            larger.histogram = parent.histogram - smaller.histogram
            self.offer(smaller)
            self.offer(larger)
        parent.histogram = None
        return step

    def divide(self, parent: Node) -> Step:
        """Make a leaf's two children. The left takes over its place among the leaves, and the right gets a new one."""
        k = len(self.steps)
        split = parent.split
        left_rows, right_rows = self.engine.partition(parent.rows, split)
        depth = parent.depth + 1
        left = Node(left_rows, split.left, id=2 * k + 1, leaf_index=parent.leaf_index, depth=depth, parent=parent)
        right = Node(right_rows, split.right, id=2 * k + 2, leaf_index=k + 1, depth=depth, parent=parent)
        step = Step(parent, left, right)
        self.rules.set_values(step)
        self.leaves[left.leaf_index] = left
        self.leaves.append(right)
        self.steps.append(step)
        return step

    def grow(self) -> Grower:
        while self.step():
            pass
        for _, leaf in self.heap:
            leaf.histogram = None
        return self

    def tree(self, leaf_values: Array | None = None) -> Tree:
        """The tree so far, with other values for its leaves if those are given."""
        if leaf_values is None:
            leaf_values = np.array([leaf.value for leaf in self.leaves])
        nodes = [step.parent for step in self.steps]
        splits = [node.split for node in nodes]
        bins = self.engine.data.bins
        number = {node.id: k for k, node in enumerate(nodes)}  # from a node's id to its number in the Tree
        number |= {leaf.id: ~leaf.leaf_index for leaf in self.leaves}
        return Tree(
            feature=np.array([split.feature for split in splits], np.intp),
            threshold=np.array([bins[split.feature].threshold(split.bin) for split in splits]),
            missing_left=np.array([split.missing_left for split in splits], np.bool_),
            left=np.array([number[step.left.id] for step in self.steps], np.intp),
            right=np.array([number[step.right.id] for step in self.steps], np.intp),
            leaf_value=leaf_values,
            gain=np.array([split.gain for split in splits]),
            node_value=np.array([node.value for node in nodes]),
            node_hessian=np.array([node.sums.H for node in nodes]),
            node_count=np.array([node.sums.count for node in nodes], np.int64),
            leaf_hessian=np.array([leaf.sums.H for leaf in self.leaves]),
            leaf_count=np.array([leaf.sums.count for leaf in self.leaves], np.int64),
            **other_questions(splits, bins),
        )
