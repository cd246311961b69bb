"""Models whose rules differ between format versions 1 and 2.

Run with the `src` folder of commit 9c54449 on PYTHONPATH, this writes them to `compat/fixtures/version_1`.
"""

import datetime
import pickle
from pathlib import Path

import numpy as np

import gbdt

FOLDER = Path(__file__).parent / "compat" / "fixtures" / "version_1"
ROW = np.arange(120)
X = np.column_stack([ROW * 37 % 120 / 8, ROW % 7])
Y = X[:, 0] + 3 * (ROW % 6) ** 2 % 11
RARE = 1.0 * ((X[:, 0] > 14) & (ROW % 7 != 0))
CLASSES = np.where(RARE, 2, Y > 10)
SMALL = {"num_leaves": 3, "min_data_in_leaf": 4, "min_data_per_group": 4, "learning_rate": 0.5, "verbosity": -1}


def with_column(values):
    return np.array(list(zip(values * 20, X[:, 0])), [("kind", object), ("size", float)])


def with_enum():
    import polars

    return polars.DataFrame({"kind": polars.Series(list("abcdef") * 20, dtype=polars.Enum(list("fedcba")))})


def flat_loss(scores, data):
    return scores - data.get_label(), np.ones(len(scores))


# name: what makes the table, the label, the parameters
CASES = {
    "dates_as_text": (lambda: with_column([f"2024-0{month}-15" for month in range(1, 7)]), Y, {}),
    "times_of_day": (lambda: with_column([datetime.time(hour, 30) for hour in range(6)]), Y, {}),
    "prices_as_text": (lambda: with_column([f"${price},200" for price in range(1, 7)]), Y, {}),
    "padded": (lambda: with_column(["ash", " ash", "ash ", "Ash", "caf\xe9", "cafe\u0301"]), Y, {}),
    "negative_codes": (lambda: np.column_stack([ROW % 6 - 3, X[:, 0]]), Y, {"categorical_feature": [0]}),
    "huge_codes": (lambda: with_column([-2, -1, 0, 1, 2, 2**40]), Y, {"categorical_feature": [0]}),
    "padded_digits": (lambda: np.array([[f"00{row % 6}"] for row in ROW]), Y, {}),
    "small_integers": (lambda: (8 * X).astype(np.int8), Y, {}),
    "enum": (with_enum, Y, {}),
    "huber": (lambda: X, Y, {"objective": "huber"}),
    "gamma_with_zeros": (lambda: X, Y, {"objective": "gamma"}),
    "long_steps": (lambda: X, RARE, {"objective": "binary"}),
    "unused_balance": (lambda: X, CLASSES, {"objective": "multiclass", "num_class": 3, "is_unbalance": True}),
    "mimic_with_bagging": (lambda: X, Y, {"mimic_lightgbm": True, "bagging_fraction": 0.5}),
    "own_objective": (lambda: X, Y, {"objective": flat_loss, "scale_pos_weight": 3}),
}
ESTIMATORS = {
    "classifier": ("GBDTClassifier", "padded", np.array(["no", "yes", "rare"])[CLASSES], {"class_weight": "balanced"}),
    "regressor": ("GBDTRegressor", "dates_as_text", Y, {"objective": "huber"}),
}


def write():
    assert Y.min() == 0
    assert gbdt.__version__ == "0.1.0"
    expected = {}
    for name, (table, label, params) in CASES.items():
        model = gbdt.train(SMALL | params, gbdt.Dataset(table(), label), 2)
        model.save_model(FOLDER / f"{name}.txt")
        longer = gbdt.train(SMALL | params, gbdt.Dataset(table(), label), 2, init_model=model)
        expected[name] = [each.predict(table(), raw_score=True).tolist() for each in (model, longer)]
        if name in ("negative_codes", "long_steps"):
            (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(model))
    for name, (kind, case, label, params) in ESTIMATORS.items():
        table = CASES[case][0]()
        estimator = getattr(gbdt, kind)(n_estimators=2, **SMALL, **params).fit(table, label)
        (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(estimator))
        expected[name] = [estimator.predict(table, raw_score=True).tolist(), estimator.predict(table).tolist()]
    folds = gbdt.cv(SMALL | {"objective": "huber"}, gbdt.Dataset(X, Y), 2, nfold=2, return_cvbooster=True)["cvbooster"]
    (FOLDER / "folds.pickle").write_bytes(pickle.dumps(folds))
    expected["folds"] = [each.tolist() for each in folds.predict(X)]
    arrays = {f"{name} {i}": pair[i] for name, pair in expected.items() for i in (0, 1)}
    np.savez_compressed(FOLDER / "predictions.npz", **arrays)


if __name__ == "__main__":
    write()
