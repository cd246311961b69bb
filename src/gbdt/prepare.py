"""From a converted table to binned data: which rows choose the bins, which kind of bins, and how codes are stored."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gbdt.arrays import Array, as_floats, blocks
from gbdt.binning import BinnedData, Bins, bins_from_counts, code_type
from gbdt.compat import mimic
from gbdt.compat.schema import Schema
from gbdt.compat.tables import Matrix, is_sparse
from gbdt.params import MAX_BIN, Params
from gbdt.split import Scans, numeric_scans
from gbdt.techniques.categorical import CategoryBins, find_category_bins
from gbdt.techniques.joint import find_joints
from gbdt.techniques.missing import MissingIsZero, ZeroIsMissing
from gbdt.techniques.sparse import Cells, SparseData

BINNING_PARAMS = (
    "max_bin", "max_bin_by_feature", "min_data_in_bin", "bin_construct_sample_cnt", "bin_edges",
    "use_missing", "zero_as_missing", "enable_bundle", "mimic_lightgbm", "data_random_seed",
)  # fmt: skip
DEFAULT_SHARE = 0.7  # a dense column with this share of its rows in one bin is stored as a sparse one
NO_EDGES = Bins(np.empty(0))


def binning_key(params: Params, n_rows: int) -> list[Any]:
    """All that the bins depend on, beside the data."""
    key = [getattr(params, name) for name in BINNING_PARAMS]
    return [*key, params.seed] if n_rows > params.bin_construct_sample_cnt else key


@dataclass(eq=False)
class Binned:
    """A training table's bins and codes, with what is derived from them once."""

    data: BinnedData
    infos: list[str]  # for a model file's feature_infos
    checksum: int  # of the edges and codes, which are all that a tree can know of the features

    @cached_property
    def scans(self) -> Scans:
        numeric = [f for f, bins in enumerate(self.data.bins) if bins.size > 1 and not isinstance(bins, CategoryBins)]
        return numeric_scans(self.data, numeric)


def checksum(*arrays: Array | None) -> int:
    total = 0
    for array in arrays:
        total = zlib.crc32(b"none" if array is None else np.ascontiguousarray(array).ravel().data, total)
    return total


def bin_table(matrix: Matrix, schema: Schema, params: Params, present: Array | None, threads: int) -> Binned:
    """Find the bins and the codes. `threads` is for the Numba engine; with 0, NumPy does the work."""
    check_length(params, "max_bin_by_feature", schema)
    matrix = matrix.tocsc() if is_sparse(matrix) else matrix
    n_rows = matrix.shape[0] if present is None else len(present)
    rows, size = present, params.bin_construct_sample_cnt
    if n_rows > size:
        if params.mimic_lightgbm:
            rows = mimic.lightgbm_sample(n_rows, size, params)
        else:
            rows = np.sort(params.random(params.data_random_seed).choice(n_rows, size, replace=False, shuffle=False))
        rows = rows if present is None else present[rows]
    has_nan = _has_nan(matrix, present) if n_rows > size else np.zeros(matrix.shape[1], np.bool_)
    given = {schema.index(f, "bin_edges feature"): edges for f, edges in (params.bin_edges or {}).items()}
    categorical = set(schema.categorical)
    if clash := categorical & given.keys():
        raise ValueError(f"bin_edges names {schema.names[clash.pop()]!r}, which is categorical")

    all_bins, infos, defaults = [], [], {}
    by_max_bin = {each: replace(params, max_bin=each) for each in set(params.max_bin_by_feature)}
    for f, (distinct, counts) in enumerate(_value_counts(matrix, rows)):
        own = by_max_bin[params.max_bin_by_feature[f]] if by_max_bin else params
        if f in categorical:
            bins: Bins = _category_bins(distinct, counts, own)
        elif params.mimic_lightgbm and f not in given:
            bins = mimic.lightgbm_bins(distinct, counts, own)
        else:
            bins = _numeric_bins(distinct, counts, own, bool(has_nan[f]), given.get(f))
        all_bins.append(bins)
        infos.append(_info(bins, distinct))
        if counts.max() >= DEFAULT_SHARE * min(n_rows, size):
            defaults[f] = distinct[counts.argmax()]
    codes = _encode(matrix, all_bins, threads)
    # Model files keep this, so it is taken before any choice of storage.
    parts = [codes] if isinstance(codes, np.ndarray) else [each for cells in codes for each in cells[1:]]
    total = checksum(*parts, *(bins.edges for bins in all_bins))
    return Binned(_stored(codes, all_bins, matrix.shape[0], defaults, params.enable_bundle), infos, total)


def check_length(params: Params, name: str, schema: Schema) -> None:
    if len(values := getattr(params, name)) not in (0, len(schema.names)):
        raise ValueError(f"{name} has {len(values)} entries, but the data has {len(schema.names)} features")


def encode_table(matrix: Matrix, bins: Sequence[Bins], threads: int) -> BinnedData:
    """Another table in these bins, for routing only: its rows may clash where training's did not."""
    codes = _encode(matrix, bins, threads)
    if isinstance(codes, np.ndarray):
        return BinnedData(bins, codes)
    return SparseData(bins, codes, matrix.shape[0], bundle=False)


def _encode(matrix: Matrix, bins: Sequence[Bins], threads: int) -> Array | list[Cells]:
    if is_sparse(matrix):
        return list(_sparse_cells(matrix.tocsc(), bins, code_type(bins)))
    codes = np.empty(matrix.shape[::-1], code_type(bins))
    compiled = [f for f, each in enumerate(bins) if type(each) is Bins] if threads else []
    if compiled:
        from gbdt.fast.engine import Encoder

        Encoder([bins[f] for f in compiled], compiled, compiled)(matrix, codes, threads)
    others = sorted(set(range(len(bins))) - set(compiled))
    for rows in blocks(len(matrix), 8192):
        for f in others:
            codes[f, rows] = bins[f].encode(matrix[rows, f].astype(np.float64))
    return codes


def _stored(
    codes: Array | list[Cells], bins: list[Bins], n_rows: int, defaults: dict[int, float], bundle: bool
) -> BinnedData:
    """`defaults` has the usual value of each column that mostly holds one."""
    features: list[Any] = list(codes)
    if isinstance(codes, np.ndarray):
        if len(defaults) >= 8 and n_rows >= 2000:  # fewer do not repay the subtractions
            for f, value in defaults.items():
                features[f] = Cells.of(codes[f], int(bins[f].encode(np.array([value]))[0]))
        elif not find_joints(dict(enumerate(each.size for each in bins)), n_rows):
            return BinnedData(bins, codes)
    return SparseData(bins, features, n_rows, bundle)


def _sparse_cells(matrix: Matrix, bins: Sequence[Bins], dtype: type) -> Iterator[Cells]:
    nothing = Cells(0, np.empty(0, np.uint32), np.empty(0, dtype))
    for each, start, end in zip(bins, matrix.indptr.tolist(), matrix.indptr[1:].tolist()):
        if each.size == 1:
            yield nothing
        else:
            codes: Array = each.encode(np.append(matrix.data[start:end], np.float64(0))).astype(dtype)
            cells = Cells.of(codes[:-1], int(codes[-1]))
            yield cells._replace(rows=matrix.indices[start:end].take(cells.rows).astype(np.uint32))


def _value_counts(matrix: Matrix, rows: Array | None) -> Iterator[tuple[Array, Array]]:
    """Each feature's distinct values among the rows, sorted, with NaN last, and how often they occur."""
    if not is_sparse(matrix):
        for column in matrix.T:
            yield _count(as_floats(column.copy() if rows is None else column[rows]))
        return
    matrix = matrix if rows is None else matrix[rows]
    only_zeros = np.zeros(1), np.array(matrix.shape[:1])
    for start, end in zip(matrix.indptr.tolist(), matrix.indptr[1:].tolist()):
        unstored = matrix.shape[0] - (end - start)
        if start == end:
            yield only_zeros
        elif not unstored:
            yield _count(matrix.data[start:end].copy())
        else:
            distinct, counts = _count(np.append(matrix.data[start:end], 0))
            counts[distinct.searchsorted(0)] += unstored - 1
            yield distinct, counts


def _count(values: Array) -> tuple[Array, Array]:
    """`np.unique` with counts, in a third of its time on short columns. Sorts `values`."""
    values.sort()
    is_first = np.ones(len(values) + 1, np.bool_)
    is_first[1:-1] = values[1:] != values[:-1]
    is_first[values.searchsorted(values.dtype.type("nan")) + 1 : -1] = False
    starts = is_first.nonzero()[0]
    return values.take(starts[:-1]).astype(np.float64, copy=False), starts[1:] - starts[:-1]


def _has_nan(matrix: Matrix, rows: Array | None) -> Array:
    found = np.zeros(matrix.shape[1], np.bool_)
    if is_sparse(matrix):
        matrix = matrix if rows is None else matrix[rows]
        found[matrix.indptr.searchsorted(np.isnan(matrix.data).nonzero()[0], "right") - 1] = True
        return found
    for block in blocks(len(matrix if rows is None else rows), 2**20 // matrix.shape[1]):
        if (is_nan := np.isnan(matrix[block if rows is None else rows[block]])).any():
            found |= is_nan.any(axis=0)
    return found


def _numeric_bins(distinct: Array, counts: Array, params: Params, has_nan: bool, edges: Sequence[float] | None) -> Bins:
    kind: Any = MissingIsZero if not params.use_missing else ZeroIsMissing if params.zero_as_missing else Bins
    if kind is not Bins:
        distinct, inverse = np.unique(kind.read(distinct), return_inverse=True)
        counts, has_nan = np.bincount(inverse, counts).astype(np.int64), kind is ZeroIsMissing
    has_nan = has_nan or bool(np.isnan(distinct[-1]))
    if edges is not None:
        if len(edges) >= MAX_BIN - 1 or not np.isfinite(edges).all() or (np.diff(edges) <= 0).any():
            raise ValueError(f"bin_edges must be finite, rising and fewer than {MAX_BIN - 1}, not {edges[:10]}")
        return kind(np.array(edges, np.float64), has_nan)
    if kind is Bins and len(distinct) == 1 and not has_nan:
        return NO_EDGES
    if kind is ZeroIsMissing and params.max_bin < MAX_BIN:  # the missing bin is zero's, which is set aside anyway
        params = replace(params, max_bin=params.max_bin + 1)
    bins = bins_from_counts(distinct, counts, params, has_nan)
    return bins if kind is Bins else kind(bins.edges, has_nan)


def _category_bins(distinct: Array, counts: Array, params: Params) -> CategoryBins:
    if params.mimic_lightgbm and (params.zero_as_missing or not params.use_missing):
        distinct, inverse = np.unique(MissingIsZero.read(distinct), return_inverse=True)
        counts = np.bincount(inverse, counts).astype(np.int64)
    return find_category_bins(distinct, counts, params)


def _info(bins: Bins, distinct: Array) -> str:
    if bins.size == 1:
        return "none"
    if isinstance(bins, CategoryBins):
        return ":".join(map(str, [-1, *bins.categories.tolist()]))
    last = len(distinct) - 1 - bool(np.isnan(distinct[-1]))
    return f"[{distinct.item(0)!r}:{distinct.item(last)!r}]" if last >= 0 else "[0:0]"
