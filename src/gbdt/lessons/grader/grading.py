"""`grade`: run each check, and turn whatever goes wrong into advice."""

import copy
import inspect
import linecache
import traceback
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from gbdt.alerts import unknown
from gbdt.lessons.grader.bins import BinEdges
from gbdt.lessons.grader.boosting import Booster
from gbdt.lessons.grader.formulas import Gain, LeafValue
from gbdt.lessons.grader.gradients import Gradients
from gbdt.lessons.grader.histograms import Histogram, Subtract
from gbdt.lessons.grader.order import Priority
from gbdt.lessons.grader.report import Check, Report
from gbdt.lessons.grader.search import BestSplit
from gbdt.lessons.grader.task import Arguments, Function, Misshapen, Results, Task, Trial

TASKS: dict[str, type[Task]] = {
    "gradients": Gradients,
    "bin_edges": BinEdges,
    "histogram": Histogram,
    "subtract": Subtract,
    "leaf_value": LeafValue,
    "gain": Gain,
    "best_split": BestSplit,
    "priority": Priority,
    "booster": Booster,
}
UNCHANGED = "leaves its inputs unchanged"
FOR_SCALARS = ("truth value of an array", "only 0-dimensional arrays", "only length-1 arrays")  # in NumPy's errors


def grade(name: str, function: Function, objective: Any = None) -> Report:
    """Test your own `function` for one piece of the algorithm, and say what is wrong with it.

    `name` is that of a part, or "subtract", "best_split" or "booster". The part "gradients" is graded against
    `objective`, a name or an `Objective`: by default, "regression". Any right way to write it passes.
    """
    if name not in TASKS:
        raise ValueError(f"{unknown('name', name, TASKS)} These can be graded: {', '.join(TASKS)}")
    if objective is not None and name != "gradients":
        raise ValueError(f"objective= is only for grading gradients, not {name}")
    task = TASKS[name]() if objective is None else Gradients(objective)
    trials = task.trials()
    if advice := _cannot_be_called(task, function):
        return Report(name, [Check(each, False, advice) for each in [*(trial.name for trial in trials), UNCHANGED]])
    attempt = _Attempt(task, function)
    with np.errstate(all="ignore"):  # a division by zero shows in the result
        outcomes = [attempt.run(trial) for trial in trials]
        everything = [result for outcome in outcomes for result in outcome.results]
        checks = [_check(task, trial, outcome, everything) for trial, outcome in zip(trials, outcomes)]
    return Report(name, [*checks, attempt.inputs_check()])


def _cannot_be_called(task: Task, function: Any) -> str:
    if not callable(function):
        return f"Pass the function itself, without brackets after its name. This is {function!r:.60}."
    try:
        with suppress(ValueError):  # a built-in function does not tell its signature
            inspect.signature(function).bind(*task.signature.split(","))
    except TypeError:
        return f"It must be a function of {task.signature}, but takes {inspect.signature(function)}."
    return ""


class _Outcome(NamedTuple):
    """Of one check. `failed_on` is the first input that gave an `error`, or the wrong result `got`."""

    results: Results
    failed_on: Arguments | None = None
    got: Any = None
    error: str = ""


def _check(task: Task, trial: Trial, outcome: _Outcome, everything: Results) -> Check:
    results, arguments, got, error = outcome
    if arguments is None:
        return Check(trial.name, True)
    given = list(task.given(arguments))
    if error:
        return Check(trial.name, False, error, given, task.expected(arguments))
    advice = task.advice(results, trial, everything)
    return Check(trial.name, False, advice, given, task.expected(arguments), task.shown(got, arguments))


class _Attempt:
    """One function's way through the checks. It gets copies of the inputs, and we note if it changes them."""

    def __init__(self, task: Task, function: Function) -> None:
        self.task = task
        self.function = function
        self.has_answered = False
        self.spoilt: Check | None = None

    def result(self, arguments: Arguments, trial: Trial) -> Any:
        """As the task reads it."""
        task = self.task
        own = copy.deepcopy(arguments)
        try:
            result = task.call(self.function, own, trial)
        except (Exception, SystemExit) as error:
            raise Misshapen(_of_error(error)) from None
        self.note_changes(arguments, own)
        if result is ...:
            raise Misshapen(f"Replace ... with your answer, which is {task.returns}.")
        try:
            got = task.read(result, arguments)
        except Misshapen:
            if result is None:
                raise Misshapen(f"It returned None. Did you forget `return`? It must return {task.returns}.") from None
            raise
        except Exception:  # whatever it returned, it is not that
            raise Misshapen(f"It must return {task.returns}, but returned {result!r:.80}.") from None
        self.has_answered = True
        return got

    def note_changes(self, arguments: Arguments, own: Arguments) -> None:
        before = list(self.task.given(arguments))
        after = list(self.task.given(own))
        if self.spoilt is None and before != after:
            was, now = next(pair for pair in zip(before, after) if pair[0] != pair[1])
            name, _, old = was.partition(" = ")
            advice = (
                f"It changed its input {name}, which the caller still needs. Operators such as -= and methods such "
                "as .sort() write into the array itself: write a = a - b, or work on a copy."
            )
            self.spoilt = Check(UNCHANGED, False, advice, before, {name: old}, {name: now.partition(" = ")[2]})

    def run(self, trial: Trial) -> _Outcome:
        results: Results = []
        failures = []
        for arguments in trial.cases:
            try:
                got = self.result(arguments, trial)
            except Misshapen as error:
                failures.append(_Outcome(results, arguments, error=str(error)))
                continue
            results.append((got, arguments))
            if not self.task.is_right(got, arguments):
                failures.append(_Outcome(results, arguments, got))
        return failures[0] if failures else _Outcome(results)

    def inputs_check(self) -> Check:
        """A function that never gave a result earns nothing for it."""
        if self.spoilt is not None:
            return self.spoilt
        return Check(UNCHANGED, self.has_answered, "" if self.has_answered else "It must give a result first.")


def _of_error(error: BaseException) -> str:
    """The student's last line in the traceback stands for all of it."""
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ("gbdt", "numpy")
    ]
    source = linecache.getline(*frames[-1]).strip() if frames else ""
    text = f"It raised {type(error).__name__}: {str(error).rstrip('.')}" + (f", at `{source}`." if source else ".")
    if any(sign in str(error) for sign in FOR_SCALARS):
        text += (
            " It works only on scalars, but is given arrays. Use np.maximum, np.where and np.exp in place of "
            "max, if and math.exp, or loop over the entries."
        )
    elif isinstance(error, IndexError):
        text += " Check the bounds of your loops, and the order of the axes."
    elif isinstance(error, ZeroDivisionError):
        text += " A side or a bin may be empty."
    elif "Params" in str(error):
        text += " The parameters are attributes, as in params.lambda_l2."
    return text
