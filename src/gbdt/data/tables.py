"""A user's table, of any library, behind one small interface. Columns are read only when asked for."""

import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array, float_type
from gbdt.data.columns import Column, library, read_column
from gbdt.limits import MAX_FEATURES, MAX_ROWS, check_limit

type Matrix = Any  # (rows, features) of floats or integers in a NumPy array, or of floats in SciPy's CSR or CSC

NAME_ATTRIBUTES = ("column_names", "columns", "names")
SIGNS_OF_A_FRAME = (*NAME_ATTRIBUTES, "schema", "__dataframe__", "__arrow_c_stream__")


class Table(NamedTuple):
    shape: tuple[int, int]
    names: list[str] | None
    raw_column: Callable[[int], Any]
    matrix: Matrix = None  # present if the table is all numbers in one piece already

    def column(self, index: int) -> Column:
        try:
            return read_column(self.raw_column(index))
        except TypeError as error:
            raise TypeError(f"column {self.names[index] if self.names else index!r}: {error}") from None

    def checksum(self) -> int:
        """Of the shape, the names and every cell. It is good within one process only."""
        total = zlib.crc32(repr((self.shape, self.names)).encode())
        for array in self._arrays():
            pieces: Any = np.nditer(array, ["external_loop", "buffered", "zerosize_ok"])
            for piece in pieces:
                total = zlib.crc32(np.ascontiguousarray(piece), total)
        return total

    def _arrays(self) -> Iterator[Array]:
        if self.matrix is not None:
            matrix = self.matrix
            yield from (matrix.data, matrix.indices, matrix.indptr) if is_sparse(matrix) else [matrix]
            return
        for index in range(self.shape[1]):
            with suppress(TypeError):  # a column that cannot be read is refused if a model needs it
                column = self.column(index)
                yield column.values
                yield np.array([hash(level) for level in column.levels], np.int64)


def is_sparse(matrix: Matrix) -> bool:
    return not isinstance(matrix, np.ndarray)


def read_table(data: Any) -> Table:
    if isinstance(data, str | bytes | os.PathLike):
        raise TypeError(f"data is a file path, {data!r}: read it first, for example with pandas.read_csv(path)")
    source = library(data)
    if type(data).__name__ == "LazyFrame":
        raise TypeError("data is a lazy frame: call .collect() on it first")
    if not source and not isinstance(data, np.ndarray) and any(hasattr(data, sign) for sign in SIGNS_OF_A_FRAME):
        return _other_frame(data)
    if isinstance(data, list | tuple) and data and _cells_by_name(data[0]):
        return _named_rows(data)
    if not hasattr(data, "shape"):
        data = as_array(data, "data")
    if isinstance(data, np.ndarray) and data.dtype.names and data.ndim == 1:
        fields = list(data.dtype.names)
        return Table((len(data), len(fields)), fields, lambda j: data[fields[j]])
    if len(data.shape) != 2:
        raise ValueError(
            f"data must have two dimensions, (rows, features), but its shape is {tuple(data.shape)}. Reshape your "
            "data with .reshape(-1, 1) if it is one feature, or .reshape(1, -1) if it is one row"
        )
    check_limit(data.shape[0], MAX_ROWS, "rows", "Train on a sample, or predict in parts.")
    check_limit(data.shape[1], MAX_FEATURES, "features", "Drop or hash some columns.")
    if source == "scipy":
        return _sparse(data, None)
    if source == "pandas":
        return _pandas(data)
    if source == "polars":
        return Table(data.shape, data.columns, data.to_series)
    if source == "pyarrow":
        return Table(data.shape, data.column_names, data.column)
    array = np.ma.array(np.asarray(data), mask=data.mask) if np.ma.isMaskedArray(data) else np.asarray(data)
    return Table(array.shape, None, lambda j: array[:, j], as_matrix(array) if array.dtype.kind in "biuf" else None)


def as_array(data: Any, what: str) -> Array:
    """Lists and the like. Mixed content stays as objects, since NumPy would turn its numbers into text."""
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError(f"{what} has rows of different lengths, so it has no shape") from None
    if array.ndim == 0:
        raise TypeError(f"{what} must be an array, a list or a data frame, not {type(data).__name__}")
    return np.array(data, object) if array.dtype.kind in "US" and not isinstance(data, np.ndarray) else array


def as_matrix(array: Array) -> Array:
    """Numbers in a layout that the engines can read. Integers stay, since floats take up to 8 times the memory."""
    if np.ma.isMaskedArray(array):
        array = np.ma.filled(array.astype(float_type(array.dtype)), np.nan)
    return np.require(array, float_type(array.dtype) if array.dtype.kind == "f" else array.dtype.newbyteorder("="), "A")


def _pandas(frame: Any) -> Table:
    names = [str(name) for name in frame.columns.tolist()]
    dtypes = set(frame.dtypes.tolist())
    if dtypes and all(getattr(dtype, "fill_value", None) == 0 for dtype in dtypes):
        return _sparse(frame.astype(sys.modules["pandas"].SparseDtype(np.float64, 0)).sparse.to_coo(), names)
    plain = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)
    matrix = as_matrix(frame.to_numpy(np.result_type(np.bool_, *dtypes))) if plain else None
    return Table(frame.shape, names, lambda j: frame.iloc[:, j], matrix)


def _other_frame(frame: Any) -> Table:
    """A frame of a library that we do not know. It is read by name, or not at all."""
    names = next((getattr(frame, each) for each in NAME_ATTRIBUTES if hasattr(frame, each)), ())
    names = list(names) if isinstance(names, Iterable) else []
    cells = np.asarray(frame) if hasattr(frame, "__array__") else np.empty(0)
    if not names or cells.shape[1:] != (len(names),) or not all(isinstance(name, str | Integral) for name in names):
        raise TypeError(
            f"cannot match the columns of a {type(frame).__name__} by name: convert it to a pandas or polars frame, "
            "or to an Arrow table"
        )
    return read_table(cells)._replace(names=[str(name) for name in names])


def _cells_by_name(row: Any) -> dict[Any, Any]:
    """Empty for a row without names. pandas calls a named tuple's field `_1` where it could not keep a name."""
    if isinstance(row, tuple):
        fields = getattr(row, "_fields", ())
        return {} if any(name.startswith("_") for name in fields) else dict(zip(fields, row))
    return dict(row.items()) if hasattr(row, "items") else {}


def _named_rows(rows: Sequence[Any]) -> Table:
    names = list(_cells_by_name(rows[0]))
    cells = np.empty((len(rows), len(names)), object)
    for index, row in enumerate(map(_cells_by_name, rows)):
        if row.keys() != set(names):
            raise ValueError(f"row {index} has the columns {list(row)[:10]}, but row 0 has {names[:10]}")
        cells[index] = [row[name] for name in names]
    return read_table(cells)._replace(names=[str(name) for name in names])


def _sparse(data: Any, names: list[str] | None) -> Table:
    if data.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    matrix = data if data.format in ("csr", "csc") else data.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    matrix = matrix.astype(float_type(matrix.dtype), copy=False)
    return Table(matrix.shape, names, lambda j: matrix[:, [j]].toarray()[:, 0], matrix)
