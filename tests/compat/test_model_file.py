import contextlib
import copy
import os
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import EXACT, OBJECTIVES, TECHNIQUES, fit, linear, mixed, objective_params, run_python, same_trees
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import gbdt

X, y = mixed(300)
SMALL = fit(
    X, y + X[:, 5] % 2, 2, None, [5, 6], num_leaves=5, min_data_per_group=5, boosting="dart", bin_edges={0: [0.0]}
)
TEXT = SMALL.model_to_string()


@pytest.mark.parametrize(("objective", "technique"), list(zip(OBJECTIVES * 2, TECHNIQUES)))
def test_every_way_out_and_back_is_exact(objective, technique, tmp_path):
    table, label = mixed(500, objective=objective)
    model = fit(table, label, 5, None, [5, 6], **objective_params(objective), **TECHNIQUES[technique])
    model.save_model(tmp_path / "model.txt")
    for twin in (
        gbdt.Booster(model_file=tmp_path / "model.txt"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert same_trees(twin, model)
        assert_array_equal(twin.predict(table), model.predict(table))
        assert twin.model_to_string() == model.model_to_string()
        assert gbdt.replay(twin, (table, label)).tree(-1).reproduced


def test_saving_stops_at_the_best_round_and_a_pickle_keeps_all():
    table, label = linear()
    valid = gbdt.Dataset(table, 0.7 * label)
    stop = gbdt.early_stopping(3, verbose=False)
    model = gbdt.train(
        {"eta": 0.5}, gbdt.Dataset(table, label), 30, [valid], callbacks=[stop], keep_training_booster=True
    )
    loaded = gbdt.Booster(model_str=model.model_to_string())
    unpickled = pickle.loads(pickle.dumps(model))
    assert (model.best_iteration, model.num_trees(), loaded.num_trees(), unpickled.num_trees()) == (2, 5, 2, 5)
    for twin in model, loaded, unpickled:
        assert_array_equal(twin.predict(table), fit(table, label, 2, eta=0.5).predict(table))
    assert_array_equal(gbdt.Booster(model_str=model.model_to_string(2, 1)).predict(table), model.predict(table, 1, 2))


def test_a_tree_deeper_than_pythons_recursion_limit():
    x = np.arange(1200.0)[:, None]
    model = fit(x, np.arange(1200) % 2, 1, num_leaves=1200, max_bin=1300, **EXACT)
    assert max(len(model.trees[0].path(row)) for row in x[[0, -1]]) > 1100
    twin = pickle.loads(pickle.dumps(copy.deepcopy(model)))
    assert_array_equal(twin.predict(x), model.predict(x))
    assert twin.dump_model()["tree_info"][0]["num_leaves"] == 1200
    assert twin.predict(x, pred_contrib=True).sum(axis=1) == pytest.approx(model.predict(x))
    assert "more nodes" in str(gbdt.replay(twin, (x, np.arange(1200) % 2)).tree(0))


def test_windows_line_ends_and_a_byte_order_mark(tmp_path):
    saved = "\ufeff" + TEXT.replace("\n", "\r\n")
    (tmp_path / "model").write_bytes(saved.encode())
    assert same_trees(gbdt.Booster(model_file=tmp_path / "model"), SMALL)
    assert same_trees(gbdt.Booster(model_str=saved), SMALL)


def test_a_failed_save_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    (tmp_path / "model").write_text("old")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space.*model"):
        SMALL.save_model(tmp_path / "model")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("model", "old")]


def test_saving_keeps_a_link_and_the_files_permissions(tmp_path):
    (tmp_path / "model").touch(0o600)
    (tmp_path / "link").symlink_to(tmp_path / "model")
    SMALL.save_model(tmp_path / "link")
    assert ((tmp_path / "model").read_text(), (tmp_path / "model").stat().st_mode & 0o777) == (TEXT, 0o600)


def test_every_truncation_is_refused():
    for length in range(0, len(TEXT.rstrip()), 3):
        with pytest.raises(ValueError, match="damaged"):
            gbdt.Booster(model_str=TEXT[:length])


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("left_child", "9 9 9 9", "out of range"),
        ("split_feature", "0 0 0 99", "feature out of range"),
        ("num_leaves", "2000000000", "where it needs 2000000000"),
        ("max_feature_idx", "2000000000", "counts of features"),
        ("num_class", "2000000000", "number of classes"),
        ("leaf_value", "0 0 0 0 nan", "invalid number"),
        ("tree_sizes", "1 2 3", "trees are missing"),
        ("is_linear", "1", "linear leaves"),
        ("objective", "os.system", "'os.system' is not supported"),
        ("gbdt", '{"version":3}', "version 3: upgrade"),
        ("gbdt", "[" * 100_000, "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_inconsistent_files(field, value, cause):
    with pytest.raises(ValueError, match=cause):
        gbdt.Booster(model_str=re.sub(f"(?m)^{field}=.*$", f"{field}={value}", TEXT, count=1))


def test_a_cycle():
    text = re.sub("(?m)^left_child=.*\nright_child=.*$", "left_child=-1 2 1 -2\nright_child=3 -3 -4 -5", TEXT, count=1)
    with pytest.raises(ValueError, match="cycle"):
        gbdt.Booster(model_str=text)


def test_sizes_that_the_file_cannot_back_and_other_files_cost_no_memory(tmp_path):
    assert "cat_boundaries" in TEXT
    (tmp_path / "a").write_text(re.sub(r"(cat_boundaries=.*) \d+", r"\1 4000000000", TEXT))
    (tmp_path / "b").write_text(TEXT.replace("num_leaves=5", "num_leaves=4000000000"))
    (tmp_path / "c").write_bytes(pickle.dumps(SMALL))
    with open(tmp_path / "d", "wb") as file:
        file.truncate(2**32)
    code = f"""
        import gbdt, pathlib
        for path in pathlib.Path({str(tmp_path)!r}).iterdir():
            try:
                gbdt.Booster(model_file=path)
            except ValueError as error:
                print("model file" in str(error))
    """
    assert run_python(code, memory_cap=True).split() == ["True"] * 4


TOKENS = re.findall(r"[\w.+-]+|[^\w.+-]", TEXT)
junk = st.sampled_from(
    [
        "",
        "0",
        "1",
        "-1",
        "7",
        "1e999",
        "nan",
        "4294967296",
        "9" * 30,
        "null",
        "[]",
        "{}",
        '"x"',
        "\n",
        "=",
        " ",
        "true",
        "-0.5",
    ]
)


@settings(max_examples=max(1500, settings().max_examples * 20))
@given(st.lists(st.tuples(st.integers(0, len(TOKENS) - 1), junk | st.text(max_size=3)), min_size=1, max_size=3))
def test_a_mangled_file_gives_a_clear_error_or_a_valid_model(edits):
    tokens = TOKENS.copy()
    for position, replacement in edits:
        tokens[position] = replacement
    try:
        model = gbdt.Booster(model_str="".join(tokens))
    except ValueError as error:
        assert "model" in str(error)
        return
    with contextlib.suppress(ValueError):  # the mangled schema may rightly refuse these columns
        leaves = model.predict(X[:5], pred_leaf=True)
        assert all(0 <= leaf < len(tree.leaf_value) for tree, own in zip(model.trees, leaves.T) for leaf in own)
    assert same_trees(gbdt.Booster(model_str=model.model_to_string(-1)), model) or "nan" in tokens
    assert model.dump_model()["tree_info"]
    assert "Booster" in repr(model)


@pytest.mark.skipif(os.name != "posix", reason="needs pipes and devices")
def test_saving_writes_through_to_a_pipe_or_device(tmp_path):
    model = fit(*linear(), 2)
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    (tmp_path / "link").symlink_to(pipe)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(model.save_model, tmp_path / "link")
        assert pipe.read_text() == model.model_to_string()
    assert pipe.is_fifo()
    code = "from helpers import fit, linear; fit(*linear(), 2).save_model('/dev/stdout')"
    assert run_python(code) == model.model_to_string()
