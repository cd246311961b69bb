"""Every round is meant to lower the training loss. This finds where it rose instead, and why.

It needs only the model's trees and the data, so it works on rounds that cannot be grown again.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from gbdt import assembly, metrics
from gbdt.arrays import Array
from gbdt.compat.parameters import parse_params
from gbdt.explain.finding import Finding
from gbdt.explain.words import count_of, number, settings
from gbdt.objectives import TINY
from gbdt.params import DEFAULTS
from gbdt.techniques.losses import WeightedLogistic
lazy from gbdt.explain.run import Run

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

    def __init__(self, run: Run) -> None:
        self.params = parse_params({name: value for name, value in run._model.params.items() if name in OF_THE_LOSS})
        if self.params.objective == "custom":
            raise ValueError("the loss of your own objective is not known")
        self.metric = metrics.own_metric(self.params.objective)
        targets = run._binning.train.targets
        self.objective = assembly.make_objective(self.params, targets, None)
        self.label = targets.label
        self.weight = np.ones(len(self.label)) if targets.weight is None else targets.weight
        if isinstance(self.objective, WeightedLogistic):
            self.weight = self.weight * self.objective.class_weights(self.label)

    def __call__(self, scores: Array) -> float:
        with np.errstate(all="ignore"):
            loss = self.of_predictions(self.objective.transform(scores[0] if len(scores) == 1 else scores))
        return np.inf if np.isnan(loss) else loss

    def of_predictions(self, predictions: Array) -> float:
        return metrics.evaluate(self.metric, predictions, self.label, self.weight, self.params)

    def lowest(self) -> float:
        """The loss of a perfect fit, which for counts and amounts is not 0."""
        is_classifier = self.metric.endswith("logloss")
        return 0.0 if is_classifier else self.of_predictions(np.where(self.label == 0, TINY, self.label))


def divergence(run: Run) -> Iterator[Finding]:
    """A rise counts if it exceeds a tenth of what was left to gain, and 1% of what there was at the start."""
    loss = TrainingLoss(run)
    rounds = _checkpoints(run)
    curve = np.array([loss(scores) for scores in _scores_after(run, rounds)])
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
    yield _explained(run, rise, range(rounds[low], rounds[first_risen]))


def _checkpoints(run: Run) -> list[int]:
    """Numbers of rounds, among those that were trained on this data and that predictions use."""
    model, rederiver = run._model, run._rederiver
    first, last = 0, model.rounds().stop
    if own := [i for i, stage in enumerate(model.stages) if not rederiver.fault(stage)]:
        first = model.stages[own[0]].first_round
        last = min([last, *(stage.first_round for stage in model.stages[own[-1] + 1 :])])
    if (boosting := model.params.get("boosting")) in ("dart", "rf"):  # a part of it is not the model as it then was
        if rederiver.is_lightgbm or model.params.get("mimic_lightgbm"):
            raise ValueError(f"LightGBM's {boosting} keeps no start score to compare with")
        return [first, last]
    span = max(last - first, 1)
    steps = np.concatenate([np.linspace(0, span, CHECKPOINTS), np.geomspace(1, span, CHECKPOINTS)])
    return np.unique(first + steps.round().astype(int)).tolist()


def _scores_after(run: Run, rounds: list[int]) -> Iterator[Array]:
    model, (params, train, *_) = run._model, run._binning
    matrix = train.matrix()
    starts = run._starts(rounds[0])
    earlier = model.trees[: rounds[0] * model.num_class]
    scores = assembly.scores_of(earlier, np.zeros_like(starts), lambda: matrix, train.targets, params)
    yield scores + starts[:, None]  # from round 0 on, the trees carry the start score
    for start, stop in pairwise(rounds):
        scores = run._rederiver.added(model.trees[start * model.num_class : stop * model.num_class], matrix, scores)
        yield scores


def _explained(run: Run, rise: str, rounds: range) -> Finding:
    """The cause lies in these rounds, the first over which the loss rose."""
    model = run._model
    stage = model.stage_of(rounds[-1])
    given = stage.params_at(rounds[-1]) if stage else model.params
    rate = given.get("learning_rate", DEFAULTS.learning_rate)
    step, longest = _longest_step(run, rounds)
    if rate > 1 or step <= 1.01 * DEFAULTS.max_step or not assembly.is_log_scale(given.get("objective", "")):
        cause = f"at learning_rate={rate:g} its steps overshoot"
        evidence = f"{rise} {_why_it_overshoots(rate)}"
        remedy = {"learning_rate": min(DEFAULTS.learning_rate, float(f"{rate / 3:.1g}"))}
    else:
        cause = "some leaves have so small a sum of Hessians that their step -G/H is far too long"
        evidence = f"{rise} {longest}"
        remedy = {"max_step": DEFAULTS.max_step}
        if run._rederiver.is_lightgbm or given.get("mimic_lightgbm"):  # LightGBM's bound comes before shrinkage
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


def _longest_step(run: Run, rounds: range) -> tuple[float, str]:
    """The most that one leaf moved a raw score, and that in words."""
    longest, words = 0.0, ""
    for index in rounds:
        for k, (tree, start) in enumerate(zip(run._rederiver.round_trees(index), run._starts(index))):
            steps = np.abs(tree.leaf_value - start)
            leaf = int(steps.argmax())
            if steps[leaf] > longest:
                longest = float(steps[leaf])
                words = (
                    f"Tree {index * run._model.num_class + k} has a leaf with H = {number(tree.leaf_hessian[leaf])} "
                    f"that moves the raw score of {count_of(int(tree.leaf_count[leaf]), 'row')} by {number(longest)}."
                )
    return longest, words
