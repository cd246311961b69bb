"""Packed data as histograms are built from it: row by row, and with joint codes.

Features with few bins share one column there. A month (12 bins) and a weekday (7) make one code of 84 values.
One addition a row then serves both, and each feature's own bins are sums of the joint ones.

>>> find_joints({0: 12, 1: 255, 2: 7})
[[0, 2]]
"""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np

from gbdt.arrays import Array, blocks
from gbdt.data.packed import PackedData
from gbdt.fast import thresholds

CAPACITY = 256
MOST_JOINED = 16


def find_joints(sizes: Mapping[int, int]) -> list[list[int]]:
    """Fill each column with the largest feature left, and then with the smallest ones while they fit."""
    waiting = sorted(sizes, key=sizes.__getitem__)
    joints = []
    smallest = 0
    largest = len(waiting) - 1
    while smallest < largest:
        joint = [waiting[largest]]
        size = sizes[waiting[largest]]
        while smallest < largest and len(joint) < MOST_JOINED and size * sizes[waiting[smallest]] <= CAPACITY:
            joint.append(waiting[smallest])
            size *= sizes[waiting[smallest]]
            smallest += 1
        if len(joint) > 1:
            joints.append(joint)
        largest -= 1
    return joints


def joints_of(data: PackedData) -> list[list[int]]:
    return find_joints({f: data.widths[f] for f in (data.defaults < 0).nonzero()[0].tolist()})


class Layout:
    """`by_row` is (rows, columns). `spans` has the first slot and the end of each column, and then of the listed cells.

    Joint bins get slots after the data's own and the empty one. A row of `folds` is a joint slot, and a slot
    that it is part of.
    """

    def __init__(self, data: PackedData, joints: list[list[int]]) -> None:
        self.joints = joints
        joined = {f for joint in self.joints for f in joint}
        single = [c for c, members in enumerate(data.members) if members[0] not in joined]
        spans = data.spans[single].tolist()
        folds = [np.empty((0, 2), np.intp)]
        self.n_slots = data.n_slots + 1
        for joint in self.joints:
            own_codes = np.indices([data.widths[f] for f in joint]).reshape(len(joint), -1)  # (features, joint codes)
            slots = self.n_slots + np.arange(own_codes.shape[1])
            folds += [np.column_stack([slots, data.starts[f] + codes]) for f, codes in zip(joint, own_codes)]
            spans.append([self.n_slots, self.n_slots + len(slots)])
            self.n_slots += len(slots)
        self.spans = np.array([*spans, [data.spans[:, 1].max(initial=0), data.n_slots]], np.intp)
        self.folds = np.concatenate(folds)
        self.by_row: Array = np.empty((data.n_rows, len(spans)), data.dtype)
        for rows in blocks(data.n_rows):
            columns = data.columns[:, rows]
            self.by_row[rows, : len(single)] = columns[single].T
            for c, joint in enumerate(self.joints, len(single)):
                code = np.zeros(columns.shape[1], np.intp)
                for f in joint:
                    code = code * data.widths[f] + columns[data.column_of[f]]
                self.by_row[rows, c] = code


_layouts: WeakKeyDictionary[PackedData, Layout] = WeakKeyDictionary()


def layout_of(data: PackedData) -> Layout:
    """For the Numba engine. It is kept for as long as the data is, since a Dataset may be trained on again."""
    if data not in _layouts:
        _layouts[data] = Layout(data, joints_of(data) if data.n_rows >= thresholds.JOINT_ROWS else [])
    return _layouts[data]
