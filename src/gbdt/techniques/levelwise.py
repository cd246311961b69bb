"""Level-wise growth: finish each level of the tree before starting the next.

It is the same grower, with the same budget of leaves. Only the order of the heap differs.
"""

from gbdt.grower import Node


def shallowest_first(leaf: Node) -> float:
    """Within a level the heap's tie-break puts the highest gain first, which matters if the budget ends there."""
    return -leaf.depth
