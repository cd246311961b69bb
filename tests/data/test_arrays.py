"""Arrays, lists and sparse matrices, as people really have them."""

import tracemalloc

import numpy as np
import pytest
from helpers import fit, linear, r2, same_trees
from numpy.testing import assert_allclose, assert_array_equal

import gbdt

X, y = linear()


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.ndarray(array.shape, array.dtype, b"\0" + array.tobytes(), 1)


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "read_only": read_only,
    "unaligned": unaligned,
    "big_endian": lambda a: a.astype(">f4"),
    "lists": lambda a: a.tolist(),
    "tuples": lambda a: tuple(map(tuple, a)),
    "rows": list,
    "objects": lambda a: a.astype(object),
    "numbers_as_text": lambda a: a.astype(str),
    "matrix": lambda a: a.view(np.matrix),
    "records": lambda a: np.rec.fromarrays(a.T),
    "unmasked": np.ma.array,
    **{kind: lambda a, kind=kind: a.astype(kind) for kind in ("float16", "float32", "longdouble", "int8", "int64")},
}


@pytest.mark.parametrize("form", FORMS)
def test_any_layout_gives_the_clean_result(form):
    clean = np.round(10 * X)
    model = fit(FORMS[form](clean), read_only(np.column_stack([y, -y]))[:, 0])
    assert same_trees(model, fit(clean, y))
    assert_array_equal(model.predict(FORMS[form](clean)), model.predict(clean))


@pytest.mark.parametrize("form", ["fortran", "reversed", "read_only", "unaligned"])
def test_layouts_on_each_engine(form, engine):
    assert_array_equal(fit(FORMS[form](X), read_only(y), engine=engine).predict(FORMS[form](X)), fit(X, y).predict(X))


def test_masks_and_none_are_missing():
    holes = np.where(np.arange(400)[:, None] < 100, np.nan, np.round(X * 10))
    model = fit(holes, y)
    masked = np.ma.masked_equal(np.nan_to_num(holes, nan=-999), -999)
    for table in masked, masked.astype(int), masked.astype(object), masked.tolist():
        assert same_trees(fit(table, y), model)
        assert_array_equal(model.predict(table), model.predict(holes))


def test_lists_may_mix_text_and_numbers():
    rows = [[x, "ab"[i % 2]] for i, x in enumerate(X[:, 0].tolist())]
    label = X[:, 0] + 5 * (np.arange(400) % 2)
    assert r2(fit(rows, label, 50).predict(rows), label) > 0.95


@pytest.mark.parametrize(("offset", "scale"), [(1.7e9, 1), (1.7e18, 1024), (0, 1e-300), (0, 1e300)])
def test_no_value_passes_through_float32(offset, scale):
    step = np.arange(400) // 10
    x = (offset + step * scale)[:, None]
    assert (
        r2(
            fit(x.astype(np.int64) if offset else x, step % 2, 30, learning_rate=1, min_data_in_leaf=5).predict(x),
            step % 2,
        )
        > 0.99
    )


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1e-2), (0, 1e-30), (0, 1e30)])
def test_no_label_passes_through_float32(offset, scale):
    assert_allclose((fit(X, offset + scale * y).predict(X) - offset) / scale, fit(X, y).predict(X), atol=1e-3)


def test_infinities_are_values():
    x = np.tile([-np.inf, 1, 2, np.inf, np.nan], 80)[:, None]
    label = np.tile([5.0, 0, 1, 9, -4], 80)
    assert_allclose(fit(x, label, 1, learning_rate=1).predict(x[:5]), label[:5], atol=1e-9)


def test_only_constant_and_empty_columns(engine):
    table = np.column_stack([np.ones(400), np.full(400, np.nan)])
    assert_allclose(fit(table, y + 5, engine=engine).predict(table), y.mean() + 5)


def test_one_row(engine):
    assert fit([[1.0]], [3.0], engine=engine).predict([[2.0]]) == [3]


def test_a_first_nan_is_not_read_as_zero():
    x = np.linspace(1, 2, 400)[:, None]
    assert_allclose(fit(x, x[:, 0]).predict([[np.nan]]), fit(x - 3, x[:, 0]).predict([[np.nan]]))


def test_the_users_data_is_left_alone():
    table = X.copy()
    label = np.where(y > 0, 1.0, -1.0)
    weight = np.arange(400.0)
    copies = table.copy(), label.copy(), weight.copy()
    fit(table, label, 3, weight, objective="binary"), fit(table, label, 3, objective="quantile")
    for given, copy in zip((table, label, weight), copies):
        assert_array_equal(given, copy)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore:Constructing a DIA")
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_every_sparse_format(layout, engine):
    sparse = pytest.importorskip("scipy.sparse")
    dense = np.round(X).astype(np.int32)
    for kind in sparse.coo_matrix, sparse.coo_array:
        model = fit(kind(dense).asformat(layout), y, engine=engine)
        assert_array_equal(model.predict(kind(dense).asformat(layout)), fit(dense, y).predict(dense))


def test_sparse_duplicates_unsorted_indexes_and_stored_zeros():
    sparse = pytest.importorskip("scipy.sparse")
    dense = np.round(X)
    halves = np.hstack([dense[:, ::-1] / 2, dense / 2])
    messy = sparse.csr_matrix((halves.ravel(), np.tile([2, 1, 0, 0, 1, 2], 400), np.arange(401) * 6))
    assert_array_equal(fit(messy, y).predict(messy), fit(dense, y).predict(dense))
    assert messy.nnz == 2400


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("train.csv", "pandas.read_csv"),
        (X[:, 0], "two dimensions"),
        (X[:, :, None], "two dimensions"),
        (X[:, :0], "0 feature"),
        (X[:399], "label has shape.*399 rows"),
        ([[1, 2], [3]] * 200, "different lengths"),
        (X + 0j, "Complex"),
        (None, "must be an array"),
        ({"a": X[:, 0]}, "must be an array"),
        ([[1.5], ["n/a"]] * 200, "'n/a'"),
    ],
)
def test_bad_data_is_refused_with_its_cause(data, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        fit(data, y)


def test_the_wrong_number_of_columns_is_refused_everywhere():
    with pytest.raises(ValueError, match="2 features.*expects 3"):
        fit(X, y).predict(X[:, 1:], predict_disable_shape_check=True)
    with pytest.raises(ValueError, match="valid_0.*2 features"):
        gbdt.train({}, gbdt.Dataset(X, y), valid_sets=[gbdt.Dataset(X[:, 1:], y)])
    with pytest.raises(ValueError, match="2 features"):
        gbdt.train({}, gbdt.Dataset(X[:, 1:], y), init_model=fit(X, y))


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.int16, ">i2", np.int64])
def test_integers_give_the_model_of_their_floats(dtype, engine):
    whole = np.random.default_rng(0).integers(0, 100, (3000, 4)) * (np.arange(3000) % 3 > 0)[:, None]
    whole = whole.astype(dtype)
    floats = whole.astype(np.float64)
    model, expected = (fit(each, floats.sum(axis=1), 4, categorical=[3], engine=engine) for each in (whole, floats))
    assert same_trees(model, expected)
    for options in {}, {"pred_leaf": True}, {"pred_contrib": True}:
        for rows in slice(1), slice(None):
            assert_array_equal(model.predict(whole[rows], **options), expected.predict(floats[rows], **options))
    assert str(gbdt.replay(model, (whole, floats.sum(axis=1))).tree(1).root.why()) == str(
        gbdt.replay(expected, (floats, floats.sum(axis=1))).tree(1).root.why()
    )


@pytest.mark.parametrize("library", ["numpy", "pandas", "polars", "pyarrow"])
def test_small_integers_are_not_copied_to_floats(library):
    cells = np.random.default_rng(0).integers(0, 3, size=(100_000, 100), dtype=np.uint8)
    columns = {f"c{j}": column for j, column in enumerate(cells.T)}
    module = pytest.importorskip(library)
    table = cells if library == "numpy" else getattr(module, "DataFrame", getattr(module, "table", None))(columns)
    tracemalloc.start()
    fit(table, cells[:, 0], 2).predict(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * cells.size  # which is what float32 alone would take
