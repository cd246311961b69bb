"""`gbdt.prediction.forest.Forest`, with compiled twins of the walk and of the leaf masks."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gbdt.arrays import Array
from gbdt.fast.choice import thread_count
from gbdt.fast.compiler import kernel
from gbdt.fast.engine import Encoder
from gbdt.fast.intrinsics import trailing_zeros
from gbdt.fast.threads import TEAM, in_parts, share
from gbdt.prediction.forest import Forest
from gbdt.prediction.masks import Masks
from gbdt.prediction.nodes import in_categories
from gbdt.tree import goes_left

WALKERS = 128  # walks made together, so that the processor always has a step that it can take
NODE = np.dtype(
    [("threshold", "f8"), ("feature", "u4"), ("n_codes", "u4"), ("children", "u4", 2), ("first_bit", "i8"),
     ("nan_left", "?"), ("zero_is_missing", "?")], align=True,
)  # fmt: skip
NO_SCORES, NO_LEAVES = np.empty((0, 0)), np.empty((0, 0), np.int32)


@in_parts
def _walk(
    part: int, parts: int, table: Array, scores: Array, leaves: Array, all_work: Array,
    nodes: Array, bits: Array, values: Array, roots: Array, first_leaf: Array,
) -> None:  # fmt: skip
    """Adds to `scores`, or fills `leaves`: whichever is not empty."""
    first, end = share(len(table), part, parts)
    at, walking, row_of, n_nodes = all_work[part, 0], all_work[part, 1], all_work[part, 2], len(nodes)
    for start in range(first, end, WALKERS):
        rows = table[start : min(start + WALKERS, end)]
        together = WALKERS // len(rows)  # with few rows, several trees are walked at once
        for first_tree in range(0, len(roots), together):
            trees, w, active = range(first_tree, min(first_tree + together, len(roots))), 0, 0
            for t in trees:
                for i in range(len(rows)):
                    at[w], row_of[w], walking[active] = roots[t], i, w
                    w, active = w + 1, active + (roots[t] < n_nodes)
            while active:
                still = np.uint64(0)
                for j in range(active):
                    walker = walking[j]
                    node = nodes[at[walker]]
                    value = np.float64(rows[row_of[walker], node.feature])
                    if node.n_codes:
                        left = in_categories(value, node.first_bit, np.float64(node.n_codes), bits)
                    else:
                        left = goes_left(value, node.threshold, node.nan_left, node.zero_is_missing)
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
def walk(board: Array, parts: int, arguments: Any) -> None:
    _walk(board, parts, arguments)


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
            column, masks = codes[f, start:], table[offsets[f] :]
            for i in range(n):
                possible, mask = work[i], masks[column[i]]
                for w in range(len(mask)):
                    possible[w] &= mask[w]
        for w in range(len(values)):
            out, by_bit = scores[classes[w], start:], values[w]
            for i in range(n):
                out[i] += by_bit[trailing_zeros(work[i, w])]


@kernel
def apply_masks(board: Array, parts: int, arguments: Any) -> None:
    _apply_masks(board, parts, arguments)


class FastForest(Forest):
    costs = (2.0, 4.0, 0.04, 0.8)

    @cached_property
    def packed(self) -> tuple[Array, ...]:
        nodes = self.nodes
        records = np.zeros(nodes.n_nodes, NODE)
        for name in NODE.fields or ():
            records[name] = getattr(nodes, name).reshape(-1, *NODE[name].shape)[: nodes.n_nodes]
        return records, nodes.bits, nodes.value, nodes.roots, nodes.first_leaf

    @cached_property
    def encoders(self) -> WeakKeyDictionary[Masks, Encoder]:
        return WeakKeyDictionary()

    def walk(self, table: Array, scores: Array, leaves: Array, threads: int) -> None:
        parts = TEAM.parts(len(table) * len(self.trees), thread_count(threads)) if len(table) > 8 else 1
        walk(TEAM.board, parts, (table, scores, leaves, np.empty((parts, 3, WALKERS), np.uint32), *self.packed))

    def add_walked(self, table: Array, scores: Array, threads: int) -> None:
        self.walk(table, scores, NO_LEAVES, threads)

    def find_leaves(self, table: Array, leaves: Array, threads: int) -> None:
        self.walk(table, NO_SCORES, leaves, threads)

    def add_masked(self, masks: Masks, table: Array, scores: Array, threads: int) -> None:
        if masks not in self.encoders:
            self.encoders[masks] = Encoder(masks.bins, masks.features.tolist(), range(len(masks.bins)))
        threads = thread_count(threads)
        codes = np.empty((len(masks.bins), len(table)), np.uint16 if len(masks.table) < 2**16 else np.uint32)
        self.encoders[masks](table, codes, threads)
        parts = TEAM.parts(len(table) * len(masks.values), threads)
        work = np.empty((parts, 48, len(masks.start)), np.uint32)
        apply_masks(
            TEAM.board,
            parts,
            (codes, scores, work, masks.table, masks.offsets, masks.start, masks.values, masks.classes),
        )
