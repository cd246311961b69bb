"""Twins of `exact_pairs`, `build_histogram` and subtraction. A histogram is (slots, 4): G, H, count, unused."""

from functools import partial
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.fast.compiler import helper, kernel
from gbdt.fast.intrinsics import add_to_bin, prefetch
from gbdt.fast.threads import in_parts, share
from gbdt.histogram import round_to_grid

AHEAD = 16  # rows between a prefetch and its use
GROUP_SLOTS = 12_288  # the slots filled in one pass over the rows: 384 KiB, well inside a core's L2 cache


@partial(in_parts, fastmath={"reassoc"})  # `grid_step` does not depend on the order of this sum
def _magnitudes(part: int, parts: int, gradients: Array, hessians: Array, totals: Array) -> None:
    start, end = share(len(gradients), part, parts)
    g, h, G, H = gradients[start:end], hessians[start:end], 0.0, 0.0
    for i in range(len(g)):
        G += abs(g[i])
        H += abs(h[i])
    totals[part] = complex(G, H)


@kernel
def magnitudes(board: Array, parts: int, *arguments: Any) -> None:
    _magnitudes(board, parts, arguments)


@partial(in_parts, fastmath={"reassoc"})  # these sums are exact in any order
def _round_pairs(
    part: int, parts: int, gradients: Array, hessians: Array, g_step: float, h_step: float,
    rows: Array, pairs: Array, totals: Array,
) -> None:  # fmt: skip
    start, end = share(len(rows), part, parts)
    gs, hs, rows, G, H = gradients[start:end], hessians[start:end], rows[start:end], 0.0, 0.0
    if 2 * len(gradients) == len(pairs):  # every row, in order: a loop that the compiler can vectorise
        out = pairs[2 * start : 2 * end]
        for i in range(len(rows)):
            g, h = round_to_grid(gs[i], g_step), round_to_grid(hs[i], h_step)
            out[2 * i], out[2 * i + 1], rows[i], G, H = g, h, start + i, G + g, H + h
    else:
        for i in range(len(rows)):
            g, h = round_to_grid(gs[i], g_step), round_to_grid(hs[i], h_step)
            pairs[2 * rows[i]], pairs[2 * rows[i] + 1], G, H = g, h, G + g, H + h
    totals[part] = complex(G, H)


@kernel
def round_pairs(board: Array, parts: int, *arguments: Any) -> None:
    _round_pairs(board, parts, arguments)


@helper
def _add_columns(
    out: Array, pairs: Array, rows: Array, codes: Array, starts: Array, first: int, end: int
) -> None:
    """out[starts[c] + codes[row, c]] += the row's (g, h, 1), for the columns c from `first` to `end`."""
    starts, width, last = starts[first:end], codes.shape[1], len(rows) - 1
    for i in range(len(rows)):
        coming = np.int64(rows[np.uint64(min(i + AHEAD, last))])
        prefetch(pairs, 2 * coming)
        prefetch(codes, coming * width + first)
        prefetch(codes, coming * width + end - 1)
        row = np.uint64(rows[i])
        g, h = pairs[row + row], pairs[row + row + np.uint64(1)]
        for c in range(len(starts)):
            add_to_bin(out, starts[c] + codes[row, np.uint64(first + c)], g, h)


@helper
def _clear(out: Array, first: int, end: int) -> None:
    values = out[4 * first : 4 * end]
    for i in range(len(values)):
        values[i] = 0.0


@in_parts
def _accumulate(
    part: int, parts: int, out: Array, spare: Array, by_rows: bool, pairs: Array, rows: Array,
    codes: Array, starts: Array, bounds: Array, listed: Array,
) -> None:  # fmt: skip
    """A part takes some rows and fills a histogram of its own, or takes some columns and fills their slots."""
    first, end, last = 0, codes.shape[1], True
    if by_rows:
        low, high = share(len(rows), part, parts)
        rows = rows[low:high]
        if part:
            out = spare[(part - 1) * len(out) : part * len(out)]
    else:
        first, end = share(codes.shape[1], part, parts)
        last = part == parts - 1
    while first < end:
        stop = first + 1
        while stop < end and starts[stop + 1] - starts[first] <= GROUP_SLOTS:
            stop += 1
        _clear(out, starts[first], starts[stop])
        _add_columns(out, pairs, rows, codes, starts, first, stop)
        first = stop
    if last and 4 * starts[-1] < len(out):
        _clear(out, starts[-1], len(out) // 4)
        for i in range(len(rows)):
            prefetch(bounds, rows[min(i + AHEAD, len(rows) - 1)])
            prefetch(pairs, 2 * rows[min(i + AHEAD, len(rows) - 1)])
            prefetch(listed, bounds[rows[min(i + AHEAD // 2, len(rows) - 1)]])
            row = rows[i]
            g, h, slots = pairs[2 * row], pairs[2 * row + 1], listed[bounds[row] : bounds[row + 1]]
            for j in range(len(slots)):
                add_to_bin(out, slots[j], g, h)


@in_parts
def _combine(part: int, parts: int, out: Array, others: Array, sign: float) -> None:
    start, end = share(len(out) // 4, part, parts)
    mine = out[4 * start : 4 * end]
    for offset in range(0, len(others), len(out)):
        theirs = others[offset + 4 * start : offset + 4 * end]
        for i in range(len(mine)):
            mine[i] += sign * theirs[i]


@kernel
def accumulate(board: Array, parts: int, *arguments: Any) -> None:
    _accumulate(board, parts, arguments)


@kernel
def combine(board: Array, parts: int, *arguments: Any) -> None:
    """out += sign × each of the histograms in `others`."""
    _combine(board, parts, arguments)


@kernel
def fill_defaults(out: Array, starts: Array, defaults: Array, G: float, H: float, count: float) -> None:
    """Give each sparse feature's default bin what its other bins leave of the totals."""
    for f in range(len(defaults)):
        g, h, n, at = G, H, count, 4 * defaults[f]
        out[at] = out[at + 1] = out[at + 2] = 0.0
        values = out[4 * starts[f] : 4 * starts[f + 1]]
        for i in range(len(values) // 4):
            g, h, n = g - values[4 * i], h - values[4 * i + 1], n - values[4 * i + 2]
        out[at], out[at + 1], out[at + 2] = g, h, n
