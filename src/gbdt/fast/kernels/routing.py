"""Twins of the loops that send rows to bins and to leaves: `Bins.encode`, `partition` and `add_tree`."""

from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.fast.runtime.compiler import kernel
from gbdt.fast.runtime.intrinsics import count_below
from gbdt.fast.runtime.threads import in_parts, share

ENCODE_ROWS = 128
ROUTE_ROWS = 4096


@in_parts
def _encode(part: int, parts: int, table: Array, codes: Array, edges: Array, features: Array, all_found: Array) -> None:
    """A search that narrows to a sixteenth at each level.

    A row of `features` is: the column, its row of `codes`, the codes of NaN and of 0, and where each level
    begins in `edges`, or -1.
    """
    first, end = share(len(table), part, parts)
    found = all_found[part]
    for start in range(first, end, ENCODE_ROWS):
        for feature in features:
            column = table[start : min(start + ENCODE_ROWS, end), feature[0]]
            out = codes[feature[1], start:]
            nan_code = feature[2]
            zero_code = feature[3]
            for i in range(len(column)):
                found[i] = 0
            for level in feature[4:]:
                for i in range(len(column) if level >= 0 else 0):
                    found[i] = 16 * found[i] + count_below(edges, level + 16 * found[i], column[i])
            for i in range(len(column)):
                code = zero_code if column[i] == 0 else found[i]
                out[i] = nan_code if column[i] != column[i] else code


@kernel
def encode(board: Array, parts: int, arguments: Any) -> None:
    _encode(board, parts, arguments)


@in_parts
def _separate(part: int, parts: int, rows: Array, goes_left: Array, column: Array, spare: Array, lefts: Array) -> None:
    """Write a part's left rows forwards and its right rows backwards into its range of `spare`, without a branch."""
    start, end = share(len(rows), part, parts)
    mine = rows[start:end]
    out = spare[start:end]
    left = np.uint64(0)
    for i in range(len(mine)):
        row = mine[i]
        is_left = np.uint64(goes_left[column[row]])
        out[left + (np.uint64(len(mine) - 1 - i) & (is_left - np.uint64(1)))] = row
        left += is_left
    lefts[8 * part] = left


@in_parts
def _gather(part: int, parts: int, rows: Array, goes_left: Array, column: Array, spare: Array, lefts: Array) -> None:
    start, end = share(len(rows), part, parts)
    before = total = 0
    for other in range(parts):
        total += lefts[8 * other]
        if other < part:
            before += lefts[8 * other]
    source = spare[start:end]
    target = rows[before:]
    for i in range(lefts[8 * part]):
        target[i] = source[i]
    target = rows[total + start - before :]
    for i in range(len(source) - lefts[8 * part]):
        target[i] = source[np.uint64(len(source) - 1 - i)]


@kernel
def partition(
    board: Array, parts: int, rows: Array, goes_left: Array, column: Array, spare: Array, lefts: Array
) -> int:
    arguments = rows, goes_left, column, spare, lefts
    _separate(board, parts, arguments)
    _gather(board, parts, arguments)
    n_left = 0
    for part in range(parts):
        n_left += lefts[8 * part]
    return n_left


@kernel
def add(scores: Array, rows: Array, sizes: Array, values: Array) -> None:
    """`rows` has the rows of each leaf in turn."""
    start = 0
    for leaf in range(len(sizes)):
        own = rows[start : start + sizes[leaf]]
        value = values[leaf]
        for i in range(len(own)):
            scores[own[i]] += value
        start += sizes[leaf]


@in_parts
def _route(
    part: int, parts: int, scores: Array, values: Array, codes: Array, splits: Array, tables: Array, all_leaves: Array
) -> None:  # fmt: skip
    """Split k moves some rows of one leaf to leaf k + 1. Applied to every row, that is a few vector operations.

    A row of `splits` is: leaf, column, its first entry in `tables`, how often its table changes its
    answer, and the last code before each of the first three changes.
    """
    first, end = share(len(scores), part, parts)
    code = codes.dtype.type
    for start in range(first, end, ROUTE_ROWS):
        leaves = all_leaves[part, : min(ROUTE_ROWS, end - start)]
        for i in range(len(leaves)):
            leaves[i] = 0
        for k in range(len(splits)):
            old = np.uint8(splits[k, 0])
            new = np.uint8(k + 1)
            column = codes[splits[k, 1], start:]
            goes_left = tables[splits[k, 2] :]
            if splits[k, 3] <= 3:
                a = code(splits[k, 4])
                b = code(splits[k, 5])
                c = code(splits[k, 6])
                left = goes_left[0]
                for i in range(len(leaves)):
                    stays = left ^ (column[i] > a) ^ (column[i] > b) ^ (column[i] > c)
                    leaves[i] = leaves[i] if stays | (leaves[i] != old) else new
            else:
                for i in range(len(leaves)):
                    leaves[i] += np.uint8(new - old) * (~goes_left[column[i]] & (leaves[i] == old))
        out = scores[start:]
        for i in range(len(leaves)):
            out[i] += values[leaves[i]]


@kernel
def route(board: Array, parts: int, arguments: Any) -> None:
    splits = arguments[3]
    tables = arguments[4]
    for k in range(len(splits)):
        end = splits[k + 1, 2] if k + 1 < len(splits) else len(tables)
        splits[k, 3] = 0
        splits[k, 4:7] = -1  # which casts to the highest code
        for at in range(splits[k, 2], end - 1):
            if tables[at] != tables[at + 1] and splits[k, 3] <= 3:
                splits[k, 4 + splits[k, 3]] = at - splits[k, 2]
                splits[k, 3] += 1
    _route(board, parts, arguments)
