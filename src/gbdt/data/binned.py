"""From a converted table to binned data: which rows choose the bins, and each feature's bins and codes."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbdt.arrays import Array, as_floats, blocks
from gbdt.binning import BinnedData, Bins
from gbdt.data.binner import Binner, Values
from gbdt.data.packed import Cells
from gbdt.data.schema import Schema
from gbdt.data.tables import Matrix, is_sparse
from gbdt.fine_print.edges import code_type
from gbdt.params import Params
from gbdt.techniques.categorical import CategoryBins

BINNING_PARAMS = (
    "max_bin", "max_bin_by_feature", "min_data_in_bin", "bin_construct_sample_cnt", "bin_edges",
    "use_missing", "zero_as_missing", "enable_bundle", "mimic_lightgbm", "data_random_seed",
)  # fmt: skip
type BinData = Callable[..., BinnedData]


def binning_key(params: Params, n_rows: int) -> list[Any]:
    """All the parameters that the bins depend on."""
    key = [getattr(params, name) for name in BINNING_PARAMS]
    return [*key, params.seed] if n_rows > params.bin_construct_sample_cnt else key


@dataclass(eq=False)
class Binned:
    """A training table's bins and codes, with what is derived from them once."""

    data: BinnedData
    infos: list[str]  # for a model file's feature_infos
    checksum: int  # of the edges and codes, which are all that a tree can know of the features


def checksum(*arrays: Array | None) -> int:
    total = 0
    for array in arrays:
        total = zlib.crc32(b"none" if array is None else np.ascontiguousarray(array).ravel().data, total)
    return total


def check_length(params: Params, name: str, schema: Schema) -> None:
    if len(values := getattr(params, name)) not in (0, len(schema.names)):
        raise ValueError(f"{name} has {len(values)} entries, but the data has {len(schema.names)} features")


def table_bins(matrix: Matrix, schema: Schema, binner: Binner, present: Array | None) -> tuple[list[Bins], list[str]]:
    """Each feature's bins, and its entry in `feature_infos`. A sparse matrix must be stored by column."""
    params = binner.params
    check_length(params, "max_bin_by_feature", schema)
    given = {schema.index(f, "bin_edges feature"): edges for f, edges in (params.bin_edges or {}).items()}
    categorical = set(schema.categorical)
    if clash := categorical & given.keys():
        raise ValueError(f"bin_edges names {schema.names[clash.pop()]!r}, which is categorical")
    sample = binner.sample(matrix.shape[0] if present is None else len(present))
    rows = sample if present is None else present[sample]
    has_nan = [False] * matrix.shape[1] if isinstance(sample, slice) else _has_nan(matrix, present).tolist()
    by_max_bin = {each: replace(params, max_bin=each) for each in set(params.max_bin_by_feature)}

    all_bins: list[Bins] = []
    infos = []
    only_zeros: dict[bool, Bins] = {}  # a sparse table may have a million such columns
    for f, values in enumerate(_columns(matrix, rows)):
        own = by_max_bin[params.max_bin_by_feature[f]] if by_max_bin else params
        if f in categorical:
            bins: Bins = binner.categorical(values, own)
        elif f in given:
            bins = binner.given(values, given[f], has_nan[f])
        elif len(values.stored):
            bins = binner.numeric(values, own, has_nan[f])
        else:
            bins = only_zeros[has_nan[f]] = only_zeros.get(has_nan[f]) or binner.numeric(values, own, has_nan[f])
        all_bins.append(bins)
        infos.append(_info(bins, values))
    return all_bins, infos


def sparse_cells(matrix: Matrix, bins: Sequence[Bins]) -> list[Cells]:
    """The codes of a sparse matrix that is stored by column."""
    dtype = code_type(bins)
    nothing = Cells(0, np.empty(0, np.uint32), np.empty(0, dtype))
    features = []
    for each, start, end in zip(bins, matrix.indptr.tolist(), matrix.indptr[1:].tolist()):
        if each.size == 1:
            features.append(nothing)
            continue
        codes: Array = each.encode(np.append(matrix.data[start:end], np.float64(0))).astype(dtype)
        cells = Cells.of(codes[:-1], int(codes[-1]))
        features.append(cells._replace(rows=matrix.indices[start:end].take(cells.rows).astype(np.uint32)))
    return features


def _columns(matrix: Matrix, rows: Array | slice) -> Iterator[Values]:
    if not is_sparse(matrix):
        for column in matrix.T:
            yield Values(as_floats(np.ascontiguousarray(column[rows])))
        return
    matrix = matrix if isinstance(rows, slice) else matrix[rows]
    n_rows = matrix.shape[0]
    only_zeros = Values(np.empty(0), n_rows)
    for start, end in zip(matrix.indptr.tolist(), matrix.indptr[1:].tolist()):
        yield only_zeros if start == end else Values(matrix.data[start:end], n_rows - (end - start))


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


def _info(bins: Bins, values: Values) -> str:
    if bins.size == 1:
        return "none"
    if isinstance(bins, CategoryBins):
        return ":".join(map(str, [-1, *bins.categories.tolist()]))
    low, high = values.span()
    return f"[{low!r}:{high!r}]" if low <= high else "[0:0]"
