"""A finished tree, as flat arrays that need neither the bins nor the training rows.

Node k is the k-th split made. A child c >= 0 is a node, and c < 0 is the leaf ~c (that is, -c - 1).

    prediction(x) = leaf_value[the leaf reached by asking "x[feature] <= threshold?" from node 0]

>>> import gbdt
>>> params = {"min_data_in_leaf": 1, "min_data_in_bin": 1, "learning_rate": 1}
>>> X, y = gbdt.datasets.four_rows()
>>> tree = gbdt.train(params, gbdt.Dataset(X, y), 1).trees[0]
>>> tree.threshold, tree.left, tree.right, tree.leaf_value  # the values -1 and 1, plus the start score
(array([2.5]), array([-1]), array([-2]), array([1., 3.]))
>>> tree.path([3.0])  # node 0, then leaf ~(-2) = 1
[0, -2]
>>> tree.predict(X)
array([1., 1., 3., 3.])
"""

from dataclasses import dataclass, field, replace
from typing import Any

from gbdt.arrays import Array, Numbers
from gbdt.fine_print.routing import as_compared


def goes_left(value: Numbers, threshold: Numbers, missing_left: Numbers) -> Numbers:
    is_missing = value != value  # true only of NaN, which also fails the comparison below
    return (value <= threshold) | (is_missing & missing_left)


@dataclass(frozen=True, eq=False)
class Tree:
    # What prediction needs, with one entry for each node:
    feature: Array
    threshold: Array
    missing_left: Array
    left: Array
    right: Array
    # and one for each leaf:
    leaf_value: Array
    # Facts about training, kept for people to look at:
    gain: Array
    node_value: Array
    node_hessian: Array
    node_count: Array
    leaf_hessian: Array
    leaf_count: Array
    # For the techniques that ask another question than "x <= threshold?":
    missing_type: Array
    categories: dict[int, Array] = field(default_factory=dict)
    shrinkage: float = 1.0  # what the values have been multiplied by

    def path(self, row: Any) -> list[int]:
        """The nodes that one row visits, ending with its leaf (as ~leaf)."""
        k = 0 if len(self.feature) else ~0  # a tree may be a single leaf
        path = [k]
        while k >= 0:
            value = as_compared(self, k, float(row[self.feature.item(k)]))  # at an ordinary node, unchanged
            if goes_left(value, self.threshold.item(k), self.missing_left.item(k)):
                k = self.left.item(k)
            else:
                k = self.right.item(k)
            path.append(k)
        return path

    def predict(self, table: Array) -> Array:
        """The value of the leaf that each row of a table, (rows, features), reaches."""
        leaves = [~self.path(row)[-1] for row in table]
        return self.leaf_value[leaves]

    def scaled(self, shrinkage: float, start: float = 0.0) -> Tree:
        """The tree as a saved model holds it: shrunk, and carrying the start score if it is the first."""
        return replace(
            self,
            leaf_value=start + shrinkage * self.leaf_value,
            node_value=start + shrinkage * self.node_value,
            shrinkage=1.0 if start else shrinkage,  # as in LightGBM's files
        )
