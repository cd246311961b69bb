"""The seven files are short, are in order, and are the code that runs."""

import ast
import inspect
import io
import sys
import tokenize
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from helpers import mixed

import gbdt

ORDER = ["objectives", "binning", "histogram", "split", "tree", "grower", "booster"]
FILES = [Path(import_module(f"gbdt.{name}").__file__) for name in ORDER]
PACKAGE = FILES[0].parent


def functions_in(code):
    for each in code.co_consts:
        if inspect.iscode(each):
            if each.co_flags & inspect.CO_NEWLOCALS and not each.co_name.startswith(("<", "__annotate")):
                yield each.co_filename, each.co_qualname
            yield from functions_in(each)


@contextmanager
def calls():
    seen = set()

    def note(frame, event, _):
        if event == "call" and frame.f_code.co_flags & inspect.CO_NEWLOCALS:
            seen.add((frame.f_code.co_filename, frame.f_code.co_qualname))

    sys.setprofile(note)
    try:
        yield seen
    finally:
        sys.setprofile(None)


def train_and_predict(objective, with_nan):
    X, y = mixed(500, objective=objective)
    X = X[:, :5] if with_nan else np.nan_to_num(X[:, :5])
    params = {"objective": objective, "num_class": 3 if objective == "multiclass" else 1, "engine": "numpy"}
    model = gbdt.train(params, gbdt.Dataset(X, y), 3)
    model.predict(X)
    model.predict(X[:2])


@pytest.mark.parametrize("with_nan", [False, True])
def test_training_and_predicting_call_the_whole_core_and_no_technique(with_nan):
    train_and_predict("regression", with_nan)  # so that no import is counted
    with calls() as seen:
        for objective in "regression", "binary", "multiclass":
            train_and_predict(objective, with_nan)
    core = {each for path in FILES for each in functions_in(compile(path.read_text("utf-8"), str(path), "exec"))}
    core = {(path, name) for path, name in core if not name[0].isupper() or "." in name}  # not the type aliases
    assert len(core) > 70
    assert sorted(name for _, name in core - seen) == []
    assert sorted(name for path, name in seen if Path(path).parent == PACKAGE / "techniques") == []


def code_lines(text):
    """Without blank lines, comments and docstrings."""
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    lines = {token.start[0] for token in tokens if token.type != tokenize.COMMENT and token.string.strip()}
    strings = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Expr)]
    return len(lines - {node.lineno for node in strings if isinstance(node.value, ast.Constant)})


def test_the_core_has_at_most_600_lines_of_code():
    assert 300 < sum(code_lines(path.read_text("utf-8")) for path in FILES) <= 600


@pytest.mark.parametrize("index", range(7), ids=ORDER)
def test_each_file_imports_only_earlier_ones(index):
    tree = ast.parse(FILES[index].read_text("utf-8"))
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    ours = {name.split(".")[1] for name in modules if name.startswith("gbdt")}
    assert ours <= {*ORDER[:index], "arrays", "params", "fine_print", "engine"}


def test_no_statement_in_the_source_assigns_several_values_at_once():
    found = [
        f"{path.name}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple)
    ]
    assert found == []
