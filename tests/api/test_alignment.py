"""Rows and columns that do not line up."""

import numpy as np
import pytest
from helpers import fit, linear, same_trees
from numpy.testing import assert_array_equal

import gbdt

pd = pytest.importorskip("pandas")
X, y = linear(200)
QUIET = {"verbosity": -1}
INDEXES = {
    "range": pd.RangeIndex(200),
    "text": pd.Index([f"row {i}" for i in range(200)]),
    "dates": pd.date_range("2024", periods=200),
    "two_levels": pd.MultiIndex.from_product([range(20), range(10)]),
    "repeats": pd.Index(np.arange(200) // 2),
}
FRAME = pd.DataFrame(X, columns=list("abc"))
LABEL = pd.Series(y)


@pytest.mark.parametrize("field", ["label", "weight", "init_score"])
@pytest.mark.parametrize("index", INDEXES)
def test_the_same_index_in_another_order(index, field):
    frame = FRAME.set_axis(INDEXES[index])
    values = LABEL.abs().set_axis(INDEXES[index])
    with pytest.raises(ValueError, match=f"the {field} has the index of the data, but in another order"):
        gbdt.train(QUIET, gbdt.Dataset(frame, **{"label": y, field: values[::-1]}), 1)
    assert gbdt.train(QUIET, gbdt.Dataset(frame[::-1], **{"label": y, field: values[::-1]}), 1).num_trees() == 1


def test_another_order_at_every_entry(entry):
    with pytest.raises(ValueError, match="another order"):
        entry(FRAME.sort_values("a"), LABEL)


def test_another_order_in_validation_classes_setters_and_replay():
    pytest.importorskip("sklearn")
    classes = (LABEL > 0).map({True: "yes", False: "no"})
    model = fit(FRAME, LABEL, 1)
    for attempt in (
        lambda: gbdt.train(QUIET, gbdt.Dataset(FRAME, LABEL), 1, gbdt.Dataset(FRAME, LABEL[::-1])),
        lambda: model.eval(gbdt.Dataset(FRAME, LABEL[::-1].to_frame()), "test"),
        lambda: gbdt.train(QUIET, gbdt.Dataset(FRAME, LABEL).construct().set_weight(LABEL.abs()[::-1]), 1),
        lambda: gbdt.train(QUIET, gbdt.Dataset(X, LABEL, weight=LABEL.abs()[::-1]), 1),
        lambda: gbdt.GBDTClassifier().fit(FRAME, classes[::-1]),
        lambda: gbdt.GBDTClassifier(class_weight="balanced").fit(FRAME, classes, LABEL.abs()[::-1]),
        lambda: gbdt.GBDTClassifier().fit(FRAME, classes, eval_set=[(FRAME, classes[::-1])]),
        lambda: gbdt.replay(model, (FRAME, LABEL[::-1])),
    ):
        with pytest.raises(ValueError, match="another order"):
            attempt()


def test_an_index_of_other_values_goes_by_position():
    assert same_trees(fit(FRAME.set_axis(range(1, 201)), LABEL), fit(X, y))


def test_init_score_on_the_training_set_alone():
    pytest.importorskip("sklearn")
    train_set = gbdt.Dataset(X, y + 5, init_score=np.full(200, 5.0))
    plain = gbdt.Dataset(X, y + 5)
    for attempt in (
        lambda: gbdt.train(QUIET, train_set, 1, plain),
        lambda: gbdt.Booster(QUIET, train_set).add_valid(plain, "later"),
        lambda: gbdt.train(QUIET, train_set, 1).eval(plain, "once"),
        lambda: gbdt.GBDTRegressor().fit(X, y, init_score=y / 2, eval_set=[(X[:9], y[:9])]),
    ):
        with pytest.raises(ValueError, match="has no init_score, but the training set has one"):
            attempt()
    assert gbdt.cv(QUIET, train_set, 20, nfold=2)["valid l2-mean"][-1] < y.var() / 2


def edit_array(data):
    data[[0, 1]] = data[[1, 0]]


def edit_frame(data):
    data.iloc[5, 0] = data.iloc[6, 0]


def edit_polars(data):
    data[5, "a"] = 9.0


def edit_sparse(data):
    data.data[-1] += 1


EDITS = {
    "array": (X.copy, edit_array),
    "strided": (lambda: np.repeat(X, 2, axis=1)[:, ::2], edit_array),
    "lists": (X.tolist, list.reverse),
    "frame": (FRAME.copy, edit_frame),
    "text": (lambda: FRAME.assign(a=np.where(np.arange(200) % 2, "odd", "even")), edit_frame),
    "polars": (lambda: pytest.importorskip("polars").from_pandas(FRAME), edit_polars),
    "sparse": (lambda: pytest.importorskip("scipy.sparse").csr_array(X), edit_sparse),
}


@pytest.mark.parametrize("kind", EDITS)
def test_a_change_in_place_after_construct_is_an_error(kind):
    make, edit = EDITS[kind]
    train_set = gbdt.Dataset(data := make(), y).construct()
    model = gbdt.train(QUIET, train_set, 1)
    subset = train_set.subset(range(100))
    edit(data)
    for attempt in (
        lambda: gbdt.train(QUIET, train_set, 1),
        lambda: gbdt.train(QUIET, subset, 1),
        lambda: gbdt.train(QUIET, gbdt.Dataset(make(), y), 1, train_set),
        lambda: gbdt.cv(QUIET, train_set, 1),
        lambda: model.eval(train_set, "again"),
    ):
        with pytest.raises(ValueError, match="changed in place"):
            attempt()


@pytest.mark.parametrize("kind", EDITS)
def test_without_construct_each_training_reads_the_data_as_it_then_is(kind):
    make, edit = EDITS[kind]
    train_set = gbdt.Dataset(data := make(), label := y.copy())
    for _ in range(3):
        assert same_trees(gbdt.train(QUIET, train_set, 3), fit(data, label, 3))
        assert gbdt.cv(QUIET, train_set, 1, nfold=2) == gbdt.cv(QUIET, gbdt.Dataset(data, label), 1, nfold=2)
        edit(data)
        label[:50] += 1


def test_construct_keeps_the_labels_as_they_were():
    train_set = gbdt.Dataset(X, label := y.copy()).construct()
    label[:] = 0
    assert same_trees(gbdt.train(QUIET, train_set, 3), fit(X, y, 3))


def test_rows_that_carry_names_are_matched_by_them():
    model = fit(FRAME, y)
    turned = FRAME[["c", "a", "b"]][:9]
    for rows in [row for _, row in turned.iterrows()], list(turned.itertuples()), turned.to_dict("records"):
        assert_array_equal(model.predict(rows), model.predict(X[:9]))
    with pytest.raises(ValueError, match=r"row 1 has the columns \['a'\]"):
        model.predict([{"a": 1, "b": 2, "c": 3}, {"a": 1}])


class OtherFrame:
    def __init__(self, columns):
        self.columns = list(columns)
        self.shape = (200, len(columns))

    def __array__(self, dtype=None, copy=None):
        return FRAME[self.columns].to_numpy()


class OnlyAStream:
    shape = X.shape

    def __arrow_c_stream__(self, requested_schema=None):
        raise NotImplementedError

    def __array__(self, dtype=None, copy=None):
        return X


def test_a_frame_of_an_unknown_library_is_read_by_name_or_refused():
    model = fit(OtherFrame("abc"), y)
    assert model.feature_name() == ["a", "b", "c"]
    assert_array_equal(model.predict(OtherFrame("cab")), model.predict(FRAME))
    with pytest.raises(ValueError, match=r"lacks the columns \['c'\]"):
        model.predict(OtherFrame("ab"))
    with pytest.raises(TypeError, match="cannot match the columns of a OnlyAStream by name"):
        model.predict(OnlyAStream())
