"""What a model knows about its columns, and the one conversion of any table into its numbers.

Training, validation, continued training, prediction and replay all go through `Schema.convert`.
A frame's columns are matched by name and an array's by position; categories are matched by value.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from gbdt.alerts import unknown, warn
from gbdt.arrays import Array
from gbdt.data.categories import ExactLevels, Levels, SeenCodes, case_twins
from gbdt.data.columns import Column, Level, library, parse_numbers
from gbdt.data.iso import parse_times
from gbdt.data.tables import Matrix, Table, as_matrix, is_sparse, read_table


@dataclass(frozen=True)
class Schema:
    names: list[str]
    columns: list[str] | None = None  # what a frame's columns must be called; None to go by position
    categorical: list[int] = field(default_factory=list)
    levels: dict[int, list[Level]] = field(default_factory=dict)  # the value behind each code
    times: dict[int, str] = field(default_factory=dict)  # "date", "time" (of day) or "duration"
    codes: dict[int, list[int]] = field(default_factory=dict)  # those seen, for categories given as small numbers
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

    @cached_property
    def case_twins(self) -> dict[int, list[Level]]:
        """Kept, because the folds of a cross-validation share one schema."""
        return {f: twins for f, levels in self.levels.items() if (twins := case_twins(levels))}

    def convert(self, data: Any) -> Matrix:
        if type(data) is np.ndarray and self.is_plain and data.shape[1:] == (len(self.names),):  # noqa: SIM102
            if data.dtype == np.float64 and data.flags.aligned:
                return data
        if library(data) == "pandas" and data.ndim == 1 and self.columns and {*self.columns} <= {*map(str, data.index)}:
            data = data.to_frame().T  # one row of a frame
        table = data if isinstance(data, Table) else read_table(data)
        order = self.match(table)
        as_codes = self.lightgbm_levels is not None and not table.names
        if table.matrix is not None and (as_codes or not (self.levels or self.times or self.lightgbm_levels)):
            matrix = table.matrix if order == list(range(table.shape[1])) else table.matrix[:, order]
        elif table.matrix is not None and is_sparse(table.matrix):
            matrix = self._from_sparse(table.matrix.tocsc()[:, order])
        else:
            matrix = self._from_columns(table, order)
        return self._whole_codes(matrix)

    def _from_columns(self, table: Table, order: list[int]) -> Array:
        """The matrix has the narrowest type that holds every column."""
        levels = self._levels(table, order)
        if table.matrix is None:
            matrix = np.zeros((table.shape[0], len(order)), np.bool_, "F")
            unread = list(range(len(order)))
        else:
            matrix = table.matrix[:, order]
            unread = [*levels, *self.times]
        for f in unread:
            column = table.column(order[f])
            values = self._as_codes(f, column, levels[f]) if f in levels else self.as_numbers(f, column)
            if not np.can_cast(values.dtype, matrix.dtype):
                matrix = matrix.astype(np.result_type(values.dtype, matrix.dtype))
            matrix[:, f] = values
        return as_matrix(matrix)

    def _from_sparse(self, matrix: Matrix) -> Matrix:
        """Renumber the stored values of a copy. The others must be able to stay 0."""
        if self.times or self.lightgbm_levels or any(levels[:1] != [0] for levels in self.levels.values()):
            raise ValueError("the model has text, category or date columns, which sparse data cannot hold")
        for f, levels in self.levels.items():
            stored = matrix.data[matrix.indptr[f] : matrix.indptr[f + 1]]
            stored[:] = self._as_codes(f, Column("number", stored), levels)
        return matrix

    def match(self, table: Table) -> list[int]:
        """For each feature, its column in the table."""
        names = [self._spelt(name) for name in table.names or []]
        position = {name: j for j, name in enumerate(names)}
        counts = Counter(names)
        for wanted in self.columns or self.names, self.names:
            if all(name in position for name in wanted):
                refuse_repeats([name for name in wanted if counts[name] > 1])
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
            return self._levels(table, self.match(table))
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

    def lookup(self, feature: int, known: list[Level]) -> Levels:
        if feature not in self._lookups or self._lookups[feature].known is not known:
            self._lookups[feature] = (ExactLevels if self.lightgbm_levels else Levels)(known)
        return self._lookups[feature]

    @cached_property
    def _lookups(self) -> dict[int, Levels]:
        return {}

    def as_categories(self, feature: int, column: Column, lookup: Levels) -> Column:
        """The column, coded, if its values are of a type that could match."""
        column = column.text if column.text and True in lookup.types else column.coded()
        given = column.used_levels()
        if given and lookup.known and lookup.types.isdisjoint(isinstance(level, str) for level in given):
            raise ValueError(
                f"column {self.names[feature]!r} has categories like {lookup.known[0]!r} in the model, but values "
                f"like {given[0]!r} here. Categories are matched by value"
            )
        return column

    def _as_codes(self, feature: int, column: Column, known: list[Level]) -> Array:
        lookup = self.lookup(feature, known)
        column = self.as_categories(feature, column, lookup)
        by_level = [lookup.code(level) for level in column.levels]
        codes = column.decoded(by_level, np.float32 if len(known) <= 2**24 else np.float64)
        if any(map(math.isnan, by_level)):
            present = np.count_nonzero(column.values >= 0)
            if 2 * np.count_nonzero(codes == codes) < present:
                self._warn_of_unseen(feature, known)
        return codes

    def as_numbers(self, feature: int, column: Column) -> Array:
        expected = self.times.get(feature, "number")
        column = column.text if column.text and expected != "number" else column
        if not column.is_coded:
            if column.kind == expected or np.isnan(column.values).all():
                return column.values
            found = f"{column.kind} values"
        elif (numbers := _parsed(column.levels, expected)) is not None:
            return column.decoded(numbers)
        else:
            found = f"text such as {next(v for v in column.levels if _parsed([v], expected) is None)!r}"
        raise ValueError(f"column {self.names[feature]!r} holds {expected} values in the model, but {found} here")

    def _whole_codes(self, matrix: Matrix) -> Matrix:
        """2.5 is no category that was seen, so it is missing. LightGBM's own models read it as 2."""
        features = [f for f in self.categorical if f not in self.levels or f in self.codes]
        if self.lightgbm_levels is not None or not features:
            return matrix
        values = matrix[:, features]
        if is_sparse(matrix):
            if _fractional(values.data).any():
                raise ValueError("a categorical feature of sparse data must hold whole numbers")
            return matrix
        if self.codes:
            recorded = values if list(self.codes) == features else matrix[:, list(self.codes)]
            for f in compress(self.codes, self._seen.mostly_unseen(recorded)):
                self._warn_of_unseen(f, self.levels.get(f))
        if (wrong := _fractional(values)).any():
            matrix = matrix.copy()
            matrix[:, features] = np.where(wrong, np.nan, values)
        return matrix

    @cached_property
    def _seen(self) -> SeenCodes:
        return SeenCodes(list(self.codes.values()))

    def _warn_of_unseen(self, feature: int, levels: list[Level] | None) -> None:
        """The text is the same for every batch, so that Python shows it once."""
        codes = self.codes.get(feature, range(len(levels or ())))[:3]
        known = [levels[code] for code in codes] if levels else codes
        warn(
            f"most values of column {self.names[feature]!r} were not seen in training, so they count as missing. "
            f"The model knows values such as {known}"
        )


def is_numbered(names: list[str]) -> bool:
    """Columns called 0, 1, 2... are what a frame has when nobody named them."""
    return all(name == str(j) for j, name in enumerate(names))


def refuse_repeats(repeated: list[str]) -> None:
    if repeated:
        raise ValueError(f"feature names must be unique, but more than one column is called {repeated[0]!r}")


def _fractional(values: Array) -> Array:
    return np.floor(values) < values


def _parsed(levels: Sequence[Level], kind: str) -> Sequence[float] | None:
    """The levels as values of that kind, if they all are."""
    if kind == "number":
        return parse_numbers(levels)
    times = parse_times(levels)
    return times[1].tolist() if times and (times[0] == kind or np.isnan(times[1]).all()) else None
