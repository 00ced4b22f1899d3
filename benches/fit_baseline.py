"""Times the Python baselines for benches/fit.rs, and prints their best seconds as JSON.

Usage: fit_baseline.py TRAIN.csv NODES ROUNDS
"""

import contextlib
import io
import json
import sys
import timeit
from collections.abc import Callable

import hpelm  # type: ignore[import-untyped]
import numpy as np
from sklearn.linear_model import Ridge  # type: ignore[import-untyped]
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

GAIN = 1.5
RIDGE = 1e-3


def measure_min_seconds(fit: Callable[[], object], round_count: int) -> float:
    """BLAS threads can cost more than they save, so one thread is timed too."""
    times: list[float] = []
    for thread_count in (1, None):
        with threadpool_limits(thread_count), contextlib.redirect_stdout(io.StringIO()):
            times += timeit.repeat(fit, number=1, repeat=round_count)
    return min(times)


def main(path: str, node_count: int, round_count: int) -> None:
    """Scaling, one-hot coding and the choice of the penalty are not timed."""
    table = np.loadtxt(path, delimiter=",", skiprows=1, dtype=str)
    inputs = table[:, :-1].astype(float)
    deviations = np.where(inputs.std(axis=0) > 0, inputs.std(axis=0), 1)
    inputs = np.clip((inputs - inputs.mean(axis=0)) / deviations, -4, 4)
    classes, labels = np.unique(table[:, -1], return_inverse=True)
    targets = np.eye(len(classes))[labels]

    random = np.random.default_rng(1)
    width = inputs.shape[1]
    weights = random.normal(0, GAIN / np.sqrt(width), (width, node_count))
    biases = random.uniform(-GAIN, GAIN, node_count)
    penalty = RIDGE * np.sum(np.tanh(inputs @ weights + biases) ** 2) / node_count

    def fit_hpelm() -> None:
        model = hpelm.ELM(width, len(classes), norm=penalty, precision="double")
        model.add_neurons(node_count, "tanh", weights, biases)
        model.train(inputs, targets)

    def fit_ridge() -> None:
        hidden = inputs @ weights
        hidden += biases
        np.tanh(hidden, out=hidden)
        Ridge(penalty, fit_intercept=False, copy_X=False).fit(hidden, targets)

    fits = {"hpelm": fit_hpelm, "numpy and Ridge": fit_ridge}
    print(
        json.dumps(
            {name: measure_min_seconds(fit, round_count) for name, fit in fits.items()}
        )
    )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
