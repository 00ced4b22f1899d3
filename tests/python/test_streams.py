"""Cores with a window, online updates or anomaly scores."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from projects import Project
from sklearn.metrics import r2_score, roc_auc_score


def parse_column(lines: list[str], index: int = 0) -> list[float]:
    return [float(line.split(",")[index]) if line else np.nan for line in lines]


def test_window_with_lags_and_horizon(root_directory: Path) -> None:
    inputs = np.random.default_rng(3).uniform(-1, 1, (240, 1))
    targets = np.convolve(inputs[:, 0], [0, 1, 0.8, 0.5])[: len(inputs)]
    options = "--task regress --window 3 --target-lags 1 --horizon 1"
    project = Project(root_directory / "series", "series", options, inputs, targets)
    X, y = project.X_test, project.y_test
    model = project.package.Regressor(project.package.Simulation())
    predictions = model.fit(project.X, project.y).predict(X, y)
    assert_array_equal(predictions, parse_column(project.predict_with_model()))
    assert np.isnan(predictions).tolist() == [True] * 2 + [False] * 38
    assert model.score(X, y) == pytest.approx(r2_score(y[3:], predictions[2:-1]))
    with pytest.raises(ValueError, match="y is required"):
        model.predict(X)

    model.predict(X[:9], y[:9])
    assert_array_equal(model.predict(X[9:], y[9:], restart=False), predictions[9:])
    by_group = model.predict(X, y, groups=np.arange(len(X)) // 20)
    assert np.flatnonzero(np.isnan(by_group)).tolist() == [0, 1, 20, 21]
    model.fit(project.X[:77], project.y[:77]).partial_fit(
        project.X[77:], project.y[77:]
    )
    assert_array_equal(model.predict(X, y), predictions)


def test_window_classifier_predicts_none_between_samples(root_directory: Path) -> None:
    labels = np.arange(440) // 20 % 2 * 5
    inputs = np.random.default_rng(4).normal(labels / 5, 0.3)[:, np.newaxis]
    options = "--task classify --window 4 --stride 2"
    project = Project(root_directory / "strided", "strided", options, inputs, labels)
    model = project.package.Classifier(project.package.Simulation())
    expected = [int(line) if line else None for line in project.predict_with_model()]
    assert model.fit(project.X, project.y).predict(project.X_test).tolist() == expected
    assert set(expected) == {0, 5, None}


def test_online_core_learns_as_the_model_does(root_directory: Path) -> None:
    inputs = np.random.default_rng(5).uniform(-1, 1, (200, 2))
    targets = inputs @ [2, 1]
    options = "--task regress --update-interval 16 --forget-shift 2 --board board.toml"
    project = Project(root_directory / "online", "online", options, inputs, targets)
    package = project.package
    # The online job streams both files. Its first rows only set the scaling.
    expected = parse_column(project.predict_with_model("--predictions steps.txt"))
    expected_steps = np.loadtxt(project.directory / "steps.txt")
    assert len(expected_steps) > 100
    model = package.Regressor(package.Simulation())
    steps = model.step(inputs, targets)
    assert_array_equal(steps[-len(expected_steps) :], expected_steps)
    assert_array_equal(model.fit(inputs, targets).predict(project.X_test), expected)

    with project.start_board() as (port, _process):
        # The second estimator must not start from the first one's weights.
        for _ in range(2):
            with package.Regressor(package.SerialPort(port, timeout=60)) as model:
                assert_array_equal(model.step(inputs[:20], targets[:20]), steps[:20])


def test_anomaly_scores_follow_scikit_learns_signs(root_directory: Path) -> None:
    random = np.random.default_rng(6)
    inputs = random.uniform(-1, 1, (440, 1)) + random.normal(0, 0.05, (440, 2))
    marks = np.arange(440) >= 430
    inputs[marks, 1] *= -1
    options = "--task anomaly --label y0 --false-alarm-rate 0.1"
    project = Project(root_directory / "anomaly", "anomaly", options, inputs, marks * 1)
    X, signs = project.X_test, np.where(project.y_test, -1, 1)
    expected = project.predict_with_model()
    model = project.package.AnomalyDetector(project.package.Simulation()).fit(project.X)
    scores = model.score_samples(X)
    assert_array_equal(-scores, parse_column(expected))
    flags = np.array(parse_column(expected, 1), bool)
    assert 0 < flags.sum() < len(flags)
    assert_array_equal(model.predict(X), np.where(flags, -1, 1))
    assert_array_equal(model.decision_function(X) < 0, flags)
    assert model.score(X, signs) == pytest.approx(roc_auc_score(signs, scores))
    model.set_params(threshold=-np.sort(scores)[3])
    assert np.sum(model.predict(X) == -1) == 3


def test_online_anomaly_detector_calibrates_itself(root_directory: Path) -> None:
    random = np.random.default_rng(7)
    inputs = random.uniform(-1, 1, (440, 1)) + random.normal(0, 0.05, (440, 2))
    options = "--task anomaly --drop y0 --update-interval 32 --false-alarm-rate 0.2"
    project = Project(
        root_directory / "monitor", "monitor", options, inputs, inputs[:, 0]
    )
    project.predict_with_model("--predictions steps.txt")
    flags = np.loadtxt(project.directory / "steps.txt", delimiter=",")[:, 1]
    model = project.package.AnomalyDetector(project.package.Simulation())
    assert flags.any()
    assert_array_equal(model.step(inputs)[-len(flags) :], 1 - 2 * flags)
