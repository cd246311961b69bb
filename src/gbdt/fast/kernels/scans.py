"""Twins of the running totals and the `argmax`, for thresholds and for categories.

`node` is the node's (G, H, count). `limits` is None without constraints, and Numba then leaves their code out.
"""

from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.fast.kernels.rules import KernelParams
from gbdt.fast.runtime.compiler import helper, kernel
from gbdt.fast.runtime.intrinsics import larger, start_sweep, sweep_bin
from gbdt.fast.runtime.threads import in_parts
from gbdt.histogram import Sums
from gbdt.split import children_score, is_legal, is_legal_split, leaf_score
from gbdt.techniques.categorical import Runs, is_common, run_from_both_ends, run_length, sort_key
from gbdt.techniques.constraints import constrained_score

STRIDE = 32  # slots between two looks at whether a sweep may stop
BATCH = 200  # candidates scored at a time


@helper
def _params(v: Array) -> Any:
    return KernelParams(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8])


@helper(forceinline=True)
def _score(side: Sums, node: Any, params: Any, limits: Any, direction: float) -> float:
    """Of a side and the rest of the node together, or -inf if the two are not legal."""
    rest = Sums(node[0] - side.G, node[1] - side.H, node[2] - side.count)
    legal = is_legal_split(side, rest, params)
    if limits is None:
        score = children_score(side, rest, params)
    else:
        score, in_order = constrained_score(side, rest, direction, limits, params)
        legal &= in_order
    limit = np.inf if legal else -np.inf
    return score if score < limit else limit  # choosing by `legal` makes a branch, and the loop is then not vectorised


@helper
def _gains(totals: Array, gains: Array, node: Any, parent: float, params: Any, limits: Any, directions: Array) -> float:
    """Fill `gains` from `totals`, whose four lanes are G, H, count and position, and return the highest."""
    top = -np.inf
    for i in range(len(gains)):
        direction = 0.0 if limits is None else directions[np.uint32(totals[4 * i + 3])]
        side = Sums(totals[4 * i], totals[4 * i + 1], totals[4 * i + 2])
        gain = _score(side, node, params, limits, direction) - parent
        gains[i] = gain
        top = larger(top, gain)
    return top


@helper
def _keep(top: float, totals: Array, gains: Array, best: Array) -> None:
    """best = (G, H, count, position, gain) of the first candidate with the top gain."""
    for i in range(len(gains)):
        if gains[i] == top:
            for lane in range(4):
                best[lane] = totals[4 * i + lane]
            best[4] = top
            return


@in_parts
def _scan(
    part: int, parts: int, histogram: Array, node: Any, limits: Any, offered: Array, parent: float,
    param_values: Array, slots: Array, sweeps: Array, directions: Array, all_work: Array,
) -> None:  # fmt: skip
    """A part takes the sweeps that begin in its share of the positions. Their totals are scored in batches.

    A row of `sweeps` is: first position, end, feature, and the feature's fullest slot. One side of any split
    lacks that slot, so if the rows outside it are too few for a leaf, the sweep has no legal candidate.
    """
    params = _params(param_values)
    room = (all_work.shape[1] - 8) // 5
    best = all_work[part]
    totals = all_work[part, 8:]
    gains = all_work[part, 8 + 4 * room :]
    low = len(slots) * part // parts
    high = len(slots) * (part + 1) // parts
    best[4] = -np.inf
    n = 0
    for s in range(len(sweeps)):
        is_mine = low <= sweeps[s, 0] < high and offered[sweeps[s, 2]]
        if is_mine and is_legal(Sums(0.0, np.inf, node[2] - histogram[4 * sweeps[s, 3] + 2]), params):
            first = n
            running = start_sweep(sweeps[s, 0] - 1)
            order = slots[sweeps[s, 0] : sweeps[s, 1]]
            for start in range(0, len(order), STRIDE):
                some = order[start : start + STRIDE]
                for i in range(len(some)):
                    running = sweep_bin(running, histogram, some[i], totals, n)
                    # An empty bin repeats the last candidate, so the next overwrites it. A branch would be slower.
                    n += int(histogram[np.uint64(some[i]) * np.uint64(4) + np.uint64(2)] > 0)
                if n > first and not is_legal(Sums(0.0, np.inf, node[2] - totals[4 * n - 2]), params):
                    break  # the rows that are left are too few for a leaf
        if n >= BATCH or s == len(sweeps) - 1:
            top = _gains(totals, gains[:n], node, parent, params, limits, directions)
            if top > best[4]:
                _keep(top, totals, gains[:n], best)
            n = 0


@kernel
def scan(
    board: Array, parts: int, parent: float, histogram: Array, G: float, H: float, count: float, limits: Any,
    offered: Array, param_values: Array, slots: Array, sweeps: Array, directions: Array, best: Array,
) -> Any:  # fmt: skip
    node = G, H, count
    if limits is None:
        parent = leaf_score(G, H, _params(param_values))
    _scan(board, parts, (histogram, node, limits, offered, parent, param_values, slots, sweeps, directions, best))
    top = 0
    for part in range(1, parts):
        if best[part, 4] > best[top, 4]:
            top = part
    return best[top, 4], int(best[top, 3]), best[top, 0], best[top, 1], int(best[top, 2])


@helper
def _lowest(keys: Array, bins: Array, sign: int, out: Array, length: int) -> None:
    """The first `length` of `bins` in a stable sort by key (sign 1), or the last from the end (sign -1)."""
    for step in range(len(bins)):
        bin = bins[step if sign > 0 else len(bins) - 1 - step]
        at = min(step, length)
        while at > 0 and sign * keys[bin] < sign * keys[out[at - 1]]:
            out[at] = out[at - 1]
            at -= 1
        out[at] = bin


@helper
def _runs(histogram: Any, total: Any, params: Any, keys: Array, lists: Array, out: Any) -> int:
    """The candidates of a sorted feature."""
    n = 0
    common = lists[1]
    for bin in range(len(histogram.G)):
        if is_common(histogram.count[bin], params):
            keys[bin] = sort_key(histogram.G[bin], histogram.H[bin], params)
            common[n] = bin
            n += 1
    length = run_length(n, params)
    _lowest(keys, common[:n], 1, lists[2], length)
    _lowest(keys, common[:n], -1, lists[3], length)
    return run_from_both_ends(histogram, lists[2, :length], lists[3, :length], total, params, out, 0)


@kernel
def scan_categories(
    lanes: Array, G: float, H: float, count: float, limits: Any, offered: Array, param_values: Array, features: Array,
    work: Array, lists: Array, legal: Array,
) -> Any:  # fmt: skip
    """A row of `features` is: feature, first slot, categories, is it sorted. The best left side ends up in lists[0]."""
    node = G, H, count
    runs = Runs(lists[4], work[0], work[1], work[2], legal)
    top = -np.inf
    best = Sums(0.0, 0.0, 0.0)
    best_feature = 0
    n_chosen = 0
    for f in range(len(features)):
        if not offered[features[f, 0]]:
            continue
        own = lanes[4 * features[f, 1] : 4 * (features[f, 1] + features[f, 2])]
        histogram = Sums(own[::4], own[1::4], own[2::4])
        is_sorted = features[f, 3]
        params = _params(param_values[is_sorted])
        n = _runs(histogram, Sums(G, H, count), params, work[3], lists, runs) if is_sorted else 0
        for i in range(n if is_sorted else features[f, 2]):
            if not is_sorted:
                left = Sums(histogram.G[i], histogram.H[i], histogram.count[i])
            elif runs.legal[i]:
                left = Sums(runs.G[i], runs.H[i], runs.count[i])
            else:
                continue
            score = _score(left, node, params, limits, 0.0)
            if score > top:
                top = score
                best = left
                best_feature = features[f, 0]
                n_chosen = i % (n // 2) + 1 if is_sorted else 1
                for j in range(n_chosen):
                    lists[0, j] = runs.bin[i - j] if is_sorted else i
    return top, best_feature, n_chosen, best.G, best.H, int(best.count)
