"""A model as it stood after fewer rounds. Where later rounds rescaled earlier ones, that is more than a slice."""

from dataclasses import replace

import numpy as np

from gbdt.params import Params
from gbdt.prediction.model import Model, Stage
from gbdt.techniques.dart import new_shrinkage, rescale
from gbdt.tree import Tree


def as_it_stood(model: Model, n_rounds: int) -> Model:
    size = model.num_class
    earlier = replace(model, trees=model.trees[: n_rounds * size])
    stage = model.stage_of(n_rounds)
    if n_rounds >= model.n_rounds or stage is None or not stage.drops:
        return earlier
    kept = n_rounds - stage.first_round
    grown = grown_trees(model, stage)[: kept * size]
    shrinkages = _shrinkages(stage, kept, size)
    for index, tree in enumerate(grown):
        start = stage.start_score[index] if index < size else 0.0
        earlier.trees[stage.first_round * size + index] = tree.scaled(shrinkages[index // size], start)
    shorter = replace(stage, drops=stage.drops[:kept], unscaled=stage.unscaled[: kept * size], grown=grown)
    earlier.stages = [shorter if each is stage else each for each in model.stages]
    return earlier


def grown_trees(model: Model, stage: Stage) -> list[Tree]:
    """The trees of a stage with drops, before any shrinkage. A file has their leaves, and nodes are worked back."""
    if stage.grown:
        return stage.grown
    size = model.num_class
    shrinkages = _shrinkages(stage, len(stage.drops), size)
    trees = []
    for index, (tree, leaves) in enumerate(zip(model.trees[stage.first_round * size :], stage.unscaled)):
        start = stage.start_score[index] if index < size else 0.0
        nodes = (tree.node_value - start) / shrinkages[index // size]
        trees.append(replace(tree, leaf_value=np.array(leaves), node_value=nodes, shrinkage=1.0))
    return trees


def _shrinkages(stage: Stage, n_rounds: int, size: int) -> list[float]:
    """Of a stage's first rounds, after that many."""
    shrinkages: list[float] = []
    for i, hidden in enumerate(stage.drops[:n_rounds]):
        given = stage.params_at(stage.first_round + i)
        params = Params(**{name: given[name] for name in ("learning_rate", "xgboost_dart_mode") if name in given})
        grew = any(len(leaves) > 1 for leaves in stage.unscaled[i * size : (i + 1) * size])
        rescale(shrinkages, hidden, grew, params)
        shrinkages.append(new_shrinkage(hidden, params))
    return shrinkages
