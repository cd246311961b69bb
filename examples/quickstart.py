"""Train on the Palmer penguins, check the model on penguins that it has not seen, and ask it why.

The data were collected by Kristen Gorman and the Palmer Station LTER, and are published under CC0.
"""

import numpy as np

import gbdt

penguins = gbdt.datasets.penguins()  # text columns and missing values, as they came
X_train, X_test, y_train, y_test = penguins.split()
train_set = gbdt.Dataset(X_train, y_train)
params = {"objective": "multiclass", "num_class": 3, "num_leaves": 4}
model = gbdt.train(params, train_set, 50, valid_sets=[gbdt.Dataset(X_test, y_test)], valid_names=["held out"])

accuracy = np.mean(model.predict(X_test).argmax(axis=1) == y_test)
print(f"Held-out accuracy on {len(y_test)} penguins: {accuracy:.1%}")
print(f"Held-out log-loss: {model.best_score['held out']['multi_logloss']:.3f}\n")

tree = gbdt.replay(model, train_set).tree(0)
print(f"Class 0 is {penguins.class_names[0]}.\n")
print(tree, tree.why_stopped(), sep="\n\n")
