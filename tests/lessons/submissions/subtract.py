"""Right and wrong solutions for finding a sibling's histogram by subtraction."""

import numpy as np


def by_name(parent, child):
    return parent.G - child.G, parent.H - child.H, parent.count - child.count


def by_position(parent, child):
    return [whole - part for whole, part in zip(parent, child)]


def stacked(parent, child):
    return tuple(np.array(parent) - np.array(child))


def nested_lists(parent, child):
    sibling = []
    for whole, part in zip(parent, child):
        sibling.append([[a - b for a, b in zip(top, bottom)] for top, bottom in zip(whole, part)])
    return tuple(sibling)


def in_place_on_copies(parent, child):
    sibling = tuple(array.copy() for array in parent)
    for whole, part in zip(sibling, child):
        whole -= part
    return sibling


def backwards(parent, child):
    """Takes the parent from the child."""
    return child.G - parent.G, child.H - parent.H, child.count - parent.count


def adds(parent, child):
    """Adds the child to the parent."""
    return parent.G + child.G, parent.H + child.H, parent.count + child.count


def keeps_parent_count(parent, child):
    """Does not subtract the counts."""
    return parent.G - child.G, parent.H - child.H, parent.count


def shallow_copy(parent, child):
    """Copies the tuple but not its arrays, and so changes the parent."""
    sibling = list(parent)
    for index in range(3):
        sibling[index] -= child[index]
    return tuple(sibling)


def clips_at_zero(parent, child):
    """Clips everything at zero, though G may be negative."""
    return tuple(np.maximum(whole - part, 0) for whole, part in zip(parent, child))


def wrong_field(parent, child):
    """Takes the child's count from the parent's H."""
    return parent.G - child.G, parent.H - child.count, parent.count - child.count


def subtracts_totals(parent, child):
    """Subtracts the totals, not bin by bin."""
    return tuple(whole.sum() - part.sum() for whole, part in zip(parent, child))


def subtracts_tuples(parent, child):
    return parent - child


RIGHT = [by_name, by_position, stacked, nested_lists, in_place_on_copies, subtracts_tuples]
WRONG = [backwards, adds, keeps_parent_count, shallow_copy, clips_at_zero, wrong_field, subtracts_totals]
