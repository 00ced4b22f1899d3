"""The description of the core. It is JSON, so that no user's text is ever code."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

PACKAGE_DIRECTORY = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Design:
    """The options of the core. The names are empty if it was made without data."""

    task: Literal["classify", "regress", "anomaly"]
    has_data: bool
    accepts_scaling: bool
    input_count: int
    output_count: int
    input_names: list[str]
    target_names: list[str]
    labels: list[str]
    max_sample_count: int
    max_forget_shift: int
    ridge: float
    tolerance: float
    iteration_limit: int
    threshold: float | None
    is_online: bool
    has_window: bool
    leading_row_count: int
    stride: int
    target_lags: int
    horizon: int
    baud_rate: int | None
    register_bytes: int
    source_crc: int

    @property
    def target_count(self) -> int:
        """The columns of y."""
        return {"classify": 1, "regress": self.output_count, "anomaly": 0}[self.task]

    def count_samples(self, row_count: int) -> int:
        """Returns the training samples in `row_count` rows after a window restart."""
        return len(range(self.leading_row_count, row_count - self.horizon, self.stride))


DESIGN = Design(**json.loads((PACKAGE_DIRECTORY / "design.json").read_bytes()))
