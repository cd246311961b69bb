"""Callbacks for `train` and `cv`, with LightGBM's protocol.

A callback is any function of one `CallbackEnv`. It runs after each round, or before it if its
`before_iteration` attribute is true, in the order of the `order` attributes.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gbdt.alerts import warn

type Result = tuple[Any, ...]  # dataset, metric, value, is higher better; `cv` adds the standard deviation


class CallbackEnv(NamedTuple):
    model: Any
    params: dict[str, Any]
    iteration: int
    begin_iteration: int
    end_iteration: int
    evaluation_result_list: list[Result] | None


type Callback = Callable[[CallbackEnv], None]


class EarlyStopException(Exception):
    """Raise it from a callback to stop. `best_iteration` counts from 0."""

    def __init__(self, best_iteration: int, best_score: list[Result]) -> None:
        super().__init__(best_iteration, best_score)
        self.best_iteration = best_iteration
        self.best_score = best_score


def _line(round_index: int, results: list[Result], show_stdv: bool = True) -> str:
    parts = [f"{r[0]}'s {r[1]}: {r[2]:g}" + (f" + {r[4]:g}" if len(r) > 4 and show_stdv else "") for r in results]
    return "\t".join([f"[{round_index + 1}]", *parts])


class log_evaluation:
    """Print the metrics every `period` rounds."""

    order = 10

    def __init__(self, period: int = 1, show_stdv: bool = True) -> None:
        self.period = period
        self.show_stdv = show_stdv

    def __call__(self, env: CallbackEnv) -> None:
        if self.period > 0 and env.evaluation_result_list and (env.iteration + 1) % self.period == 0:
            print(_line(env.iteration, env.evaluation_result_list, self.show_stdv))


class record_evaluation:
    """Fill `eval_result` with `{dataset: {metric: [one value for each round]}}`."""

    order = 20

    def __init__(self, eval_result: dict[str, dict[str, list[float]]]) -> None:
        if not isinstance(eval_result, dict):
            raise TypeError("eval_result must be a dictionary")
        self.eval_result = eval_result

    def __call__(self, env: CallbackEnv) -> None:
        if env.iteration == env.begin_iteration:
            self.eval_result.clear()
        for dataset, metric, value, _, *deviation in env.evaluation_result_list or []:
            entries = {f"{metric}-mean": value, f"{metric}-stdv": deviation[0]} if deviation else {metric: value}
            for name, entry in entries.items():
                self.eval_result.setdefault(dataset, {}).setdefault(name, []).append(entry)


class reset_parameter:
    """Change parameters by round: each is a list with one value a round, or a function of the round from 0."""

    order = 10
    before_iteration = True

    def __init__(self, **kwargs: Sequence[Any] | Callable[[int], Any]) -> None:
        self.schedules = kwargs

    def __call__(self, env: CallbackEnv) -> None:
        index = env.iteration - env.begin_iteration
        n_rounds = env.end_iteration - env.begin_iteration
        changes = {}
        for name, schedule in self.schedules.items():
            if not callable(schedule) and len(schedule) != n_rounds:
                raise ValueError(f"the list for {name} has {len(schedule)} values, but there are {n_rounds} rounds")
            changes[name] = schedule(index) if callable(schedule) else schedule[index]
        env.model.reset_parameter(changes)
        env.params.update(changes)


class early_stopping:
    """Stop when any metric of any validation set has gone `stopping_rounds` rounds without improving.

    An improvement must exceed `min_delta`, which may be a list with one value for each metric.
    """

    order = 30

    def __init__(
        self,
        stopping_rounds: int,
        first_metric_only: bool = False,
        verbose: bool = True,
        min_delta: float | Sequence[float] = 0.0,
    ) -> None:
        self.stopping_rounds = stopping_rounds
        self.first_metric_only = first_metric_only
        self.verbose = verbose
        self.deltas = list(min_delta) if isinstance(min_delta, Sequence) else [min_delta]
        if any(delta < 0 for delta in self.deltas):
            raise ValueError(f"min_delta must not be negative: {min_delta}")

    def __call__(self, env: CallbackEnv) -> None:
        if self.stopping_rounds <= 0:
            return
        results = env.evaluation_result_list or []
        if env.iteration == env.begin_iteration:
            self.begin(env, results)
        for i, delta in self.watched.items():
            value = results[i][2] if results[i][3] else -results[i][2]
            if i not in self.best or value > self.best[i][0] + delta or self.best[i][0] != self.best[i][0]:
                self.best[i] = value, env.iteration, results
        waiting = [i for i in self.watched if env.iteration - self.best[i][1] >= self.stopping_rounds]
        if waiting or (self.watched and env.iteration == env.end_iteration - 1):
            _, best_round, best_results = self.best[(waiting or list(self.watched))[0]]
            if self.verbose:
                reason = "Early stopping, best" if waiting else "Did not meet early stopping. Best"
                print(f"{reason} iteration is:\n{_line(best_round, best_results)}")
            raise EarlyStopException(best_round, best_results)

    def begin(self, env: CallbackEnv, results: list[Result]) -> None:
        if not results:
            raise ValueError(
                "early stopping needs a validation set and a metric: pass valid_sets, and a "
                "metric if the objective is your own"
            )
        metrics = list(dict.fromkeys(result[1] for result in results))
        if len(self.deltas) not in (0, 1, len(metrics)):
            raise ValueError(f"min_delta has {len(self.deltas)} values, but there are {len(metrics)} metrics")
        deltas = dict(zip(metrics[:1] if self.first_metric_only else metrics, (self.deltas or [0]) * len(metrics)))
        self.watched = {
            i: deltas[metric]
            for i, (dataset, metric, *_) in enumerate(results)
            if metric in deltas and dataset != env.model.train_data_name
        }
        self.best: dict[int, tuple[float, int, list[Result]]] = {}
        if not self.watched:
            warn("early stopping has nothing to watch, since it ignores the training set: add a validation set")
        elif self.verbose:
            print(f"Training until validation scores don't improve for {self.stopping_rounds} rounds")
