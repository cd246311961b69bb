"""Twin of `bin_data`, for bins that are known."""

from collections.abc import Sequence

import numpy as np

from gbdt import binning
from gbdt.arrays import Array, as_floats, blocks
from gbdt.binning import BinnedData, Bins
from gbdt.fast.kernels import routing
from gbdt.fast.runtime.choice import note_failure
from gbdt.fast.runtime.threads import TEAM
from gbdt.fine_print.edges import code_type
from gbdt.techniques.categorical import CategoryBins

HEADER = 4  # of a row of `Encoder.features`, before its levels


class Encoder:
    """`Bins.encode` for some columns of a table: codes[targets[j]] = bins[j].encode(table[:, features[j]])."""

    def __init__(self, bins: Sequence[Bins], features: Sequence[int], targets: Sequence[int]) -> None:
        depths = [-(-len(each.edges).bit_length() // 4) for each in bins]
        self.features = np.full((len(bins), HEADER + max(depths, default=0)), -1, np.int64)
        levels = [np.empty(0)]
        size = 0
        special = np.array([np.nan, 0.0])  # the two values that a kind of bins may read in its own way
        for row, each, feature, target, depth in zip(self.features, bins, features, targets, depths):
            row[:HEADER] = feature, target, *each.encode(special)
            for level, stride in enumerate(16**k for k in reversed(range(depth))):
                own = each.edges[stride - 1 :: stride]
                levels += [own, np.full(16 - len(own) % 16, np.inf)]
                row[HEADER + level] = size
                size += len(own) + len(levels[-1])
        self.edges = np.concatenate(levels)

    def __call__(self, table: Array, codes: Array, threads: int) -> None:
        parts = TEAM.parts(2 * len(table) * len(self.features), threads)
        found = np.empty((parts, routing.ENCODE_ROWS), np.int64)
        if table.dtype.kind == "f":
            routing.encode(TEAM.board, parts, (table, codes, self.edges, self.features, found))
            return
        for rows in blocks(len(table), 2**20 // table.shape[1]):
            piece = codes[:, rows].copy()  # contiguous, which is what the kernel is compiled for
            routing.encode(TEAM.board, parts, (as_floats(table[rows]), piece, self.edges, self.features, found))
            codes[:, rows] = piece


def bin_data(table: Array, bins: Sequence[Bins], threads: int, may_fall_back: bool) -> BinnedData:
    numeric = [f for f, each in enumerate(bins) if not isinstance(each, CategoryBins)]
    columns: Array = np.empty(table.shape[::-1], code_type(bins))
    try:
        Encoder([bins[f] for f in numeric], numeric, numeric)(table, columns, threads)
    except Exception as error:
        if not (may_fall_back and note_failure(error)):
            raise
        numeric = []
    if others := sorted(set(range(len(bins))) - set(numeric)):
        for rows in blocks(len(table), 8192):
            columns[others, rows] = binning.bin_data(table[rows, others], bins=[bins[f] for f in others]).codes.T
    return BinnedData(bins, columns.T)
