"""`cv`: the same training on several folds, in step, so that early stopping can watch their mean."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gbdt.api.booster import Booster, Path
from gbdt.api.dataset import Dataset
from gbdt.api.evaluation import Feval
from gbdt.api.training import base_model, new_booster, run_rounds, with_rounds
from gbdt.arrays import Array
from gbdt.callback import Callback, Result, record_evaluation
from gbdt.compat.parameters import canonical
from gbdt.compat.writer import write_atomically
from gbdt.params import Params
from gbdt.training.parts import Parts
from gbdt.training.settings import parse_params


class CVBooster:
    """The folds' Boosters. Calling one of a Booster's methods on it calls all of them, and returns a list."""

    train_data_name = "train"

    def __init__(self, model_file: Path | None = None) -> None:
        self.boosters: list[Booster] = []
        self.best_iteration = -1
        if model_file is not None:
            with open(model_file, encoding="utf-8-sig") as file:
                self.model_from_string(file.read())

    def model_to_string(self, *args: Any, **kwargs: Any) -> str:
        """As in LightGBM: JSON, with each Booster's text."""
        texts = [booster.model_to_string(*args, **kwargs) for booster in self.boosters]
        return json.dumps({"boosters": texts, "best_iteration": self.best_iteration})

    def model_from_string(self, model_str: str) -> CVBooster:
        try:
            saved = json.loads(model_str)
            self.boosters = [Booster(model_str=text) for text in saved["boosters"]]
            self.best_iteration = int(saved["best_iteration"])
        except (json.JSONDecodeError, KeyError, TypeError, RecursionError) as error:
            raise ValueError(f"the CVBooster's file is damaged or in another format: {error}") from None
        return self

    def save_model(self, filename: Path, *args: Any, **kwargs: Any) -> CVBooster:
        write_atomically(filename, self.model_to_string(*args, **kwargs))
        return self

    def __getattr__(self, name: str) -> Callable[..., list[Any]]:
        if name.startswith("_") or not callable(getattr(Booster, name, None)):
            raise AttributeError(f"CVBooster has no {name!r}: look for it on each of .boosters")
        return lambda *args, **kwargs: [getattr(booster, name)(*args, **kwargs) for booster in self.boosters]


def cv(
    params: dict[str, Any],
    train_set: Dataset,
    num_boost_round: int = 100,
    folds: Any = None,
    nfold: int = 5,
    stratified: bool = True,
    shuffle: bool = True,
    metrics: str | Sequence[str] | None = None,
    feval: Feval = None,
    init_model: Any = None,
    fpreproc: Callable[..., Any] | None = None,
    seed: int = 0,
    callbacks: Sequence[Callback] | None = None,
    eval_train_metric: bool = False,
    return_cvbooster: bool = False,
    parts: Parts | None = None,
) -> dict[str, Any]:
    """Cross-validate: `{"valid <metric>-mean": [...], "valid <metric>-stdv": [...]}`, one value a round.

    `folds` is a scikit-learn splitter or pairs of (training rows, validation rows). Otherwise every row is
    in one of `nfold` folds, which are stratified only for a classification objective. Each fold finds its own bins.
    `parts` is as in `train`.
    """
    if not isinstance(train_set, Dataset):
        raise TypeError(f"train_set must be a gbdt.Dataset, not {type(train_set).__name__}")
    params = with_rounds(params, num_boost_round)
    if metrics is not None:
        params = canonical(params) | canonical({"metric": metrics})
    parsed = parse_params(train_set._settings() | canonical(params))
    train_set._notice_changes()
    targets = train_set._targets(parsed)
    if folds is None:
        folds = make_folds(targets.label, targets.present, parsed, nfold, stratified, shuffle, seed)
    elif hasattr(folds, "split"):
        folds = folds.split(np.empty((len(targets.label), 0)), targets.label)
    folds = list(folds)
    base = None if init_model is None else base_model(init_model)
    model = CVBooster()
    if not folds:
        raise ValueError("folds is empty: a generator can be used only once")
    for train_rows, valid_rows in folds:
        fold = train_set._subset(train_rows), train_set._subset(valid_rows), dict(params)
        fold[0]._is_checked = fold[1]._is_checked = True
        own_train, own_valid, own_params = fpreproc(*fold) if fpreproc else fold
        booster = new_booster(with_rounds(own_params, num_boost_round), parts, own_train, base, True, len(folds))
        model.boosters.append(booster.set_train_data_name("train").add_valid(own_valid, "valid"))

    def one_round() -> list[Result]:
        by_fold = []
        for booster in model.boosters:
            booster.update()
            by_fold.append((booster.eval_train(feval) if eval_train_metric else []) + booster.eval_valid(feval))
        values = np.array([[result[2] for result in results] for results in by_fold])
        summary = zip(by_fold[0], values.mean(axis=0).tolist(), values.std(axis=0).tolist())
        return [(name, metric, mean, higher, deviation) for (name, metric, _, higher), mean, deviation in summary]

    history: dict[str, Any] = {}
    first = base.n_rounds if base else 0
    best, _ = run_rounds(model, one_round, params, parsed, first, [record_evaluation(history), *(callbacks or [])])
    for booster in model.boosters if best else ():
        if booster._model.rescales:
            booster._detach(best)
        model.best_iteration = booster.best_iteration = best
    result: dict[str, Any] = {
        f"{name} {metric}": values[: best - first if best else None]
        for name, by_metric in history.items()
        for metric, values in by_metric.items()
    }
    return result | {"cvbooster": model} if return_cvbooster else result


def make_folds(
    label: Array, present: Array | None, params: Params, nfold: int, stratified: bool, shuffle: bool, seed: int
) -> list[tuple[Array, Array]]:
    rows = np.arange(len(label)) if present is None else present
    if not 2 <= nfold <= len(rows):
        raise ValueError(f"nfold must be from 2 to the number of rows, {len(rows)}, not {nfold}")
    rows = rows[np.random.RandomState(seed).permutation(len(rows))] if shuffle else rows
    two_or_more = params.objective in ("binary", "multiclass") or params.num_class > 1
    if stratified and (
        two_or_more or (params.objective in ("custom", "cross_entropy") and np.isin(label, (0, 1)).all())
    ):
        rows = rows[label[rows].argsort(kind="stable")]  # class by class; dealing them out then balances the folds
        fold = np.arange(len(rows)) % nfold
        fold = fold[np.lexsort((fold, label[rows]))]  # the same shares, but in runs, which matters without shuffling
    else:
        fold = np.arange(len(rows)) * nfold // len(rows)
    return [(rows[fold != k], rows[fold == k]) for k in range(nfold)]
