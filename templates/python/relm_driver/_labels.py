"""Maps between the caller's class values and the core's labels, which are text."""

import re
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Matrix, normalize_text

NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def parse_label(label: str) -> object:
    """Returns the number or the boolean that `label` spells, or else `label`."""
    if match := NUMBER.fullmatch(label):
        return int(label) if label.lstrip("+-").isdigit() else float(match[0])
    return {"false": False, "true": True}.get(label.lower(), label)


def find_classes(item: object, labels: Sequence[str]) -> list[int]:
    """Returns the index of each label that `item` may stand for."""
    keys: Iterable[object] = labels
    if not isinstance(item, str):
        keys = map(parse_label, labels)
    elif item not in labels:
        item, keys = normalize_text(item), map(normalize_text, labels)
    return [index for index, key in enumerate(keys) if key == item]


def encode_labels(values: NDArray[Any], labels: Sequence[str], name: str) -> Matrix:
    """Returns a column with the class index of each of the 1-D `values`."""
    items = values.tolist()
    indices = dict.fromkeys(items, 0)
    for item in indices:
        matches = find_classes(item, labels)
        if len(matches) != 1:
            cause = "matches several" if matches else "is not one"
            raise ValueError(
                f"{name}[{items.index(item)}] is {item!r}, which {cause} of the"
                f" classes {reprlib.repr(list(labels))}"
            )
        indices[item] = matches[0]
    return np.fromiter(map(indices.get, items), np.float64, len(items))[:, np.newaxis]


def list_labels(values: NDArray[Any]) -> tuple[str, ...]:
    """Returns the sorted labels of `values`, for a core that was made without data."""
    classes = set(values.tolist())
    if not all(isinstance(item, str | int | float) for item in classes):
        raise TypeError(
            f"a class is neither text nor a number: {reprlib.repr(classes)}"
        )
    return tuple(map(str, sorted(classes)))


def create_classes(labels: Sequence[str], values: NDArray[Any] | None) -> NDArray[Any]:
    """Returns `labels` in the type of `values`. Without those, integers become numbers."""
    parsed_labels = list(map(parse_label, labels))
    if values is None:
        is_numeric = all(
            type(number) is int and str(number) == label
            for number, label in zip(parsed_labels, labels, strict=True)
        )
    else:
        has_text = any(isinstance(item, str) for item in [values[0], *parsed_labels])
        is_numeric = not has_text
    if not is_numeric:
        # numpy's own string type would drop trailing NUL characters.
        return np.array(labels, object)
    classes = np.array(parsed_labels)
    if values is None or values.dtype == object:
        return classes
    converted = classes.astype(values.dtype)
    return converted if np.array_equal(converted, classes) else classes
