"""Right and wrong solutions for the priority of a leaf in leaf-wise growth."""

import math

import numpy as np


def the_gain(leaf):
    return leaf.split.gain


def half_the_gain(leaf):
    return 0.5 * float(leaf.split.gain)


def log_of_the_gain(leaf):
    if leaf.split.gain <= 0:
        return -math.inf
    return math.log(leaf.split.gain)


def negative_reciprocal(leaf):
    return -1 / np.float64(1 + leaf.split.gain)


def negated_for_heapq(leaf):
    """Negates the gain for a min-heap, though the highest priority goes first."""
    return -leaf.split.gain


def shallowest_first(leaf):
    """Grows level by level."""
    return -leaf.depth


def biggest_first(leaf):
    """Takes the leaf with the most rows."""
    return leaf.sums.count


def gain_per_row(leaf):
    """Divides the gain by the number of rows."""
    return leaf.split.gain / leaf.sums.count


def gain_times_rows(leaf):
    """Weights the gain by the number of rows, though it is already a total."""
    return leaf.split.gain * leaf.sums.count


def own_score(leaf):
    """Uses the leaf's own score, not its split's gain."""
    return leaf.sums.G**2 / leaf.sums.H


def discounts_depth(leaf):
    """Penalises deep leaves."""
    return leaf.split.gain / (1 + leaf.depth)


def truncated_gain(leaf):
    """Truncates the gain to an integer, so close gains tie."""
    return int(leaf.split.gain)


def forgets_to_return(leaf):
    """Prints the gain and returns nothing."""
    print(leaf.split.gain)


RIGHT = [the_gain, half_the_gain, log_of_the_gain, negative_reciprocal]
WRONG = [
    negated_for_heapq,
    shallowest_first,
    biggest_first,
    gain_per_row,
    gain_times_rows,
    own_score,
    discounts_depth,
    truncated_gain,
    forgets_to_return,
]
