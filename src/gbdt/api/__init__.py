"""LightGBM's interface: `Dataset`, `Booster`, `train`, `cv` and the scikit-learn estimators."""
