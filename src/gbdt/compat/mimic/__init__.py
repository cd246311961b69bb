"""LightGBM's quirks, as parts that replace ours so that its trees come out the same.

`bins`: edges sit one float above the midpoint, and zero is the interval ±1e-35, with a bin even if empty.
`objectives`: labels, weights, gradients and Hessians are rounded to float32, and Huber's leaves are not renewed.
`search`: row counts are estimated from Hessians, and a feature that cannot split a leaf is dropped below it.

`gbdt.training.dialect` chooses them.
"""
