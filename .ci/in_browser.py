"""Run under Pyodide, where there are no threads and an index has 32 bits."""

import sys

import numpy as np

import gbdt

assert sys.platform == "emscripten"
X, y = gbdt.datasets.four_rows()
params = {"min_data_in_leaf": 1, "min_data_in_bin": 1, "lambda_l2": 1, "learning_rate": 0.5}
assert np.allclose(gbdt.train(params, gbdt.Dataset(X, y), 1).predict(X), np.array([5, 5, 7, 7]) / 3)

X, y, _ = gbdt.datasets.flights()
X = np.tile(X, 4)
y = np.tile(y, 4)  # enough rows for joint codes and leaf masks
data = gbdt.Dataset(X, y)
for extra in {}, {"boosting": "dart", "data_sample_strategy": "goss", "learning_rate": 0.5}, {"mimic_lightgbm": True}:
    model = gbdt.train({"objective": "binary", **extra}, data, 6, [data])
    loaded = gbdt.Booster(model_str=model.model_to_string())
    predictions = model.predict(X)
    assert np.isclose(-np.log(abs(1 - y - predictions)).mean(), model.best_score["training"]["binary_logloss"])
    assert np.array_equal(loaded.predict(X[:9]), predictions[:9])
    assert np.allclose(model.predict(X[:9], pred_contrib=True).sum(axis=1), model.predict(X[:9], raw_score=True))
    run = gbdt.replay(loaded, data)
    tree = run.tree(5)
    assert tree.reproduced
    for view in tree, tree.steps[2], tree.root.why("dest"), tree.why_stopped(), run.diagnose(), run.prediction(0):
        assert str(view) and view._repr_html_()
assert gbdt.grade("histogram", gbdt.histogram.build_histogram).passed
assert gbdt.worksheet("heap", 1).to_latex(solution=True)
print("Pyodide: trained, saved, loaded and replayed")
