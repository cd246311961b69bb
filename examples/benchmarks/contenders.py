"""Each library from raw input to a finished model, with equal rounds, leaves, bins and threads.

A contender takes (X, y, params, rounds), with LightGBM's parameter names, and returns a predict function.
"""

import os
from functools import partial

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def lightgbm_style(library, extra, X, y, params, rounds):
    lib = __import__(library)
    params = {"verbosity": -1, "num_threads": THREADS, **params, **extra}
    if params.pop("cv", False):
        lib.cv(params, lib.Dataset(X, y), rounds)
        return None
    train_set = lib.Dataset(X, y)
    valid = params.pop("valid", None)
    valid_sets = [lib.Dataset(*valid, reference=train_set)] if valid else None
    return lib.train(params, train_set, rounds, valid_sets=valid_sets).predict


def xgboost(X, y, params, rounds):
    import xgboost

    settings = {
        "objective": {"binary": "binary:logistic", "regression": "reg:squarederror"}[params["objective"]],
        "tree_method": "hist", "grow_policy": "lossguide", "max_leaves": 31, "max_depth": 0, "max_bin": 255,
        "eta": 0.1, "lambda": 0, "min_child_weight": 1e-3, "nthread": THREADS,
    }  # fmt: skip
    data = xgboost.QuantileDMatrix(X, y, max_bin=255, enable_categorical=True, nthread=THREADS)
    return xgboost.train(settings, data, rounds).inplace_predict


def sklearn(X, y, params, rounds):
    from sklearn import ensemble

    if params["objective"] == "regression":
        return ensemble.HistGradientBoostingRegressor(max_iter=rounds, early_stopping=False).fit(X, y).predict
    model = ensemble.HistGradientBoostingClassifier(max_iter=rounds, early_stopping=False).fit(X, y)
    return lambda X: model.predict_proba(X)[:, 1]


CONTENDERS = {
    "numba": partial(lightgbm_style, "gbdt", {"engine": "numba"}),
    "numpy": partial(lightgbm_style, "gbdt", {"engine": "numpy"}),
    "LightGBM": partial(lightgbm_style, "lightgbm", {}),
    "XGBoost": xgboost,
    "scikit-learn": sklearn,
}
