"""Prediction from raw values: scores, leaves and SHAP values.

`forest` chooses between walking the trees (`nodes`) and leaf bitmasks (`masks`). Both ask
`gbdt.tree.goes_left`, and both add the trees in order, so they agree bit for bit.
"""
