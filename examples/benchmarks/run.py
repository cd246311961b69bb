"""Times gbdt against LightGBM, XGBoost and scikit-learn, and prints Markdown tables.

    python examples/benchmarks/run.py                 everything
    python examples/benchmarks/run.py --quick         a tenth of the rows and 30 rounds
    python examples/benchmarks/run.py train predict   some sections; add --only TEXT for some of their rows

The contenders take turns, and each one's best time counts. Only ratios from one run mean anything.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
from contenders import CONTENDERS, THREADS
from workloads import dense, one_hot, real, scattered, split

import gbdt

BINARY = {"objective": "binary"}
REGRESSION = {"objective": "regression"}
SECTIONS = {}
options = argparse.Namespace(quick=False, only="", skip=[])


def section(function):
    SECTIONS[function.__name__] = function
    return function


def size(rows):
    return rows // 10 if options.quick and rows > 10_000 else rows


def rounds():
    return 30 if options.quick else 100


def race(jobs, budget=3.0):
    """{name: (best seconds, result)}. Turns go on until `budget` seconds each are spent, or nine turns."""
    jobs = {name: job for name, job in jobs.items() if name not in options.skip}
    best = {}
    spent = dict.fromkeys(jobs, 0.0)
    for turn in range(9):
        for name, job in jobs.items():
            if spent[name] < budget / (1 + 5 * options.quick) or (turn == 1 and spent[name] < 4 * budget):
                time.sleep(0.02)  # lets the last contender's threads go to sleep
                start = time.perf_counter()
                result = job()
                seconds = time.perf_counter() - start
                spent[name] += seconds
                best[name] = min(seconds, best.get(name, [np.inf])[0]), result
    return best


def table(*header):
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    return lambda *cells: print("| " + " | ".join(cells) + " |", flush=True)


def ratios(times):
    """The fastest peer and its time, Numba's speed against it, and NumPy's time against LightGBM's."""
    seconds = {name: times.get(name, [np.nan])[0] for name in [*times, "numba", "numpy"]}
    peer = min(times.keys() - {"numba", "numpy"}, key=seconds.get)
    shown = f"{seconds[peer]:.3g} s" if seconds[peer] > 1e-3 else f"{seconds[peer] * 1e6:.0f} µs"
    return (
        f"{peer}, {shown}",
        f"{seconds[peer] / seconds['numba']:.2f}x",
        f"{seconds['numpy'] / seconds['LightGBM']:.2f}x",
    )


def loss(predict, X, y, params):
    metric = gbdt.metrics.own_metric(params["objective"])
    return gbdt.metrics.evaluate(metric, np.asarray(predict(X)).T, y, None, gbdt.Params())


def training_table(cases, peers):
    row = table(
        "Work",
        "Fastest peer",
        "Numba: speed against it",
        "NumPy: time against LightGBM",
        "Held-out loss against LightGBM",
    )
    for name, (make, params) in cases.items():
        if options.only in name:
            X, y, X_test, y_test = split(*make())
            given = params | {"valid": (X_test, y_test)} if "valid" in params else params
            times = race({who: partial(CONTENDERS[who], X, y, given, rounds()) for who in ["numba", "numpy", *peers]})
            ours = times["numba" if "numba" in times else "numpy"][1]
            theirs = times["LightGBM"][1]
            change = (
                f"{loss(ours, X_test, y_test, params) / loss(theirs, X_test, y_test, params) - 1:+.2%}" if ours else ""
            )
            row(name, *ratios(times), change)


@section
def train():
    flights = partial(real, "nycflights13", "flights", "arr_delay", ["tailnum", "time_hour"])
    training_table(
        {
            "dense 1k x 20": (partial(dense, 1000, 20), BINARY),
            "dense 10k x 20": (partial(dense, 10_000, 20), BINARY),
            "credit, 3.6k x 13": (partial(real, "modeldata", "credit_data", "Status"), BINARY),
            "dense 100k x 28": (partial(dense, size(100_000), 28), BINARY),
            "dense 1M x 28": (partial(dense, size(1_000_000), 28), BINARY),
            "flights, 262k x 16": (flights, REGRESSION),
            "fertility, 204k x 7": (partial(real, "AER", "Fertility", "morekids"), BINARY),
        },
        ["LightGBM", "XGBoost", "scikit-learn"],
    )


@section
def untuned():
    """Shapes and tables that played no part in tuning."""
    training_table(
        {
            "dense 3k x 50, regression": (partial(dense, 3000, 50, "regression", seed=1), REGRESSION),
            "churn, 4k x 19": (partial(real, "modeldata", "mlc_churn", "churn"), BINARY),
            "dense 300k x 12, regression": (partial(dense, size(300_000), 12, "regression", seed=2), REGRESSION),
            "dense 150k x 90": (partial(dense, size(150_000), 90, seed=3), BINARY),
            "military, 1.1M x 5": (partial(real, "openintro", "military", "gender"), BINARY),
        },
        ["LightGBM", "XGBoost", "scikit-learn"],
    )


@section
def corners():
    data = partial(dense, size(100_000), 28)
    training_table(
        {
            "5 classes, 100k x 28": (partial(data, "multiclass"), {"objective": "multiclass", "num_class": 5}),
            "1,000 features, 20k rows": (partial(dense, size(20_000), 1000), BINARY),
            "sparse one-hot, 200k x 2,000": (partial(one_hot, size(200_000), 20, 100), BINARY),
            "sparse continuous, 100k x 5,000": (partial(scattered, size(100_000), 5000, 30), BINARY),
            "255 leaves": (data, BINARY | {"num_leaves": 255}),
            "GOSS": (data, BINARY | {"data_sample_strategy": "goss"}),
            "bagging and feature fraction": (
                data,
                BINARY | {"bagging_fraction": 0.8, "bagging_freq": 1, "feature_fraction": 0.7},
            ),
            "DART": (data, BINARY | {"boosting": "dart"}),
            "quantile": (partial(data, "regression"), {"objective": "quantile"}),
            "with a validation set": (data, BINARY | {"valid": True, "metric": ["binary_logloss", "auc"]}),
            "cv, 5 folds": (data, BINARY | {"cv": True}),
        },
        ["LightGBM"],
    )


@section
def predict():
    row = table("Work", "Fastest peer", "Numba: speed against it", "NumPy: time against LightGBM")
    flights = partial(real, "nycflights13", "flights", "arr_delay", ["tailnum", "time_hour"])
    for title, make, params in [("dense", partial(dense, size(200_000), 28), BINARY), ("flights", flights, REGRESSION)]:
        X, y, _, _ = split(*make())
        models = {who: fit(X[:50_000], y[:50_000], params, 100) for who, fit in CONTENDERS.items()}
        three = {who: models[who] for who in ("numba", "numpy", "LightGBM")}
        for name, rows in (f"{len(y):,} rows, {title}", X), (f"2,000 rows, {title}", X[:2000]):
            row(name, *ratios(race({who: partial(model, rows) for who, model in models.items()})))
        if title == "dense":
            times = race({who: partial(lambda f, x: [f(x) for _ in range(1000)], f, X[:1]) for who, f in three.items()})
            row("one row from an array", *ratios({who: [best[0] / 1000] for who, best in times.items()}))
        shap = {who: partial(model, X[:2000], pred_contrib=True) for who, model in three.items()}
        row(f"SHAP values, 2,000 rows, {title}", *ratios(race(shap)))


def fresh(code, **env):
    """The last line that the code prints in a new process, as a number."""
    setup = "import time, numpy as np; from workloads import *; from contenders import *\n"
    done = subprocess.run(
        [sys.executable, "-c", setup + code], cwd=Path(__file__).parent,
        env=os.environ | env | {"PYTHONDONTWRITEBYTECODE": ""}, capture_output=True, text=True, check=True,
    )  # fmt: skip
    return float(done.stdout.split()[-1])


def peak_memory(who, make):
    """MiB beyond the input and the loaded libraries. Linux only."""
    return fresh(f"""
import ctypes
X, y, _, _ = split(*{make})
CONTENDERS[{who!r}](X[:20_000], y[:20_000], {BINARY}, 2)
read = lambda name: int(next(line for line in open("/proc/self/status") if line.startswith(name)).split()[1]) / 1024
ctypes.CDLL(None).malloc_trim(0)
open("/proc/self/clear_refs", "w").write("5")
before = read("VmRSS")
CONTENDERS[{who!r}](X, y, {BINARY}, 20)
print(read("VmHWM") - before)""")


@section
def memory():
    row = table("Peak MiB", *CONTENDERS)
    for name, make in (
        ("dense 1M x 28", f"dense({size(1_000_000)}, 28)"),
        ("one-hot 200k x 2,000", f"one_hot({size(200_000)}, 20, 100)"),
    ):
        sparse = "one_hot" in make
        row(name, *("" if sparse and who == "scikit-learn" else f"{peak_memory(who, make):.0f}" for who in CONTENDERS))


@section
def startup():
    row = table("In a fresh process", "Seconds")
    timed = "start = time.perf_counter(); {}; print(time.perf_counter() - start)".format
    row(
        "`import gbdt` and `gbdt.train`, after NumPy",
        f"{min(fresh(timed('import gbdt; gbdt.train')) for _ in range(5)):.3f}",
    )
    job = "X, y = dense({}, 20); " + timed(
        "import gbdt; gbdt.train({{'engine': {!r}, 'verbosity': -1}}, gbdt.Dataset(X, y), {}).predict(X)"
    )
    with tempfile.TemporaryDirectory() as empty:
        for name in "first use of Numba on a machine: compile, train, predict", "the same from the cache":
            row(name, f"{fresh(job.format(4000, 'numba', 2), NUMBA_CACHE_DIR=empty):.2f}")
        for rows in 800, 8000, 24_000, size(80_000):
            times = [
                min(fresh(job.format(rows, e, 100), NUMBA_CACHE_DIR=empty) for _ in range(2))
                for e in ("numpy", "numba", "auto")
            ]
            row(f"{rows * 5 // 4:,} x 20: numpy, numba, auto", ", ".join(f"{seconds:.2f}" for seconds in times))


@section
def techniques():
    row = table("Speed-up", "Numba", "NumPy")
    for name, make, slow, fast in [
        ("GOSS against all rows, 1M x 28", partial(dense, size(1_000_000), 28), {}, {"data_sample_strategy": "goss"}),
        (
            "bundling on against off, one-hot 200k x 2,000",
            partial(one_hot, size(200_000), 20, 100),
            {"enable_bundle": False},
            {},
        ),
    ]:
        X, y, _, _ = split(*make())
        cells = []
        for who in "numba", "numpy":
            times = race(
                {i: partial(CONTENDERS[who], X, y, BINARY | each, rounds()) for i, each in enumerate([slow, fast])}
            )
            cells.append(f"{times[0][0] / times[1][0]:.2f}x")
        row(name, *cells)


@section
def interfaces():
    import pandas

    row = table("Time against the plain call", "Numba", "NumPy")
    X, y, _, _ = split(*dense(size(100_000), 28))
    frame = pandas.DataFrame({f"x{j}": X[:, j] for j in range(28)})
    cells = {}
    for engine in "numba", "numpy":
        params = BINARY | {"engine": engine, "verbosity": -1}
        data = gbdt.Dataset(X, y)
        model = gbdt.train(params, data, 100)
        text = model.model_to_string()
        times = race({
            "train": lambda params=params: gbdt.train(params, gbdt.Dataset(X, y), 100),
            "frame": lambda params=params: gbdt.train(params, gbdt.Dataset(frame, y), 100),
            "estimator": lambda engine=engine: gbdt.GBDTClassifier(engine=engine, verbosity=-1).fit(X, y),
            "allowance": lambda m=model, p=params, d=data: (m.predict(X), gbdt.train(p, d, 10)),
            "replay": lambda m=model, d=data: gbdt.replay(m, d).tree(99).reproduced,
            "save": model.model_to_string,
            "load": partial(gbdt.Booster, model_str=text),
        })  # fmt: skip
        for name, one, other in [
            ("training from a pandas frame", "frame", "train"),
            ("training through the estimator", "estimator", "train"),
            ("replay of round 99, against predicting plus ten rounds", "replay", "allowance"),
            ("saving, against training", "save", "train"),
            ("loading, against training", "load", "train"),
        ]:
            cells.setdefault(name, []).append(
                f"{times[one][0] / times[other][0]:.2g}x"
                if one in ("save", "load")
                else f"{times[one][0] / times[other][0]:.2f}x"
            )
    for name, pair in cells.items():
        row(name, *pair)


@section
def scaling():
    row = table("Time at ten times the", "Numba", "NumPy")
    base = size(30_000), 20, 30
    for name, larger in (
        ("rows", (base[0] * 10, 20, 30)),
        ("features", (base[0], 200, 30)),
        ("trees", (base[0], 20, 300)),
    ):
        cells = []
        for who in "numba", "numpy":
            times = race(
                {shape: partial(CONTENDERS[who], *dense(*shape[:2]), BINARY, shape[2]) for shape in (base, larger)}
            )
            cells.append(f"{times[larger][0] / times[base][0]:.1f}x")
        row(name, *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", default="", help="only the training rows whose name has this text")
    parser.add_argument("--skip", nargs="*", default=[], help="contenders to leave out, other than LightGBM")
    options = parser.parse_args()
    packages = {name: __import__(name).__version__ for name in ("numpy", "numba", "lightgbm", "xgboost")}
    print(
        f"{platform.machine()}, {THREADS} threads, Python {platform.python_version()}",
        packages,
        version("scikit-learn"),
    )
    for who in CONTENDERS.values():  # load every library, and compile, before any clock starts
        who(*dense(2000, 10), BINARY, 2)
    for name in options.sections or SECTIONS:
        SECTIONS[name]()
