"""A trained `model`, and prediction from raw values: scores, leaves and SHAP values.

A `forest` can walk its trees one row at a time, as flat arrays (`nodes`), or by leaf bitmasks (`masks`).
All ask `gbdt.tree.goes_left`, and all add the trees in order, so they agree bit for bit.
"""
