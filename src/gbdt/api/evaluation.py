"""Metrics on one Dataset."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gbdt import metrics
from gbdt.api.dataset import Dataset
from gbdt.arrays import Array
from gbdt.callback import Result
from gbdt.data.labels import Targets, for_objective
from gbdt.params import Params

type Feval = Callable[..., Any] | Sequence[Callable[..., Any]] | None


def check_offsets(trained_with_offsets: bool, dataset: Dataset) -> None:
    if trained_with_offsets and dataset.init_score is None:
        raise ValueError(
            "the data has no init_score, but the training set has one, and the trees only add to that. "
            "Give it its own (eval_init_score in an estimator's fit), or zeros if it needs none"
        )


class Evaluator:
    def __init__(self, name: str, dataset: Dataset, targets: Targets, params: Params) -> None:
        self.name = str(name)
        self.dataset = dataset
        self.targets = targets
        self.params = params
        names = params.metric or [metrics.own_metric(params.objective)]
        self.metrics = [metric for metric in names if metric != "none"]
        for metric in self.metrics:
            if metric.startswith("multi_") != (params.num_class > 1):
                raise ValueError(f"the metric {metric} does not suit a model with num_class={params.num_class}")
            try:
                kind = "binary" if metric in metrics.FOR_TWO_CLASSES else "multiclass" if "multi_" in metric else metric
                for_objective(targets.label, kind, params.num_class)
            except ValueError as error:
                raise ValueError(f"the metric {metric} does not suit the labels of {name}: {error}") from None

    def __call__(self, predictions: Array, feval: Feval) -> list[Result]:
        """`predictions` are (rows,) or (rows, classes)."""
        present = self.targets.present
        counted = predictions.T if present is None else predictions.T[..., present]
        results = []
        for metric in self.metrics:
            value = metrics.evaluate(metric, counted, *self.targets.counted(), self.params)
            top_k = self.params.multi_error_top_k
            shown = f"{metric}@{top_k}" if metric == "multi_error" and top_k > 1 else metric
            results.append((self.name, shown, value, metric in metrics.RANKINGS))
        for function in [feval] if callable(feval) else feval or []:
            answer = function(np.array(predictions), self.dataset)
            for each in answer if isinstance(answer, list) else [answer]:
                if not isinstance(each, tuple) or len(each) != 3:
                    raise ValueError(f"feval must return (name, value, is_higher_better), not {each!r}")
                results.append((self.name, str(each[0]), float(each[1]), bool(each[2])))
        return results
