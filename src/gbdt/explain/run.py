"""`Run`: a model and its training data, ready to be asked about any bin, round, tree or prediction."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from gbdt import assembly, metrics
from gbdt.arrays import Array
from gbdt.booster import Ensemble
from gbdt.compat.columns import library
from gbdt.compat.model import History, Model
from gbdt.compat.tables import is_sparse
from gbdt.compat.writer import write_atomically
from gbdt.engine import Sample
from gbdt.explain.bins import BinsView
from gbdt.explain.by_hand import HandTree
from gbdt.explain.context import Context, GainFunction, raw_column
from gbdt.explain.diagnosis import Diagnosis, diagnose
from gbdt.explain.matching import Mismatch, first_mismatch
from gbdt.explain.rederive import NOT_THE_DATA, Rederiver, Setting
from gbdt.explain.render.document import Block, Lines, Note, Title, View
from gbdt.explain.render.page import to_page
from gbdt.explain.rounds import RoundView
from gbdt.explain.trees import TreeView
from gbdt.explain.waterfall import Waterfall
from gbdt.explain.words import Words, count_of
from gbdt.fast.choice import with_fallback
from gbdt.limits import MAX_PAGE_FRAMES, check_limit
from gbdt.tree import Tree

GUIDE = (
    "run.diagnose()          what looks wrong, and what to change",
    "run.bins(feature)       the edges, and the thresholds that they lose",
    "run.round(i)            scores, gradients and Hessians",
    "run.tree(i)             .root, .leaves, .steps, .why_stopped()",
    "  a node                .why(), .why_not(feature, threshold), .math(), .candidates(), .histogram(feature)",
    "run.prediction(row)     from the start score to the answer",
    "run.by_hand(i)          grow a tree yourself",
    "run.to_html(path)       a page that steps through it all",
)


class Run(View):
    """Made by `gbdt.replay`. It keeps only the last round that was opened."""

    def __init__(self, model: Model, rederiver: Rederiver, words: Words, history: History) -> None:
        self._model, self._rederiver, self._words, self._history = model, rederiver, words, history
        self.n_rounds, self.n_trees = model.n_rounds, len(model.trees)
        self._last: RoundView | None = None

    @cached_property
    def _binning(self) -> Setting:
        params = self._rederiver.binning_params()
        return Setting(params, *self._rederiver.prepare(params), None)

    def _verify(self) -> None:
        """Refuse other data at once. LightGBM's files have no fingerprint, but their first tree tells."""
        train, rederiver = self._binning.train, self._rederiver
        if not rederiver.is_lightgbm or not self._model.trees:
            return
        first, given = self._model.trees[0], self._model.params
        counts = np.bincount(self._reached(first, train.matrix()), minlength=len(first.leaf_count))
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
            tree, first = self.tree(index), self._model.trees[index]
        except ValueError, IndexError:  # it is raised again, to whoever asks for a tree
            return
        gains = [tree.root.split.gain if tree.steps else 0.0, *first.gain[:1], 0.0]
        if not tree.reproduced and not np.isclose(gains[0], gains[1], rtol=1e-3, atol=1e-9):
            raise ValueError(
                f"{NOT_THE_DATA}: the features fit, but the first split gains {gains[0]:g} where the model has "
                f"{gains[1]:g}. Check the labels, weights and init_score, and whether parameters changed in training"
            )
        if by_percentile:
            return

        stored = np.average(first.leaf_value, weights=counts)
        shift = np.average([leaf.output for leaf in tree.leaves], weights=[leaf.count for leaf in tree.leaves]) - stored
        if tree.mismatch and tree.mismatch.step is None and abs(shift) > 1e-3 * max(1, abs(stored)):
            raise ValueError(f"{NOT_THE_DATA}: its start score is off by {shift:g}. Check the labels and init_score")

    @with_fallback
    def _reached(self, tree: Tree, matrix: Any) -> Array:
        return assembly.forest_type("auto", matrix.shape[0], 1)([tree], 1).leaves(matrix)[:, 0]

    def bins(self, feature: int | str) -> BinsView:
        """A feature's bin edges and counts, and what binning costs it."""
        return BinsView.of(self._binning.train, self._binning.params, self._words, self._words.index(feature))

    def round(self, index: int) -> RoundView:
        """Grow a round again. If training ran out of splits, the round after the last shows why."""
        if not isinstance(index, int | np.integer):
            raise TypeError(f"a round is a whole number, not {index!r}")
        index = int(index + self.n_rounds * (index < 0))
        if self._last is None or self._last.index != index:
            self._last = None
            view = self._replay(index) if 0 <= index < self.n_rounds + self._ran_short else None
            if view is None or (index == self.n_rounds and (view.unknown or any(t.steps for t in view.trees))):
                raise IndexError(f"there is no round {index}: the model has {count_of(self.n_rounds, 'round')}, from 0")
            self._last = view
        return self._last

    @property
    def _ran_short(self) -> bool:
        stage = self._model.stage_of(self.n_rounds)
        planned = (stage.params if stage else self._model.params).get("num_iterations", 100)
        return self.n_rounds < (stage.first_round if stage else 0) + planned

    def tree(self, index: int, class_index: int | None = None) -> TreeView:
        """Tree `index` as the model numbers them, by round and then class; or that round's tree for a class."""
        if class_index is None:
            index, class_index = divmod(index, self._model.num_class)
        return self.round(index).trees[class_index]

    @with_fallback
    def _replay(self, index: int) -> RoundView:
        setting = self._rederiver.setting(index)
        ensemble, (params, train, _, stage, unknown) = self._rederiver.ensemble(index, setting), setting
        seen, stored, trees = _Seen(ensemble), self._rederiver.round_trees(index), []
        if unknown:
            gradients, hessians = ensemble.objective.gradients(ensemble.scores, ensemble.label, ensemble.weight)
            sample, added = None, self._rederiver.added(stored, train.matrix(), np.zeros_like(ensemble.scores))
            added = (added - self._starts(index)[:, None]) / params.learning_rate
        else:
            done = ensemble.boost()
            gradients, hessians, sample = done.gradients, done.hessians, done.growers[0].sample
            added, shrinkage, starts = np.zeros_like(ensemble.scores), ensemble.scheme.weights[-1], self._starts(index)
            is_dart = stage is not None and params.boosting == "dart"
            for k, (grower, grown) in enumerate(zip(done.growers, done.trees)):
                leaf_rows = [leaf.rows for leaf in grower.leaves] if sample.rows is None else None
                ensemble.engine.add_tree(added[k], grown, 1.0, leaf_rows)
                context = Context(train, self._words, params, gradients[k], hessians[k], grower, (index, k))
                weight, final = shrinkage, None
                if self._rederiver.is_lightgbm and stored:
                    weight = self._true_rate(index, grown, stored[k], shrinkage)
                ours, theirs = grown.scaled(weight, starts[k]), stored[k] if stored else None
                if stage and is_dart and theirs:
                    ours, theirs = grown, self._rederiver.unscaled(stage, index)[k]
                    final = _slope(theirs.leaf_value, stored[k].leaf_value)
                title = f"Tree {index * params.num_class + k}" + f" (round {index}, class {k})" * (params.num_class > 1)
                check = partial(self._mismatch, context, ours, theirs)
                trees.append(TreeView(context, title, grown.leaf_value, weight, float(starts[k]), check, final))
        before, after = seen.scores, ensemble.scores
        if self._rederiver.is_lightgbm and (unknown or not all(tree.reproduced for tree in trees)):
            after = self._rederiver.added(stored, train.matrix(), before - self._starts(index)[:, None])
        metric = metrics.own_metric(params.objective)
        rows = None if sample is None else np.arange(len(ensemble.label)) if sample.rows is None else sample.rows
        first = stage.first_round if stage else 0
        return RoundView(
            index, ensemble.label, _by_row(before), _by_row(gradients), _by_row(hessians), _by_row(after),
            rows, None if sample is None or rows is None else Sample(None, sample.weights).pick(np.ones(len(rows))),
            [first + i for i in getattr(ensemble.scheme, "hidden", ())], None if metric == "none" else metric,
            _loss(metric, ensemble, before), _loss(metric, ensemble, after), unknown, trees, self._words,
            lambda feature: raw_column(train.matrix(), feature), ensemble.objective.transform,
            _weighted=ensemble.weight is not None and params.objective != "custom", _added=_by_row(added),
        )  # fmt: skip

    def _mismatch(self, context: Context, ours: Tree, theirs: Tree | None) -> Mismatch | None:
        if theirs is None:  # the round after the last, which had no split
            return None
        reached = self._reached(theirs, context.train.matrix())
        return first_mismatch(self._words, ours, context.grower.leaves, theirs, reached)

    def _true_rate(self, index: int, grown: Tree, stored: Tree, stated: float) -> float:
        """LightGBM's file has six digits of a learning rate, and none for the first round of a schedule."""
        if len(grown.leaf_value) != len(stored.leaf_value):
            return stated
        slope = _slope(np.sort(grown.leaf_value), np.sort(stored.leaf_value))
        rates = {tree.shrinkage for tree in self._model.trees[self._model.num_class :] if len(tree.feature)}
        return slope if slope and (1e-7 < abs(slope / stated - 1) < 1e-5 or (index == 0 and len(rates) > 1)) else stated

    def _starts(self, index: int) -> Array:
        """The start score of each class, which the trees of round 0 carry."""
        zeros, rederiver = np.zeros(self._model.num_class), self._rederiver
        if index > 0 or not (rederiver.is_lightgbm or self._model.stage_of(0)):
            return zeros
        if stage := self._model.stage_of(0):
            return np.array(stage.start_score)
        if "sqrt" in self._model.objective:
            raise ValueError("LightGBM took the square root of the labels")
        params, train, *_ = rederiver.setting(0)
        if params.objective == "custom" or train.targets.init_score is not None:
            return zeros
        start = assembly.make_objective(params, train.targets, None).start_score(*train.targets.counted())
        return start * [params.boost_from_average or not len(tree.feature) for tree in rederiver.round_trees(0)]

    def prediction(self, row: Any, class_index: int | None = None) -> Waterfall:
        """Explain the prediction for a training row's index, or for one row of features.

        With several classes it follows `class_index`, by default the most likely.
        """
        remarks: list[Block] = []
        if isinstance(row, int | np.integer):
            train = self._binning.train
            index = range(train.binned.data.n_rows)[row]
            matrix, title = train.matrix()[[index]], f"Row {index}"
            if train.targets.init_score is not None:
                remarks.append(Note("The row's init_score is not included, just as predict() leaves it out."))
        else:
            matrix, title = self._model.schema.convert(_as_table(row)), "A new row"
            if matrix.shape[0] != 1:
                raise ValueError(f"prediction explains one row at a time, not {matrix.shape[0]}")
        try:
            starts = self._starts(0)
        except ValueError:
            starts = np.zeros(self._model.num_class)
            remarks.append(Note("The start score cannot be known for this model, and is counted in the first tree."))
        values = (matrix.toarray() if is_sparse(matrix) else matrix)[0].astype(np.float64)
        return Waterfall.of(self._model, self._words, values, title, starts, class_index, remarks)

    def diagnose(self, history: History | None = None) -> Diagnosis:
        """Findings with evidence and remedies. `history`, as `record_evaluation` fills it, is for LightGBM's models."""
        return diagnose(self, self._history if history is None else history)

    def by_hand(
        self, index: int = 0, class_index: int = 0, gain: GainFunction | None = None, **params: Any
    ) -> HandTree:
        """A tree of round `index` that has not grown yet, for you to `step`, `force` or `grow`.

        `gain(left, right)` replaces the gain; each side has arrays `.G`, `.H` and `.count`. `params` change
        the parameters of growth.
        """
        tree, seen = self.tree(index, class_index), self.round(index)
        context = tree._context.restarted(gain, params)
        objective = assembly.make_objective(context.params, context.train.targets, self._rederiver.function)
        scores, targets = seen.scores.reshape(len(seen.label), -1)[:, class_index], context.train.targets
        values: Callable[..., Any] = partial(
            objective.leaf_values, scores=scores, label=targets.label, weight=targets.weight
        )
        shrinkage = tree.shrinkage * context.params.learning_rate / tree._context.params.learning_rate
        return HandTree(context, shrinkage, tree.start, values)

    def to_html(self, path: str | os.PathLike[str], rounds: int | Iterable[int] | None = None) -> None:
        """Write one offline page that steps through rounds and splits.

        `rounds` is a count or a list. By default it is as many as make about 300 frames.
        """
        sizes = [1 + sum(len(t.feature) + 1 for t in self._rederiver.round_trees(i)) for i in range(self.n_rounds)]
        rounds = max(1, int((np.cumsum(sizes) <= 300).sum())) if rounds is None else rounds
        chosen = (
            list(range(self.n_rounds)[:rounds])
            if isinstance(rounds, int)
            else [range(self.n_rounds)[i] for i in rounds]
        )
        if not chosen:
            raise ValueError("the page needs at least one round")
        check_limit(sum(sizes[i] for i in chosen), MAX_PAGE_FRAMES, "frames in the page", "Pass fewer rounds.")
        frames = []
        for i in chosen:
            views: list[tuple[str, View]] = [("scores and gradients", self.round(i))]
            for tree in [] if self.round(i).unknown else self.round(i).trees:
                name = tree.title.split(" (")[0].lower()
                views += [(f"{name}, step {step.index} (of 0 to {len(tree.steps) - 1})", step) for step in tree.steps]
                views.append((f"{name}, finished", tree if tree.steps else tree.why_stopped()))
            frames += [(i, f"Round {i}: {caption}", view._repr_html_()) for caption, view in views]
        write_atomically(path, to_page(frames, f"{len(chosen)} of the model's {count_of(self.n_rounds, 'round')}."))

    def blocks(self) -> list[Block]:
        data, source = self._binning.train.binned.data, "LightGBM's" if self._rederiver.is_lightgbm else "a"
        what = (
            f"{count_of(self.n_rounds, 'round')} on {count_of(data.n_rows, 'row')} and "
            f"{count_of(len(data.bins), 'feature')}"
        )
        return [Title(f"Replay of {source} model: {what}"), Lines(GUIDE)]


class _Seen:
    """Stands in for an ensemble's objective, to keep the scores that it is shown: under DART, not the model's."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.objective, self.scores = ensemble.objective, ensemble.scores
        ensemble.objective = self  # type: ignore[assignment]

    def gradients(self, scores: Array, label: Array, weight: Array | None) -> tuple[Array, Array]:
        self.scores = scores.copy()
        return self.objective.gradients(scores, label, weight)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.objective, name)


def _by_row(values: Array) -> Array:
    return values[0] if len(values) == 1 else values.T


def _slope(x: Array, y: Array) -> float | None:
    return float(np.ptp(y) / np.ptp(x)) if np.ptp(x) else None


def _loss(metric: str, ensemble: Ensemble, scores: Array) -> float | None:
    if metric == "none":
        return None
    predictions = ensemble.objective.transform(scores)
    return metrics.evaluate(
        metric, predictions[0] if len(scores) == 1 else predictions, ensemble.label, ensemble.weight, ensemble.params
    )


def _as_table(row: Any) -> Any:
    """One row, in any of the forms that people have one in, as a table."""
    if isinstance(row, Mapping) or (library(row) == "pandas" and row.ndim == 1):
        names, values = zip(*row.items())
        return np.array([values], [(str(name), object) for name in names])
    if isinstance(row, np.void):
        return np.array([row])
    if isinstance(row, list | tuple) and not isinstance(row[0], list | tuple | np.ndarray):
        return [list(row)]
    return row.reshape(1, -1) if getattr(row, "ndim", 2) == 1 and not getattr(row.dtype, "names", None) else row
