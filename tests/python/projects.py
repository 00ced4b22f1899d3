"""Generates a core from arrays, builds its libraries and imports its package."""

import csv
import importlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

# Text that a shell, make, C or Python would split, expand or run.
METACHARACTER_TEXT = "a b $(x) {c} \"d' e;f %s \\n"
METACHARACTER_NAMES = ['x """ + exit(3) + """ y', "{x!r} \\N{ */", "relm_y"]
LABELS = ["'); import os; ('", 'relm_b??/ "\\x00" {0}', "été \u202e7"]
TEST_ROW_COUNT = 40

# Its UART has the fewest cycles in a bit, which makes its simulation fast.
BOARD_FILE = """
name = "quick"
device = "ecp5-45k"
package = "CABGA381"
programmer = "ulx3s"
oscillator_mhz = 12
clock_mhz = 24
baud_rate = 3_000_000
pins = { oscillator = "G2", uart_rx = "M1", uart_tx = "L4", reset_button = "R1", leds = [] }
"""
QUICK_BUILD = ["CXXFLAGS=-O0", "OPT_FAST=-O1", "OPT_GLOBAL=-O0"]
STRICT_C = "CFLAGS=-O1 -Wall -Wextra -Wshadow -pedantic -Werror"


def run_program(directory: Path, *arguments: str) -> str:
    result = subprocess.run(
        arguments, cwd=directory, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Project:
    """`X` and `y` are the rows of train.csv, and `X_test` and `y_test` of test.csv."""

    def __init__(
        self,
        directory: Path,
        name: str,
        options: str,
        inputs: NDArray[Any],
        targets: NDArray[Any],
        column_names: Sequence[str] = (),
        has_data: bool = True,
    ) -> None:
        self.directory, self.name = directory, name
        self.X, self.X_test = inputs[:-TEST_ROW_COUNT], inputs[-TEST_ROW_COUNT:]
        self.y, self.y_test = targets[:-TEST_ROW_COUNT], targets[-TEST_ROW_COUNT:]
        directory.mkdir(exist_ok=True)
        (directory / "board.toml").write_text(BOARD_FILE)
        self._write_table("train.csv", column_names, self.X, self.y)
        self._write_table("test.csv", column_names, self.X_test, self.y_test)
        data = "--data train.csv --test test.csv" if has_data else ""
        self.run_command(f"gen --name {name} --pes 2 --hidden 8 {data} {options}")
        # The cores share Verilator's runtime, which takes longest to compile.
        self.run_make("python-sim", "RUNTIME=../../runtime.o")
        sys.path.append(str(directory / "build/python"))
        self.package: Any = importlib.import_module(f"{name}_driver")

    def _write_table(
        self,
        file_name: str,
        column_names: Sequence[str],
        inputs: NDArray[Any],
        targets: NDArray[Any],
    ) -> None:
        targets = targets.reshape(len(inputs), -1)
        header = [f"x{index}" for index in range(inputs.shape[1])]
        header += [f"y{index}" for index in range(targets.shape[1])]
        with open(
            self.directory / file_name, "w", newline="", encoding="utf-8"
        ) as file:
            writer = csv.writer(file)
            writer.writerow(column_names or header)
            writer.writerows(x + y for x, y in zip(inputs.tolist(), targets.tolist()))

    def run_command(self, arguments: str) -> str:
        return run_program(self.directory, os.environ["RELM_HW"], *arguments.split())

    def run_make(self, *arguments: str) -> None:
        run_program(
            self.directory / "build", "make", STRICT_C, *QUICK_BUILD, *arguments
        )

    def predict_with_model(self, options: str = "") -> list[str]:
        """Returns the lines that `relm-hw predict` writes for test.csv."""
        self.run_command(
            "train --config build/design.toml --data train.csv --test test.csv"
            f" --save model.json --checkpoint model.checkpoint {options}"
        )
        return self.run_command(
            "predict --model model.json --data test.csv"
        ).splitlines()

    @contextmanager
    def start_board(self) -> Iterator[tuple[str, subprocess.Popen[str]]]:
        """Yields the pseudo-terminal of the simulated board, and its process."""
        self.run_make("out/board-sim")
        program = [self.directory / "build/out/board-sim"]
        with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout
                yield process.stdout.readline().strip(), process
            finally:
                process.kill()
