"""What L1 regularisation does to a leaf, and one Newton step of the logistic loss."""

import numpy as np

import gbdt
from gbdt.objectives import Logistic
from gbdt.split import leaf_value

for lambda_l1 in 0, 1, 2, 3:  # the right leaf of the four rows
    print(
        f"G = -2, H = 2, lambda_l1 = {lambda_l1}: leaf {leaf_value(-2.0, 2.0, gbdt.Params(lambda_l1=lambda_l1)) + 0:g}"
    )

score = np.zeros(1)
(g,), (h,) = Logistic().gradients(score, label=np.ones(1))
print(f"a positive row at p = {Logistic().transform(score)[0]}: g = {g}, h = {h}, Newton step {leaf_value(g, h):+g}")
