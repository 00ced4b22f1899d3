"""Checks the caller's arrays, and converts them to the layout that C takes."""

from collections import defaultdict
from itertools import pairwise
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._design import DESIGN

Matrix = NDArray[np.float64]


def convert_array(name: str, values: ArrayLike | None) -> NDArray[Any]:
    if values is None:
        raise ValueError(f"{name} is required")
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} is sparse: pass {name}.toarray()")
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values")
    try:
        return np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not rectangular: {error}") from error


def convert_numbers(name: str, array: NDArray[Any]) -> Matrix:
    """Returns `array` as finite doubles in C order."""
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{name} has dtype {array.dtype}: expected real numbers")
    try:
        numbers = np.require(array, np.float64, ["C", "ALIGNED"])
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} has a value that is no number: {error}") from error
    is_finite = np.isfinite(numbers)
    if not is_finite.all():
        index = np.unravel_index(is_finite.argmin(), numbers.shape)
        position = ", ".join(map(str, index))
        raise ValueError(f"{name}[{position}] is {numbers[index]}, which is not finite")
    return numbers


def normalize_text(text: str) -> str:
    """Removes what relm-hw changes when it reads a cell: composition and white space."""
    return " ".join(normalize("NFC", text).split())


def select_columns(name: str, table: Any, expected_names: list[str]) -> Any:
    """Matches a data frame's columns by name, as `relm-hw predict` does a file's."""
    columns = list(getattr(table, "columns", ()))
    if not expected_names or not any(isinstance(column, str) for column in columns):
        return table
    columns_by_name = defaultdict(list)
    for column in columns:
        columns_by_name[normalize_text(str(column))].append(column)
    selected = []
    for expected_name in expected_names:
        matches = columns_by_name[normalize_text(expected_name)]
        if len(matches) != 1:
            raise ValueError(
                f"{name} has {len(matches)} columns named {expected_name!r}: expected 1."
                " A plain array is matched by position"
            )
        selected += matches
    return table[selected]


def convert_inputs(X: ArrayLike) -> Matrix:
    array = convert_array("X", select_columns("X", X, DESIGN.input_names))
    if array.ndim != 2 or array.shape[1] != DESIGN.input_count or len(array) == 0:
        raise ValueError(
            f"X has shape {array.shape}: expected (row_count, {DESIGN.input_count})"
            " with at least 1 row"
        )
    return convert_numbers("X", array)


def convert_rows(
    name: str, values: ArrayLike | None, row_count: int, column_count: int = 1
) -> NDArray[Any]:
    """Returns a 2-D array. A single column may also be given as a 1-D array."""
    array = convert_array(name, values)
    expected_shape = (row_count,) if column_count == 1 else (row_count, column_count)
    if array.shape not in (expected_shape, (row_count, column_count)):
        raise ValueError(f"{name} has shape {array.shape}: expected {expected_shape}")
    return array.reshape(row_count, column_count)


def split_groups(groups: ArrayLike | None, row_count: int) -> list[range]:
    """Returns the runs of rows with an equal group. Without a window, one is enough."""
    if groups is None or not DESIGN.has_window:
        return [range(row_count)]
    column = convert_rows("groups", groups, row_count)[:, 0]
    starts = (np.flatnonzero(column[1:] != column[:-1]) + 1).tolist()
    return [range(*bounds) for bounds in pairwise([0, *starts, row_count])]
