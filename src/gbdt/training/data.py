"""A converted table, made ready to train on or to be scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import BinnedData, Bins, bin_edges
from gbdt.data.binned import Binned, checksum, sparse_cells, table_bins
from gbdt.data.labels import Targets
from gbdt.data.schema import Schema
from gbdt.data.tables import Matrix, is_sparse
from gbdt.fast import seam
from gbdt.params import Params
from gbdt.prediction.forest import Forest
from gbdt.training.dialect import dialect_of
from gbdt.training.parts import Parts, part
from gbdt.tree import Tree


@dataclass(eq=False)
class TrainingData:
    """A Dataset made ready for one set of parameters."""

    schema: Schema
    matrix: Callable[[], Matrix]  # the converted table, which a subset builds only when asked
    targets: Targets
    binned: Binned

    @property
    def fingerprint(self) -> str:
        """Rows, and checksums of the features and of the labels, weights and initial scores."""
        return f"{self.binned.data.n_rows}-{self.binned.checksum:08x}-{checksum(*self.targets[:3]):08x}"


def bin_table(matrix: Matrix, schema: Schema, present: Array | None, parts: Parts, job: seam.Training) -> Binned:
    """Model files keep the checksum, so it is taken before any choice of storage."""
    params = job.params
    matrix = matrix.tocsc() if is_sparse(matrix) else matrix
    binner = dialect_of(params).binner(params, part(parts, "bin_edges", bin_edges))
    bins, infos = table_bins(matrix, schema, binner, present)
    edges = [each.edges for each in bins]
    if is_sparse(matrix):
        cells = sparse_cells(matrix, bins)
        total = checksum(*(array for each in cells for array in (each.rows, each.codes)), *edges)
        return Binned(seam.packed_cells(bins, cells, matrix.shape[0], params.enable_bundle), infos, total)
    data = encode_table(matrix, bins, job)
    return Binned(seam.compacted(data, params.enable_bundle), infos, checksum(data.codes.T, *edges))


def encode_table(matrix: Matrix, bins: list[Bins], job: seam.Training) -> BinnedData:
    """Never bundled: a validation set's rows may clash where training's did not."""
    if is_sparse(matrix):
        return seam.packed_cells(bins, sparse_cells(matrix.tocsc(), bins), matrix.shape[0], bundle=False)
    return seam.faster_bin_data(job, len(matrix), matrix.size)(matrix, bins=bins)


def forest_for(trees: Sequence[Tree], num_class: int, matrix: Matrix, engine: str = "auto") -> Forest:
    return seam.faster(Forest(trees, num_class), seam.Prediction(engine, matrix.shape[0]))


def scores_of(trees: Sequence[Tree], matrix: Callable[[], Matrix], targets: Targets, params: Params) -> Array:
    """What the rows score from their `init_score` and these trees: (classes, rows)."""
    scores = np.zeros((params.num_class, len(targets.label))) if targets.init_score is None else targets.init_score
    if not trees:
        return scores
    table = matrix()
    return forest_for(trees, params.num_class, table, params.engine).scores(table, scores, params.num_threads)
