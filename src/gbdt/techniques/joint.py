"""Joint codes: features with few bins share one column of the histogram loop.

A month (12 bins) and a weekday (7) make one code of 84 values. One addition a row then serves both,
and each feature's own bins are sums of the joint ones. The sums are exact, so the model is the same.

>>> find_joints({0: 12, 1: 255, 2: 7}, n_rows=10**6)
[[0, 2]]
>>> join_codes([np.array([11]), np.array([6])], [12, 7])
array([83])
"""

from collections.abc import Mapping, Sequence

import numpy as np

from gbdt.arrays import Array

MIN_ROWS = 20_000  # below this, summing the joint bins costs about what they save
CAPACITY = 256


def find_joints(sizes: Mapping[int, int], n_rows: int) -> list[list[int]]:
    """Fill each column with the largest feature left, and then with the smallest ones while they fit."""
    waiting, joints = sorted(sizes, key=sizes.__getitem__) if n_rows >= MIN_ROWS else [], []
    smallest, largest = 0, len(waiting) - 1
    while smallest < largest:
        joint, size = [waiting[largest]], sizes[waiting[largest]]
        while smallest < largest and len(joint) < 16 and size * sizes[waiting[smallest]] <= CAPACITY:
            joint.append(waiting[smallest])
            size, smallest = size * sizes[waiting[smallest]], smallest + 1
        joints += [joint] if len(joint) > 1 else []
        largest -= 1
    return joints


def join_codes(columns: Sequence[Array], sizes: Sequence[int]) -> Array:
    joint = columns[0].astype(np.intp)
    for column, size in zip(columns[1:], sizes[1:]):
        joint = joint * size + column
    return joint


def split_codes(sizes: Sequence[int]) -> Array:
    """Each feature's code for each joint code: (features, joint codes)."""
    return np.indices(sizes).reshape(len(sizes), -1)
