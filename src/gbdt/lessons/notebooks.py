"""A student's functions, out of the notebooks that they were written in."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

import gbdt


def answers_in(*notebooks: str | os.PathLike[str]) -> dict[str, Any]:
    """Run the cells that are tagged "answer", and no others, and return what they define.

    This runs the notebooks' code, so give it only those that you would run yourself.
    """
    if not notebooks:
        raise ValueError("no notebook was given: is this the folder that holds them?")
    answers: dict[str, Any] = {}
    for path in map(Path, notebooks):
        cells = json.loads(path.read_bytes())["cells"]
        tagged = [
            cell for cell in cells if cell["cell_type"] == "code" and "answer" in cell["metadata"].get("tags", ())
        ]
        if not tagged:
            raise ValueError(f"{path} has no cell with the tag 'answer': was it deleted, or replaced by a new one?")
        names: dict[str, Any] = {"np": np, "gbdt": gbdt, "__name__": path.stem}  # so that helpers cannot clash
        for cell in tagged:
            exec(compile("".join(cell["source"]), str(path), "exec"), names)
        answers |= names
    return answers
