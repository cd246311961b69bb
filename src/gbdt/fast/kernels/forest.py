"""Twins of prediction's walk and of its leaf masks."""

from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.fast.runtime.compiler import kernel
from gbdt.fast.runtime.intrinsics import trailing_zeros
from gbdt.fast.runtime.threads import in_parts, share
from gbdt.prediction.nodes import in_categories
from gbdt.tree import goes_left

WALKERS = 128  # walks made together, so that the processor always has a step that it can take
NODE = np.dtype(
    [("threshold", "f8"), ("feature", "u4"), ("n_codes", "u4"), ("children", "u4", 2), ("first_bit", "i8"),
     ("nan_left", "?"), ("zero_left", "?")], align=True,
)  # fmt: skip


@in_parts
def _walk(
    part: int, parts: int, table: Array, scores: Array, leaves: Array, all_work: Array,
    nodes: Array, bits: Array, values: Array, roots: Array, first_leaf: Array,
) -> None:  # fmt: skip
    """Adds to `scores`, or fills `leaves`: whichever is not empty."""
    first, end = share(len(table), part, parts)
    at = all_work[part, 0]
    walking = all_work[part, 1]
    row_of = all_work[part, 2]
    n_nodes = len(nodes)
    for start in range(first, end, WALKERS):
        rows = table[start : min(start + WALKERS, end)]
        together = WALKERS // len(rows)  # with few rows, several trees are walked at once
        for first_tree in range(0, len(roots), together):
            trees = range(first_tree, min(first_tree + together, len(roots)))
            w = 0
            active = 0
            for t in trees:
                for i in range(len(rows)):
                    at[w] = roots[t]
                    row_of[w] = i
                    walking[active] = w
                    w += 1
                    active += int(roots[t] < n_nodes)
            while active:
                still = np.uint64(0)
                for j in range(active):
                    walker = walking[j]
                    node = nodes[at[walker]]
                    value = np.float64(rows[row_of[walker], node.feature])
                    if node.n_codes:
                        left = in_categories(value, node.first_bit, np.float64(node.n_codes), bits)
                    else:
                        left = node.zero_left if value == 0 else goes_left(value, node.threshold, node.nan_left)
                    at[walker] = child = node.children[np.uint64(left)]
                    walking[still] = walker
                    still += np.uint64(child < n_nodes)
                active = int(np.int64(still))
            for t in trees:
                reached = at[(t - first_tree) * len(rows) :]
                if len(scores):
                    out = scores[t % len(scores) if len(scores) > 1 else 0, start:]
                    for i in range(len(rows)):
                        out[i] += values[reached[i]]
                else:
                    for i in range(len(rows)):
                        leaves[start + i, t] = reached[i] - first_leaf[t]


@kernel
def walk(
    board: Array, parts: int, table: Array, scores: Array, leaves: Array, work: Array,
    nodes: Array, bits: Array, values: Array, roots: Array, first_leaf: Array,
) -> None:  # fmt: skip
    _walk(board, parts, (table, scores, leaves, work, nodes, bits, values, roots, first_leaf))


@in_parts
def _apply_masks(
    part: int, parts: int, codes: Array, scores: Array, all_work: Array,
    table: Array, offsets: Array, start_mask: Array, values: Array, classes: Array,
) -> None:  # fmt: skip
    first, end = share(codes.shape[1], part, parts)
    work = all_work[part]
    for start in range(first, end, len(work)):
        n = min(len(work), end - start)
        for i in range(n):
            possible = work[i]
            for w in range(len(start_mask)):
                possible[w] = start_mask[w]
        for f in range(len(codes)):  # a feature at a time, so that its masks stay in the cache
            column = codes[f, start:]
            masks = table[offsets[f] :]
            for i in range(n):
                possible = work[i]
                mask = masks[column[i]]
                for w in range(len(mask)):
                    possible[w] &= mask[w]
        for w in range(len(values)):
            out = scores[classes[w], start:]
            by_bit = values[w]
            for i in range(n):
                out[i] += by_bit[trailing_zeros(work[i, w])]


@kernel
def apply_masks(board: Array, parts: int, arguments: Any) -> None:
    _apply_masks(board, parts, arguments)
