"""Where no split gains anything, two in a row may: as when the label is the XOR of two features."""

from typing import Any, NamedTuple

import numpy as np

from gbdt.explain.replay.context import Context
from gbdt.explain.views.candidates import CandidateList, SplitView
from gbdt.grower import Node, find_split
from gbdt.split import has_value

MOST_TRIED = 64  # first splits
MOST_CELLS = 10**7  # and fewer, if their children's histograms would add up more codes than this


class Pair(NamedTuple):
    """`first` gains nothing, and `second` splits one of its children."""

    first: SplitView
    second: SplitView

    def sentence(self) -> str:
        return (
            f"no single split gains anything, but a pair of splits does: once {self.first.question} is made, "
            f"{self.second.question} gains on one side of it. The features matter only together, as in XOR, and the "
            "search looks only one split ahead"
        )


def hidden_pair(context: Context, node: Node, changes: dict[str, Any]) -> Pair | None:
    """Under these changes to the parameters, which are the loosest."""
    _, _, gradients, hessians = context.exact
    g = gradients[node.rows]
    h = hessians[node.rows]
    if node.sums.count < 4 or not node.sums.H > 0 or abs(g - h * (node.sums.G / node.sums.H)).max() <= context.dust:
        return None  # every row asks for the same step
    engine, rules = context.searcher(**changes)
    candidates = CandidateList(context, node, "", was_split=False)
    n_tried = min(MOST_TRIED, MOST_CELLS // (node.sums.count * len(context.words.names)) + 1)
    for index in _middles(candidates)[:n_tried]:
        first = candidates.split(index)
        for rows, sums in zip(engine.partition(node.rows.copy(), first), (first.left, first.right)):
            child = Node(rows, sums._replace(G=float(gradients[rows].sum()), H=float(hessians[rows].sum())))
            child.histogram = engine.histogram(child, gradients, hessians)
            if has_value(child.sums.H, rules.params) and (second := find_split(engine, child, rules)):
                return Pair(SplitView.of(context, first), SplitView.of(context, second))
    return None


def _middles(candidates: CandidateList) -> list[int]:
    """Each feature's middle candidate."""
    _, starts, counts = np.unique(candidates.feature, return_index=True, return_counts=True)
    return (starts + counts // 2).tolist()
