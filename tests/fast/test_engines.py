"""The Numba engine gives NumPy's models, bit for bit, on any number of threads."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import EXACT, OBJECTIVES, TECHNIQUES, fit, mixed, objective_params, problems, run_python, same_trees
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import gbdt

pytest.importorskip("numba")


@pytest.mark.parametrize("technique", TECHNIQUES)
def test_each_technique(technique):
    X, y = mixed(6000, objective="binary")
    params = {
        "objective": "binary",
        "categorical": [5, 6],
        "weight": np.full(6000, 1 / 6000),
        "min_sum_hessian_in_leaf": 0,
    }
    expected = fit(X, y, 6, **params, **TECHNIQUES[technique] | {"lambda_l1": 1e-4, "min_gain_to_split": 0})
    assert len(expected.trees) == 6
    for threads in 1, 2:
        given = TECHNIQUES[technique] | {"lambda_l1": 1e-4, "min_gain_to_split": 0}
        assert same_trees(fit(X, y, 6, engine="numba", num_threads=threads, **params, **given), expected)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_each_objective(objective):
    X, y = mixed(objective=objective)
    params = objective_params(objective) | TECHNIQUES["together"]
    assert same_trees(
        fit(X.astype(np.float32), y, 5, engine="numba", **params), fit(X.astype(np.float32), y, 5, **params)
    )


def test_the_logistic_loss_with_numpys_own_exp(monkeypatch):
    monkeypatch.setattr("gbdt.fast.kernels.gradients.has_numpys_exp", lambda: False)
    X, y = mixed(6000, objective="binary")
    assert same_trees(fit(X, y, 5, objective="binary", engine="numba"), fit(X, y, 5, objective="binary"))


@given(problems(), st.sampled_from([{}, {"lambda_l1": 0.1, "lambda_l2": 1}, {"path_smooth": 2}, {"subsample": 0.5}]))
def test_awkward_values(problem, extra):
    X, y, weight = problem
    ours, theirs = (fit(X, y, 2, weight, engine=engine, **EXACT, **extra) for engine in ("numpy", "numba"))
    assert same_trees(ours, theirs)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("threads", [3, 7])
def test_more_parts_than_this_machine_has_cores(threads, monkeypatch):
    monkeypatch.setattr("gbdt.fast.seam.thread_count", lambda _: threads)
    X, y = mixed(60_000)
    X = np.hstack([X, X[::-1], X[::-1] ** 2])
    assert same_trees(fit(X, y, 2, engine="numba"), fit(X, y, 2))


def test_more_leaves_than_a_byte_can_number():
    X, y = mixed(3000)
    params = EXACT | {"num_leaves": 400, "subsample": 0.9}
    assert same_trees(fit(X, y, 2, engine="numba", **params), fit(X, y, 2, **params))


def test_training_and_prediction_from_several_threads():
    X, y = mixed(20_000)
    shared = fit(X, y, 5)
    expected = shared.predict(X)

    def job(_):
        return fit(X, y, 5, engine="numba").predict(X), shared.predict(X, engine="numba")

    with ThreadPoolExecutor(4) as pool:
        for own, from_shared in pool.map(job, range(8)):
            assert_array_equal(own, expected)
            assert_array_equal(from_shared, expected)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_fork_while_the_workers_are_awake():
    code = """
        import os, signal
        from helpers import fit, mixed, same_trees
        X, y = mixed(20_000)
        for _ in range(3):
            expected = fit(X, y, 3, engine="numba", num_threads=2)
            if (pid := os.fork()) == 0:
                signal.alarm(20)
                os._exit(not same_trees(fit(X, y, 3, engine="numba", num_threads=2), expected))
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    """
    assert run_python(code).split() == ["0", "0", "0"]


def test_auto_leaves_numba_alone_for_an_example_and_takes_it_for_real_work():
    code = """
        import sys, gbdt
        from helpers import mixed
        X, y, _ = gbdt.datasets.penguins()
        model = gbdt.train({"objective": "multiclass", "num_class": 3}, data := gbdt.Dataset(X, y))
        model.predict(X), str(gbdt.replay(model, data).tree(5))
        print(sorted({"numba", "pandas", "scipy", "matplotlib", "sklearn", "tqdm"} & set(sys.modules)))
        gbdt.train({"verbosity": -1}, gbdt.Dataset(*mixed(100_000)), 400)
        print("numba" in sys.modules)
    """
    assert run_python(code).split() == ["[]", "True"]


def test_a_change_of_engine_in_mid_run_does_not_show(monkeypatch):
    X, y = mixed()
    expected = gbdt.train({"engine": "numpy", **TECHNIQUES["dart"]}, gbdt.Dataset(X, y), 8, [gbdt.Dataset(X, -y)])
    engines = []

    def note(env):
        engines.append(type(env.model._attached.session._ensemble.engine).__name__)

    monkeypatch.setattr("gbdt.fast.seam.use_numba", lambda *_: len(engines) >= 2)
    model = gbdt.train(TECHNIQUES["dart"], gbdt.Dataset(X, y), 8, [gbdt.Dataset(X, -y)], callbacks=[note])
    assert engines == ["Engine"] * 2 + ["FastEngine"] * 6
    assert same_trees(model, expected)
    assert model.best_score == expected.best_score


def test_the_cache_key_follows_an_edit_to_a_rule(tmp_path, monkeypatch):
    from gbdt.fast.runtime import choice

    monkeypatch.setattr(choice, "PACKAGE", tmp_path)
    keys = set()
    for rule in "G * G / H", "G * G / H / 2":
        (tmp_path / "split.py").write_text(rule)
        keys.add(choice.source_key.__wrapped__())
    assert len(keys) == 2
