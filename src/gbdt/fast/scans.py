"""Twins of `sweep` and `Candidates.best`, for the numeric and the categorical scans.

Running totals go to a scratch array, as four lanes (G, H, count, position), and are scored from there
in a loop that the compiler vectorises. `node` is (G, H, count). `limits` is None without constraints,
and Numba then leaves their code out.
"""

from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.fast.compiler import Rule, helper, kernel
from gbdt.fast.intrinsics import larger, start_sweep, sweep_bin
from gbdt.fast.threads import in_parts
from gbdt.split import is_legal, leaf_score
from gbdt.techniques.categorical import is_common, scan_length, sort_key, space_out
from gbdt.techniques.constraints import constrained_score

BATCH = 200  # candidates scored at a time


@helper
def _rule(values: Array) -> Any:
    return Rule(values[0], values[1], values[2], values[3], values[4], values[5], values[6], values[7], values[8])


@helper
def _score(totals: Array, scores: Array, node: Any, rule: Any, limits: Any, directions: Array) -> float:
    """Fill `scores`, with -inf for a candidate that is not legal, and return the highest."""
    top = -np.inf
    for i in range(len(scores)):
        G, H, count, position = totals[4 * i], totals[4 * i + 1], totals[4 * i + 2], totals[4 * i + 3]
        rest = node[0] - G, node[1] - H, node[2] - count
        legal = is_legal(H, count, rule) & is_legal(rest[1], rest[2], rule)
        if limits is None:
            score = leaf_score(G, H, rule) + leaf_score(rest[0], rest[1], rule)
        else:
            direction = directions[np.uint32(position)] if len(directions) else 0.0
            score, in_order = constrained_score((G, H, count), rest, direction, limits, rule)
            legal &= in_order
        scores[i] = score = score if legal else -np.inf
        top = larger(top, score)
    return top


@helper
def _keep(top: float, totals: Array, scores: Array, best: Array) -> None:
    """best = (G, H, count, position, score) of the first candidate with the top score."""
    for i in range(len(scores)):
        if scores[i] == top:
            best[0], best[1], best[2], best[3], best[4] = (
                totals[4 * i],
                totals[4 * i + 1],
                totals[4 * i + 2],
                totals[4 * i + 3],
                top,
            )
            return


@in_parts
def _scan(
    part: int, parts: int, histogram: Array, node: Any, limits: Any, offered: Array, rule_values: Array,
    slots: Array, scans: Array, directions: Array, all_work: Array,
) -> None:  # fmt: skip
    """A part takes the scans that begin in its share of the positions.

    A row of `scans` is: first position, end, feature, and the feature's fullest slot. One side of any split
    lacks that slot, so if the rows outside it are too few for a leaf, the scan has no legal candidate.
    """
    rule, room = _rule(rule_values), (all_work.shape[1] - 8) // 5
    best, totals, scores = all_work[part], all_work[part, 8:], all_work[part, 8 + 4 * room :]
    low, high, n, best[4] = len(slots) * part // parts, len(slots) * (part + 1) // parts, 0, -np.inf
    for s in range(len(scans)):
        mine = low <= scans[s, 0] < high and offered[scans[s, 2]]
        if mine and is_legal(np.inf, node[2] - histogram[4 * scans[s, 3] + 2], rule):
            running, order = start_sweep(scans[s, 0] - 1), slots[scans[s, 0] : scans[s, 1]]
            for i in range(len(order)):
                running = sweep_bin(running, histogram, order[i], totals, n)
                n += histogram[np.uint64(order[i]) * np.uint64(4) + np.uint64(2)] > 0  # else it is overwritten
        if n >= BATCH or s == len(scans) - 1:
            top = _score(totals, scores[:n], node, rule, limits, directions)
            if top > best[4]:
                _keep(top, totals, scores[:n], best)
            n = 0


@kernel
def scan(board: Array, parts: int, arguments: Any) -> Any:
    _scan(board, parts, arguments)
    best, top = arguments[-1], 0
    for part in range(1, parts):
        if best[part, 4] > best[top, 4]:
            top = part
    return best[top, 4], int(best[top, 3]), best[top, 0], best[top, 1], int(best[top, 2])


@helper
def _lowest(keys: Array, n: int, length: int, sign: int, order: Array) -> None:
    """The first `length` of a stable sort of keys[:n] (sign 1), or its last from the end (sign -1)."""
    for step in range(n):
        i, at = step if sign > 0 else n - 1 - step, min(step, length)
        while at > 0 and sign * keys[i] < sign * keys[order[at - 1]]:
            order[at] = order[at - 1]
            at -= 1
        order[at] = i


@kernel
def scan_categories(
    histogram: Array, node: Any, limits: Any, offered: Array, rules: Array, features: Array,
    work: Array, lists: Array, legal: Array,
) -> Any:  # fmt: skip
    """A row of `features` is: feature, first slot, end, is it sorted. The best left side ends up in lists[0]."""
    chosen, common, order, one_scan = lists[0], lists[1], lists[2], lists[3]
    best, keys, counts, totals = work[0], work[1], work[2], work[4]
    best[4], best_feature, n_chosen = -np.inf, 0, 0
    for f in range(len(features)):
        feature, is_sorted, n = features[f, 0], features[f, 3], 0
        rule = _rule(rules[is_sorted])
        for slot in range(features[f, 1], features[f, 2] if offered[feature] else 0):
            count = histogram[4 * slot + 2]
            if is_common(count, rule) if is_sorted else count > 0:
                common[n], order[n], keys[n] = slot, n, sort_key(histogram[4 * slot], histogram[4 * slot + 1], rule)
                n += 1
        scores = work[3, : int(scan_length(n, rule)) if is_sorted else n]
        for direction in range(1 + is_sorted):
            if is_sorted:
                _lowest(keys, n, len(scores), 1 - 2 * direction, order)
            running = start_sweep(-1)
            for i in range(len(scores)):
                running = sweep_bin(
                    running if is_sorted else start_sweep(i - 1), histogram, common[order[i]], totals, i
                )
            top = _score(totals, scores, node, rule, limits, keys[:0])
            if is_sorted and top > best[4]:
                for i in range(len(scores)):
                    legal[i], counts[i] = scores[i] > -np.inf, totals[4 * i + 2]
                space_out(legal[: len(scores)], one_scan, counts, node[2], rule)
                top = -np.inf
                for i in range(len(scores)):
                    scores[i] = scores[i] if legal[i] else -np.inf
                    top = larger(top, scores[i])
            if top > best[4]:
                _keep(top, totals, scores, best)
                best_feature, n_chosen = feature, int(best[3]) + 1 if is_sorted else 1
                for i in range(n_chosen):
                    chosen[i] = common[order[int(best[3]) - i]]
    return best[4], best_feature, n_chosen, best[0], best[1], int(best[2])
