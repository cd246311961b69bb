"""The one way in. Give `faster` a plain engine or forest, and it returns an equal one that is quicker for the job.

It knows only the stock classes, by their exact types. Anything else comes back as it is, so a part or a
subclass of your own is never dropped.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gbdt.binning import BinnedData, bin_data
from gbdt.data.packed import Cells, PackedData
from gbdt.engine import Engine
from gbdt.fast import thresholds
from gbdt.fast.forest import TunedForest
from gbdt.fast.packed import PackedEngine, width_classes
from gbdt.fast.runtime.choice import load, thread_count, use_numba
from gbdt.histogram import build_histogram
from gbdt.params import Params
from gbdt.prediction.forest import Forest

_packed: WeakKeyDictionary[BinnedData, PackedData] = WeakKeyDictionary()


class Training(NamedTuple):
    """A job of training. `auto` counts the rounds that are done, and looks at those ahead."""

    params: Params
    rounds_ahead: int = 0
    rounds_done: int = 0

    def threads(self, n_rows: int, cells: int) -> int:
        """The Numba engine's threads, or 0 for NumPy."""
        params = self.params
        leaves = min(params.num_leaves, n_rows / max(params.min_data_in_leaf, 1))
        seconds = params.num_class * thresholds.round_seconds(n_rows, cells, leaves)
        if use_numba(params.engine, "accumulate", cells, self.rounds_done * seconds, self.rounds_ahead * seconds):
            return thread_count(params.num_threads)
        return 0


class Prediction(NamedTuple):
    engine: str
    n_rows: int


def faster(part: Any, job: Training | Prediction) -> Any:
    """It takes its own results too, and returns them as they are if they still suit the job."""
    is_ours = getattr(part, "from_seam", False)
    if isinstance(job, Prediction):
        return _forest(part, job) if is_ours or type(part) is Forest else part
    is_stock = type(part) is Engine and part.build_histogram is build_histogram
    return _engine(part, job) if is_ours or is_stock else part


def _engine(engine: Engine, job: Training) -> Engine:
    if job.rounds_done and getattr(engine, "threads", 0):  # a run that has reached Numba stays there
        return engine
    data = engine.data
    threads = job.threads(data.n_rows, data.n_cells if isinstance(data, PackedData) else data.codes.size)
    module = threads and load("gbdt.fast.engine", job.params.engine)
    if module:
        result = module.FastEngine(_as_packed(data), engine.search, threads, may_fall_back=job.params.engine == "auto")
    elif type(engine) is Engine and (isinstance(data, PackedData) or len(width_classes(data.missing_bins + 1)) > 1):
        result = PackedEngine(_as_packed(data), engine.search)
    else:
        return engine
    result.from_seam = True
    return result


def _as_packed(data: BinnedData) -> PackedData:
    if isinstance(data, PackedData):
        return data
    if data not in _packed:  # it shares the codes
        _packed[data] = PackedData(data.bins, data.codes.T, data.n_rows, False, thresholds.MIN_FILL)
    return _packed[data]


def _forest(forest: Forest, job: Prediction) -> Forest:
    forest.may_fall_back = job.engine == "auto"
    if forest.is_compiled and job.engine != "numpy":
        return forest
    n_trees = len(forest.trees)
    seconds = thresholds.prediction_seconds(job.n_rows, n_trees)
    kind = TunedForest
    if use_numba(job.engine, "walk", job.n_rows * n_trees // 100, seconds):
        module = load("gbdt.fast.compiled_forest", job.engine)
        kind = module.CompiledForest if module else kind
    if type(forest) is not kind:
        forest = kind(forest.trees, forest.num_class)
        forest.from_seam = True
        forest.may_fall_back = job.engine == "auto"
    return forest


def faster_bin_data(job: Training, n_rows: int, cells: int) -> Callable[..., BinnedData]:
    """`bin_data`, or its twin if the training will be on Numba."""
    threads = job.threads(n_rows, cells)
    module = threads and load("gbdt.fast.encoder", job.params.engine)
    return partial(module.bin_data, threads=threads, may_fall_back=job.params.engine == "auto") if module else bin_data


def packed_cells(bins: list[Any], features: list[Any], n_rows: int, bundle: bool) -> PackedData:
    return PackedData(bins, features, n_rows, bundle, thresholds.MIN_FILL)


def compacted(data: BinnedData, bundle: bool) -> BinnedData:
    """Packed, if many of a dense table's columns mostly hold one code."""
    if data.n_rows < thresholds.SPARSE_ROWS:
        return data
    sample = data.codes[:: data.n_rows // 1000]
    usual = np.sort(sample, axis=0, kind="stable")[len(sample) // 2]  # a majority includes the median
    is_sparse = (sample == usual).mean(axis=0) >= thresholds.SPARSE_SHARE
    if is_sparse.sum() < thresholds.SPARSE_COLUMNS:
        return data
    features = [Cells.of(codes, int(usual[f])) if is_sparse[f] else codes for f, codes in enumerate(data.codes.T)]
    return packed_cells(data.bins, features, data.n_rows, bundle)
