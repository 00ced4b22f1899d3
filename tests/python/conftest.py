"""The cores that the tests share. RELM_HW names the binary."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from projects import LABELS, METACHARACTER_NAMES, METACHARACTER_TEXT, Project


@pytest.fixture(scope="session")
def root_directory(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("cores")


@pytest.fixture(scope="session")
def classifier(root_directory: Path) -> Project:
    """A board's core with raw inputs. Its name is a keyword of Python."""
    directory = root_directory / METACHARACTER_TEXT
    random = np.random.default_rng(1)
    indices = random.integers(3, size=1200)
    inputs = np.eye(3)[indices, :2] + random.uniform(-0.7, 0.7, (len(indices), 2))
    options = "--board board.toml --raw-inputs --sample-bits 12"
    labels = np.array(LABELS, object)[indices]
    return Project(directory, "lambda", options, inputs, labels, METACHARACTER_NAMES)


@pytest.fixture(scope="session")
def regressor(root_directory: Path) -> Project:
    inputs = np.random.default_rng(2).uniform(-1, 1, (240, 3)) * [1, 1e-3, 50] + 7
    targets = np.column_stack([inputs[:, 0] ** 2, 40 * inputs[:, 0] - inputs[:, 2]])
    options = "--task regress --label y0 --label y1"
    return Project(root_directory / "regressor", "numpy", options, inputs, targets)


@pytest.fixture(scope="session")
def board_port(classifier: Project) -> Iterator[str]:
    with classifier.start_board() as (port, _):
        yield port
