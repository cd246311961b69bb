"""Replace parts of the core with your own: first the same arithmetic in loops, and then a different gain."""

import numpy as np

import gbdt


def gradients(scores, label):
    return scores - label, np.ones(len(label))


def histogram(codes, gradients, hessians, n_bins):
    G, H, count = np.zeros((3, codes.shape[1], n_bins))
    for row, row_codes in enumerate(codes):
        for feature, code in enumerate(row_codes):
            G[feature, code] += gradients[row]
            H[feature, code] += hessians[row]
            count[feature, code] += 1
    return G, H, count


def leaf_value(G, H, params):
    return -G / (H + params.lambda_l2)


def lopsided_gain(left, right, params):
    return left.count / right.count


X, y = gbdt.datasets.four_rows()
params = {"min_data_in_leaf": 1, "min_data_in_bin": 1, "learning_rate": 1, "num_leaves": 2}
trials = {
    "stock": {},
    "with loops": {"gradients": gradients, "histogram": histogram, "leaf_value": leaf_value},
    "lopsided": {"gain": lopsided_gain},
}
for name, parts in trials.items():
    model = gbdt.train(params, gbdt.Dataset(X, y), 1, parts=parts)
    print(f"{name}: splits at {model.trees[0].threshold[0]}, and predicts {model.predict(X).round(3)}")
