"""The scaling of a core that was made without data."""

from dataclasses import dataclass

import numpy as np

from ._arrays import Matrix
from ._design import DESIGN

# An input saturates at 4 deviations.
MAX_DEVIATIONS = 3.9
# Later targets may be this many times as far from the mean as the first ones.
TARGET_HEADROOM = 2


@dataclass(frozen=True)
class Scaling:
    """A mean and a deviation for each input, and a mean and an extent for each target.

    An input saturates 4 deviations from its mean. A regression target must be within
    its extent of its mean. `labels` names each class.
    """

    inputs: tuple[tuple[float, float], ...]
    targets: tuple[tuple[float, float], ...] = ()
    labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, task, expected_count in [
            ("inputs", DESIGN.task, DESIGN.input_count),
            ("targets", "regress", DESIGN.output_count),
            ("labels", "classify", DESIGN.output_count),
        ]:
            count = len(getattr(self, name))
            if task == DESIGN.task and count != expected_count:
                raise ValueError(f"expected {expected_count} {name}, got {count}")
        for pair in (*self.inputs, *self.targets):
            if len(pair) != 2 or not np.isfinite(pair).all() or pair[1] < 0:
                raise ValueError(f"{pair} is not a finite mean and a spread >= 0")


def compute_scaling(
    inputs: Matrix, targets: Matrix | None, labels: tuple[str, ...] = ()
) -> Scaling:
    """Returns a scaling under which none of these rows saturates."""
    if len(inputs) < 2:
        raise ValueError("X has 1 row, too few to compute a scaling: pass `scaling`")

    def measure_columns(matrix: Matrix) -> tuple[list[float], Matrix]:
        means, low, high = matrix.mean(0), matrix.min(0), matrix.max(0)
        means = means.clip(low, high)
        return means.tolist(), np.maximum(high - means, means - low)

    means, extents = measure_columns(inputs)
    deviations = np.maximum(inputs.std(0), extents / MAX_DEVIATIONS) * (extents > 0)
    input_pairs = tuple(zip(means, deviations.tolist(), strict=True))
    if targets is None:
        return Scaling(input_pairs, labels=labels)
    means, extents = measure_columns(targets)
    target_pairs = zip(means, (TARGET_HEADROOM * extents).tolist(), strict=True)
    return Scaling(input_pairs, tuple(target_pairs))
