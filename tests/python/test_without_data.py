"""Cores that were made without data, whose scaling comes from Python."""

from pathlib import Path

import numpy as np
import pytest
from projects import Project
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

INPUTS = np.random.default_rng(8).uniform(-1, 1, (240, 2)) * [1e-3, 500] + 2000


def test_classes_keep_the_type_of_y(root_directory: Path, tmp_path: Path) -> None:
    is_high = INPUTS[:, 0] > 2000
    options = "--inputs 2 --outputs 2 --raw-inputs"
    directory = root_directory / "blank"
    project = Project(directory, "blank", options, INPUTS, is_high, has_data=False)
    package, X, X_test = project.package, project.X, project.X_test
    model = package.Classifier(package.Simulation())
    for classes in map(np.array, ([False, True], [0.5, 2], ["a", "b"], [-3, 10])):
        y, y_test = classes[project.y * 1], classes[project.y_test * 1]
        predictions = model.fit(X, y).predict(X_test)
        assert np.mean(predictions == y_test) > 0.85
        assert list(map(repr, model.classes_.tolist())) == list(
            map(repr, classes.tolist())
        )
    with pytest.raises(ValueError, match="expected 2 labels, got 3"):
        model.fit(X, np.arange(len(X)) % 3)

    model.save(tmp_path / "checkpoint")
    restored = package.Classifier(package.Simulation())
    with pytest.raises(ValueError, match="set `scaling`"):
        restored.restore(tmp_path / "checkpoint")
    restored.set_params(scaling=model.scaling_).restore(tmp_path / "checkpoint")
    assert restored.predict(X_test).tolist() == predictions.tolist()

    model.close()
    model.partial_fit(X[y < 0], y[y < 0], classes=[-3, 10])
    assert model.classes_.tolist() == [-3, 10]


def test_regressor_scales_its_targets(root_directory: Path) -> None:
    options = "--inputs 2 --outputs 1 --task regress"
    directory, targets = root_directory / "unscaled", INPUTS @ [5e5, 1]
    project = Project(directory, "unscaled", options, INPUTS, targets, has_data=False)
    model = project.package.Regressor(project.package.Simulation())
    for factor in (1, 1e-9):
        model.fit(project.X, factor * project.y)
        assert model.score(project.X_test, factor * project.y_test) > 0.9
    with pytest.raises(ValueError, match="a wider `scaling`"):
        model.partial_fit(project.X, project.y)
    pipeline = make_pipeline(StandardScaler(), model).fit(project.X, project.y)
    assert pipeline.score(project.X_test, project.y_test) > 0.9
