"""`train`, and the loop of rounds and callbacks that it shares with `cv`."""

from collections.abc import Callable, Sequence
from typing import Any

from gbdt.api.booster import Booster, model_of
from gbdt.api.dataset import Dataset
from gbdt.api.evaluation import Feval
from gbdt.callback import (
    Callback,
    CallbackEnv,
    EarlyStopException,
    Result,
    early_stopping,
    log_evaluation,
    record_evaluation,
)
from gbdt.compat.parameters import canonical
from gbdt.fast.thresholds import LIKELY_ROUNDS
from gbdt.params import Params
from gbdt.prediction.model import Model
from gbdt.progress import progress
from gbdt.training.parts import Parts


def train(
    params: dict[str, Any],
    train_set: Dataset,
    num_boost_round: int = 100,
    valid_sets: Sequence[Dataset] | Dataset | None = None,
    valid_names: Sequence[str] | str | None = None,
    feval: Feval = None,
    init_model: Any = None,
    keep_training_booster: bool = False,
    callbacks: Sequence[Callback] | None = None,
    parts: Parts | None = None,
) -> Booster:
    """Train a model. `init_model`, a Booster or a file, is continued without being changed.

    After early stopping the model is cut to its best round, unless `keep_training_booster` is true.
    If training is interrupted, the rounds already done are in the exception's `booster` attribute.

    `parts` replaces functions of the core with your own, by name: "gradients", "bin_edges", "histogram",
    "gain", "leaf_value" or "priority".
    """
    params = with_rounds(params, num_boost_round)
    sets = [valid_sets] if isinstance(valid_sets, Dataset) else list(valid_sets or [])
    names = [valid_names] if isinstance(valid_names, str) else [str(name) for name in valid_names or []]
    names += ["training" if each is train_set else f"valid_{i}" for i, each in enumerate(sets)][len(names) :]
    if len(set(names[: len(sets)])) < len(sets):
        raise ValueError(f"valid_names must differ from each other: {names}")
    base = None if init_model is None else base_model(init_model)
    booster = new_booster(params, parts, train_set, base, bool(sets))
    session = booster._training().session
    for dataset, name in zip(sets, names):
        if dataset is train_set:
            booster.set_train_data_name(name)
        else:
            booster.add_valid(dataset, name)
    watch_training = any(each is train_set for each in sets)
    if not watch_training:
        booster.train_data_name = "" if "training" in names else "training"

    def one_round() -> list[Result]:
        booster.update()
        return (booster.eval_train(feval) if watch_training else []) + booster.eval_valid(feval)

    all_callbacks: list[Callback] = [record_evaluation(session.history), *(callbacks or [])]
    best, results = run_rounds(booster, one_round, params, session.params, session.first_round, all_callbacks)
    if best and (not keep_training_booster or booster._model.rescales):
        booster._detach(best)
    booster.best_iteration = best
    for dataset_name, metric, value, *_ in results:
        booster.best_score.setdefault(dataset_name, {})[metric] = value
    return booster if keep_training_booster else booster.free_dataset()


def with_rounds(params: dict[str, Any], num_boost_round: int) -> dict[str, Any]:
    """A copy of the parameters with `num_iterations`, which they may already set under any alias."""
    rounds = (canonical({"num_boost_round": num_boost_round}) | canonical(params))["num_iterations"]
    if rounds < 1:
        raise ValueError(f"num_boost_round (num_iterations) must be at least 1, not {rounds}")
    return dict(params or {}) | {"num_iterations": rounds}


def base_model(init_model: Any) -> Model:
    """As it would predict: up to its best round."""
    model = model_of(init_model)
    return model.sliced(model.rounds())


def new_booster(
    params: dict[str, Any], parts: Parts | None, train_set: Dataset, base: Model | None, may_stop: bool, copies: int = 1
) -> Booster:
    booster = Booster.__new__(Booster)
    booster._reset(params, parts)
    rounds = min(params["num_iterations"], LIKELY_ROUNDS) if may_stop else params["num_iterations"]
    booster._begin(train_set, base, rounds * copies)
    return booster


def run_rounds(
    model: Any,
    one_round: Callable[[], list[Result]],
    given: dict[str, Any],
    params: Params,
    first: int,
    callbacks: list[Callback],
) -> tuple[int, list[Result]]:
    """Return the best round, from 1 (0 without early stopping), and the metrics then, or else at the end."""
    verbose = params.verbosity > 0
    if params.early_stopping_round > 0:
        patience = params.early_stopping_round
        delta = params.early_stopping_min_delta
        callbacks = [*callbacks, early_stopping(patience, params.first_metric_only, verbose, delta)]
    callbacks = sorted(callbacks, key=lambda callback: getattr(callback, "order", 0))
    before = [callback for callback in callbacks if getattr(callback, "before_iteration", False)]
    after = [callback for callback in callbacks if not getattr(callback, "before_iteration", False)]
    logs = any(isinstance(callback, log_evaluation) and callback.period > 0 for callback in callbacks)
    end = first + params.num_iterations
    results = []
    try:
        for index in progress(range(first, end), "round", verbose and not logs):
            for callback in before:
                callback(CallbackEnv(model, given, index, first, end, None))
            results = one_round()
            for callback in after:
                callback(CallbackEnv(model, given, index, first, end, results))
    except EarlyStopException as stop:
        return stop.best_iteration + 1, stop.best_score or []
    except KeyboardInterrupt as interrupt:
        interrupt.booster = model  # type: ignore[attr-defined]
        interrupt.add_note("The rounds already trained are in this exception's .booster: sys.last_value.booster")
        raise
    return 0, results
