"""Level-wise growth: finish each level of the tree before starting the next.

It is the same grower, with the same budget of leaves. Only the order of the heap differs.
"""

from gbdt.grower import highest_gain
from gbdt.split import Node


def shallowest_first(node: Node) -> tuple[float, ...]:
    """Within a level the highest gain goes first, which matters when the budget ends mid-level."""
    return node.depth, *highest_gain(node)
