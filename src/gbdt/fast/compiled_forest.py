"""Prediction with compiled twins of the walk and of the leaf masks."""

from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from gbdt.arrays import Array
from gbdt.fast import thresholds
from gbdt.fast.encoder import Encoder
from gbdt.fast.forest import TunedForest
from gbdt.fast.kernels.forest import NODE, WALKERS, apply_masks, walk
from gbdt.fast.runtime.choice import or_numpy, thread_count
from gbdt.fast.runtime.threads import TEAM
from gbdt.prediction.masks import Masks
from gbdt.tree import Tree

NO_SCORES = np.empty((0, 0))
NO_LEAVES = np.empty((0, 0), np.int32)


class CompiledForest(TunedForest):
    costs = thresholds.NUMBA_COSTS
    is_compiled = True

    def __init__(self, trees: Sequence[Tree], num_class: int) -> None:
        super().__init__(trees, num_class)
        self.plain_walks_left = 0
        self.encoders: WeakKeyDictionary[Masks, Encoder] = WeakKeyDictionary()

    @cached_property
    def packed(self) -> tuple[Array, ...]:
        nodes = self.nodes
        records = np.zeros(nodes.n_nodes, NODE)
        for name in NODE.fields or ():
            records[name] = getattr(nodes, name).reshape(-1, *NODE[name].shape)[: nodes.n_nodes]
        return records, nodes.bits, nodes.value, nodes.roots, nodes.first_leaf

    def walk(self, table: Array, scores: Array, leaves: Array, threads: int) -> None:
        parts = 1
        if len(table) > thresholds.ONE_THREAD_ROWS:
            parts = TEAM.parts(len(table) * len(self.trees), thread_count(threads))
        walk(TEAM.board, parts, table, scores, leaves, np.empty((parts, 3, WALKERS), np.uint32), *self.packed)

    @or_numpy(TunedForest)
    def add_walked(self, table: Array, scores: Array, threads: int) -> None:
        self.walk(table, scores, NO_LEAVES, threads)

    @or_numpy(TunedForest)
    def find_leaves(self, table: Array, leaves: Array, threads: int) -> None:
        self.walk(table, NO_SCORES, leaves, threads)

    @or_numpy(TunedForest)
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
