"""A training `Session`, with the Datasets that feed it and the metrics that are measured on them."""

from typing import Any

from gbdt.api.dataset import Dataset
from gbdt.api.evaluation import Evaluator, Feval, check_offsets
from gbdt.callback import Result
from gbdt.compat.links import link, same_link
from gbdt.data.learning import extended, warn_of_case
from gbdt.data.schema import Schema
from gbdt.fast.seam import Training
from gbdt.objectives import Objective
from gbdt.params import Params
from gbdt.prediction.model import Model
from gbdt.techniques.losses import OBJECTIVES
from gbdt.training.assembly import Own
from gbdt.training.parts import Parts
from gbdt.training.session import Session
from gbdt.training.settings import parse_params


def own_code(objective: Any, parts: Parts, dataset: Dataset) -> Own:
    """`objective` is the canonical setting. A name, or one of the stock objectives, is nothing of the user's."""
    if isinstance(objective, Objective):
        is_stock = type(objective) is OBJECTIVES.get(objective.name) and vars(objective).keys() <= {"params"}
        return Own(parts, None if is_stock else objective)
    return Own(parts, (lambda scores: objective(scores, dataset)) if callable(objective) else None)


def ask_for_parts(needed: list[str], parts: Parts, objective: Any) -> None:
    """Without them, a loaded model would go on with the stock ones and say nothing."""
    given = {*parts, "gradients", "objective"} if callable(objective) or isinstance(objective, Objective) else {*parts}
    if missing := [name for name in needed if name not in given]:
        raise ValueError(
            f"the model was trained with your own {' and '.join(map(repr, missing))}: pass that again when you load "
            "it, as Booster(params, model_file=..., parts=...), or go on without it, through train(init_model=...)"
        )


class Attached:
    def __init__(
        self, settings: dict[str, Any], parts: Parts, train_set: Dataset, base: Model | None, planned_rounds: int
    ) -> None:
        """`settings` are canonical parameters. Training continues `base`."""
        if not isinstance(train_set, Dataset):
            raise TypeError(f"train_set must be a gbdt.Dataset, not {type(train_set).__name__}")
        train_set._notice_changes()
        self.train_set = train_set
        self.settings = train_set._settings() | settings
        job = Training(parse_params(self.settings), planned_rounds)
        schema = None if base is None else _continued_schema(base, train_set, job.params)
        train = train_set._prepare(job, schema, parts)
        warn_of_case(train.schema)
        self.session = Session(train, own_code(self.settings.get("objective"), parts, train_set), job, base)
        if base:
            _check_link(base, self.session)
        self.evaluators: list[Evaluator] = []
        self.training_evaluator: Evaluator | None = None

    def watch(self, dataset: Dataset, name: str) -> None:
        if not isinstance(dataset, Dataset):
            raise TypeError(f"a validation set must be a gbdt.Dataset, not {type(dataset).__name__}")
        params = self.session.params
        try:
            dataset._notice_changes()
            check_offsets(self.train_set.init_score is not None, dataset)
            targets = dataset._targets(params)
            matrix = dataset._matrix(self.session.train.schema)
        except ValueError as error:
            raise ValueError(f"validation set {name!r}: {error}") from None
        evaluator = Evaluator(name, dataset, targets, params)
        self.session.watch(matrix, targets)
        self.evaluators.append(evaluator)

    def change(self, changes: dict[str, Any]) -> None:
        settings = self.settings | changes
        own = own_code(settings.get("objective"), self.session.own.parts, self.train_set)
        self.session.change(parse_params(settings), own)
        self.settings = settings

    def evaluate_training(self, name: str, feval: Feval) -> list[Result]:
        if self.training_evaluator is None or self.training_evaluator.name != name:
            self.training_evaluator = Evaluator(name, self.train_set, self.session.train.targets, self.session.params)
        return self.training_evaluator(self.session.predictions(), feval)

    def evaluate_watched(self, feval: Feval) -> list[Result]:
        return [result for i, each in enumerate(self.evaluators) for result in each(self.session.predictions(i), feval)]


def _continued_schema(base: Model, train_set: Dataset, params: Params) -> Schema:
    """The earlier model's reading of the columns, after checking that it can be continued with these parameters."""
    if base.average_output:
        raise ValueError("a random forest (average_output) cannot be continued by boosting")
    if "sqrt" in base.objective.split():
        raise ValueError("a model trained with reg_sqrt cannot be continued, since reg_sqrt is not supported")
    if base.num_class != params.num_class:
        raise _misread(base, params)
    declared = {base.schema.index(f, "categorical_feature") for f in train_set._categorical(params) or ()}
    if not declared <= set(base.schema.categorical):
        raise ValueError("categorical_feature names a feature that is numeric in init_model")
    return extended(base.schema, train_set._named_table())


def _check_link(base: Model, session: Session) -> None:
    old = base.objective
    new = session.link_text
    if old and new and not same_link(link(old), link(new), base.num_class):
        raise _misread(base, session.params)


def _misread(base: Model, params: Params) -> ValueError:
    return ValueError(
        f"init_model has objective {base.objective!r} and {base.num_class} score(s) a row, which objective "
        f"{params.objective!r} with num_class={params.num_class} would misread: pass the same ones in params"
    )
