"""`auto` carries on with NumPy, and warns once, whichever way Numba fails."""

import itertools
import os
import pkgutil
import shutil
import warnings

import pytest
from helpers import TECHNIQUES, mixed, run_python, same_trees

import gbdt
from gbdt.fast.runtime import choice

pytest.importorskip("numba")
WORK = """
    import warnings, numpy as np, gbdt
    from gbdt.fast import thresholds
    from helpers import mixed, same_trees
    X, y = mixed(3000)
    def work(engine):
        model = gbdt.train({"engine": engine, "verbosity": -1}, gbdt.Dataset(X, y), 4, gbdt.Dataset(X, -y))
        return model, model.predict(X), gbdt.replay(model, (X, y)).tree(3).reproduced
    thresholds.START_SECONDS = thresholds.COMPILE_SECONDS = thresholds.SMALL_SECONDS = 0
    with warnings.catch_warnings(record=True, action="always") as caught:
        (model, predictions, reproduced), _ = work("auto"), work("auto")
    expected = work("numpy")
    assert same_trees(model, expected[0]) and model.best_score == expected[0].best_score
    assert (predictions == expected[1]).all() and reproduced
    print([str(each.message)[:12] for each in caught])
"""


@pytest.mark.parametrize(
    ("package", "fault"), [("llvmlite", "OSError('no library')"), ("numba", "ImportError('needs an older NumPy')")]
)
def test_it_cannot_load(package, fault, tmp_path):
    (tmp_path / f"{package}.py").write_text(f"raise {fault}")
    assert run_python(f"\n    import sys; sys.path.insert(0, {str(tmp_path)!r}){WORK}").strip() == "['Numba failed']"


def test_it_is_not_installed_which_is_no_failure():
    assert run_python(f"\n    import sys; sys.modules['numba'] = None{WORK}").strip() == "[]"


def test_it_cannot_compile(tmp_path):
    sabotage = "\n    import numba.core.compiler; numba.core.compiler.compile_extra = None"
    assert run_python(sabotage + WORK, NUMBA_CACHE_DIR=str(tmp_path)).strip() == "['Numba failed']"


def test_its_cache_is_damaged(tmp_path):
    assert run_python(WORK, NUMBA_CACHE_DIR=str(tmp_path / "whole")).strip() == "[]"
    for number, pattern in enumerate(["*.nbi", "*.nbc", "*partition*.nbc", "forest*.nbc"]):
        cache = shutil.copytree(tmp_path / "whole", tmp_path / str(number))
        files = list(cache.rglob(pattern))
        assert files
        for file in files:
            os.truncate(file, 40)
        assert run_python(WORK, NUMBA_CACHE_DIR=str(cache)).strip() == "['Numba failed']"


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(choice, "_failures", [])
    monkeypatch.setattr(choice, "_bill", 1e6)
    choice._warn_once.cache_clear()


@pytest.mark.parametrize("technique", ["plain", "dart", "goss"])
@pytest.mark.parametrize(
    ("kernel", "calls"),
    [
        ("kernels.histograms.round_pairs", 0), ("kernels.histograms.round_pairs", 4), ("lanes.accumulate", 0),
        ("lanes.combine", 0), ("kernels.scans.scan", 0), ("kernels.routing.partition", 0), ("kernels.routing.add", 0),
        ("kernels.routing.add", 4), ("kernels.routing.route", 0), ("kernels.routing.route", 8),
        ("kernels.routing.route", 10), ("lanes.remove", 0),
    ],
)  # fmt: skip
def test_a_failure_in_mid_round_leaves_no_trace(technique, kernel, calls, eager, monkeypatch):
    def train(engine):
        params = {"objective": "multiclass", "num_class": 3, "engine": engine, "verbosity": -1}
        return gbdt.train(params | TECHNIQUES[technique], gbdt.Dataset(X, y), 6, gbdt.Dataset(X[::2], y[::2]))

    def failing(*arguments):
        if next(countdown) <= 0:
            raise RuntimeError("it cannot be compiled")
        return original(*arguments)

    X, y = mixed(500, objective="multiclass")
    original = pkgutil.resolve_name(f"gbdt.fast.{kernel}")
    countdown = itertools.count(calls, -1)
    monkeypatch.setattr(f"gbdt.fast.{kernel}", failing)
    with pytest.warns(UserWarning, match="Numba failed"):
        model = train("auto")
    assert same_trees(model, train("numpy"))
    assert model.best_score == train("numpy").best_score


def test_an_error_in_your_own_objective_is_not_numbas(eager):
    calls = []

    def objective(scores, data):
        calls.append(1)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError), warnings.catch_warnings(action="error"):
        gbdt.train({"objective": objective}, gbdt.Dataset(*mixed(3000)), 4)
    assert (calls, choice._failures) == ([1], [])


@pytest.mark.parametrize(("asked", "threads"), [(0, 8), (-1, 8), (-2, 7), (-7, 2), (-20, 1), (3, 3), (99, 8)])
def test_a_negative_n_jobs_counts_back_from_all_cores(asked, threads, monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert choice.thread_count(asked) == threads
