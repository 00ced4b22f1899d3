"""A classifier on the Verilated core: results, bad input, checkpoints and scikit-learn."""

import csv
import pickle
import shutil
import subprocess
import sys
import unicodedata
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from projects import (
    LABELS,
    METACHARACTER_NAMES,
    METACHARACTER_TEXT,
    Project,
    run_program,
)
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV


class Table:
    """The part of a data frame's interface that the package uses."""

    def __init__(self, columns: list[str], values: Any) -> None:
        self.columns, self.values = columns, values

    def __getitem__(self, names: list[str]) -> Any:
        return self.values[:, [self.columns.index(name) for name in names]]


@pytest.fixture
def model(classifier: Project) -> Any:
    package = classifier.package
    return package.Classifier(package.Simulation()).fit(classifier.X, classifier.y)


def read_checkpoint(model: Any, directory: Path) -> bytes:
    model.save(directory / METACHARACTER_TEXT)
    return (directory / METACHARACTER_TEXT).read_bytes()


@pytest.mark.parametrize("streams", [True, False])
def test_predictions_and_checkpoint_equal_the_models(
    classifier: Project, streams: bool, tmp_path: Path
) -> None:
    expected = classifier.predict_with_model()
    model = classifier.package.Classifier(classifier.package.Simulation(streams))
    predictions = model.fit(classifier.X, classifier.y).predict(classifier.X_test)
    assert [[label] for label in predictions] == list(csv.reader(expected))
    assert sorted(model.classes_) == sorted(LABELS)
    accuracy = np.mean(predictions == classifier.y_test)
    assert model.score(classifier.X_test, classifier.y_test) == accuracy > 0.6
    expected_checkpoint = (classifier.directory / "model.checkpoint").read_bytes()
    assert read_checkpoint(model, tmp_path) == expected_checkpoint


@pytest.mark.parametrize("seed", range(3))
def test_any_split_into_partial_fits_and_a_merge_equals_one_fit(
    classifier: Project, model: Any, seed: int, tmp_path: Path
) -> None:
    X, y = classifier.X, classifier.y
    bounds = np.sort(np.random.default_rng(seed).choice(range(50, len(X)), 4, False))
    clone(model).fit(X[: bounds[0]], y[: bounds[0]]).save(tmp_path / "first")
    incremental = clone(model)
    for start, end in pairwise([*bounds, len(X)]):
        incremental.partial_fit(X[start:end], y[start:end], classes=LABELS)
    incremental.merge(tmp_path / "first")
    assert read_checkpoint(incremental, tmp_path) == read_checkpoint(model, tmp_path)


def test_bad_input_is_refused_before_anything_is_learned(
    classifier: Project, model: Any, tmp_path: Path
) -> None:
    X, y = classifier.X, classifier.y
    checkpoint = read_checkpoint(model, tmp_path)
    with_nan, with_unknown = X.copy(), y.copy()
    with_nan[1100, 1], with_unknown[1101] = np.nan, "{other}"
    for inputs, labels, message in [
        (with_nan, y, r"X\[1100, 1\] is nan"),
        (X, with_unknown, r"y\[1101\] is '\{other\}', which is not one of the classes"),
        (X, np.full(len(X), np.nan), r"y\[0\] is nan"),
        (X[:, :1], y, r"X has shape \(1160, 1\): expected \(row_count, 2\)"),
        (X[0], y[:1], r"X has shape \(2,\)"),
        (X[:0], y[:0], "at least 1 row"),
        (X, y[1:], r"y has shape \(1159,\): expected \(1160,\)"),
        (X, None, "y is required"),
        (X * 1j, y, "dtype complex128"),
        ([[1, 2], [3]], y[:2], "not rectangular"),
        (np.ma.masked_greater(X, 1), y, "masked"),
        (Table(["a", "b"], X), y, "0 columns named"),
        (np.tile(X, (4, 1)), np.tile(y, 4), "4640 samples, and the sums have room for"),
    ]:
        for method in (model.fit, model.partial_fit):
            with pytest.raises((ValueError, TypeError), match=message):
                method(inputs, labels)
    for name, value in [("ridge", -1), ("tolerance", np.nan), ("iteration_limit", 2.5)]:
        with pytest.raises(ValueError, match=f"{name} is {value}"):
            model.set_params(**{name: value}).fit(X, y)
        model.set_params(**{name: None})
    assert read_checkpoint(model, tmp_path) == checkpoint


def test_layout_and_column_order_do_not_matter(classifier: Project, model: Any) -> None:
    X = classifier.X_test
    assert classifier.package.DESIGN.input_names == METACHARACTER_NAMES[:2]
    reversed_table = Table(
        [f" {name}" for name in METACHARACTER_NAMES[1::-1]], X[:, ::-1]
    )
    for inputs in (X.tolist(), np.asfortranarray(X), X.astype(">f8"), reversed_table):
        assert list(model.predict(inputs)) == list(model.predict(X))


def test_labels_match_as_in_a_file(classifier: Project, model: Any) -> None:
    X, y = classifier.X_test, classifier.y_test
    respelled = [unicodedata.normalize("NFD", f" {label}\r\n") for label in y]
    assert model.score(X, respelled) == model.score(X, y)


def test_clipped_input_gives_a_warning(classifier: Project, model: Any) -> None:
    with pytest.warns(classifier.package.ClippingWarning):
        assert model.predict([[1e9, 0]])[0] in LABELS


def test_only_a_fitted_estimator_predicts(classifier: Project, model: Any) -> None:
    package, X, y = classifier.package, classifier.X, classifier.y
    with pytest.raises(package.CoreError, match="iteration limit"):
        model.set_params(iteration_limit=1, tolerance=1e-3).fit(X, y)
    for estimator in (model, clone(model)):
        with pytest.raises(package.NotFittedError):
            estimator.predict(X)
    with pytest.raises(TypeError, match="use Classifier"):
        package.Regressor(package.Simulation()).fit(X, y)


def test_checkpoint_and_pickle_restore_the_model(
    classifier: Project, model: Any, tmp_path: Path
) -> None:
    checkpoint = read_checkpoint(model, tmp_path)
    restored = clone(model).restore(tmp_path / METACHARACTER_TEXT)
    (tmp_path / "damaged").write_bytes(checkpoint[:-1])
    with pytest.raises(classifier.package.CoreError, match="damaged"):
        restored.restore(tmp_path / "damaged")
    for copy in (restored, pickle.loads(pickle.dumps(model))):
        assert list(copy.predict(classifier.X_test)) == list(
            model.predict(classifier.X_test)
        )
        assert read_checkpoint(copy, tmp_path) == checkpoint


def test_scikit_learn_searches_its_parameters(classifier: Project, model: Any) -> None:
    assert is_classifier(model)
    search = GridSearchCV(model, {"ridge": [1e-2, 8]}, cv=2, error_score="raise")
    search.fit(classifier.X[:120], classifier.y[:120])
    first_score, second_score = search.cv_results_["mean_test_score"]
    assert first_score != second_score
    with pytest.raises(ValueError, match="unknown parameter 'alpha'"):
        model.set_params(alpha=1)


def test_library_of_an_earlier_core_is_refused(
    classifier: Project, regressor: Project, tmp_path: Path
) -> None:
    shutil.copytree(classifier.package.__path__[0], tmp_path / "moved")
    shutil.copy(Path(regressor.package.__path__[0], "libdriver.so"), tmp_path / "moved")
    program = "from moved import *; Classifier(Simulation()).fit([[0, 0]], [0])"
    arguments = [sys.executable, "-c", program]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, check=False)
    assert b"built for an earlier core: run `make python`" in result.stderr


def test_generated_package_passes_ruff(classifier: Project) -> None:
    for arguments in (["check"], ["format", "--check"]):
        run_program(
            classifier.directory, "ruff", *arguments, "--no-cache", "build/python"
        )
