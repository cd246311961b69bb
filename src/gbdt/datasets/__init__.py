"""Small tables that come with the library, so that every example runs offline."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gbdt.arrays import Array


class Table(NamedTuple):
    """`X` is a structured array: it has named columns, text among them, and needs no pandas."""

    X: Array
    y: Array
    class_names: list[str]

    def split(self, test_share: float = 0.3, seed: int = 0) -> tuple[Array, Array, Array, Array]:
        """X_train, X_test, y_train, y_test, drawn at random."""
        rows = np.random.RandomState(seed).permutation(len(self.y))
        test, train = np.split(rows, [int(test_share * len(rows))])
        return self.X[train], self.X[test], self.y[train], self.y[test]


def four_rows() -> tuple[Array, Array]:
    """x = 1, 2, 3, 4 and y = 1, 1, 3, 3: small enough to boost by hand."""
    return np.array([[1.0], [2.0], [3.0], [4.0]]), np.array([1.0, 1.0, 3.0, 3.0])


def penguins(target: str = "species") -> Table:
    """344 penguins of three species, with two text columns and some missing values.

    A text `target` is numbered in the order of `class_names`. Rows that lack the target are left out.

    Collected by Kristen Gorman and the Palmer Station Long Term Ecological Research program, and
    published under CC0 in the `palmerpenguins` package by Allison Horst, Alison Hill and Kristen Gorman.
    """
    return _load("penguins.csv", target)


def flights(target: str = "late") -> Table:
    """6,000 flights that left New York in 2013, drawn at random, with the weather at departure.

    `late` is 1 if the flight arrived more than 15 minutes late. The signal is weak, so it is easy to overfit.

    From Hadley Wickham's `nycflights13` package (CC0), which has the US Bureau of Transportation
    Statistics' on-time records and hourly airport weather.
    """
    return _load("flights.csv", target)


def _load(file_name: str, target: str) -> Table:
    with open(Path(__file__).with_name(file_name), encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file)
    if target not in names:
        raise ValueError(f"target must be one of {', '.join(names)}, not {target!r}")
    columns: dict[str, Array] = {}
    for name, cells in zip(names, zip(*(row for row in rows if row[names.index(target)]))):
        try:
            columns[name] = np.array([float(cell or "nan") for cell in cells])
        except ValueError:
            columns[name] = np.array([cell or None for cell in cells], object)
    y = columns.pop(target)
    classes = []
    if y.dtype == object:
        distinct, y = np.unique(y, return_inverse=True)
        classes = distinct.tolist()
    X = np.empty(len(y), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        X[name] = column
    return Table(X, y, classes)
