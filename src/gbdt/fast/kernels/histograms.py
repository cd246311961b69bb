"""Twins of `make_exact`, `build_histogram` and subtraction. A histogram is (slots, 4): G, H, count, unused."""

from functools import partial
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.fast.runtime.compiler import helper, kernel
from gbdt.fast.runtime.intrinsics import add_to_bin, add_to_four_bins, prefetch
from gbdt.fast.runtime.threads import in_parts, share
from gbdt.fine_print.grid import round_to_grid

AHEAD = 16  # rows between a prefetch and its use
GROUP_COLUMNS = 64  # the most columns in one pass, so that two prefetches cover a row
GROUP_SLOTS = 12_288  # the slots filled in one pass over the rows: 384 KiB, well inside a core's L2 cache


@partial(in_parts, fastmath={"reassoc"})  # `grid_step` does not depend on the order of this sum
def _magnitudes(part: int, parts: int, gradients: Array, hessians: Array, totals: Array) -> None:
    start, end = share(len(gradients), part, parts)
    g = gradients[start:end]
    h = hessians[start:end]
    G = 0.0
    H = 0.0
    for i in range(len(g)):
        G += abs(g[i])
        H += abs(h[i])
    totals[0, part] = G
    totals[1, part] = H


@kernel
def magnitudes(board: Array, parts: int, arguments: Any) -> None:
    _magnitudes(board, parts, arguments)


@partial(in_parts, fastmath={"reassoc"})  # these sums are exact in any order
def _round_pairs(
    part: int, parts: int, gradients: Array, hessians: Array, g_step: float, h_step: float,
    rows: Array, pairs: Array, totals: Array,
) -> None:  # fmt: skip
    start, end = share(len(rows), part, parts)
    gs = gradients[start:end]
    hs = hessians[start:end]
    rows = rows[start:end]
    G = 0.0
    H = 0.0
    if 2 * len(gradients) == len(pairs):  # every row, in order: a loop that the compiler can vectorise
        out = pairs[2 * start : 2 * end]
        for i in range(len(rows)):
            g = round_to_grid(gs[i], g_step)
            h = round_to_grid(hs[i], h_step)
            out[2 * i] = g
            out[2 * i + 1] = h
            rows[i] = start + i
            G += g
            H += h
    else:
        for i in range(len(rows)):
            g = round_to_grid(gs[i], g_step)
            h = round_to_grid(hs[i], h_step)
            pairs[2 * rows[i]] = g
            pairs[2 * rows[i] + 1] = h
            G += g
            H += h
    totals[0, part] = G
    totals[1, part] = H


@kernel
def round_pairs(board: Array, parts: int, arguments: Any) -> None:
    _round_pairs(board, parts, arguments)


@helper
def _add_columns(addresses: Array, pairs: Array, rows: Array, codes: Array, first: int, end: int) -> None:
    """Add each row to its bin of the columns from `first` to `end`, whose bins begin at `addresses`."""
    width = codes.shape[1]
    last = len(rows) - 1
    fours = first + (end - first) // 4 * 4
    for i in range(len(rows)):
        coming = np.int64(rows[np.uint64(min(i + AHEAD, last))])
        prefetch(pairs, 2 * coming)
        prefetch(codes, coming * width + first)
        prefetch(codes, coming * width + end - 1)
        row = np.uint64(rows[i])
        g = pairs[row + row]
        h = pairs[row + row + np.uint64(1)]
        c = first
        while c < fours:
            add_to_four_bins(addresses, c, codes, np.int64(row) * width + c, g, h)
            c += 4
        while c < end:
            add_to_bin(addresses[np.uint64(c)], codes[row, np.uint64(c)], g, h)
            c += 1


@helper
def _clear(out: Array, first: int, end: int) -> None:
    values = out[4 * first : 4 * end]
    for i in range(len(values)):
        values[i] = 0.0


@in_parts
def _accumulate(
    part: int, parts: int, out: Array, by_rows: bool, pairs: Array, rows: Array,
    spare: Array, all_addresses: Array, codes: Array, spans: Array, bounds: Array, listed: Array,
) -> None:  # fmt: skip
    """A part takes some rows and fills a histogram of its own, or takes some columns and fills their slots.

    `spans` has the first slot and the end of each column, and then of the listed cells.
    """
    first = 0
    end = codes.shape[1]
    last = True
    addresses = all_addresses[part]
    if by_rows:
        low, high = share(len(rows), part, parts)
        rows = rows[low:high]
        if part:
            out = spare[(part - 1) * len(out) : part * len(out)]
    else:
        first, end = share(codes.shape[1], part, parts)
        last = part == parts - 1
    address = np.int64(out.ctypes.data)
    while first < end:
        stop = first
        slots = 0
        while stop < end and stop - first < GROUP_COLUMNS and (slots < GROUP_SLOTS or (stop - first) % 4):
            _clear(out, spans[stop, 0], spans[stop, 1])
            addresses[stop] = address + 32 * spans[stop, 0]
            slots += spans[stop, 1] - spans[stop, 0]
            stop += 1
        _add_columns(addresses, pairs, rows, codes, first, stop)
        first = stop
    if last and spans[-1, 0] < spans[-1, 1]:
        _clear(out, spans[-1, 0], spans[-1, 1])
        for i in range(len(rows)):
            prefetch(bounds, rows[min(i + AHEAD, len(rows) - 1)])
            prefetch(pairs, 2 * rows[min(i + AHEAD, len(rows) - 1)])
            prefetch(listed, bounds[rows[min(i + AHEAD // 2, len(rows) - 1)]])
            row = rows[i]
            g = pairs[2 * row]
            h = pairs[2 * row + 1]
            cells = listed[bounds[row] : bounds[row + 1]]
            for j in range(len(cells)):
                add_to_bin(address, cells[j], g, h)


@in_parts
def _combine(part: int, parts: int, out: Array, others: Array, sign: float) -> None:
    start, end = share(len(out) // 4, part, parts)
    mine = out[4 * start : 4 * end]
    for offset in range(0, len(others), len(out)):
        theirs = others[offset + 4 * start : offset + 4 * end]
        for i in range(len(mine)):
            mine[i] += sign * theirs[i]


@kernel
def accumulate(
    board: Array, parts: int, out: Array, by_rows: bool, pairs: Array, rows: Array,
    spare: Array, addresses: Array, codes: Array, spans: Array, bounds: Array, listed: Array,
) -> None:  # fmt: skip
    _accumulate(board, parts, (out, by_rows, pairs, rows, spare, addresses, codes, spans, bounds, listed))


@kernel
def combine(board: Array, parts: int, out: Array, others: Array, sign: float) -> None:
    """out += sign × each of the histograms in `others`."""
    _combine(board, parts, (out, others, sign))


@kernel
def remove(out: Array, pairs: Array, rows: Array, codes: Array, spans: Array) -> None:
    """out -= the histogram of these rows, which have no listed cells."""
    for row in rows:
        for c in range(codes.shape[1]):
            at = np.uint64(4 * (spans[c, 0] + codes[row, c]))
            out[at] -= pairs[2 * row]
            out[at + np.uint64(1)] -= pairs[2 * row + 1]
            out[at + np.uint64(2)] -= 1.0


@in_parts
def _complete(
    part: int, parts: int, out: Array, G: float, H: float, count: float, folds: Array, implied: Array
) -> None:
    """Fill the bins that were not added up from rows.

    A row of `folds` is a joint slot and a slot that it is part of. A row of `implied` is a sparse feature's
    first slot, its end, and its default slot, which gets what the others leave of the totals.
    """
    first, end = share(len(implied), part, parts)
    folds = folds[: len(folds) if part == 0 else 0]
    implied = implied[first:end]
    for i in range(len(folds)):
        for lane in range(np.uint64(3)):
            out[np.uint64(4 * folds[i, 1]) + lane] = 0.0
    for i in range(len(folds)):
        source = np.uint64(4 * folds[i, 0])
        target = np.uint64(4 * folds[i, 1])
        for lane in range(np.uint64(3)):
            out[target + lane] += out[source + lane]
    for f in range(len(implied)):
        g = G
        h = H
        n = count
        at = 4 * implied[f, 2]
        out[at] = out[at + 1] = out[at + 2] = 0.0
        values = out[4 * implied[f, 0] : 4 * implied[f, 1]]
        for i in range(len(values) // 4):
            g = g - values[4 * i]
            h = h - values[4 * i + 1]
            n = n - values[4 * i + 2]
        out[at] = g
        out[at + 1] = h
        out[at + 2] = n


@kernel
def complete(board: Array, parts: int, arguments: Any) -> None:
    _complete(board, parts, arguments)
