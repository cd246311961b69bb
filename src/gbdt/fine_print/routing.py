"""Nodes that ask something other than "x <= threshold?", where only NaN is missing.

- Missing type "None" reads NaN as 0, and "Zero" reads 0 as NaN.
- A categorical node asks whether the value's whole part is one of its categories.

Each is a way of reading the value, after which `gbdt.tree.goes_left` decides as usual.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gbdt.arrays import Numbers

MISSING_TYPES = ("None", "Zero", "NaN")  # a node's missing_type is an index into this
NONE = MISSING_TYPES.index("None")
ZERO = MISSING_TYPES.index("Zero")
NAN = MISSING_TYPES.index("NaN")
MAX_CODE = 2.0**62


def as_read(value: float, missing_type: int) -> float:
    if missing_type == NONE and value != value:
        return 0.0
    if missing_type == ZERO and value == 0:
        return np.nan
    return value


def category_of(value: Numbers, limit: Numbers = MAX_CODE) -> Numbers:
    """The whole part. Negative values give -1, and NaN and values from `limit` on give `limit`: in no set."""
    return np.int64(np.fmax(np.fmin(value, limit), -1.0))


def as_compared(tree: Any, k: int, value: float) -> float:
    """The number that node k compares with its threshold."""
    if k in tree.categories:
        return -np.inf if category_of(value) in tree.categories[k] else np.inf
    return as_read(value, tree.missing_type.item(k))


def is_by_category(split: Any) -> bool:
    """If so, its `bin` is the array of the bins that go left."""
    return isinstance(split.bin, np.ndarray)


def other_questions(splits: Sequence[Any], all_bins: Sequence[Any]) -> dict[str, Any]:
    """A Tree's `missing_type` and `categories`, from its splits on these bins."""
    missing_types = [MISSING_TYPES.index(all_bins[split.feature].missing_type) for split in splits]
    categories = {
        k: all_bins[split.feature].categories_in(split.bin) for k, split in enumerate(splits) if is_by_category(split)
    }
    return {"missing_type": np.array(missing_types, np.intp), "categories": categories}
