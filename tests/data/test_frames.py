"""pandas, polars and Arrow: columns by name, categories by value, dates by instant."""

import datetime
import decimal

import numpy as np
import pytest
from helpers import fit, linear, r2, same_trees
from numpy.testing import assert_allclose, assert_array_equal

import gbdt

pd, pl, pa = map(pytest.importorskip, ["pandas", "polars", "pyarrow"])
X, y = linear()
FRAME = pd.DataFrame(X, columns=["tenure", "income", "noise"])
GROUP = np.arange(400) % 4
GROUP_Y = np.array([0.0, 10, 3, 7])[GROUP]
SPECIES = np.array(["ash", "birch", "cedar", "oak"])
LIBRARIES = {
    "pandas": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow_backed": lambda frame: pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "objects": lambda frame: frame.astype(object),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "arrow_chunks": lambda frame: pa.concat_tables([pa.Table.from_pandas(frame)[:7], pa.Table.from_pandas(frame)[7:]]),
    "arrow_batch": pa.RecordBatch.from_pandas,
}


def reloaded(model):
    return gbdt.Booster(model_str=model.model_to_string())


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_library_reads_every_kind_of_column_alike(library):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({
        "number": X[:, 0],
        "whole": pd.array(np.round(10 * X[:, 1]), "Int64"),
        "flag": pd.array(X[:, 2] > 0, "boolean"),
        "text": SPECIES[GROUP],
        "category": pd.Categorical(rng.choice(["z", "y", "x"], 400), ["z", "y", "x", "unused"]),
        "when": pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + pd.to_timedelta(rng.permutation(400), "h"),
        "wait": pd.to_timedelta(rng.permutation(400), "ms"),
    })  # fmt: skip
    label = (
        y + GROUP_Y + 3 * (X[:, 2] > 0) + 4 * (frame.category == "y") + frame.when.rank() / 50 + frame.wait.rank() / 50
    )
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    expected = fit(frame, label, 20, min_data_per_group=5)
    table = LIBRARIES[library](frame)
    assert expected.feature_importance().all()
    assert same_trees(fit(table, label, 20, min_data_per_group=5), expected)
    assert_array_equal(reloaded(expected).predict(table), expected.predict(frame))
    assert_array_equal(expected.predict(frame.to_numpy()), expected.predict(frame))


def test_columns_are_matched_by_name():
    model = fit(FRAME, y)
    shuffled = FRAME[["noise", "tenure", "income"]].assign(notes=[{"unreadable": 1}] * 400)
    for table in shuffled, shuffled.drop(columns="notes"), X, pd.DataFrame(X):
        assert_array_equal(reloaded(model).predict(table), model.predict(FRAME))
    with pytest.raises(ValueError, match="lacks.*'income'.*'Income'"):
        model.predict(FRAME.rename(columns={"income": "Income"}))
    with pytest.raises(ValueError, match="more than one column is called 'noise'"):
        model.predict(pd.concat([FRAME, FRAME.noise], axis=1))


def test_validation_and_continued_training_match_by_name_too():
    flipped = FRAME[FRAME.columns[::-1]]
    model = gbdt.train({}, gbdt.Dataset(FRAME, y), 5, [gbdt.Dataset(flipped, y), gbdt.Dataset(FRAME, y)])
    assert model.best_score["valid_0"] == model.best_score["valid_1"]
    assert same_trees(gbdt.train({}, gbdt.Dataset(flipped, y), 5, init_model=model), fit(FRAME, y, 10))


def test_numbered_and_renamed_columns():
    assert_array_equal(fit(pd.DataFrame(X), y).predict(pd.DataFrame(X)[[2, 0, 1]]), fit(X, y).predict(FRAME))
    renamed = gbdt.train({}, gbdt.Dataset(FRAME, y, feature_name=["a", "b", "c"]), 10)
    assert_array_equal(renamed.predict(FRAME.iloc[:, ::-1]), fit(X, y).predict(X))
    assert renamed.feature_name() == ["a", "b", "c"]


def test_awkward_names_are_kept_exactly(tmp_path):
    names = ["unit price", 'size [cm], "a:b"=\n', "größe_年齢\u2028"]
    fit(pd.DataFrame(X, columns=names), y).save_model(tmp_path / "model")
    assert gbdt.Booster(model_file=tmp_path / "model").feature_name() == names


@pytest.mark.parametrize(
    "values",
    [
        SPECIES.tolist(),
        [10, -3, 2**60, 2**60 + 1],
        [0.5, 1.5, np.inf, -1.0],
        ["1", 1, "a", 2.5],
        [b"a", b"\xff", b"", b"d"],
        [(1, 2), (2, 1), (1,), ()],
        list(pd.interval_range(0, 4)),
        list(pd.date_range("2020", periods=4)),
        ["", "-", "NaN", "None"],
    ],
    ids=lambda values: type(values[0]).__name__,
)
def test_categories_of_any_type_in_any_order(values):
    def table(order):
        index = pd.Index([values[i] for i in order], dtype=object, tupleize_cols=False)
        return pd.DataFrame({"kind": pd.Categorical.from_codes(np.argsort(order)[GROUP], index)})

    model = fit(table([0, 1, 2, 3]), GROUP_Y, 20, learning_rate=0.5)
    assert r2(reloaded(model).predict(table([3, 1, 0, 2])), GROUP_Y) > 0.99
    assert same_trees(fit(table([3, 1, 0, 2]), GROUP_Y, 20, learning_rate=0.5), model)


def test_an_unseen_category_is_missing():
    model = fit(
        pd.DataFrame({"species": pd.Categorical(np.where(GROUP == 3, None, SPECIES[GROUP]))}),
        GROUP_Y,
        1,
        learning_rate=1,
    )
    with pytest.warns(UserWarning, match="most values of column 'species'"):
        assert_allclose(model.predict(pd.DataFrame({"species": ["alder", "yew", None, "birch"]})), [7, 7, 7, 10])
    assert_allclose(model.predict(pd.DataFrame({"species": [np.nan]})), [7])


def test_number_categories_are_values_in_arrays_too_and_text_ones_refuse_codes():
    model = fit(pd.DataFrame({"size": pd.Categorical(10 * GROUP + 10)}), GROUP_Y, 20, learning_rate=0.5)
    assert_allclose(model.predict([[20], [40.0]]), [10, 7], atol=0.1)
    with pytest.raises(ValueError, match="'size' has categories like 10.*like '20'"):
        model.predict(pd.DataFrame({"size": ["20"]}))
    with pytest.raises(ValueError, match="matched by value"):
        fit(pd.DataFrame({"species": SPECIES[GROUP]}), GROUP_Y).predict([[1]])


def test_ordered_categories_are_sizes():
    sizes = pd.Categorical.from_codes(GROUP, ["S", "M", "L", "XL"], ordered=True)
    model = fit(pd.DataFrame({"size": sizes}), GROUP, 1, learning_rate=1)
    assert not model.trees[0].categories
    assert_allclose(model.predict(pd.DataFrame({"size": ["XL", "M"]})), [3, 1])


def test_continued_training_learns_a_new_category():
    old = fit(pd.DataFrame({"species": SPECIES[GROUP % 2 + 1]}), GROUP_Y[GROUP % 2 + 1])
    table = pd.DataFrame({"species": SPECIES[GROUP]})
    assert (
        r2(gbdt.train({"learning_rate": 0.5}, gbdt.Dataset(table, GROUP_Y), 20, init_model=old).predict(table), GROUP_Y)
        > 0.99
    )


def test_a_date_is_the_same_instant_in_any_unit_and_zone():
    days = pd.Series(pd.date_range("1969-06-01", periods=400))
    model = fit(days.to_frame("day"), np.arange(400) // 40)
    forms = [
        *(days.astype(f"datetime64[{unit}]") for unit in ("s", "ms", "us", "ns")),
        days.dt.tz_localize("UTC").dt.tz_convert("America/New_York"),
        days.dt.date,
        days.dt.to_period("D"),
        days.astype("category"),
    ]
    expected = model.predict(days.to_frame("day"))
    assert r2(expected, np.arange(400) // 40) > 0.8
    for form in forms:
        assert_array_equal(reloaded(model).predict(form.to_frame("day")), expected)
    assert_array_equal(model.predict(days.to_numpy().astype("M8[D]")[:, None]), expected)
    assert_array_equal(model.predict(pl.DataFrame({"day": days.dt.date.tolist()})), expected)
    assert model.predict([[datetime.datetime(1969, 6, 1)]]) == expected[0]
    with pytest.raises(ValueError, match="'day' holds date values in the model, but number"):
        model.predict(days.astype("int64").to_frame("day"))


def test_decimals_and_sparse_frames_are_numbers():
    rounded = FRAME.round(2)
    decimals = rounded.map(lambda value: decimal.Decimal(str(value)))
    for table in (
        decimals,
        pa.Table.from_pandas(decimals),
        pl.from_pandas(decimals),
        rounded.astype(pd.SparseDtype(float, 0)),
        rounded.astype(pd.SparseDtype(float)),
    ):
        assert same_trees(fit(table, y), fit(rounded, y))


def test_measurements_read_as_text_are_refused_and_codes_are_not():
    with pytest.raises(ValueError, match="'income' holds numbers.*'\\?'.*to_numeric"):
        fit(FRAME.assign(income=FRAME.income.astype(str).mask(GROUP == 0, "?")), y)
    zips = pd.DataFrame({"zip": np.array(["01234", "1234", "90210", "10001"])[GROUP]})
    assert r2(fit(zips, GROUP_Y, 30).predict(zips), GROUP_Y) > 0.9


def test_categorical_feature_by_name_index_or_parameter():
    table = pd.DataFrame({"x": X[:, 0], "code": GROUP})
    expected = fit(table, GROUP_Y, categorical=["code"])
    assert expected.trees[0].categories
    assert same_trees(fit(table, GROUP_Y, categorical=np.array([1])), expected)
    assert same_trees(fit(table, GROUP_Y, categorical_feature="name:code"), expected)
    with pytest.raises(ValueError, match="'cdoe': did you mean 'code'"):
        fit(table, GROUP_Y, categorical=["cdoe"])


@pytest.mark.parametrize(
    "wrap",
    [
        pd.Series,
        pd.DataFrame,
        pl.Series,
        pa.array,
        list,
        lambda v: pd.Series(v, dtype="boolean"),
        lambda v: pd.Categorical(v * 1),
        lambda v: pa.chunked_array([v]),
    ],
)
def test_labels_in_any_container(wrap):
    assert same_trees(fit(X, wrap(y > 0), objective="binary"), fit(X, (y > 0) * 1.0, objective="binary"))


@pytest.mark.parametrize("library", LIBRARIES)
def test_64_bit_identifiers_keep_their_digits_beside_a_null(library):
    frame = pd.DataFrame({"id": GROUP + 2**60})
    model = fit(frame, GROUP_Y, 1, categorical=["id"], learning_rate=1, cat_l2=0)
    with_null = frame.astype("Int64").mask(frame.index.to_numpy()[:, None] == 399)
    assert_allclose(model.predict(LIBRARIES[library](with_null))[:4], GROUP_Y[:4], atol=1e-9)
    assert_allclose(model.predict(np.ma.masked_equal(frame.to_numpy(), 2**60 + 3))[:3], GROUP_Y[:3], atol=1e-9)


def test_whole_numbers_with_a_marker_are_refused_and_a_few_named_sizes_are_not():
    with pytest.raises(ValueError, match="'count' holds numbers.*'n/a'"):
        fit(pd.DataFrame({"count": ["n/a", *map(str, range(399))]}), y)
    assert fit(pd.DataFrame({"doors": np.array(["2", "3", "4", "5more"])[GROUP]}), GROUP_Y).trees[0].categories


def test_a_new_level_of_an_ordered_column_cannot_be_placed():
    sizes = pd.DataFrame({"size": pd.Categorical.from_codes(GROUP, ["S", "M", "L", "XL"], ordered=True)})
    old = fit(sizes[GROUP > 0].apply(lambda column: column.cat.remove_unused_categories()), GROUP[GROUP > 0])
    with pytest.raises(ValueError, match="no place for 'S'"):
        gbdt.train({}, gbdt.Dataset(sizes, GROUP), init_model=old)


def test_feature_name_renames_and_does_not_reorder():
    model = gbdt.train({}, gbdt.Dataset(FRAME, y, feature_name=list(FRAME.columns[::-1])), 10)
    assert same_trees(model, fit(X, y))


def test_one_row_of_a_frame_mixed_sparse_frames_and_nested_cells():
    frame = FRAME.assign(species=SPECIES[GROUP])
    model = fit(frame, y + GROUP_Y)
    assert model.predict(frame.iloc[5]) == model.predict(frame)[5]
    dummies = pd.get_dummies(GROUP, sparse=True).assign(x=pd.arrays.SparseArray(X[:, 0], fill_value=0))
    assert same_trees(fit(dummies, y + GROUP_Y), fit(np.column_stack([np.eye(4)[GROUP], X[:, 0]]), y + GROUP_Y))
    with pytest.raises(TypeError, match="column 'point'"):
        fit(pl.DataFrame({"point": [{"x": 1, "y": 2}] * 400}), y)
