"""Other data is refused at once. LightGBM's files have no fingerprint, but their first tree tells."""

import numpy as np

from gbdt.explain.replay.rederive import NOT_THE_DATA, Rederiver, reached
from gbdt.explain.replay.regrow import replay_round
from gbdt.explain.words import Words


def verify(rederiver: Rederiver, words: Words) -> None:
    train = rederiver.binning.train  # for a model of ours, this compares the fingerprints
    model = rederiver.model
    if not rederiver.is_lightgbm or not model.trees:
        return
    given = model.params
    first = model.trees[0]
    counts = np.bincount(reached(first, train.matrix()), minlength=len(first.leaf_count))
    shares = [float(given.get(f"{side}bagging_fraction", 1)) for side in ("", "pos_", "neg_")]
    sampled = (given.get("bagging_freq") and min(shares) < 1) or given.get("data_sample_strategy") == "goss"
    if first.leaf_count.any() and not (counts >= first.leaf_count if sampled else counts == first.leaf_count).all():
        raise ValueError(
            f"{NOT_THE_DATA}: its {counts.sum():,} rows do not fill the leaves of the first tree as the "
            f"{first.leaf_count.sum():,} rows in training did"
        )
    # LightGBM's weighted percentiles are not ours, so its start score cannot be derived; round 1 needs none.
    by_percentile = given.get("objective") in ("regression_l1", "quantile") and train.targets.weight is not None
    index = 1 if by_percentile else 0
    try:
        stored = model.trees[index]
        tree = replay_round(rederiver, words, index).trees[0]
    except ValueError, IndexError:  # it is raised again, to whoever asks for a tree
        return
    if tree.mismatch is None:
        return
    grower = tree.context.grower
    ours = grower.root.split.gain if grower.steps else 0.0
    theirs = stored.gain[0] if len(stored.gain) else 0.0
    if not np.isclose(ours, theirs, rtol=1e-3, atol=1e-9):
        raise ValueError(
            f"{NOT_THE_DATA}: the features fit, but the first split gains {ours:g} where the model has "
            f"{theirs:g}. Check the labels, weights and init_score, and whether parameters changed in training"
        )
    if by_percentile or tree.mismatch.step is not None:
        return
    mean = np.average(stored.leaf_value, weights=counts)
    outputs = tree.start + tree.shrinkage * tree.values
    shift = np.average(outputs, weights=[leaf.sums.count for leaf in grower.leaves]) - mean
    if abs(shift) > 1e-3 * max(1, abs(mean)):
        raise ValueError(f"{NOT_THE_DATA}: its start score is off by {shift:g}. Check the labels and init_score")
