"""One column of NumPy, pandas, polars or Arrow, read into one form. None of those is imported to find out."""

import datetime
import numbers
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array

type Level = str | int | float  # a category's value, in a form that JSON can hold


class Column(NamedTuple):
    """`kind` is "number", "date" or "duration", with NaN for missing and times in seconds (dates from 1970, UTC);
    or "text", "category" or "ordered", where `values` index `levels` and -1 is missing.
    """

    kind: str
    values: Array
    levels: Sequence[Level] = ()
    exact: Any = None  # for numbers that were Python objects: those, coded, since a float cannot hold every integer
    text: Any = None  # for numbers from NumPy's text types: the text, coded, since "007" may be meant as a name

    @property
    def is_coded(self) -> bool:
        return self.kind in ("text", "category", "ordered")

    def coded(self) -> Column:
        """The column as levels and codes, whatever its kind."""
        if self.is_coded or self.exact:
            return self.exact or self
        distinct, codes = np.unique(self.values, return_inverse=True)
        levels = [as_level(self.kind, value) for value in distinct.tolist() if value == value]
        return Column("category", np.where(codes < len(levels), codes, -1), levels)

    def decoded(self, numbers_by_level: Sequence[float], dtype: type = np.float64) -> Array:
        return np.array([*numbers_by_level, np.nan], dtype).take(self.values)

    def used_levels(self) -> list[Level]:
        used = np.zeros(len(self.levels) + 1, np.bool_)
        used[self.values] = True
        return [level for level, is_used in zip(self.levels, used) if is_used]


def library(data: Any) -> str:
    """The package that defines the value's class, or one of that class's bases."""
    modules = {base.__module__.split(".")[0] for base in type(data).__mro__}
    return next((name for name in ("pandas", "polars", "pyarrow", "scipy") if name in modules), "")


def read_column(data: Any) -> Column:
    return {"pandas": _pandas, "polars": _polars, "pyarrow": _arrow}.get(library(data), _numpy)(data)


def _numpy(data: Array) -> Column:
    kind = data.dtype.kind
    if np.ma.isMaskedArray(data):
        column = _numpy(np.ma.getdata(data))
        mask = np.ma.getmaskarray(data)
        if column.is_coded:
            return column._replace(values=np.where(mask, -1, column.values))
        values = np.where(mask, np.float64("nan"), column.values)
        text = column.text and column.text._replace(values=np.where(mask, -1, column.text.values))
        return _with_nulls(values, kind in "iuO", data.tolist)._replace(kind=column.kind, text=text)
    if kind == "c":
        raise ValueError("Complex data not supported")
    if kind in "biuf":
        return Column("number", data)
    if kind in "Mm":
        return Column("date" if kind == "M" else "duration", seconds(data))
    index: dict[Any, int] = {}
    try:
        codes = np.array([index.setdefault(value, len(index)) for value in data.tolist()], np.intp)
    except TypeError as error:
        raise TypeError(f"each argument must be a string, a date or a number ({error})") from None
    column = _from_codes(codes, list(index))
    if kind in "US" and (parsed := parse_numbers(column.levels)):  # such an array turns its numbers into text
        return Column("number", column.decoded(parsed), text=column)
    return column


def _pandas(series: Any) -> Column:
    pandas = sys.modules["pandas"]
    dtype = series.dtype
    series = series if isinstance(series, pandas.Series) else pandas.Series(series)  # an Index or a bare array
    if isinstance(dtype, pandas.CategoricalDtype):
        return _from_codes(series.array.codes, dtype.categories.tolist(), "ordered" if dtype.ordered else "category")
    if isinstance(dtype, pandas.ArrowDtype):
        return _arrow(series.array.__arrow_array__())
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return _numpy(series.array.tz_convert(None).to_numpy())
    if dtype.kind in "biufcMm":
        if isinstance(dtype, np.dtype) or not series.hasnans:
            return _numpy(series.to_numpy())
        return _with_nulls(series.to_numpy(np.float64, na_value=np.nan), dtype.kind in "iu", series.tolist)
    if isinstance(dtype, pandas.PeriodDtype):
        return _numpy(series.array.to_timestamp().to_numpy())
    try:
        codes, distinct = pandas.factorize(series)
    except TypeError:
        return _numpy(series.to_numpy())
    return _from_codes(codes, distinct.tolist())


def _polars(series: Any) -> Column:
    polars = sys.modules["polars"]
    dtype = series.dtype
    if dtype in (polars.String, polars.Categorical, polars.Enum):
        text = series.cast(polars.String)
        levels = dtype.categories if dtype == polars.Enum else text.drop_nulls().unique().sort()
        codes = text.cast(polars.Enum(levels)).to_physical().cast(polars.Int64).fill_null(-1).to_numpy()
        kind = "text" if dtype == polars.String else "ordered" if dtype == polars.Enum else "category"
        return Column(kind, codes, levels.to_list())
    is_whole = dtype.is_integer() or dtype == polars.Boolean
    if series.has_nulls() if is_whole else dtype.is_numeric():
        return _with_nulls(series.cast(polars.Float64).to_numpy(), dtype.is_integer(), series.to_list)
    if dtype.is_nested():
        raise TypeError(f"each cell must be a single value, not a {dtype}")
    return _numpy(series.to_numpy())


def _arrow(array: Any) -> Column:
    arrow = sys.modules["pyarrow"]
    kind = array.type
    types = arrow.types
    if isinstance(array, arrow.ChunkedArray):
        array = array.combine_chunks()
    if (types.is_boolean(kind) or types.is_integer(kind)) and array.null_count:
        floats = array.cast(arrow.float64(), safe=False).to_numpy(zero_copy_only=False)
        return _with_nulls(floats, types.is_integer(kind), array.to_pylist)
    if types.is_string(kind) or types.is_large_string(kind):
        array = array.dictionary_encode()
    if not types.is_dictionary(array.type):
        return _numpy(array.to_numpy(zero_copy_only=False))
    declared = ("ordered" if kind.ordered else "category") if types.is_dictionary(kind) else ""
    codes = array.indices.cast(arrow.int64()).fill_null(-1).to_numpy()
    return _from_codes(codes, array.dictionary.to_pylist(), declared)


def _from_codes(codes: Array, distinct: list[Any], declared: str = "") -> Column:
    """Python objects. Unless they were declared categories, the kind that they all share decides."""
    read = [_read_object(value) for value in distinct]
    kinds = {kind for kind, _ in read} - {"missing"}
    index: dict[Level, int] = {}
    new_codes = [-1 if kind == "missing" else index.setdefault(as_level(kind, v), len(index)) for kind, v in read]
    coded = Column(declared or "text", np.array([*new_codes, -1], np.intp).take(codes), list(index))
    if declared or len(kinds) > 1 or kinds == {"text"}:
        return coded
    values = np.array([*(value for _, value in read), np.nan], np.float64).take(codes)
    return Column(kinds.pop() if kinds else "number", values, exact=coded)


def _with_nulls(floats: Array, is_integer: bool, as_objects: Callable[[], list[Any]]) -> Column:
    """Nulls need floats, but a 64-bit identifier would lose its last digits in one."""
    return _numpy(np.array(as_objects(), object) if is_integer and (np.abs(floats) >= 2**53).any() else floats)


def _read_object(value: Any) -> tuple[str, Any]:
    if isinstance(value, str):
        return "text", str(value)
    if value is None or type(value).__name__ in ("NAType", "MaskedConstant") or value != value:
        return "missing", np.nan
    if isinstance(value, datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64):
        if hasattr(value, "to_numpy"):  # pandas' own types hold nanoseconds
            value = value.to_numpy()
        elif getattr(value, "tzinfo", None):
            value = value.astimezone(datetime.UTC).replace(tzinfo=None)  # type: ignore[union-attr]
        is_date = isinstance(value, datetime.date | np.datetime64)
        return "date" if is_date else "duration", seconds(np.array([value], "M8" if is_date else "m8")).item()
    if isinstance(value, numbers.Integral | np.bool_):
        return "number", value if isinstance(value, bool) else int(value)
    if isinstance(value, numbers.Real) or type(value).__name__ == "Decimal":
        return "number", float(value)
    return "text", value.decode("utf-8", "backslashreplace") if isinstance(value, bytes) else str(value)


def as_level(kind: str, value: Any) -> Level:
    if kind == "date":
        return str(np.datetime_as_string(np.datetime64(round(value * 1e6), "us"), unit="auto"))
    if kind == "time":
        return (datetime.datetime.min + datetime.timedelta(seconds=value % 86_400)).time().isoformat()
    return f"{value} s" if kind == "duration" else value


def parse_numbers(levels: Sequence[Level]) -> list[float] | None:
    try:
        return [float(level) for level in levels]
    except ValueError:
        return None


def seconds(times: Array) -> Array:
    """Whole seconds plus a fraction, so that one instant gives one float whatever its unit."""
    whole = times.astype(f"{times.dtype.kind}8[s]")
    seconds = whole.astype(np.int64).astype(np.float64)
    if np.datetime_data(times.dtype)[0] not in "YM":
        seconds += (times - whole) / np.timedelta64(1, "s")
    return np.where(np.isnat(times), np.nan, seconds)
