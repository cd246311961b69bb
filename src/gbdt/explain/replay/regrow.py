"""One round, made again by the real `Ensemble`, with each of its trees set beside the model's."""

from functools import partial
from typing import NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.booster import Ensemble, Round, Scheme, by_row
from gbdt.engine import Sample
from gbdt.explain.replay.context import Context
from gbdt.explain.replay.grown import Grown
from gbdt.explain.replay.matching import Mismatch, first_mismatch
from gbdt.explain.replay.rederive import Rederiver, Setting, added, reached
from gbdt.explain.words import Words
from gbdt.objectives import Objective
from gbdt.prediction.model import Model
from gbdt.tree import Tree


class Replayed(NamedTuple):
    """Arrays are (classes, rows). If `setting.unknown`, there is no sample and there are no trees."""

    round_index: int
    setting: Setting
    objective: Objective
    before: Array  # the scores that the objective was shown
    gradients: Array
    hessians: Array
    added: Array  # each new tree's values, before shrinkage
    after: Array
    sample: Sample | None
    dropped: list[int]
    trees: list[Grown]


class _Watched(Scheme):
    """Keeps the scores as a scheme prepared them, which may be without some earlier rounds."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme

    def begin(self, ensemble: Ensemble) -> float:
        shrinkage = self.scheme.begin(ensemble)
        self.scores = ensemble.scores.copy()
        return shrinkage

    def end(self, ensemble: Ensemble) -> dict[int, float]:
        return self.scheme.end(ensemble)


def replay_round(rederiver: Rederiver, words: Words, index: int) -> Replayed:
    setting = rederiver.setting(index)
    drops = list(setting.drops)
    ensemble = rederiver.ensemble(index, setting, drops)
    if setting.unknown:
        return _without_trees(rederiver, index, setting, ensemble)
    watched = ensemble.scheme = _Watched(ensemble.scheme)
    done = ensemble.boost()
    values = np.zeros_like(ensemble.scores)
    for scores, tree, grower in zip(values, done.trees, done.growers):
        ensemble.engine.add_tree(scores, tree, 1.0, grower)
    shrinkage = ensemble.shrinkages[-1]
    trees = [_grown(rederiver, words, setting, done, shrinkage, (index, k)) for k in range(len(values))]
    after = ensemble.scores
    if rederiver.is_lightgbm and any(tree.mismatch for tree in trees):
        after = _with_stored(rederiver, index, setting, watched.scores)
    first = index + 1 - len(ensemble.rounds)
    dropped = [first + i for i in drops[index - first]] if drops else []
    return Replayed(
        index, setting, ensemble.objective, watched.scores, done.gradients, done.hessians, values, after,
        done.growers[0].sample, dropped, trees,
    )  # fmt: skip


def _without_trees(rederiver: Rederiver, index: int, setting: Setting, ensemble: Ensemble) -> Replayed:
    before = ensemble.scores
    g, h = ensemble.engine.gradients(ensemble.objective, by_row(before), ensemble.label, ensemble.weight)
    values = _with_stored(rederiver, index, setting, np.zeros_like(before)) / setting.params.learning_rate
    after = _with_stored(rederiver, index, setting, before)
    return Replayed(index, setting, ensemble.objective, before, g, h, values, after, None, [], [])


def _with_stored(rederiver: Rederiver, index: int, setting: Setting, scores: Array) -> Array:
    """Scores, plus the model's own trees for the round, without the start score that those may carry."""
    stored = rederiver.model.round_trees(index)
    return added(stored, setting.train.matrix(), scores - rederiver.starts(index)[:, None])


def _grown(
    rederiver: Rederiver, words: Words, setting: Setting, done: Round, shrinkage: float, place: tuple[int, int]
) -> Grown:
    index, k = place
    params, train, own, stage, _ = setting
    tree = done.trees[k]
    context = Context(train, words, params, own, done.gradients[k], done.hessians[k], done.growers[k], place)
    title = f"Tree {index * params.num_class + k}"
    if params.num_class > 1:
        title += f" (round {index}, class {k})"
    grown = Grown(context, title, tree.leaf_value, shrinkage, rederiver.starts(index).item(k))
    grown.is_rescaled = bool(setting.drops)
    if index >= rederiver.model.n_rounds:  # the round after the last, which had no split
        return grown
    stored = rederiver.model.round_trees(index)[k]
    if rederiver.is_lightgbm:
        grown.shrinkage = _true_rate(rederiver.model, index, tree, stored, shrinkage)
    if stage and grown.is_rescaled:
        unscaled = rederiver.as_grown(stage, index)[k]
        grown.final_shrinkage = _slope(unscaled.leaf_value, stored.leaf_value)
        grown.check = partial(_mismatch, context, tree, unscaled)
    else:
        grown.check = partial(_mismatch, context, tree.scaled(grown.shrinkage, grown.start), stored)
    return grown


def _mismatch(context: Context, ours: Tree, theirs: Tree) -> Mismatch | None:
    leaves = reached(theirs, context.train.matrix())
    return first_mismatch(context.words, ours, context.grower.leaves, theirs, leaves)


def _true_rate(model: Model, index: int, grown: Tree, stored: Tree, stated: float) -> float:
    """LightGBM's file has six digits of a learning rate, and none for the first round of a schedule."""
    if len(grown.leaf_value) != len(stored.leaf_value):
        return stated
    slope = _slope(np.sort(grown.leaf_value), np.sort(stored.leaf_value))
    if not slope:
        return stated
    rates = {tree.shrinkage for tree in model.trees[model.num_class :] if len(tree.feature)}
    was_rounded = 1e-7 < abs(slope / stated - 1) < 1e-5
    return slope if was_rounded or (index == 0 and len(rates) > 1) else stated


def _slope(x: Array, y: Array) -> float | None:
    return float(np.ptp(y) / np.ptp(x)) if np.ptp(x) else None
