"""Twins of `sweep` and `Candidates.best`, for the numeric and the categorical scans.

Running totals go to the rows G, H, count and position of a scratch array, and are scored from there
in a loop that the compiler vectorises. `node` is (G, H, count). `limits` is None without constraints,
and Numba then leaves their code out.
"""

from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.fast.compiler import Rule, helper, kernel
from gbdt.fast.threads import in_parts
from gbdt.split import is_legal, leaf_score
from gbdt.techniques.categorical import is_common, scan_length, sort_key, space_out
from gbdt.techniques.constraints import constrained_score

BATCH = 512  # candidates scored at a time


@helper
def _rule(values: Array) -> Any:
    return Rule(
        values[0], values[1], values[2], values[3], values[4], values[5], values[6], values[7], values[8]
    )


@helper
def _score(work: Array, n: int, node: Any, rule: Any, limits: Any, directions: Array, to_beat: float) -> int:
    """Write n candidates' scores, -inf if not legal, to the last row of `work`. Count those above `to_beat`."""
    Gs, Hs, counts, positions, scores, better = work[0], work[1], work[2], work[3], work[4], 0
    for i in range(n):
        G, H, count = Gs[i], Hs[i], counts[i]
        rest = node[0] - G, node[1] - H, node[2] - count
        legal = is_legal(H, count, rule) & is_legal(rest[1], rest[2], rule) & (rest[2] > 0)
        if limits is None:
            score = leaf_score(G, H, rule) + leaf_score(rest[0], rest[1], rule)
        else:
            direction = directions[np.uint32(positions[i])] if len(directions) else 0.0
            score, in_order = constrained_score((G, H, count), rest, direction, limits, rule)
            legal &= in_order
        score = score if legal else -np.inf
        scores[i] = score
        better += score > to_beat
    return better


@helper
def _keep_best(work: Array, n: int, best: Array) -> None:
    """best = (score, position, G, H, count) of the first candidate with a higher score than it has."""
    scores, top, at = work[4], best[0], -1
    for i in range(n):
        if scores[i] > top:
            top, at = scores[i], i
    if at >= 0:
        best[0], best[1], best[2], best[3], best[4] = top, work[3, at], work[0, at], work[1, at], work[2, at]


@in_parts
def _scan(
    part: int, parts: int, histogram: Array, node: Any, limits: Any, offered: Array, rule_values: Array,
    slots: Array, scans: Array, directions: Array, all_work: Array, all_best: Array,
) -> None:  # fmt: skip
    """A row of `scans` is: first position, end, feature. A part takes the scans that begin in its share."""
    rule, work, best = _rule(rule_values), all_work[part], all_best[part]
    Gs, Hs, counts, positions = work[0], work[1], work[2], work[3]
    low, high, n, best[0] = (
        len(slots) * part // parts,
        len(slots) * (part + 1) // parts,
        np.uint64(0),
        -np.inf,
    )
    for s in range(len(scans)):
        if low <= scans[s, 0] < high and offered[scans[s, 2]]:
            G, H, count, position, mine = 0.0, 0.0, 0.0, float(scans[s, 0]), slots[scans[s, 0] : scans[s, 1]]
            for i in range(len(mine)):
                at = np.uint64(mine[i]) * np.uint64(4)
                rows = histogram[at + np.uint64(2)]
                G, H, count = G + histogram[at], H + histogram[at + np.uint64(1)], count + rows
                Gs[n], Hs[n], counts[n], positions[n] = G, H, count, position
                position += 1
                n += np.uint64(rows > 0)
        if n >= BATCH or s == len(scans) - 1:
            if _score(work, np.int64(n), node, rule, limits, directions, best[0]):
                _keep_best(work, np.int64(n), best)
            n = np.uint64(0)


@kernel
def scan(board: Array, parts: int, *arguments: Any) -> Any:
    _scan(board, parts, arguments)
    best, top = arguments[-1], 0
    for part in range(1, parts):
        if best[part, 0] > best[top, 0]:
            top = part
    return best[top, 0], int(best[top, 1]), best[top, 2], best[top, 3], int(best[top, 4])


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
    work: Array, best: Array, lists: Array, keys: Array, legal: Array,
) -> Any:  # fmt: skip
    """A row of `features` is: feature, first slot, end, is it sorted. The best left side ends up in lists[0]."""
    chosen, common, order, one_scan = lists[0], lists[1], lists[2], lists[3]
    best[0], best_feature, n_chosen = -np.inf, 0, 0
    for f in range(len(features)):
        feature, is_sorted, n = features[f, 0], features[f, 3], 0
        rule = _rule(rules[is_sorted])
        for slot in range(features[f, 1], features[f, 2] if offered[feature] else 0):
            count = histogram[4 * slot + 2]
            if is_common(count, rule) if is_sorted else count > 0:
                common[n], order[n], keys[n] = (
                    slot,
                    n,
                    sort_key(histogram[4 * slot], histogram[4 * slot + 1], rule),
                )
                n += 1
        length = int(scan_length(n, rule)) if is_sorted else n
        for direction in range(1 + is_sorted):
            if is_sorted:
                _lowest(keys, n, length, 1 - 2 * direction, order)
            for i in range(length):
                work[3, i] = i
                for lane in range(3):
                    before = work[lane, i - 1] if is_sorted and i else 0.0
                    work[lane, i] = before + histogram[4 * common[order[i]] + lane]
            _score(work, length, node, rule, limits, keys[:0], best[0])
            if is_sorted:
                for i in range(length):
                    legal[i] = work[4, i] > -np.inf
                space_out(legal[:length], one_scan, work[2], node[2], rule)
                for i in range(length):
                    work[4, i] = work[4, i] if legal[i] else -np.inf
            to_beat = best[0]
            _keep_best(work, length, best)
            if best[0] > to_beat:
                best_feature, n_chosen = feature, int(best[1]) + 1 if is_sorted else 1
                for i in range(n_chosen):
                    chosen[i] = common[order[int(best[1]) - i]]
    return best[0], best_feature, n_chosen, best[2], best[3], int(best[4])
