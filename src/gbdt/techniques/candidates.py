"""Candidate splits as a flat list, for the searches that are not one running total over a rectangle."""

from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.grower import Node, Rules
from gbdt.histogram import Sums
from gbdt.params import Params
from gbdt.split import Split, children_score


@dataclass(eq=False)
class Candidates:
    """Each array has one entry for each candidate, in the order that settles ties."""

    kind: str  # "numeric", or for categories "alone" or "sorted"
    params: Params
    feature: Array
    bin: Array  # the last bin to join the left side
    upward: Array  # is NaN on the right? For categories: did the left side grow from the low end?
    left: Sums
    right: Sums
    legal: Array
    first: Array | None = None  # for categories: the candidate with which this left side began to grow

    def split(self, i: int, gain: float) -> Split:
        bin: Any = self.bin.item(i) if self.first is None else self.bin[self.first[i] : i + 1]
        missing_left = self.first is None and not self.upward[i]
        return Split(self.feature.item(i), bin, missing_left, gain, self.left.item(i), self.right.item(i), self.params)


@singledispatch
def scores(rules: Rules, node: Node, candidates: Candidates) -> tuple[Array, float]:
    """Each candidate's score, and the parent's. The gain is their difference.

    `gain` cannot do this, since a sorted categorical split scores its children with more λ2 than their parent.
    """
    return children_score(candidates.left, candidates.right, candidates.params), rules.parent_score(node)


def best_candidate(rules: Rules, node: Node, candidates: Candidates) -> Split | None:
    if not candidates.legal.any():
        return None
    with np.errstate(all="ignore"):
        children, parent = scores(rules, node, candidates)
    i = int(np.where(candidates.legal, children, -np.inf).argmax())
    gain = children.item(i) - parent
    return candidates.split(i, gain) if candidates.legal[i] and gain > rules.params.min_gain_to_split else None
