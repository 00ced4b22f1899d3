"""The estimator of each task."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import (
    Matrix,
    convert_array,
    convert_inputs,
    convert_numbers,
    convert_rows,
    select_columns,
    split_groups,
)
from ._design import DESIGN
from ._driver import Driver
from ._estimator import Estimator
from ._labels import create_classes, encode_labels, list_labels
from ._scaling import Scaling, compute_scaling
from ._transports import Transport


def pair_results(
    results: Matrix, targets: Matrix, groups: ArrayLike | None
) -> tuple[Matrix, Matrix]:
    """Returns the results of the rows that end a sample, and the targets they are for."""
    runs = split_groups(groups, len(results))
    rows = np.concatenate(
        [np.arange(run.start, run.stop - DESIGN.horizon) for run in runs]
    )
    rows = rows[~np.isnan(results[rows, 0])]
    if len(rows) == 0:
        raise ValueError(
            f"X has {len(results)} rows, too few for a sample and its target"
        )
    return results[rows], targets[rows + DESIGN.horizon]


def get_labels(scaling: Scaling | None) -> tuple[str, ...]:
    return scaling.labels if scaling else tuple(DESIGN.labels)


class Classifier(Estimator):
    """Predicts a class. `classes_` and the predictions have the type of y."""

    _task = "classify"
    _result_columns = 1
    # The `classes` of a running partial_fit.
    _declared_classes: NDArray[Any] | None = None

    classes_: NDArray[Any]

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        classes: ArrayLike | None = None,
    ) -> Self:
        """As in the base class. A core made without data takes its labels from `classes`."""
        if classes is not None:
            self._declared_classes = convert_array("classes", classes).ravel()
            if DESIGN.has_data:
                encode_labels(self._declared_classes, DESIGN.labels, "classes")
        try:
            return super().partial_fit(X, y, groups)
        finally:
            self._declared_classes = None

    def score(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None
    ) -> float:
        """Returns the accuracy."""
        results = self._predict_results(X, y, groups, restart=True)
        targets = self._encode_targets(y, len(results), self.scaling_)
        return float(np.equal(*pair_results(results, targets, groups)).mean())

    def _compute_scaling(self, inputs: Matrix, y: ArrayLike | None) -> Scaling:
        classes = self._declared_classes
        if classes is None:
            classes = convert_rows("y", y, len(inputs))[:, 0]
        return compute_scaling(inputs, None, list_labels(classes))

    def _encode_targets(
        self, y: ArrayLike | None, row_count: int, scaling: Scaling | None
    ) -> Matrix:
        values = convert_rows("y", y, row_count)[:, 0]
        return encode_labels(values, get_labels(scaling), "y")

    def _decode_results(self, results: Matrix) -> NDArray[Any]:
        classes = self.classes_
        if DESIGN.has_window:
            classes = np.array([*classes.tolist(), None], object)
        return classes[np.nan_to_num(results[:, 0], nan=-1).astype(np.intp)]

    def _set_fitted_attributes(
        self, scaling: Scaling | None, y: ArrayLike | None
    ) -> None:
        super()._set_fitted_attributes(scaling, y)
        values = None if y is None else np.ravel(y)
        self.classes_ = create_classes(get_labels(scaling), values)


class Regressor(Estimator):
    """Predicts numbers: a 1-D array for one target, or else a column for each."""

    _task = "regress"
    _result_columns = DESIGN.output_count

    def score(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None
    ) -> float:
        """Returns the mean of the targets' coefficients of determination."""
        results = self._predict_results(X, y, groups, restart=True)
        targets = self._encode_targets(y, len(results), None)
        results, targets = pair_results(results, targets, groups)
        errors, variances = np.square(results - targets).mean(0), targets.var(0)
        # As in scikit-learn, a constant target scores 1 if it is exact, and else 0.
        ratios = np.divide(errors, variances, out=np.sign(errors), where=variances > 0)
        return float(1 - ratios.mean())

    def _compute_scaling(self, inputs: Matrix, y: ArrayLike | None) -> Scaling:
        return compute_scaling(inputs, self._encode_targets(y, len(inputs), None))

    def _encode_targets(
        self, y: ArrayLike | None, row_count: int, scaling: Scaling | None
    ) -> Matrix:
        y = select_columns("y", y, DESIGN.target_names)
        return convert_numbers(
            "y", convert_rows("y", y, row_count, DESIGN.output_count)
        )

    def _decode_results(self, results: Matrix) -> NDArray[Any]:
        return results[:, 0] if DESIGN.output_count == 1 else results


class AnomalyDetector(Estimator):
    """Learns normal rows, and predicts -1 for an anomaly and 1 for a normal row.

    A row is an anomaly if the core's score exceeds `threshold`, which applies at once.
    None stands for the threshold of the design or of the restored checkpoint.
    """

    _task = "anomaly"
    _result_columns = 2

    def __init__(
        self,
        transport: Transport,
        *,
        ridge: float | None = None,
        tolerance: float | None = None,
        iteration_limit: int | None = None,
        scaling: Scaling | None = None,
        threshold: float | None = None,
    ) -> None:
        super().__init__(
            transport,
            ridge=ridge,
            tolerance=tolerance,
            iteration_limit=iteration_limit,
            scaling=scaling,
        )
        self.threshold = threshold

    @property
    def offset_(self) -> float:
        """The negated threshold that the core has now."""
        return -self._get_fitted_driver().read_threshold()

    def score_samples(
        self, X: ArrayLike, groups: ArrayLike | None = None, *, restart: bool = True
    ) -> Matrix:
        """Returns the core's scores, negated: the lower, the more anomalous."""
        return -self._predict_results(X, None, groups, restart)[:, 0]

    def decision_function(
        self, X: ArrayLike, groups: ArrayLike | None = None, *, restart: bool = True
    ) -> Matrix:
        """Returns `score_samples` minus `offset_`, which is negative for an anomaly."""
        return self.score_samples(X, groups, restart=restart) - self.offset_

    def score(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None
    ) -> float:
        """Returns the area under the ROC curve. `y` is -1 for an anomaly, and else 1."""
        targets = convert_numbers("y", convert_rows("y", y, len(convert_inputs(X))))
        results = self._predict_results(X, None, groups, restart=True)
        results, targets = pair_results(results, targets, groups)
        if (values := np.unique(targets).tolist()) != [-1, 1]:
            raise ValueError(f"y has the values {values[:5]}: expected -1 and 1")
        normal_scores = np.sort(results[targets[:, 0] == 1, 0])
        anomaly_scores = results[targets[:, 0] == -1, 0]
        lower_counts = normal_scores.searchsorted(anomaly_scores, "left")
        lower_or_equal_counts = normal_scores.searchsorted(anomaly_scores, "right")
        mean_count = (lower_counts + lower_or_equal_counts).mean() / 2
        return float(mean_count / len(normal_scores))

    def _compute_scaling(self, inputs: Matrix, y: ArrayLike | None) -> Scaling:
        return compute_scaling(inputs, None)

    def _encode_targets(
        self, y: ArrayLike | None, row_count: int, scaling: Scaling | None
    ) -> Matrix:
        return np.empty((row_count, 0))

    def _decode_results(self, results: Matrix) -> NDArray[Any]:
        signs = np.where(np.isnan(results[:, 0]), np.nan, 1 - 2 * results[:, 1])
        return signs if DESIGN.has_window else signs.astype(int)

    def _apply_settings(self, driver: Driver) -> None:
        super()._apply_settings(driver)
        self._apply_threshold(driver)

    def _start_model(self, driver: Driver) -> None:
        super()._start_model(driver)
        if self.threshold is None and DESIGN.threshold is not None:
            driver.apply_setting("threshold", DESIGN.threshold)

    def _get_fitted_driver(self) -> Driver:
        driver = super()._get_fitted_driver()
        self._apply_threshold(driver)
        return driver

    def _apply_threshold(self, driver: Driver) -> None:
        if self.threshold is not None:
            driver.apply_setting("threshold", self.threshold)
