"""Test-then-train on elec2, beside river's linear models on the same inputs.

Usage: online.py PATH/relm-hw PATH/elec2.csv
"""

import json
import subprocess
import sys
import time
from itertools import pairwise

import numpy as np
from river import base, linear_model, optim, preprocessing

FLAGS = "--window 2 --target-lags 1 --update-interval 32 --forget-shift 6"


def measure_accuracy(classifier: base.Classifier, path: str) -> float:
    model = preprocessing.StandardScaler() | classifier
    rows = np.loadtxt(path, delimiter=",", skiprows=1).tolist()
    correct_count = 0
    for previous, (*inputs, label) in pairwise(rows):
        sample = dict(enumerate(inputs + previous))
        correct_count += model.predict_one(sample) == bool(label)
        model.learn_one(sample, bool(label))
    return correct_count / (len(rows) - 1)


def main(program: str, path: str) -> None:
    start = time.perf_counter()
    command = [program, "train", "--json", "--data", path, *FLAGS.split()]
    report = json.loads(subprocess.check_output(command))
    own_seconds = time.perf_counter() - start
    print(f"relm-hw train: {report['score']['fixed']:.2%} in {own_seconds:.2f} s")
    for name, classifier in {
        "logistic regression": linear_model.LogisticRegression(),
        "the same at a rate of 0.1": linear_model.LogisticRegression(optim.SGD(0.1)),
        "passive-aggressive": linear_model.PAClassifier(),
    }.items():
        start = time.perf_counter()
        accuracy = measure_accuracy(classifier, path)
        ratio = (time.perf_counter() - start) / own_seconds
        print(f"{name}: {accuracy:.2%}, in {ratio:.2f} times as long")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
