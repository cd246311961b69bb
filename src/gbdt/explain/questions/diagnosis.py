"""What looks wrong with a model, in plain words, each with its evidence and a remedy."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbdt import metrics
from gbdt.compat.dump import importance
from gbdt.explain.questions.blocked import blocked
from gbdt.explain.questions.divergence import divergence
from gbdt.explain.questions.faulty_parts import faulty_parts
from gbdt.explain.questions.finding import Finding
from gbdt.explain.questions.lost_cuts import best_lost_cut
from gbdt.explain.render.document import Block, Title
from gbdt.explain.render.view import View
from gbdt.explain.replay.grown import Grown
from gbdt.explain.replay.listing import true_blocks
from gbdt.explain.replay.rederive import Rederiver
from gbdt.explain.words import count_of, number, settings
from gbdt.prediction.model import History, Model
from gbdt.training.dialect import FLAG

type TreesOf = Callable[[int], list[Grown]]  # a round
TINY_LEAF = 5
MOST_CLASSES = 10


@dataclass(frozen=True, repr=False)
class Diagnosis(View, Sequence[Finding]):
    findings: list[Finding]
    unchecked: list[str]

    def __len__(self) -> int:
        return len(self.findings)

    def __getitem__(self, index: Any) -> Any:
        return self.findings[index]

    @property
    def remedy(self) -> dict[str, Any]:
        """All the remedies together. Where two differ the earlier holds, but the lower `min_data_in_leaf`."""
        remedy = {name: value for finding in reversed(self.findings) for name, value in finding.remedy.items()}
        if "min_data_in_leaf" in remedy:
            remedy["min_data_in_leaf"] = min(each.remedy.get("min_data_in_leaf", np.inf) for each in self.findings)
        return remedy

    def blocks(self) -> list[Block]:
        clean = "None of the checks that could be made found anything wrong."
        found = [block for finding in self.findings for block in finding.blocks()] or [clean]
        return [
            Title(f"Diagnosis: {count_of(len(self), 'finding')}"),
            *found,
            *(f"Not checked: {text}." for text in self.unchecked),
        ]


def diagnose(rederiver: Rederiver, trees_of: TreesOf, history: History) -> Diagnosis:
    model = rederiver.model
    findings: list[Finding] = []
    unchecked = []
    checks = {
        "your own parts": _from_parts(trees_of, model),
        "the training loss": divergence(rederiver),
        "splits and bins": _from_trees(trees_of, model),
    }
    for subject, found in checks.items():
        try:
            findings += found
        except ValueError as error:
            unchecked.append(f"{subject}, because {str(error).rstrip('.')}")
    findings += [*_unreachable_leaves(model), *_tiny_leaves(model), *_overfitting(model, history)]
    if not history.keys() - {"training", "train"}:
        unchecked.append("overfitting, because there is no validation history. Train with valid_sets")
    return Diagnosis(findings, unchecked)


def _from_parts(trees_of: TreesOf, model: Model) -> Iterator[Finding]:
    for stage in model.stages:
        if stage.parts and stage.first_round < model.n_rounds:
            yield from faulty_parts(trees_of(stage.first_round)[0])


def _from_trees(trees_of: TreesOf, model: Model) -> Iterator[Finding]:
    first = trees_of(0)
    is_constant = not any(len(tree.feature) for tree in model.trees)
    if is_constant:
        summary = "The model predicts the same value for every row: its first tree could not split."
        yield _no_split("constant", summary, first)
    elif not model.best_iteration:
        with suppress(IndexError):
            summary = (
                f"Training ran out of splits after {count_of(model.n_rounds, 'round')}; the later ones added nothing."
            )
            yield _no_split("ran_out", summary, trees_of(model.n_rounds))
    features = np.argsort(-importance(model, "gain"), kind="stable").tolist()
    # What binning hides is plainest at the start, or else is still there at the end.
    for index in dict.fromkeys([0, model.n_rounds - 1]):
        for tree in trees_of(index)[:MOST_CLASSES]:
            if finding := _lost_cut(tree, features, is_constant):
                yield finding
                return


def _no_split(kind: str, summary: str, trees: list[Grown]) -> Finding:
    roots = {tree: blocked(tree.context, tree.context.grower.root, "leaf 0", n_leaves=1) for tree in trees}
    tree = next((tree for tree in trees if roots[tree].remedy or roots[tree].pair), trees[0])
    root = roots[tree]
    evidence = f"{tree.title} has {count_of(root.count, 'row')} at its root. {root.sentence()}"
    if root.remedy:
        return Finding(kind, summary, evidence, f"set {root.cells()[-1]}.", root.remedy)
    if root.pair:
        first, second = root.pair
        advice = (
            f"add a feature that combines {first.name} and {second.name}, such as their product. Sampling rows with "
            "bagging_fraction also breaks the tie, and gbdt.by_hand lets you force the first split."
        )
        rows = min(second.left.count, second.right.count)
        if rows < tree.context.params.min_data_in_leaf:
            advice += f" Each of these also needs min_data_in_leaf={rows} or less, since the table is so small."
        return Finding(kind, summary, evidence, advice, {})
    advice = (
        "none is needed if the fit is good. Otherwise check that the labels vary, and that the features vary with them."
        " If three or more matter only together, add a feature that combines them."
    )
    return Finding(kind, summary, evidence, advice, {})


def _lost_cut(tree: Grown, features: list[int], is_constant: bool) -> Finding | None:
    """Worth a word if the cut beats every binned one by a tenth, and by 2% of all that there is left to gain."""
    context = tree.context
    root = context.grower.root
    params = replace(context.params, min_data_in_leaf=1) if is_constant else context.params
    if not root.sums.H > 0 or (lost := best_lost_cut(context, root, params, features)) is None:
        return None
    search = context.searcher(**{FLAG: False}).engine.search
    kept = search.best_split(replace(root, features=None), true_blocks(context, root), context.rules(params))
    kept_gain = max(kept.gain if kept else 0.0, root.split.gain if context.grower.steps else 0.0)
    _, _, gradients, hessians = context.exact
    is_curved = hessians > 0
    left_to_gain = (gradients[is_curved] ** 2 / hessians[is_curved]).sum()
    if lost.split.gain - kept_gain < max(0.1 * kept_gain, 0.02 * left_to_gain):
        return None
    remedy = dict(lost.remedy)
    if (rows := min(lost.split.left.count, lost.split.right.count)) < context.params.min_data_in_leaf:
        remedy["min_data_in_leaf"] = rows
    shown = settings({name: ... if name == "bin_edges" else value for name, value in remedy.items()})
    if "bin_edges" in remedy:
        shown += ", with that edge added, as in this finding's .remedy"
    later = ", for that round's gradients," if context.place[0] else ""
    return Finding(
        "lost_cut",
        f"A useful cut is lost to binning: {lost.split.question} falls inside a bin.",
        f"at the root of {tree.title.lower()}{later} it would gain {number(lost.split.gain)}, and the best "
        f"bin edge gains {number(kept_gain)}.",
        f"set {shown}.",
        remedy,
    )


def _unreachable_leaves(model: Model) -> Iterator[Finding]:
    depth = model.params.get("max_depth", -1)
    leaves = model.params.get("num_leaves", 31)
    if 0 < depth < (needed := (leaves - 1).bit_length()):
        yield Finding(
            "unreachable_leaves",
            f"num_leaves={leaves} cannot be reached under max_depth={depth}.",
            f"a tree of depth {depth} has at most {2**depth} leaves, and the largest here has "
            f"{max(len(t.leaf_value) for t in model.trees)}.",
            f"set num_leaves={2**depth} to say what you get, or max_depth={needed} or more to get what you said.",
            {"num_leaves": 2**depth},
        )


def _tiny_leaves(model: Model) -> Iterator[Finding]:
    counts = np.concatenate([np.empty(0), *(tree.leaf_count for tree in model.trees if len(tree.feature))])
    if (
        len(counts)
        and counts.any()
        and (share := (counts < TINY_LEAF).mean()) >= 0.05
        and counts.max() >= 4 * TINY_LEAF
    ):
        limit = model.params.get("min_data_in_leaf", 20)
        estimated = (
            " LightGBM checks min_data_in_leaf against counts estimated from Hessians, so leaves can fall below it."
            if limit >= TINY_LEAF
            else ""
        )
        remedy = {"min_data_in_leaf": max(20, 2 * limit)}
        yield Finding(
            "tiny_leaves",
            "Many leaves are tiny, so their values are mostly noise.",
            f"{share:.0%} of the {len(counts):,} leaves have fewer than {TINY_LEAF} rows, and the "
            f"smallest has {counts.min():.0f}.{estimated}",
            f"set {settings(remedy)}, or lower num_leaves.",
            remedy,
        )


def _overfitting(model: Model, history: History) -> Iterator[Finding]:
    """A metric is more than 1% worse at the round that predictions use than it was earlier."""
    first = model.stages[-1].first_round if model.stages else 0
    for name, by_metric in history.items():
        for metric, values in by_metric.items() if name not in ("training", "train") else ():
            known = metric.split("@")[0] in metrics.NAMES  # a user's own metric may point either way
            curve = np.array(values[: max(len(model.rounds()) - first, 0)]) * (-1 if metric in metrics.RANKINGS else 1)
            if known and len(curve) and curve[-1] - curve.min() > 0.01 * abs(curve.min()):
                best = int(curve.argmin())
                yield Finding(
                    "overfitting",
                    f"The model overfits: it was better on {name} after {count_of(first + best + 1, 'round')} than "
                    f"it is after {first + len(curve):,}.",
                    f"{metric} was {number(values[best])} then, and is {number(values[len(curve) - 1])} now.",
                    f"use the early_stopping callback, or set num_iterations={best + 1}. Fewer leaves or a higher "
                    "min_data_in_leaf may then do better still.",
                    {"num_iterations": best + 1},
                )
                return
