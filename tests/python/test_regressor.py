"""A regressor with two targets on the Verilated core."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from projects import Project
from sklearn.metrics import r2_score


@pytest.fixture
def model(regressor: Project) -> Any:
    package = regressor.package
    return package.Regressor(package.Simulation()).fit(regressor.X, regressor.y)


@pytest.mark.parametrize("ridge", [None, 0.25])
def test_predictions_equal_the_models(
    regressor: Project, model: Any, ridge: float | None
) -> None:
    expected = regressor.predict_with_model(f"--ridge {ridge}" if ridge else "")
    model.set_params(ridge=ridge).fit(regressor.X, regressor.y)
    predictions = model.predict(regressor.X_test)
    assert predictions.tolist() == np.loadtxt(expected, delimiter=",").tolist()
    score = model.score(regressor.X_test, regressor.y_test)
    assert score == pytest.approx(r2_score(regressor.y_test, predictions))


def test_bad_target_is_refused_before_anything_is_learned(
    regressor: Project, model: Any, tmp_path: Path
) -> None:
    model.save(tmp_path / "before")
    X, y = np.tile(regressor.X, (6, 1)), np.tile(regressor.y, (6, 1))
    for value, message in [
        (1e9, r"y\[1199\] .* outside"),
        (np.inf, r"y\[1199, 1\] is inf"),
    ]:
        y[-1, 1] = value
        for method in (model.fit, model.partial_fit):
            with pytest.raises(ValueError, match=message):
                method(X, y)
    model.save(tmp_path / "after")
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()


def test_forgetting_favors_later_rows(regressor: Project, model: Any) -> None:
    X, mirrored = regressor.X, 2 * regressor.y.mean(0) - regressor.y
    for _ in range(4):
        model.forget(1)
    assert model.partial_fit(X, mirrored).score(X[:40], mirrored[:40]) > 0.9
    with pytest.raises(ValueError, match="shift is 0"):
        model.forget(0)
