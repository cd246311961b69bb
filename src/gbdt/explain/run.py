"""`Run`: a model and its training data, ready to be asked about any bin, round, tree or prediction."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from gbdt.booster import final_values
from gbdt.compat.writer import write_atomically
from gbdt.data.columns import library
from gbdt.data.tables import is_sparse
from gbdt.explain.by_hand import HandTree
from gbdt.explain.questions.diagnosis import Diagnosis, diagnose
from gbdt.explain.render.document import Block, Lines, Note, Title
from gbdt.explain.render.page import to_page
from gbdt.explain.render.view import View
from gbdt.explain.replay.grown import Grown
from gbdt.explain.replay.rederive import Rederiver
from gbdt.explain.replay.regrow import replay_round
from gbdt.explain.replay.verify import verify
from gbdt.explain.rounds import RoundView
from gbdt.explain.trees import TreeView
from gbdt.explain.views.bins import BinsView
from gbdt.explain.views.waterfall import Waterfall
from gbdt.explain.words import Words, count_of
from gbdt.histogram import Sums
from gbdt.limits import MAX_PAGE_FRAMES, check_limit
from gbdt.prediction.model import History
from gbdt.training.assembly import make_objective
from gbdt.training.parts import OwnGain, Parts, checked_parts

type GainOfSides = Callable[[Sums, Sums], Any]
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

    def __init__(self, rederiver: Rederiver, words: Words, history: History) -> None:
        verify(rederiver, words)
        self._rederiver = rederiver
        self._model = rederiver.model
        self._words = words
        self._history = history
        self._last: RoundView | None = None
        self.n_rounds = self._model.n_rounds
        self.n_trees = len(self._model.trees)

    def bins(self, feature: int | str) -> BinsView:
        """A feature's bin edges and counts, and what binning costs it."""
        params, train, own, *_ = self._rederiver.binning
        return BinsView.of(train, params, self._words, self._words.index(feature), "bin_edges" in own.parts)

    def round(self, index: int) -> RoundView:
        """Grow a round again. If training ran out of splits, the round after the last shows why."""
        if not isinstance(index, int | np.integer):
            raise TypeError(f"a round is a whole number, not {index!r}")
        index = int(index + self.n_rounds if index < 0 else index)
        if self._last is None or self._last.index != index:
            self._last = None
            is_after_last = index == self.n_rounds and self._ran_short
            view = self._replay(index) if 0 <= index < self.n_rounds or is_after_last else None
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

    def _replay(self, index: int) -> RoundView:
        return RoundView.of(replay_round(self._rederiver, self._words, index), self._words)

    def prediction(self, row: Any, class_index: int | None = None) -> Waterfall:
        """Explain the prediction for a training row's index, or for one row of features.

        With several classes it follows `class_index`, by default the most likely.
        """
        remarks: list[Block] = []
        if isinstance(row, int | np.integer):
            train = self._rederiver.binning.train
            index = range(train.binned.data.n_rows)[row]
            matrix = train.matrix()[[index]]
            title = f"Row {index}"
            if train.targets.init_score is not None:
                remarks.append(Note("The row's init_score is not included, just as predict() leaves it out."))
        else:
            matrix = self._model.schema.convert(_as_table(row))
            title = "A new row"
            if matrix.shape[0] != 1:
                raise ValueError(f"prediction explains one row at a time, not {matrix.shape[0]}")
        try:
            starts = self._rederiver.starts(0)
        except ValueError:
            starts = np.zeros(self._model.num_class)
            remarks.append(Note("The start score cannot be known for this model, and is counted in the first tree."))
        values = (matrix.toarray() if is_sparse(matrix) else matrix)[0].astype(np.float64)
        return Waterfall.of(self._model, self._words, values, title, starts, class_index, remarks)

    def diagnose(self, history: History | None = None) -> Diagnosis:
        """Findings with evidence and remedies. `history`, as `record_evaluation` fills it, is for LightGBM's models."""

        def trees_of(index: int) -> list[Grown]:
            return [tree._grown for tree in self.round(index).trees]

        return diagnose(self._rederiver, trees_of, self._history if history is None else history)

    def by_hand(
        self,
        index: int = 0,
        class_index: int = 0,
        gain: GainOfSides | None = None,
        parts: Parts | None = None,
        **params: Any,
    ) -> HandTree:
        """A tree of round `index` that has not grown yet, for you to `step`, `force` or `grow`.

        `parts` and `params` change how it grows. `gain(left, right)` is the part "gain" without its `params`,
        and may return NaN to rule a candidate out.
        """
        parts = checked_parts(parts)
        if gain is not None:
            if "gain" in parts:
                raise ValueError("gain= and the part 'gain' both replace the gain: choose one")
            parts["gain"] = OwnGain("gain", lambda left, right, _: gain(left, right), is_strict=False)
        tree = self.tree(index, class_index)._grown
        context = tree.context.restarted(parts, params)
        label, weight, *_ = context.train.targets
        objective = make_objective(context.train, context.params, context.own)
        scores = self.round(index).scores.reshape(len(label), -1)[:, class_index]
        shrinkage = tree.shrinkage * (context.params.learning_rate / tree.context.params.learning_rate)
        grown = Grown(context, "Tree by hand", np.zeros(1), shrinkage, tree.start, is_rescaled=tree.is_rescaled)
        return HandTree(grown, partial(final_values, objective=objective, scores=scores, label=label, weight=weight))

    def to_html(self, path: str | os.PathLike[str], rounds: int | Iterable[int] | None = None) -> None:
        """Write one offline page that steps through rounds and splits.

        `rounds` is a count or a list. By default it is as many as make about 300 frames.
        """
        sizes = [1 + sum(len(t.feature) + 1 for t in self._model.round_trees(i)) for i in range(self.n_rounds)]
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
        data = self._rederiver.binning.train.binned.data
        source = "LightGBM's" if self._rederiver.is_lightgbm else "a"
        what = (
            f"{count_of(self.n_rounds, 'round')} on {count_of(data.n_rows, 'row')} and "
            f"{count_of(len(data.bins), 'feature')}"
        )
        return [Title(f"Replay of {source} model: {what}"), Lines(GUIDE)]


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
