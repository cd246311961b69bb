"""Do two trees divide the rows in the same way? Thresholds, and which side is called left, may differ."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.explain.words import Words, number
from gbdt.grower import Node
from gbdt.tree import Tree

TOLERANCE = 1e-6


class Mismatch(NamedTuple):
    """The first step at which a replay parts from the model; None if only leaf values differ."""

    step: int | None
    message: str
    is_tie: bool = False


def signature(rows: Array) -> int:
    """A number for a set of rows. That of a union is the sum, modulo 2^64."""
    mixed = (rows.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    return int((mixed ^ mixed >> np.uint64(29)).sum())


def divisions(tree: Tree, leaf_signatures: Sequence[int]) -> list[frozenset[int]]:
    """For each split, the signatures of its two sides."""
    of = {~leaf: each for leaf, each in enumerate(leaf_signatures)}
    for k in reversed(range(len(tree.feature))):
        of[k] = (of[tree.left[k]] + of[tree.right[k]]) % 2**64
    return [frozenset([of[left], of[right]]) for left, right in zip(tree.left.tolist(), tree.right.tolist())]


def describe(words: Words, tree: Tree, k: int | None) -> str:
    if k is None:
        return "no further split"
    question = words.question(int(tree.feature[k]), float(tree.threshold[k]), tree.categories.get(k))
    return f"{question} (gain {number(tree.gain[k], 6)})"


def first_mismatch(words: Words, grown: Tree, leaves: Sequence[Node], stored: Tree, reached: Array) -> Mismatch | None:
    """Compare a replayed tree with the model's. `reached` is the stored tree's leaf for every row."""
    rows = np.concatenate([leaf.rows for leaf in leaves])
    order = reached[rows].argsort(kind="stable")
    ends = reached[rows][order].searchsorted(np.arange(1, len(stored.leaf_value)))
    ours = divisions(grown, [signature(leaf.rows) for leaf in leaves])
    theirs = divisions(stored, [signature(each) for each in np.split(rows[order], ends)])
    if set(ours) != set(theirs):
        k, j = (
            next((i for i, each in enumerate(one) if each not in other), None)
            for one, other in [(ours, set(theirs)), (theirs, set(ours))]
        )
        gains = [0.0 if i is None else float(tree.gain[i]) for tree, i in [(grown, k), (stored, j)]]
        is_tie = bool(np.isclose(gains[0], gains[1], rtol=1e-5, atol=1e-9))  # a file keeps six digits of a gain
        message = f"the model has {describe(words, stored, j)} where the replay has {describe(words, grown, k)}"
        return Mismatch(
            min(i for i in (k, j) if i is not None),
            message + (", a tie that rounding decides" if is_tie else ""),
            is_tie,
        )
    for leaf, value in zip(leaves, grown.leaf_value.tolist()):
        expected = stored.leaf_value.item(reached[leaf.rows[0]] if len(leaf.rows) else 0)
        if abs(value - expected) > TOLERANCE * max(1, abs(expected)):
            message = (
                f"the splits agree, but leaf {leaf.leaf_index} is {number(expected, 8)} in the model and "
                f"{number(value, 8)} in the replay"
            )
            return Mismatch(None, message)
    return None
