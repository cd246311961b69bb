"""Exact TreeSHAP: each feature's share of a prediction, as LightGBM's `pred_contrib` gives it.

Take one leaf, with value v. For each feature j on the path to it, let z_j be the share of training
rows that the path's questions about j let through, and o_j be 1 if they let this row through, else 0.
The Shapley weights are Beta integrals, so the sum over all subsets of features collapses to

    share of feature i = v (o_i - z_i) ∫₀¹ Π_{j≠i} (z_j (1 - t) + o_j t) dt

The integrand is a polynomial, which Gauss-Legendre quadrature integrates exactly. In logarithms the
product is linear in o, so all leaves and rows are done by a few matrix products, on either engine.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from gbdt.arrays import Array, blocks
from gbdt.prediction.forest import Forest
from gbdt.prediction.nodes import Nodes
from gbdt.progress import progress
from gbdt.tree import Tree

GROUP_LEAVES = 4096  # the leaves whose paths are prepared together
BLOCK_CELLS = 2**15  # leaves × features on a path × rows, in one matrix product


@cache
def quadrature(n_features: int) -> tuple[Array, Array]:
    points, weights = np.polynomial.legendre.leggauss((n_features + 1) // 2)
    return (points + 1) / 2, weights / 2


class Paths:
    """The paths to the leaves of some trees. An *edge* is one side of a node: 2k its right, 2k + 1 its left."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        self.nodes = nodes = Nodes(trees)
        count = np.concatenate([tree.node_count for tree in trees] + [tree.leaf_count for tree in trees])
        if not count[: nodes.n_nodes].all():
            raise ValueError("pred_contrib needs each node's row count, and this model's file has none")
        edges = np.arange(2 * nodes.n_nodes)
        shares = (count[nodes.children[edges]] / count[edges // 2]).clip(1e-100, 1).tolist()
        feature = nodes.feature.tolist()
        children = nodes.children.tolist()

        # A path keeps only its last edge for each feature. That edge takes over the earlier one's conditions.
        paths: dict[int, dict[int, int]] = {root: {} for root in nodes.roots.tolist()}
        earlier = [0] * len(edges)
        repeat = [0] * len(edges)
        for k in range(nodes.n_nodes):
            path = paths.pop(k)
            for edge in 2 * k, 2 * k + 1:
                if (before := path.get(feature[k])) is not None:
                    earlier[edge] = before
                    repeat[edge] = repeat[before] + 1
                    shares[edge] *= shares[before]
                paths[children[edge]] = path | {feature[k]: edge}
        later = [(np.array(repeat) == n).nonzero()[0] for n in range(1, max(repeat, default=0) + 1)]
        self.repeats = [(each, np.array(earlier)[each]) for each in later]

        by_length = defaultdict(list)
        for leaf, path in paths.items():
            by_length[len(path)].append((leaf, *path.values()))
        self.shares = np.array(shares)
        self.groups = [(nodes.value[rows[:, 0]], rows[:, 1:]) for rows in map(np.array, by_length.values())]
        self.expected = sum(float(values @ self.shares[path].prod(axis=1)) for values, path in self.groups)

    def terms(self) -> Iterator[tuple[Array, ...]]:
        """For leaves with equally long paths, everything that does not depend on the row."""
        for all_values, all_edges in self.groups:
            length = all_edges.shape[1]
            for leaves in blocks(len(all_values) if length else 0, BLOCK_CELLS // 128 // max(length, 1)):
                t, weight = quadrature(length)
                edges = all_edges[leaves]
                z = self.shares[edges][:, :, None]
                v = all_values[leaves, None, None]
                blocked = z * (1 - t)  # the factor if o = 0: (leaves, j, t)
                passed = blocked + t  # and if o = 1
                if_blocked = np.broadcast_to(-v * weight / (1 - t), passed.shape)
                if_passed = v * weight * (1 - z) / passed
                features, column = np.unique(self.nodes.feature[edges // 2], return_inverse=True)
                owner = (column.ravel() == np.arange(len(features))[:, None]).astype(np.float64)
                on_path = owner.reshape(len(features), *edges.shape).sum(axis=2, keepdims=True)
                base = (on_path * if_blocked[:, 0]).reshape(len(features), -1)
                slope = np.ascontiguousarray(np.log(passed / blocked).transpose(0, 2, 1))
                yield (
                    edges,
                    slope,
                    np.log(blocked).sum(axis=1)[:, :, None],
                    if_passed - if_blocked,
                    features,
                    owner,
                    base,
                )

    def add_shares(self, table: Array, terms: list[tuple[Array, ...]], out: Array) -> None:
        """out[feature, row] += the feature's share."""
        at = np.arange(self.nodes.n_nodes)[:, None]
        left = self.nodes.goes_left(np.ascontiguousarray(table.T)[self.nodes.feature[at[:, 0]]], at)
        passes = np.stack([~left, left], axis=1).reshape(-1, len(table))
        for edges, earlier in self.repeats:
            passes[edges] &= passes[earlier]
        for edges, slope, intercept, difference, features, owner, base in terms:
            o = passes.take(edges, axis=0).astype(np.float64)  # (leaves, j, rows)
            product = slope @ o
            product += intercept
            np.exp(product, out=product)  # over all j, at each t: (leaves, t, rows)
            o *= difference @ product
            out[features] += owner @ o.reshape(-1, len(table)) + base @ product.reshape(-1, len(table))


def contributions(forest: Forest, matrix: Any, show_progress: bool) -> Any:
    """For each class, each feature's share and then the expected value: (rows, classes × (features + 1)).

    Sparse data gives a sparse result, or a list of one for each class, as in LightGBM.
    """
    n_rows, n_features = matrix.shape
    used, narrow = forest.narrowed
    is_dense = isinstance(matrix, np.ndarray)
    matrix = matrix if is_dense else matrix[:, used].tocsr().astype(np.float64)
    shares = np.zeros((forest.num_class, len(used) + 1, n_rows))
    jobs = []
    for k in range(forest.num_class):
        trees = narrow.trees[k :: forest.num_class]
        size = GROUP_LEAVES // max((len(tree.leaf_value) for tree in trees), default=1)
        groups = [trees[part] for part in blocks(len(trees), size)]
        jobs += [(k, group, rows) for group in groups for rows in blocks(n_rows, 128)]
    for k, trees, rows in progress(jobs, "block", show_progress):
        if rows.start == 0:
            paths = Paths(trees)
            terms = list(paths.terms())
            shares[k, -1] += paths.expected
        paths.add_shares(
            matrix[rows].take(used, axis=1) if is_dense else matrix[rows].toarray(), terms, shares[k, :, rows]
        )
    columns = np.append(used, n_features)
    if is_dense:
        result = np.zeros((n_rows, forest.num_class, n_features + 1))
        result[:, :, columns] = shares.transpose(2, 0, 1)
        return result.reshape(n_rows, forest.num_class * (n_features + 1))
    results = []
    for each in shares:
        narrow_result = type(matrix)(each.T)
        parts = narrow_result.data, columns[narrow_result.indices], narrow_result.indptr
        results.append(type(matrix)(parts, shape=(n_rows, n_features + 1)))
    return results if len(results) > 1 else results[0]
