"""Labels, weights and initial scores: read from any container, and checked against their use."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.data.columns import library, parse_numbers, read_column
from gbdt.data.tables import as_array, read_table
from gbdt.params import Params
from gbdt.techniques.losses import OBJECTIVES


class Targets(NamedTuple):
    label: Array
    weight: Array | None
    init_score: Array | None  # (classes, rows)
    present: Array | None  # the rows that count, if some have weight 0

    def counted(self) -> tuple[Array, Array | None]:
        """The labels and weights of the rows that count."""
        if self.present is None or self.weight is None:
            return self.label, self.weight
        return self.label[self.present], self.weight[self.present]


def read_numbers(data: Any, what: str) -> Array:
    """A float64 array of one dimension, or of two if the data has several columns."""
    if not library(data) and not isinstance(data, np.ndarray):
        data = as_array(data, what)
    shape: Any = getattr(data, "shape", (0,))
    if len(shape) not in (1, 2):
        raise ValueError(f"{what} must have one value for each row, but its shape is {shape}")
    table = read_table(data) if len(shape) == 2 else None
    result = []
    for column in [table.column(j) for j in range(shape[1])] if table else [read_column(data)]:
        numbers = parse_numbers(column.levels)
        if numbers is None or column.kind in ("date", "duration"):
            found = f"text such as {list(column.levels[:3])}" if column.is_coded else f"{column.kind}s"
            hint = ": number the classes from 0, or use GBDTClassifier" if column.is_coded and what == "label" else ""
            raise ValueError(f"{what} must be numbers, not {found}{hint}")
        result.append(column.decoded(numbers) if column.is_coded else column.values.astype(np.float64, copy=False))
    return np.ascontiguousarray(result[0]) if len(result) == 1 else np.array(result).T


def check_order(data: Any, **fields: Any) -> None:
    """Rows are matched by position, so pandas objects must not have the same index in different orders."""
    indexes = {
        name: each.index
        for name, each in ({"data": data} | fields).items()
        if library(each) == "pandas" and hasattr(each, "iloc")
    }
    for (first, expected), (name, index) in combinations(indexes.items(), 2):
        if len(index) == len(expected) and not index.equals(expected) and _have_same_values(index, expected):
            raise ValueError(
                f"the {name} has the index of the {first}, but in another order. Rows are matched by position: "
                f"pass {name}.loc[{first}.index] to match them by index, or {name}.to_numpy() if they do line up"
            )


def _have_same_values(one: Any, other: Any) -> bool:
    one = one.to_flat_index()
    other = other.to_flat_index()
    return bool(one.isin(other).all() and other.isin(one).all() and one.tolist() != other.tolist())


def check_targets(
    label: Array | None, weight: Array | None, init_score: Array | None, n_rows: int, params: Params
) -> Targets:
    if label is None:
        raise ValueError("the Dataset has no label: pass Dataset(data, label=y)")
    if not n_rows:
        raise ValueError("the data has no rows")
    for what, values in ("label", label), ("weight", weight):
        if values is not None and values.shape != (n_rows,):
            raise ValueError(f"{what} has shape {values.shape}, but the data has {n_rows} rows and needs one for each")
    present = None
    if weight is not None:
        _refuse("weight", weight, np.isfinite(weight) & (weight >= 0), "finite and not negative")
        if not weight.any():
            raise ValueError("every weight is zero, so no row counts")
        if not weight.all():
            present = weight.nonzero()[0]
            label = np.where(weight > 0, label, label[present[0]])  # an absent row's label may be anything
    _refuse("label", label, np.isfinite(label), "finite, and not missing")
    if params.objective == "gamma" and not params.mimic_losses:
        _refuse("label", label, label > 0, "above 0 for gamma (objective 'tweedie' takes zeros)")
    if init_score is not None:
        if init_score.shape not in ((n_rows, params.num_class), (n_rows * params.num_class,)):
            raise ValueError(f"init_score has shape {init_score.shape}, but needs ({n_rows}, {params.num_class})")
        init_score = np.ascontiguousarray(init_score.T.reshape(params.num_class, n_rows))
        _refuse("init_score", init_score.ravel(), np.isfinite(init_score.ravel()), "finite")
    return Targets(for_objective(label, params.objective, params.num_class), weight, init_score, present)


def for_objective(label: Array, objective: str, num_class: int) -> Array:
    if objective == "binary":
        if ((label == 0) | (label == 1)).all():
            return label
        if (np.abs(label) == 1).all():
            return (label + 1) / 2
        raise ValueError(
            f"binary labels must be 0 and 1, booleans, or -1 and 1, but these are {_some(label)}. Use "
            "`label == positive_class` for two classes, objective 'multiclass' for more, and 'cross_entropy' "
            "for probabilities"
        )
    if objective == "multiclass":
        valid = (label >= 0) & (label < num_class) & (label == np.floor(label))
        _refuse("label", label, valid, f"a class number from 0 to {num_class - 1}, as num_class={num_class}")
    elif label_range := getattr(OBJECTIVES.get(objective), "label_range", None):
        low, high = label_range
        rule = f"{low} or more" if high == np.inf else f"between {low} and {high}"
        _refuse("label", label, (label >= low) & (label <= high), f"{rule} for {objective}")
    return label


def _refuse(what: str, values: Array, valid: Array, rule: str) -> None:
    if not valid.all():
        rows = (~valid).nonzero()[0]
        raise ValueError(
            f"each {what} must be {rule}, but {len(rows)} of them {'is' if len(rows) == 1 else 'are'} not: "
            f"{_some(values[rows])} (first in row {rows[0]})"
        )


def _some(values: Array) -> str:
    distinct = np.unique(values)
    return ", ".join("NaN" if v != v else f"{v:g}" for v in distinct[:6]) + (", ..." if len(distinct) > 6 else "")
