"""Data and shortcuts that the tests share."""

import dataclasses
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

import gbdt
from gbdt.arrays import Array
from gbdt.testing import tables

ROOT = Path(__file__).parent.parent
EXACT = {"min_data_in_leaf": 1, "min_data_in_bin": 1, "min_sum_hessian_in_leaf": 0}


def fit(X, y, rounds=10, weight=None, categorical="auto", **params):
    train_set = gbdt.Dataset(X, y, weight=weight, categorical_feature=categorical)
    return gbdt.train({"verbosity": -1, "engine": "numpy", **params}, train_set, rounds)


def linear(n=400, seed=0):
    X = np.random.default_rng(seed).normal(size=(n, 3))
    return X, 3 * X[:, 0] + X[:, 1]


def r2(prediction, y):
    return 1 - np.mean((prediction - y) ** 2) / np.var(y)


def mixed(n=1500, seed=0, objective="regression"):
    """Continuous, tied, zero-heavy and missing values; columns 5 and 6 hold category codes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 7))
    X[:, 2] = np.round(3 * X[:, 2])
    X[:, 3] *= rng.random(n) < 0.4
    X[:, 4] = np.exp(X[:, 4])
    X[:, 5] = rng.integers(0, 3, n)
    X[:, 6] = rng.integers(0, 40, n) ** 2 // 80
    signal = X[:, 0] + np.sin(2 * X[:, 1]) + 0.2 * X[:, 2] + X[:, 3] * (X[:, 5] == 1) + np.cos(X[:, 6] * 2)
    signal = (signal + 0.7 * rng.normal(size=n)) / 2
    for column in 1, 4, 6:
        X[rng.random(n) < 0.1, column] = np.nan
    labels = {
        "binary": signal > 0.2,
        "multiclass": np.digitize(signal, [-0.3, 0.5]),
        "poisson": rng.poisson(np.exp(signal)),
        "tweedie": rng.poisson(np.exp(signal)) * rng.gamma(2, size=n),
        "gamma": np.exp(signal),
        "cross_entropy": 1 / (1 + np.exp(-2 * signal)),
    }
    return X, labels.get(objective, signal).astype(float)


OBJECTIVES = [
    "regression",
    "regression_l1",
    "huber",
    "quantile",
    "poisson",
    "gamma",
    "tweedie",
    "binary",
    "cross_entropy",
    "multiclass",
]


def objective_params(objective):
    return {"objective": objective, **({"num_class": 3} if objective == "multiclass" else {})}


TECHNIQUES = {
    "plain": {},
    "regularised": {"lambda_l1": 0.5, "lambda_l2": 2.0, "min_gain_to_split": 0.1, "max_depth": 4},
    "levelwise": {"grow_policy": "levelwise", "num_leaves": 12},
    "constrained": {"monotone_constraints": [1, 0, -1, 0, 0, 0, 0], "path_smooth": 5, "max_delta_step": 0.8},
    "bagging": {"bagging_fraction": 0.6, "bagging_freq": 2, "seed": 5},
    "goss": {"data_sample_strategy": "goss", "learning_rate": 0.4},
    "columns": {"feature_fraction": 0.7, "feature_fraction_bynode": 0.6},
    "dart": {"boosting": "dart", "drop_rate": 0.4, "skip_drop": 0.2},
    "zeros": {"zero_as_missing": True, "min_data_per_group": 10, "cat_smooth": 1},
    "no_missing": {"use_missing": False, "max_cat_to_onehot": 30},
    "wide_bins": {"max_bin": 1000, "min_data_in_bin": 1, "num_leaves": 70, "min_data_in_leaf": 3},
    "mimic": {"mimic_lightgbm": True},
    "together": {
        "boosting": "dart", "data_sample_strategy": "goss", "learning_rate": 0.5, "feature_fraction": 0.8,
        "grow_policy": "levelwise", "monotone_constraints": [1, 0, 0, 0, 0, 0, 0], "lambda_l1": 0.1,
    },
}  # fmt: skip


@st.composite
def problems(draw, max_rows=40):
    """A small table with ties, NaN and infinities, and gradients and Hessians of any magnitude."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    X = draw(tables(2, max_rows, awkward=True))
    n = len(X)
    g = rng.integers(-2, 3, n).astype(float) if draw(st.booleans()) else rng.normal(size=n)
    weight = draw(
        st.sampled_from([np.ones(n), np.full(n, 1 / n), rng.random(n) + 0.01, 10.0 ** rng.integers(-3, 4, n)])
    )
    return X, g * weight * 10.0 ** draw(st.sampled_from([0, 0, -100, -9, 9, 100])), weight


def same_trees(one, other):
    """Bit for bit."""
    fields = {field.name for field in dataclasses.fields(gbdt.tree.Tree) if field.type == Array} - {"missing_type"}
    assert len(fields) > 10
    return len(one.trees) == len(other.trees) and all(
        all(np.array_equal(getattr(a, name), getattr(b, name)) for name in fields)
        and {k: v.tolist() for k, v in a.categories.items()} == {k: v.tolist() for k, v in b.categories.items()}
        for a, b in zip(one.trees, other.trees)
    )


def run_python(code, timeout=120, memory_cap=False, **env):
    """Run code in a fresh process, optionally with only 1 GiB more address space than the imports took."""
    cap = """
        import resource, gbdt.api.training, gbdt.compat.reader
        cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 2**30
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    """
    code = textwrap.dedent(cap) * (memory_cap and sys.platform == "linux") + textwrap.dedent(code)
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1", **env}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, timeout=timeout)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
