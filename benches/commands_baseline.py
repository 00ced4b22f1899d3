"""The jobs of benches/commands.py in pandas and numpy, and the generator of its files.

Usage: commands_baseline.py train DATA.csv MODEL.npz
       commands_baseline.py predict DATA.csv MODEL.npz PREDICTIONS.csv
       commands_baseline.py generate DATA.csv narrow|wide ROWS
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

NODE_COUNT = 128
GAIN = 1.5
RIDGE = 1e-3
TEST_SHARE = 0.3
# Blocks that stay in the cache are faster than one large H.
BLOCK_ROW_COUNT = 4096
# A longer file repeats these rows, since formatting takes longer than any job.
MAX_DISTINCT_ROW_COUNT = 50_000

Model = dict[str, np.ndarray]


def iter_features(
    model: Model, inputs: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    for start in range(0, len(inputs), BLOCK_ROW_COUNT):
        rows = slice(start, start + BLOCK_ROW_COUNT)
        hidden = inputs[rows] @ model["weights"]
        hidden += model["biases"]
        yield rows, np.tanh(hidden, out=hidden)


def compute_predictions(model: Model, inputs: np.ndarray) -> np.ndarray:
    outputs = np.concatenate(
        [hidden @ model["theta"] for _, hidden in iter_features(model, inputs)]
    )
    if "classes" in model:
        return model["classes"][outputs.argmax(axis=1)]
    return outputs[:, 0] + model["target_mean"]


def train_model(data_path: str, model_path: str) -> None:
    """Fits on a random 70 % of the rows, and prints the score on the others."""
    table = pd.read_csv(data_path)
    column = table.pop("target")
    random = np.random.default_rng(1)
    is_test = random.random(len(table)) < TEST_SHARE
    inputs = table[~is_test].to_numpy(float)

    width = inputs.shape[1]
    weights = random.normal(0, GAIN / np.sqrt(width), (width, NODE_COUNT))
    weights /= inputs.std(axis=0)[:, None]
    biases = random.uniform(-GAIN, GAIN, NODE_COUNT) - inputs.mean(axis=0) @ weights
    model = {"weights": weights, "biases": biases}
    if pd.api.types.is_numeric_dtype(column):
        values = column[~is_test].to_numpy()
        model["target_mean"] = values.mean()
        targets = (values - model["target_mean"])[:, None]
    else:
        codes, classes = pd.factorize(column[~is_test])
        model["classes"] = np.array(classes, dtype=str)
        targets = np.eye(len(classes))[codes]

    gram = np.zeros((NODE_COUNT, NODE_COUNT))
    cross = np.zeros((NODE_COUNT, targets.shape[1]))
    for rows, hidden in iter_features(model, inputs):
        gram += hidden.T @ hidden
        cross += hidden.T @ targets[rows]
    gram += RIDGE * gram.diagonal().mean() * np.eye(NODE_COUNT)
    factor = np.linalg.cholesky(gram)
    model["theta"] = np.linalg.solve(factor.T, np.linalg.solve(factor, cross))

    predicted = compute_predictions(model, table[is_test].to_numpy(float))
    expected = column[is_test].to_numpy()
    if "classes" in model:
        print("accuracy", np.mean(predicted == expected))
    else:
        print("r2", 1 - np.mean((predicted - expected) ** 2) / expected.var())
    np.savez(model_path, allow_pickle=False, **model)


def write_predictions(data_path: str, model_path: str, output_path: str) -> None:
    inputs = pd.read_csv(data_path).drop(columns="target").to_numpy(float)
    predicted = compute_predictions(dict(np.load(model_path)), inputs)
    pd.Series(predicted).to_csv(output_path, index=False, header=False)


def generate_file(path: str, shape: str, row_count: str) -> None:
    """A narrow file has 8 inputs and a quantity, a wide one 64 and 10 classes."""
    random = np.random.default_rng(1)
    distinct_count = min(int(row_count), MAX_DISTINCT_ROW_COUNT)
    width = 8 if shape == "narrow" else 64
    inputs = random.normal(size=(distinct_count, width))
    table = pd.DataFrame(inputs * 10.0 ** (np.arange(width) % 3)).add_prefix("x")
    if shape == "narrow":
        noise = 0.1 * random.normal(size=distinct_count)
        table["target"] = np.sin(inputs[:, 0]) + inputs[:, 1] * inputs[:, 2] + noise
        text = table.to_csv(index=False, float_format="%.6g")
    else:
        # A quarter of the columns hold integers, as counts and ADC codes do.
        table = table.round(2).astype({name: int for name in table.columns[2::4]})
        table["target"] = [f"class_{index}" for index in inputs[:, :10].argmax(axis=1)]
        text = table.to_csv(index=False)
    header, body = text.encode().split(b"\n", 1)
    with Path(path).open("wb") as file:
        file.writelines([header + b"\n"] + [body] * (int(row_count) // distinct_count))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["train", *arguments]:
            train_model(*arguments)
        case ["predict", *arguments]:
            write_predictions(*arguments)
        case ["generate", *arguments]:
            generate_file(*arguments)
        case _:
            sys.exit(__doc__)
