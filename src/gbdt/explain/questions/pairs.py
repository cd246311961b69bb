"""Where no split gains anything, two in a row may: as when the label is the XOR of two features."""

from typing import Any, NamedTuple

import numpy as np

from gbdt.explain.replay.context import Context
from gbdt.explain.views.candidates import CandidateList, SplitView
from gbdt.grower import Node, find_split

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
    steps = gradients[node.rows] / hessians[node.rows].clip(1e-300)
    if node.sums.count < 4 or np.ptp(steps) <= context.dust:
        return None
    engine, rules = context.searcher(**changes)
    candidates = CandidateList(context, node, "", was_split=False)
    n_tried = min(MOST_TRIED, MOST_CELLS // (node.sums.count * len(context.words.names)) + 1)
    for index in _middles(candidates)[:n_tried]:
        first = candidates.split(index)
        for rows, sums in zip(engine.partition(node.rows.copy(), first), (first.left, first.right)):
            child = Node(rows, sums._replace(G=float(gradients[rows].sum()), H=float(hessians[rows].sum())))
            child.histogram = engine.histogram(child, gradients, hessians)
            if second := find_split(engine, child, rules):
                return Pair(SplitView.of(context, first), SplitView.of(context, second))
    return None


def _middles(candidates: CandidateList) -> list[int]:
    """Each feature's middle candidate."""
    _, starts, counts = np.unique(candidates.feature, return_index=True, return_counts=True)
    return (starts + counts // 2).tolist()
