"""A finished tree, as flat arrays that need neither the bins nor the training rows.

Node k is the k-th split made. A child c >= 0 is a node, and c < 0 is the leaf ~c (that is, -c - 1).

    prediction(x) = leaf_value[the leaf reached by asking "x[feature] <= threshold?" from node 0]

>>> import gbdt
>>> params = {"min_data_in_leaf": 1, "min_data_in_bin": 1, "learning_rate": 1}
>>> X, y = gbdt.datasets.four_rows()
>>> tree = gbdt.train(params, gbdt.Dataset(X, y), 1).trees[0]
>>> tree.threshold, tree.left, tree.right, tree.leaf_value
(array([2.5]), array([-1]), array([-2]), array([1., 3.]))
>>> tree.path(np.array([3.0]))
[0, -2]
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.split import Node, Split

MISSING_TYPES = ("None", "Zero", "NaN")  # a node's missing_type is an index into this
NONE, ZERO = MISSING_TYPES.index("None"), MISSING_TYPES.index("Zero")


def goes_left(value: Numbers, threshold: Numbers, nan_left: Numbers, zero_is_missing: Numbers) -> Numbers:
    """The rule of a numeric node, for raw values."""
    missing = (value != value) | (zero_is_missing & (value == 0))
    return (missing & nan_left) | (~missing & (value <= threshold))


@dataclass(frozen=True, eq=False)
class Tree:
    # One entry for each node:
    feature: Array
    threshold: Array
    missing_left: Array
    missing_type: Array
    left: Array
    right: Array
    gain: Array
    node_value: Array
    node_hessian: Array
    node_count: Array
    # One entry for each leaf:
    leaf_value: Array
    leaf_hessian: Array
    leaf_count: Array
    categories: dict[int, Array] = field(default_factory=dict)  # for categorical nodes: the codes going left
    shrinkage: float = 1.0
    splits: list[tuple[int, Split]] = field(default_factory=list)  # while training: (leaf, split on bins) for each node

    @classmethod
    def from_nodes(
        cls, steps: Sequence[tuple[Node, Node, Node]], leaves: Sequence[Node], leaf_values: Sequence[float]
    ) -> Tree:
        nodes = [parent for parent, _, _ in steps]
        splits = [node.split for node in nodes]
        index = {node.id: k for k, node in enumerate(nodes)} | {leaf.id: ~leaf.leaf for leaf in leaves}
        return cls(
            feature=np.array([split.feature for split in splits], np.intp),
            threshold=np.array([split.threshold for split in splits]),
            missing_left=np.array([split.missing_left for split in splits], np.bool_),
            missing_type=np.array([MISSING_TYPES.index(s.bins.missing_type) for s in splits], np.intp),
            left=np.array([index[left.id] for _, left, _ in steps], np.intp),
            right=np.array([index[right.id] for _, _, right in steps], np.intp),
            gain=np.array([split.gain for split in splits]),
            node_value=np.array([node.value for node in nodes]),
            node_hessian=np.array([node.H for node in nodes]),
            node_count=np.array([node.count for node in nodes], np.int64),
            leaf_value=np.array(leaf_values),
            leaf_hessian=np.array([leaf.H for leaf in leaves]),
            leaf_count=np.array([leaf.count for leaf in leaves], np.int64),
            categories={k: codes for k, split in enumerate(splits) if (codes := split.categories) is not None},
            splits=[(node.leaf, node.split) for node in nodes],
        )

    @property
    def nan_left(self) -> Array:
        """Where each node sends NaN. A node of missing type "None" reads it as 0."""
        return np.where(self.missing_type == NONE, self.threshold >= 0, self.missing_left)

    def path(self, row: Array) -> list[int]:
        """The nodes that one row visits, ending with its leaf (as ~leaf)."""
        path, nan_left = [0 if len(self.feature) else ~0], self.nan_left
        while (k := path[-1]) >= 0:
            value = np.float64(row[self.feature[k]])
            if k in self.categories:
                left = np.trunc(value) in self.categories[k]
            else:
                left = goes_left(value, self.threshold[k], nan_left[k], self.missing_type[k] == ZERO)
            path.append(int(self.left[k] if left else self.right[k]))
        return path

    def scaled(self, weight: float, start: float = 0.0) -> Tree:
        """The tree as it enters a prediction: shrunk, and carrying the start score if it is the first."""
        leaves, nodes = start + weight * self.leaf_value, start + weight * self.node_value
        return replace(self, leaf_value=leaves, node_value=nodes, shrinkage=1.0 if start else weight, splits=[])
