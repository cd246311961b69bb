"""What a model knows about its columns, and the one conversion of any table into its numbers.

Training, validation, continued training, prediction and replay all go through `Schema.convert`.
A frame's columns are matched by name and an array's by position; categories are matched by value.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.compat.columns import Column, Level, library, parse_dates, parse_numbers
from gbdt.compat.parameters import unknown
from gbdt.compat.tables import Matrix, Table, is_sparse, read_table
from gbdt.limits import MAX_CATEGORY_CODE, check_limit


@dataclass(frozen=True)
class Schema:
    names: list[str]
    columns: list[str] | None = None  # what a frame's columns must be called; None to go by position
    categorical: list[int] = field(default_factory=list)
    levels: dict[int, list[Level]] = field(default_factory=dict)  # the value behind each code
    times: dict[int, str] = field(default_factory=dict)  # "date" or "duration"
    # Set for a model that LightGBM wrote: the levels of its frame's category columns, in their order.
    lightgbm_levels: list[list[Level]] | None = None

    def index(self, feature: int | str, what: str = "feature") -> int:
        if isinstance(feature, str):
            for names in self.names, self.columns or []:
                if (spelt := self._spelt(feature)) in names:
                    return names.index(spelt)
            raise unknown(what, feature, self.names)
        if not 0 <= feature < len(self.names):
            raise ValueError(f"{what} {feature} is out of range: there are {len(self.names)} features")
        return int(feature)

    def _spelt(self, name: str) -> str:
        return name if self.lightgbm_levels is None else name.replace(" ", "_")

    @property
    def frame_levels(self) -> list[list[Level]] | None:
        """The levels as LightGBM keeps them, under `pandas_categorical`."""
        return self.lightgbm_levels or [self.levels[f] for f in sorted(self.levels)] or None

    @cached_property
    def is_plain(self) -> bool:
        """Can a float array be used as it is?"""
        return self.lightgbm_levels is not None or not (self.categorical or self.levels or self.times)

    def convert(self, data: Any) -> Matrix:
        if type(data) is np.ndarray and self.is_plain and data.shape[1:] == (len(self.names),):  # noqa: SIM102
            if data.dtype == np.float64 and data.flags.aligned:
                return data
        if library(data) == "pandas" and data.ndim == 1 and self.columns and {*self.columns} <= {*map(str, data.index)}:
            data = data.to_frame().T  # one row of a frame
        table = data if isinstance(data, Table) else read_table(data)
        order = self._match(table)
        as_codes = self.lightgbm_levels is not None and not table.names
        if table.matrix is not None and (as_codes or not (self.levels or self.times or self.lightgbm_levels)):
            matrix = table.matrix if order == list(range(table.shape[1])) else table.matrix[:, order]
            return self._whole_codes(matrix)
        if table.matrix is not None and is_sparse(table.matrix):
            raise ValueError("the model has text, category or date columns, which sparse data cannot hold")
        matrix, levels = np.empty((table.shape[0], len(order)), order="F"), self._levels(table, order)
        for f, j in enumerate(order):
            matrix[:, f] = self._numbers(f, table.column(j), levels.get(f))
        return self._whole_codes(matrix)

    def _match(self, table: Table) -> list[int]:
        """For each feature, its column in the table."""
        names = [self._spelt(name) for name in table.names or []]
        position, counts = {name: j for j, name in enumerate(names)}, Counter(names)
        for wanted in self.columns or self.names, self.names:
            if all(name in position for name in wanted):
                _refuse_repeats([name for name in wanted if counts[name] > 1])
                return [position[name] for name in wanted]
        if self.columns and not is_numbered(names):
            missing = [name for name in self.columns if name not in position]
            others = sorted(position.keys() - set(self.columns))
            extra = f"; it has {others[:10]}, which the model does not know" if others else ""
            raise ValueError(f"the data lacks the columns {missing[:10]}{extra}")
        if table.shape[1] != len(self.names):
            raise ValueError(f"the data has {table.shape[1]} features, but the model expects {len(self.names)}")
        return list(range(len(self.names)))

    def levels_in(self, table: Table | None) -> dict[int, list[Level]]:
        """The names behind each feature's codes, as far as they can be known from this table or without one."""
        if self.lightgbm_levels and table is not None and table.names:
            return self._levels(table, self._match(table))
        known = len(self.lightgbm_levels or ()) == len(self.categorical)
        return self.levels or (dict(zip(self.categorical, self.lightgbm_levels or ())) if known else {})

    def _levels(self, table: Table, order: list[int]) -> dict[int, list[Level]]:
        """LightGBM's file does not say which column each list of levels belongs to."""
        if not self.lightgbm_levels:
            return self.levels
        coded = [f for f, j in enumerate(order) if table.column(j).is_coded]
        for features in coded, self.categorical:
            if len(features) == len(self.lightgbm_levels):
                return dict(zip(features, self.lightgbm_levels))
        raise ValueError(
            f"LightGBM trained this model on {len(self.lightgbm_levels)} category columns, but the data has "
            f"{len(coded)}: give the same columns the category dtype"
        )

    def _numbers(self, feature: int, column: Column, levels: list[Level] | None) -> Array:
        name, expected = self.names[feature], self.times.get(feature, "number")
        if levels is not None:
            column, code = column.coded(), {level: i for i, level in enumerate(levels)}
            given = column.used_levels()
            if given and levels and {isinstance(v, str) for v in given}.isdisjoint(isinstance(v, str) for v in levels):
                raise ValueError(
                    f"column {name!r} has categories like {levels[0]!r} in the model, but values like "
                    f"{given[0]!r} here. Categories are matched by value"
                )
            return column.decoded([code.get(level, np.nan) for level in column.levels])
        if column.is_coded:
            numbers = (parse_dates if expected == "date" else parse_numbers)(column.levels)
            numbers = None if expected == "duration" else numbers
            if numbers is not None or not column.levels:
                return column.decoded(numbers or [])
        elif column.kind == expected or np.isnan(column.values).all():
            return column.values
        raise ValueError(f"column {name!r} holds {expected} values in the model, but {column.kind} values here")

    def _whole_codes(self, matrix: Matrix) -> Matrix:
        """2.5 is no category that was seen, so it is missing. LightGBM's own models read it as 2."""
        features = [f for f in self.categorical if f not in self.levels]
        if self.lightgbm_levels is not None or not features:
            return matrix
        if is_sparse(matrix):
            if _fractional(matrix[:, features].data).any():
                raise ValueError("a categorical feature of sparse data must hold whole numbers")
        elif (wrong := _fractional(matrix[:, features])).any():
            matrix = matrix.copy()
            matrix[:, features] = np.where(wrong, np.nan, matrix[:, features])
        return matrix

    def extended(self, table: Table) -> Schema:
        """For continued training: categories that the model has not met get the next codes."""
        levels, order = dict(self.levels_in(table) if table.names or self.levels else {}), self._match(table)
        for f, known in levels.items():
            column = table.column(order[f])
            self._numbers(f, column, known)  # refuses values of another type
            new = _sorted(set(column.coded().used_levels()) - set(known))
            if new and f not in self.categorical:
                raise ValueError(
                    f"column {self.names[f]!r} is ordered in the earlier model, which has no place for {new[0]!r}"
                )
            levels[f] = known + new
        if self.lightgbm_levels:
            return replace(self, lightgbm_levels=list(levels.values()) or self.lightgbm_levels)
        return replace(self, levels=levels)


def learn_schema(table: Table, names: Sequence[Any] | None, categorical: Sequence[int | str] | None) -> Schema:
    """The schema of a training table. With `categorical` None, its text and unordered category columns are."""
    n_features = table.shape[1]
    if not n_features:
        raise ValueError(f"the data has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required.")
    given = table.names if names is None else [str(name) for name in names]
    if given is not None and len(given) != n_features:
        raise ValueError(f"feature_name has {len(given)} names, but the data has {n_features} features")
    _refuse_repeats([name for name, count in Counter(given or []).items() if count > 1])
    columns = next((each for each in (table.names, given) if each and not is_numbered(each)), None)
    schema = Schema(given or [f"Column_{f}" for f in range(n_features)], columns)
    declared = {schema.index(feature, "categorical_feature") for feature in categorical or []}
    for f in range(n_features) if table.matrix is None else sorted(declared):
        column, name = table.column(f), schema.names[f]
        if column.kind == "text" and f not in declared:
            _refuse_stray_text(name, column.levels)
        if f in declared or column.kind == "text" or (column.kind == "category" and categorical is None):
            schema.categorical.append(f)
            if column.kind != "number" or not _usable_as_codes(name, column.values, table):
                schema.levels[f] = _sorted(column.coded().used_levels())
        elif column.is_coded:
            schema.levels[f] = list(column.levels)  # their order is the size of the number
        elif column.kind != "number":
            schema.times[f] = column.kind
    return schema


def is_numbered(names: list[str]) -> bool:
    """Columns called 0, 1, 2... are what a frame has when nobody named them."""
    return all(name == str(j) for j, name in enumerate(names))


def _sorted(levels: Any) -> list[Level]:
    return sorted(levels, key=lambda level: (isinstance(level, str), level))


def _fractional(values: Array) -> Array:
    return np.floor(values) < values


def _refuse_repeats(repeated: list[str]) -> None:
    if repeated:
        raise ValueError(f"feature names must be unique, but more than one column is called {repeated[0]!r}")


def _refuse_stray_text(name: str, levels: Sequence[Level]) -> None:
    """Measurements that were read as text would silently become thousands of unordered categories."""
    words = [level for level in levels if isinstance(level, str) and not parse_numbers([level])]
    numbers = set(levels) - set(words)
    not_codes = any(isinstance(level, str) and ("." in level or level.startswith("-")) for level in numbers)
    with_markers = len(numbers) > 20 and 0 < len(words) <= 3  # such as "?" or "n/a" among many whole numbers
    if not all(isinstance(level, str) for level in levels) or with_markers or (not_codes and len(words) < len(numbers)):
        stray = f", with text such as {words[0]!r} among them" if words else ", some stored as text"
        raise ValueError(
            f"column {name!r} holds numbers{stray}. Convert it with pandas.to_numeric(errors='coerce') "
            "if it is a quantity, or name it in categorical_feature if it is not"
        )


def _usable_as_codes(name: str, values: Array, table: Table) -> bool:
    if (wrong := _fractional(values) | np.isinf(values)).any():
        raise ValueError(
            f"categorical feature {name!r} holds {values[wrong][0]}, but codes must be whole numbers. "
            "Give it the category dtype if such values are meant as names"
        )
    largest = int(np.fmax.reduce(values, initial=0))
    if table.matrix is not None and is_sparse(table.matrix):
        check_limit(largest, MAX_CATEGORY_CODE, f"category code of sparse feature {name!r}", "Renumber it.")
    return largest <= MAX_CATEGORY_CODE
