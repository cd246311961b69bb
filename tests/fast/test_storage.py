"""Sparse lists, bundles, joint codes and classes of width change how codes are stored, and never the model."""

import numpy as np
import pytest
from helpers import TECHNIQUES, fit, mixed, run_python, same_trees
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import gbdt
from gbdt.binning import bin_data
from gbdt.booster import Ensemble
from gbdt.engine import Engine
from gbdt.fast.layout import layout_of
from gbdt.objectives import SquaredError
from gbdt.techniques.bundling import find_bundles


def mostly_zero(n=2500, seed=0):
    """Seven mixed columns, then two one-hot groups, some scattered columns, and an empty one."""
    rng = np.random.default_rng(seed)
    X, y = mixed(n, seed)
    groups = [np.eye(levels)[rng.integers(0, levels, n)] for levels in (6, 30)]
    scattered = rng.normal(size=(n, 8)) * (rng.random((n, 8)) < 0.05)
    scattered[rng.random(n) < 0.02, 0] = np.nan
    extra = np.hstack([*groups, scattered, np.zeros((n, 1))])
    return np.hstack([X, extra]), y + np.nan_to_num(extra) @ rng.normal(size=extra.shape[1])


@pytest.mark.parametrize("technique", sorted(TECHNIQUES.keys() - {"constrained", "together"}))
def test_sparse_dense_and_bundled_give_one_model(technique, engine):
    sparse = pytest.importorskip("scipy.sparse")
    X, y = mostly_zero()
    params = TECHNIQUES[technique] | {"categorical": [5, 6]}
    X = X[:1900]
    y = y[:1900]  # too few rows for a dense table to be stored as sparse
    expected = fit(X, y, 4, **params)
    for bundle in True, False:
        model = fit(sparse.csr_array(X), y, 4, engine=engine, enable_bundle=bundle, **params)
        assert same_trees(model, expected)
    assert_array_equal(model.predict(sparse.csc_matrix(X)), expected.predict(X))


def beside_the_plain_core(X, y, engine):
    """The engine that `train` chose, once its model has proved to be the plain core's."""
    ensemble = Ensemble(Engine(bin_data(X)), y, SquaredError())
    for _ in range(3):
        ensemble.boost()
    model = gbdt.train({"engine": engine, "num_threads": 2}, gbdt.Dataset(X, y), 3, keep_training_booster=True)
    assert_array_equal(model.predict(X), ensemble.scores[0])
    assert [tree.feature.tolist() for tree in model.trees] == [tree.feature.tolist() for (tree,) in ensemble.rounds]
    return model._attached.session._ensemble.engine


def test_a_dense_table_of_mostly_zeros_is_packed(engine):
    data = beside_the_plain_core(*mostly_zero(), engine).data
    assert data.bundles
    assert data.n_cells < data.n_rows * len(data.bins) / 4


def test_scattered_cells_are_listed(engine):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 40)) * (rng.random((3000, 40)) < 0.04)
    assert len(beside_the_plain_core(X, X.sum(axis=1), engine).data.listed) > 20


def test_narrow_features_are_scanned_apart_from_wide_ones():
    X = np.random.default_rng(0).normal(size=(900, 60))
    X[:, 1::2] = X[:, 1::2].round().clip(-1, 1)
    chosen = beside_the_plain_core(X, X[:, :4].sum(axis=1), "numpy")
    assert sorted(each.members.tolist() for each in chosen.of_features) == [[*range(0, 60, 2)], [*range(1, 60, 2)]]


def test_narrow_features_share_joint_codes_on_numpy():
    X = np.random.default_rng(0).normal(size=(900, 40))
    X[:, 4:] = X[:, 4:].round().clip(-1, 1)
    columns = beside_the_plain_core(X, X[:, :8].sum(axis=1), "numpy").of_columns
    assert sum(len(codes) for codes, _ in columns.classes) == 4 + 8  # five features of three bins make 243 codes


def test_narrow_features_of_a_long_table_share_joint_codes():
    pytest.importorskip("numba")
    X = np.random.default_rng(0).integers(0, [3, 5, 12, 200], (21_000, 4)).astype(float)
    layout = layout_of(beside_the_plain_core(X, np.sin(X).sum(axis=1), "numba").data)
    assert [sorted(joint) for joint in layout.joints] == [[0, 1, 2]]


def test_one_hot_groups_become_one_column_each():
    X, y = mostly_zero()
    run = gbdt.replay(fit(X, y, 1), (X, y))
    assert set(run.bins(7).bundle) >= {f"Column_{f}" for f in range(8, 13)}
    assert len(run.bins(20).bundle) == 29
    assert gbdt.replay(fit(X, y, 1, enable_bundle=False), (X, y)).bins(7).bundle == []


@given(st.integers(0, 10**6), st.integers(1, 400), st.sampled_from([1, 3, 20]))
def test_only_exclusive_features_are_bundled(seed, n_features, per_feature):
    rng = np.random.default_rng(seed)
    rows = {f: np.unique(rng.integers(0, 40, per_feature)) for f in range(n_features)}
    bundles = find_bundles(rows, [3] * n_features, 40, capacity=12)
    assert sorted(f for bundle in bundles for f in bundle) == list(rows)
    for bundle in bundles:
        together = np.concatenate([rows[f] for f in bundle])
        assert len(bundle) <= 4
        assert len(set(together)) == len(together)


def test_sparse_validation_rows_may_clash_and_bring_new_nans(engine):
    sparse = pytest.importorskip("scipy.sparse")
    X, y = mostly_zero()
    X_valid, y_valid = mostly_zero(seed=1)
    X_valid[::3, 7:20] = 1
    X_valid[::7, 7:13] = np.nan
    valid = gbdt.Dataset(sparse.coo_array(X_valid), y_valid)
    model = gbdt.train({"engine": engine}, gbdt.Dataset(sparse.csr_array(X), y), 5, [valid])
    assert model.best_score["valid_0"]["l2"] == np.mean((model.predict(X_valid) - y_valid) ** 2)


def test_a_table_of_40_gigabytes_if_dense_trains_and_predicts_in_one():
    pytest.importorskip("scipy")
    code = """
        import numpy as np, gbdt
        from scipy import sparse
        n, rng = 100_000, np.random.default_rng(0)
        columns = np.column_stack([rng.integers(0, 10, n), rng.integers(10, 300, n) * 166])
        X = sparse.csr_array((np.ones(2 * n), columns.ravel(), np.arange(n + 1) * 2), (n, 50_000))
        model = gbdt.train({"engine": "numpy", "learning_rate": 1}, gbdt.Dataset(X, columns[:, 0]), 2)
        print(abs(model.predict(X) - columns[:, 0]).max() < 1e-6, model.predict(X[:99], pred_contrib=True).shape)
    """
    assert run_python(code, memory_cap=True).strip() == "True (99, 50001)"


def test_many_features_are_scanned_in_parts_to_the_same_model(monkeypatch):
    scans = pytest.importorskip("gbdt.fast.kernels.scans", exc_type=ImportError)
    X = np.random.default_rng(0).normal(size=(900, 100))
    y = X[:, 0] + X[:, 99]
    scan = scans.scan
    parts = []
    monkeypatch.setattr("gbdt.fast.seam.thread_count", lambda _: 2)
    monkeypatch.setattr(scans, "scan", lambda board, n, *rest: parts.append(n) or scan(board, n, *rest))
    beside_the_plain_core(np.hstack([X, X]), y, "numba")  # the copies tie, and must lose
    assert set(parts) == {2}
