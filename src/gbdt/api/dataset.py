"""`Dataset`: a table with its labels. It keeps the raw data, and is binned again when the parameters call for it."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.compat.parameters import canonical, feature_list
from gbdt.data.binned import Binned, binning_key, checksum
from gbdt.data.labels import Targets, check_order, check_targets, read_numbers
from gbdt.data.learning import extended, learn_schema
from gbdt.data.schema import Schema
from gbdt.data.tables import Matrix, Table, read_table
from gbdt.fast.seam import Training
from gbdt.limits import MAX_SCORES, check_limit
from gbdt.params import Params
from gbdt.training.data import TrainingData, bin_table
from gbdt.training.dialect import dialect_of
from gbdt.training.parts import Parts
from gbdt.training.settings import parse_params
lazy from gbdt.explain.views.summaries import DataSummary

FIELDS = ("label", "weight", "init_score")


class Dataset:
    """Training or validation data.

    `data` is a NumPy array, a list of rows, a pandas or polars frame, an Arrow table or a SciPy sparse
    matrix. It is not copied: each training reads it as it then is, and after `construct` or `subset` a change
    to it is an error. A validation set always uses the training set's bins and categories, so `reference` is
    optional. `free_raw_data` has no effect.
    """

    _is_fixed = False  # has `construct` or `subset` promised that the data stays as it is?
    _is_checked = False  # a fold of `cv`, which checks the whole table once

    def __init__(
        self,
        data: Any,
        label: Any = None,
        reference: Dataset | None = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        feature_name: Sequence[str] | str = "auto",
        categorical_feature: Sequence[int | str] | str = "auto",
        params: dict[str, Any] | None = None,
        free_raw_data: bool = True,
        position: Any = None,
    ) -> None:
        if group is not None or position is not None:
            raise ValueError("group and position are for ranking, which is not supported")
        self.data = data
        self.label = label
        self.weight = weight
        self.init_score = init_score
        self.reference = reference
        self.params = dict(params or {})
        self.feature_name = feature_name
        self.categorical_feature = categorical_feature
        self._parent: Dataset | None = None  # a subset reads `_rows` of its parent
        self._rows = np.empty(0, np.intp)
        self._edits = 0
        self._cache: dict[str, tuple[Any, Any, Any]] = {}

    def _cached(self, name: str, source: Any, key: Any, make: Any) -> Any:
        """One entry for each name, good while `source` is the same object and `key` is equal."""
        if name not in self._cache or self._cache[name][0] is not source or self._cache[name][1] != key:
            self._cache[name] = source, key, make()
        return self._cache[name][2]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cache": {}, "_is_fixed": False}

    def _notice_changes(self) -> None:
        """Each use begins here, so that nothing derived from the data outlives a change made to it in place.

        A Dataset that is used once never pays for a checksum; at its second use, it is read again.
        """
        owner = self._parent or self
        if self._is_checked or not owner._cache:
            return
        now = read_table(owner.data).checksum()
        source, _, before = owner._cache.get("checksum", (None, None, None))
        if source is not owner.data or before != now:
            if source is owner.data and owner._is_fixed:
                raise ValueError("the data was changed in place after construct() or subset(): make a new Dataset")
            owner._cache = {"checksum": (owner.data, None, now)}
        for name in () if owner._is_fixed else FIELDS:
            owner._cache.pop(name, None)

    def _fix(self) -> None:
        """From now on, keep the labels as they are, and refuse a change to the data."""
        owner = self._parent or self
        if not owner._is_fixed:
            owner._notice_changes()
            owner._cached("checksum", owner.data, None, lambda: owner._table().checksum())
            owner._is_fixed = True
        for name in FIELDS:
            self._field(name)

    # From the user's data to the library's.

    def _table(self) -> Table:
        return self._cached("table", self.data, None, lambda: read_table(self.data))

    def _names(self) -> list[str] | None:
        if isinstance(self.feature_name, str | None):
            if self.feature_name not in ("auto", None):
                raise TypeError(f"feature_name must be a list of names or 'auto', not {self.feature_name!r}")
            return None
        return [str(name) for name in self.feature_name]

    def _categorical(self, params: Params) -> Any:
        own = None if self.categorical_feature is None else feature_list(self.categorical_feature)
        if own is not None and params.categorical_feature not in (None, own):
            raise ValueError("categorical_feature differs between params and the Dataset: give it once")
        return params.categorical_feature if own is None else own

    def _schema(self, params: Params) -> Schema:
        names = self._names()
        categorical = self._categorical(params)
        if self.reference is not None and names is None and categorical is None:
            return extended(self.reference._schema(params), self._named_table())
        owner = self._parent or self
        key = names, categorical, dialect_of(params).negative_codes_are_missing
        return owner._cached("schema", self.data, key, lambda: learn_schema(owner._table(), *key))

    def _named_table(self) -> Table:
        table = (self._parent or self)._table()
        names = self._names()
        return table._replace(names=names) if table.names is None and len(names or ()) == table.shape[1] else table

    def _matrix(self, schema: Schema) -> Matrix:
        owner = self._parent or self
        matrix = owner._cached("matrix", self.data, schema, lambda: schema.convert(self._named_table()))
        return matrix if owner is self else matrix[self._rows]

    def _targets(self, params: Params) -> Targets:
        check_limit(self.num_data() * params.num_class, MAX_SCORES, "rows × classes", "Train on a sample.")
        return dialect_of(params).targets([self._field(name) for name in FIELDS], self.num_data(), params)

    def _binned(self, schema: Schema, job: Training, present: Array | None, parts: Parts) -> Binned:
        def make() -> Binned:
            return bin_table(self._matrix(schema), schema, present, parts, job)

        if "bin_edges" in parts:  # the same function may give other edges next time, so these are never reused
            self._cache.pop("binned", None)
        key = schema, binning_key(job.params, self.num_data()), checksum(present), "bin_edges" in parts
        return self._cached("binned", self.data, key, make)

    def _prepare(self, job: Training, schema: Schema | None, parts: Parts) -> TrainingData:
        targets = self._targets(job.params)
        own = schema or self._schema(job.params)
        return TrainingData(own, lambda: self._matrix(own), targets, self._binned(own, job, targets.present, parts))

    def _settings(self) -> dict[str, Any]:
        return (self.reference._settings() if self.reference else {}) | canonical(self.params)

    def _own_params(self) -> Params:
        return parse_params(self._settings())

    # LightGBM's methods.

    def construct(self) -> Dataset:
        """Read and check the data now. Binning waits for the parameters of training."""
        self._fix()
        self._matrix(self._schema(self._own_params()))
        if self.label is not None:
            check_targets(self.get_label(), self.get_weight(), None, self.num_data(), Params())
        return self

    def create_valid(
        self, data: Any, label: Any = None, weight: Any = None, group: Any = None,
        init_score: Any = None, params: dict[str, Any] | None = None, position: Any = None,
    ) -> Dataset:  # fmt: skip
        return Dataset(data, label, self, weight, group, init_score, params=params, position=position)

    def subset(self, used_indices: Any, params: dict[str, Any] | None = None) -> Dataset:
        """Some rows, in their original order. They are binned on their own."""
        self._fix()
        return self._subset(used_indices, params)

    def _subset(self, used_indices: Any, params: dict[str, Any] | None = None) -> Dataset:
        rows = np.sort(np.asarray(used_indices))
        n_rows = self.num_data()
        if rows.dtype.kind not in "iu" or rows.ndim != 1 or not len(rows) or not 0 <= rows[0] <= rows[-1] < n_rows:
            raise ValueError(f"a subset or fold needs one or more row numbers from 0 to {n_rows - 1}")
        subset = copy.copy(self)
        subset._parent = self._parent or self
        subset._rows = self._rows[rows] if self._parent else rows
        subset.params = canonical(self.params) | canonical(params)
        for name in FIELDS:
            if (values := self._field(name)) is not None:
                if name == "init_score" and values.ndim == 1 and len(values) % n_rows == 0 and len(values) > n_rows:
                    values = values.reshape(-1, n_rows).T  # flat means class by class
                if len(values) != n_rows:
                    raise ValueError(f"{name} has {len(values)} values, but the data has {n_rows} rows")
                setattr(subset, name, values[rows])
        return subset

    def num_data(self) -> int:
        return len(self._rows) if self._parent else self._table().shape[0]

    def num_feature(self) -> int:
        return (self._parent or self)._table().shape[1]

    def feature_num_bin(self, feature: int | str) -> int:
        """The feature's bins in the latest training, or else under this Dataset's own parameters."""
        schema = self._schema(params := self._own_params())
        binned = (
            self._cache["binned"][2] if "binned" in self._cache else self._binned(schema, Training(params), None, {})
        )
        return binned.data.bins[schema.index(feature)].size

    def _field(self, name: str) -> Any:
        _check_field_name(name)
        raw = getattr(self, name)
        return None if raw is None else self._cached(name, raw, self._is_fixed, lambda: self._read_field(name))

    def _read_field(self, name: str) -> Array:
        check_order(self.data, **{each: getattr(self, each) for each in FIELDS})
        values = read_numbers(getattr(self, name), name)
        return values.copy() if self._is_fixed else values

    def get_field(self, field_name: str) -> Any:
        """A float64 copy of the "label", "weight" or "init_score", or None."""
        return copy.copy(self._field(field_name))

    def set_field(self, field_name: str, data: Any) -> Dataset:
        """It takes effect from the next round, even in the middle of training."""
        _check_field_name(field_name)
        setattr(self, field_name, data)
        self._cache.pop(field_name, None)
        self._edits += 1
        return self

    def get_label(self) -> Any:
        return self.get_field("label")

    def get_weight(self) -> Any:
        return self.get_field("weight")

    def get_init_score(self) -> Any:
        return self.get_field("init_score")

    def set_label(self, label: Any) -> Dataset:
        return self.set_field("label", label)

    def set_weight(self, weight: Any) -> Dataset:
        return self.set_field("weight", weight)

    def set_init_score(self, init_score: Any) -> Dataset:
        return self.set_field("init_score", init_score)

    def get_data(self) -> Any:
        """The data as given; for a subset, its rows as the numbers that training sees."""
        return self._matrix(self._schema(self._own_params())) if self._parent else self.data

    def get_params(self) -> dict[str, Any]:
        return dict(self.params)

    def get_feature_name(self) -> list[str]:
        return list(self._schema(self._own_params()).names)

    def set_feature_name(self, feature_name: Sequence[str] | str) -> Dataset:
        self.feature_name = feature_name
        return self

    def set_categorical_feature(self, categorical_feature: Sequence[int | str] | str) -> Dataset:
        self.categorical_feature = categorical_feature
        return self

    def set_reference(self, reference: Dataset) -> Dataset:
        self.reference = reference
        return self

    def _summary(self) -> Any:
        schema = self._schema(self._own_params())
        return DataSummary(schema, self._matrix(schema), self.get_label(), self.get_weight())

    def __repr__(self) -> str:
        try:
            return str(self._summary())
        except (ValueError, TypeError) as error:  # debuggers and tracebacks call this on broken data too
            return f"Dataset that cannot be read: {error}"

    def _repr_html_(self) -> str:
        return self._summary()._repr_html_()


def _check_field_name(name: str) -> None:
    if name not in FIELDS:
        raise ValueError(f"a Dataset's fields are {', '.join(FIELDS)}, not {name!r}")
