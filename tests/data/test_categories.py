"""When two values are one category."""

import unicodedata

import numpy as np
import pytest
from containers import CONTAINERS, PARAMS
from helpers import fit, same_trees
from numpy.testing import assert_array_equal

import gbdt

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
GROUP = np.arange(120) % 4
LABEL = np.array([0.0, 10, 3, 7])[GROUP]
TOWNS = ["Zürich", "Genève", "Bern", "São Paulo"]
CLEAN = [TOWNS[group] for group in GROUP]
table_of = CONTAINERS["numpy"]
RETYPINGS = [str, " {}".format, "{}\t".format, "{}\xa0".format, "\ufeff{}".format]
RETYPINGS += [lambda text: unicodedata.normalize("NFD", text), "{} \r\n".format]
MESSY = [RETYPINGS[i % 7](town) for i, town in enumerate(CLEAN)]


def test_spaces_and_unicode_form_make_no_difference_at_any_entry(container, entry):
    label = LABEL + np.sin(np.arange(120))
    assert_array_equal(entry(container("town", MESSY), label), entry(table_of("town", CLEAN), label))


@pytest.mark.parametrize(
    "given", [CLEAN, MESSY, [f"{town.upper()} " for town in CLEAN]], ids=["clean", "messy", "case"]
)
@pytest.mark.parametrize("trained", [CLEAN, [f" {town}" for town in CLEAN]], ids=["clean", "padded"])
def test_a_retyped_value_finds_its_category(trained, given, container):
    valid_set = gbdt.Dataset(container("town", given), LABEL)
    model = gbdt.train(PARAMS, gbdt.Dataset(table_of("town", trained), LABEL), 20, valid_set)
    assert model.predict(container("town", given)) == pytest.approx(LABEL, abs=1e-6)
    assert model.best_score["valid_0"]["l2"] < 1e-12


def test_wide_letters_and_fixed_spaces_are_plain_but_a_power_is_not():
    model = fit(table_of("it", ["New York", "ABC", "x2", "x²"] * 30), LABEL, 20, **PARAMS)
    retyped = table_of("it", ["New\xa0York", "ＡＢＣ", "x2", "ｘ²"])
    assert model.predict(retyped) == pytest.approx([0, 10, 3, 7], abs=1e-6)


def test_declared_categories_are_merged_too():
    pd, pl = map(pytest.importorskip, ["pandas", "polars"])
    expected = fit(table_of("town", CLEAN), LABEL, **PARAMS)
    for table in pd.DataFrame({"town": pd.Categorical(MESSY)}), pl.DataFrame({"town": MESSY}).cast(pl.Categorical):
        assert same_trees(fit(table, LABEL, **PARAMS), expected)


def test_case_keeps_categories_apart_in_training_and_an_ambiguous_value_is_missing(container):
    units = [["mW", "MW", "kW", None][group] for group in GROUP]
    with pytest.warns(UserWarning, match="'unit' has categories that differ only in case, such as 'MW' and 'mW'"):
        model = fit(container("unit", units), LABEL, 20, **PARAMS)
    assert model.predict(container("unit", ["mW", "MW", "KW", "mw"])) == pytest.approx([0, 10, 3, 7], abs=1e-6)


@pytest.mark.parametrize(("trained", "given"), [(np.float64, np.float32), (np.float32, np.float64)])
def test_float32_rounding_does_not_hide_a_category(trained, given):
    pd = pytest.importorskip("pandas")
    doses = np.array([0.1, 0.2, 0.3, 0.7])[GROUP]
    model = fit(pd.DataFrame({"dose": pd.Categorical(doses.astype(trained))}), LABEL, 20, **PARAMS)
    assert model.predict(pd.DataFrame({"dose": doses.astype(given)})) == pytest.approx(LABEL, abs=1e-6)


def test_neighbouring_identifiers_are_not_taken_for_roundings():
    identifiers = [[2**40, 2**41, 5, None][group] for group in GROUP]
    model = fit(table_of("id", identifiers), LABEL, 20, categorical=["id"], **PARAMS)
    assert model.predict(table_of("id", [2**41, 5, 2**40 + 1])) == pytest.approx([10, 3, 7], abs=1e-6)


@pytest.mark.parametrize(
    ("known", "new"), [(TOWNS, "Basel"), ([1, 2, 5, 9], 4), ([-1, 2, 5, 9], 77), ([-1, 2, 5, 9], 4)]
)
def test_a_warning_when_most_values_are_unseen(known, new, container):
    train_set = gbdt.Dataset(container("it", known * 30), LABEL, categorical_feature=["it"])
    model = gbdt.Booster(model_str=gbdt.train(PARAMS, train_set, 2).model_to_string())
    mostly_new = container("it", [new, new, known[0], None, None])
    with pytest.warns(UserWarning, match="most values of column 'it' were not seen") as caught:
        model.predict(mostly_new)
    assert [each.filename for each in caught] == [__file__]
    with pytest.warns(UserWarning, match="column 'it'"):
        gbdt.train(PARAMS, train_set, 1, gbdt.Dataset(mostly_new, np.zeros(5)))
    model.predict(container("it", [new, known[0], known[1], None, None]))


def test_negative_codes_are_distinct_values(container, engine):
    codes = [[-9, -1, 0, None][group] for group in GROUP]
    model = fit(container("answer", codes), LABEL, 20, categorical=["answer"], engine=engine, **PARAMS)
    for each in model, gbdt.Booster(model_str=model.model_to_string()):
        assert each.predict(container("answer", [-9, -1, 0, None, -2])) == pytest.approx([0, 10, 3, 7, 7], abs=1e-6)
    assert "-9" in str(gbdt.replay(model, (container("answer", codes), LABEL)).bins("answer"))


def test_negative_codes_in_integer_and_sparse_matrices():
    sparse = pytest.importorskip("scipy.sparse")
    codes = np.array([-9, -1, 0, 3], np.int8)[GROUP, None]
    for matrix in codes, sparse.csr_array(codes), sparse.csc_array(codes.astype(float)):
        assert fit(matrix, LABEL, 20, categorical=[0], **PARAMS).predict(matrix) == pytest.approx(LABEL, abs=1e-6)
        assert matrix.min() == -9


def test_negative_codes_that_first_come_in_continued_training():
    first = fit(GROUP[:, None] % 2, LABEL, 1, categorical=[0], **PARAMS)
    codes = np.array([0, 1, -1, -2])[GROUP, None]
    model = gbdt.train(PARAMS, gbdt.Dataset(codes, LABEL), 20, init_model=first)
    assert model.predict(codes) == pytest.approx(LABEL, abs=1e-6)


def test_under_mimicry_negative_codes_are_all_missing():
    codes = np.array([-9, -1, 0, 3])[GROUP, None]
    model = fit(codes, LABEL, 20, categorical=[0], mimic_lightgbm=True, **PARAMS)
    assert model.predict(codes[:4]) == pytest.approx([5, 5, 3, 7], abs=1e-4)


def test_a_polars_enum_is_ordered_as_an_ordered_pandas_category_is():
    pd, pl = map(pytest.importorskip, ["pandas", "polars"])
    sizes = ["small", "medium", "large", "huge"]
    values = [sizes[group] for group in GROUP]
    model = fit(pl.DataFrame({"size": pl.Series(values, dtype=pl.Enum(sizes))}), LABEL, **PARAMS)
    assert not model.trees[0].categories
    assert same_trees(model, fit(pd.DataFrame({"size": pd.Categorical(values, sizes, ordered=True)}), LABEL, **PARAMS))
