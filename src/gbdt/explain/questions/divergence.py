"""Every round is meant to lower the training loss. This finds where it rose instead, and why.

It needs only the model's trees and the data, so it works on rounds that cannot be grown again.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from gbdt import metrics
from gbdt.arrays import Array
from gbdt.booster import by_row
from gbdt.explain.questions.finding import Finding
from gbdt.explain.replay.foreign import has_no_rounds
from gbdt.explain.replay.rederive import Rederiver, added
from gbdt.explain.words import count_of, number, settings
from gbdt.objectives import TINY, LogScale, Objective
from gbdt.params import DEFAULTS
from gbdt.techniques.balance import Balanced
from gbdt.techniques.losses import OBJECTIVES
from gbdt.training.assembly import make_objective
from gbdt.training.data import scores_of
from gbdt.training.dialect import dialect_of
from gbdt.training.settings import parse_params

CHECKPOINTS = 16  # evenly spaced, and as many again that crowd towards the start
OF_THE_LOSS = (
    "objective",
    "num_class",
    "alpha",
    "sigmoid",
    "tweedie_variance_power",
    "is_unbalance",
    "scale_pos_weight",
)


class TrainingLoss:
    """The loss that training minimises, as a function of the raw scores."""

    def __init__(self, rederiver: Rederiver) -> None:
        self.params = parse_params(
            {name: value for name, value in rederiver.model.params.items() if name in OF_THE_LOSS}
        )
        replaced = {name for stage in rederiver.model.stages for name in stage.parts}
        if self.params.objective == "custom" or replaced & {"gradients", "objective"}:
            raise ValueError("the loss of your own objective is not known")
        self.metric = metrics.own_metric(self.params.objective)
        targets = rederiver.binning.train.targets
        self.objective = make_objective(rederiver.binning.train, self.params)
        self.label = targets.label
        self.weight = np.ones(len(self.label)) if targets.weight is None else targets.weight
        if isinstance(self.objective, Balanced):
            self.weight = self.weight * self.objective.class_weights(self.label)

    def __call__(self, scores: Array) -> float:
        with np.errstate(all="ignore"):
            loss = self.of_predictions(self.objective.transform(by_row(scores)).T)
        return np.inf if np.isnan(loss) else loss

    def of_predictions(self, predictions: Array) -> float:
        return metrics.evaluate(self.metric, predictions, self.label, self.weight, self.params)

    def lowest(self) -> float:
        """The loss of a perfect fit, which for counts and amounts is not 0."""
        is_classifier = self.metric.endswith("logloss")
        return 0.0 if is_classifier else self.of_predictions(np.where(self.label == 0, TINY, self.label))


def divergence(rederiver: Rederiver) -> Iterator[Finding]:
    """A rise counts if it exceeds a tenth of what was left to gain, and 1% of what there was at the start."""
    loss = TrainingLoss(rederiver)
    rounds = _checkpoints(rederiver)
    curve = np.array([loss(scores) for scores in _scores_after(rederiver, rounds)])
    best = np.minimum.accumulate(curve)
    left_to_gain = best - loss.lowest()
    has_risen = curve - best > np.maximum(0.1 * left_to_gain, 0.01 * left_to_gain[0]) + 1e-9 * abs(best)
    if not has_risen.any():
        return
    first_risen = int(has_risen.argmax())
    low = int(curve[:first_risen].argmin())
    high = low + int(curve[low:].argmax())
    rise = (
        f"{loss.metric} on the training rows was {number(curve[low])} after {count_of(rounds[low], 'round')}, "
        f"and {number(curve[high])} after {rounds[high]:,}."
    )
    yield _explained(rederiver, rise, range(rounds[low], rounds[first_risen]))


def _checkpoints(rederiver: Rederiver) -> list[int]:
    """Numbers of rounds, among those that were trained on this data and that predictions use."""
    model = rederiver.model
    first = 0
    last = model.rounds().stop
    if own := [i for i, stage in enumerate(model.stages) if not rederiver.fault(stage)]:
        first = model.stages[own[0]].first_round
        last = min([last, *(stage.first_round for stage in model.stages[own[-1] + 1 :])])
    if has_no_rounds(model):
        if rederiver.is_lightgbm:
            raise ValueError(f"LightGBM's {model.params['boosting']} keeps no start score to compare with")
        return [first, last]
    span = max(last - first, 1)
    steps = np.concatenate([np.linspace(0, span, CHECKPOINTS), np.geomspace(1, span, CHECKPOINTS)])
    return np.unique(first + steps.round().astype(int)).tolist()


def _scores_after(rederiver: Rederiver, rounds: list[int]) -> Iterator[Array]:
    model = rederiver.model
    params, train, *_ = rederiver.binning
    matrix = train.matrix()
    starts = rederiver.starts(rounds[0])
    earlier = model.trees[: rounds[0] * model.num_class]
    scores = scores_of(earlier, lambda: matrix, train.targets, params)
    yield scores + starts[:, None]  # from round 0 on, the trees carry the start score
    for start, stop in pairwise(rounds):
        scores = added(model.trees[start * model.num_class : stop * model.num_class], matrix, scores)
        yield scores


def _explained(rederiver: Rederiver, rise: str, rounds: range) -> Finding:
    """The cause lies in these rounds, the first over which the loss rose."""
    model = rederiver.model
    stage = model.stage_of(rounds[-1])
    given = stage.params_at(rounds[-1]) if stage else model.params
    rate = given.get("learning_rate", DEFAULTS.learning_rate)
    step, longest = _longest_step(rederiver, rounds)
    is_log_scale = issubclass(OBJECTIVES.get(given.get("objective", ""), Objective), LogScale)
    if rate > 1 or step <= 1.01 * DEFAULTS.max_step or not is_log_scale:
        cause = f"at learning_rate={rate:g} its steps overshoot"
        evidence = f"{rise} {_why_it_overshoots(rate)}"
        remedy = {"learning_rate": min(DEFAULTS.learning_rate, float(f"{rate / 3:.1g}"))}
    else:
        cause = "some leaves have so small a sum of Hessians that their step -G/H is far too long"
        evidence = f"{rise} {longest}"
        remedy = {"max_step": DEFAULTS.max_step}
        if not dialect_of(rederiver.binning.params).bounds_steps:  # LightGBM's bound comes before shrinkage
            remedy = {"max_delta_step": float(f"{DEFAULTS.max_step / rate:.2g}")}
    summary = f"Training diverged: its loss grew, because {cause}."
    return Finding("diverged", summary, evidence, f"set {settings(remedy)}.", remedy)


def _why_it_overshoots(rate: float) -> str:
    if rate > 1:
        return (
            "A learning rate of 1 goes to each leaf's best value, and one above 2 ends further from it than it began."
        )
    return (
        "A leaf's value is an estimate, from a parabola or from a sample of rows, that is good only for a short step."
    )


def _longest_step(rederiver: Rederiver, rounds: range) -> tuple[float, str]:
    """The most that one leaf moved a raw score, and that in words."""
    model = rederiver.model
    longest = 0.0
    words = ""
    for index in rounds:
        for k, (tree, start) in enumerate(zip(model.round_trees(index), rederiver.starts(index))):
            steps = np.abs(tree.leaf_value - start)
            leaf = int(steps.argmax())
            if steps[leaf] > longest:
                longest = float(steps[leaf])
                words = (
                    f"Tree {index * model.num_class + k} has a leaf with H = {number(tree.leaf_hessian[leaf])} "
                    f"that moves the raw score of {count_of(int(tree.leaf_count[leaf]), 'row')} by {number(longest)}."
                )
    return longest, words
