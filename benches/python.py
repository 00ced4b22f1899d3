"""The CPU time of `fit` and `predict` on the Verilated core, over that of the same job in C.

    python3 benches/python.py RELM_HW_BINARY

The core is tiny, which is the worst case for Python's share.
"""

import importlib
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROW_COUNT = 10_000
REPETITIONS = 3


def run_benchmark(binary: Path, directory: Path) -> None:
    random = np.random.default_rng(1)
    y = random.integers(3, size=ROW_COUNT)
    X = np.eye(4)[y] + random.uniform(-0.7, 0.7, (ROW_COUNT, 4))
    np.savetxt(directory / "data.csv", np.column_stack([X, y]), "%.17g", ",")
    shutil.copy(Path(__file__).with_suffix(".c"), directory / "job.c")
    for command in (
        [str(binary), "gen", "--data=data.csv", "--pes=4", "--hidden=16", "-o", "."],
        ["make", "python-sim", "out/example", "EXAMPLE=job.c"],
    ):
        subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
    sys.path.append(str(directory / "python"))
    package = importlib.import_module("relm_driver")
    job = np.uint32(ROW_COUNT).tobytes() + X.tobytes() + y.astype(np.int16).tobytes()

    c_seconds, python_seconds = [], []
    for _ in range(REPETITIONS):
        output = subprocess.check_output(directory / "out/example", input=job)
        *seconds, correct_count = map(float, output.split())
        c_seconds.append(seconds)
        start = time.process_time()
        model = package.Classifier(package.Simulation()).fit(X, y)
        middle = time.process_time()
        predictions = model.predict(X)
        python_seconds.append([middle - start, time.process_time() - middle])
        if np.sum(predictions == y) != correct_count:
            raise RuntimeError("Python and C predict differently")

    print("| call | Python, s | C, s | ratio |\n|---|--:|--:|--:|")
    best_seconds = np.min(python_seconds, 0), np.min(c_seconds, 0)
    for name, python, c in zip(["fit", "predict"], *best_seconds, strict=True):
        print(f"| {name} | {python:.3f} | {c:.3f} | {python / c:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temp_directory:
        run_benchmark(Path(sys.argv[1]).resolve(), Path(temp_directory))
