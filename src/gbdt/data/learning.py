"""What kind of feature each column of a training table is, and which categories it has."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gbdt.alerts import warn
from gbdt.data.categories import in_order, merged
from gbdt.data.columns import Column, Level
from gbdt.data.iso import are_seasons, parse_times
from gbdt.data.quantities import refuse_quantities
from gbdt.data.schema import Schema, is_numbered, refuse_repeats
from gbdt.data.tables import Table, is_sparse
from gbdt.limits import MAX_CATEGORY_CODE, check_limit


def learn_schema(
    table: Table, names: Sequence[Any] | None, categorical: Sequence[int | str] | None, negatives_missing: bool
) -> Schema:
    """The schema of a training table. With `categorical` None, its text and unordered category columns are.

    `negatives_missing` is LightGBM's rule for category codes.
    """
    schema = _named(table, names)
    declared = {schema.index(feature, "categorical_feature") for feature in categorical or []}
    for f in range(table.shape[1]) if table.matrix is None else sorted(declared):
        column = _as_meant(table.column(f))
        name = schema.names[f]
        if column.kind == "text" and f not in declared:
            times = parse_times(column.levels)
            if times and not np.isnan(times[1]).all() and not are_seasons(column.levels):
                schema.times[f] = times[0]
                continue
            refuse_quantities(name, column.levels)
        if f in declared and column.kind == "number":
            schema.categorical.append(f)
            found = _whole_numbers(name, column, table)
            if found and found[-1] > MAX_CATEGORY_CODE:
                schema.levels[f] = in_order(column.coded().used_levels())
            elif not negatives_missing:
                _keep_codes(schema, f, found)
        elif f in declared or column.kind == "text" or (column.kind == "category" and categorical is None):
            schema.categorical.append(f)
            schema.levels[f] = in_order(column.coded().used_levels())
        elif column.is_coded:
            schema.levels[f] = merged(column.levels)  # their order is the size of the number
        elif column.kind != "number":
            schema.times[f] = column.kind
    return schema


def extended(schema: Schema, table: Table) -> Schema:
    """For continued training: categories that the model has not met get the next codes."""
    order = schema.match(table)
    levels = dict(schema.levels_in(table) if table.names or schema.levels else {})
    for f, known in levels.items():
        lookup = schema.lookup(f, known)
        given = schema.as_categories(f, table.column(order[f]), lookup).used_levels()
        if f in schema.categorical:
            new = [level for level in given if not lookup.spellings_of(level)]
            levels[f] = known + (sorted(new, key=str) if schema.lightgbm_levels else in_order(new))
        elif strangers := [level for level in given if np.isnan(lookup.code(level))]:
            raise ValueError(
                f"column {schema.names[f]!r} is ordered in the earlier model, which has no place for {strangers[0]!r}"
            )
    if schema.lightgbm_levels:
        return replace(schema, lightgbm_levels=list(levels.values()) or schema.lightgbm_levels)
    result = replace(schema, levels=levels, codes={})
    for f, codes in schema.codes.items():
        column = table.column(order[f])
        if f in schema.levels:
            used = map(result.lookup(f, levels[f]).code, column.coded().used_levels())
            result.codes[f] = sorted({*codes, *(int(code) for code in used if code == code)})
            continue
        column = Column("number", schema.as_numbers(f, column)) if column.kind != "number" else column
        _keep_codes(result, f, sorted({*codes, *_whole_numbers(schema.names[f], column, table)}))
    return result


def warn_of_case(schema: Schema) -> None:
    for f, twins in schema.case_twins.items():
        warn(
            f"column {schema.names[f]!r} has categories that differ only in case, such as {twins[0]!r} and "
            f"{twins[-1]!r}. They are kept apart: if they are one, give them one spelling"
        )


def _named(table: Table, names: Sequence[Any] | None) -> Schema:
    n_features = table.shape[1]
    if not n_features:
        raise ValueError(f"the data has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required.")
    given = table.names if names is None else [str(name) for name in names]
    if given is not None and len(given) != n_features:
        raise ValueError(f"feature_name has {len(given)} names, but the data has {n_features} features")
    refuse_repeats([name for name, count in Counter(given or []).items() if count > 1])
    columns = next((each for each in (table.names, given) if each and not is_numbered(each)), None)
    return Schema(given or [f"Column_{f}" for f in range(n_features)], columns)


def _as_meant(column: Column) -> Column:
    """NumPy turns the numbers of a mixed table into text, but it never writes one as 007."""
    is_padded = column.text and any(re.fullmatch(r"0\d+", level) for level in column.text.used_levels())
    return column.text if is_padded else column


def _whole_numbers(name: str, column: Column, table: Table) -> list[int]:
    """The distinct values of a categorical feature that is given as numbers, in order."""
    distinct = np.unique(column.values)
    distinct = distinct[distinct == distinct]
    if (wrong := (np.floor(distinct) < distinct) | np.isinf(distinct)).any():
        raise ValueError(
            f"categorical feature {name!r} holds {distinct[wrong][0]}, but codes must be whole numbers. "
            "Give it the category dtype if such values are meant as names"
        )
    found = [int(value) for value in distinct.tolist()]
    if found and table.matrix is not None and is_sparse(table.matrix):
        check_limit(found[-1], MAX_CATEGORY_CODE, f"category code of sparse feature {name!r}", "Renumber it.")
    return found


def _keep_codes(schema: Schema, feature: int, found: list[int]) -> None:
    """A tree can hold only small codes from 0. Those stay as they are, and any others get the next ones."""
    own = [code for code in found if 0 <= code <= MAX_CATEGORY_CODE]
    others: list[Level] = [code for code in found if not 0 <= code <= MAX_CATEGORY_CODE]
    first_free = max(own, default=0) + 1
    schema.codes[feature] = [*own, *range(first_free, first_free + len(others))]
    if others:
        schema.levels[feature] = [*range(first_free), *others]
