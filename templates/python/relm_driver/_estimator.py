"""What the estimators of all tasks share: parameters, training and checkpoints."""

import inspect
import os
import tempfile
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Matrix, convert_inputs, split_groups
from ._design import DESIGN
from ._driver import Driver
from ._errors import ClippingWarning, CoreError, NotFittedError
from ._scaling import Scaling
from ._transports import Transport

CLASS_NAMES = {
    "classify": "Classifier",
    "regress": "Regressor",
    "anomaly": "AnomalyDetector",
}


@dataclass
class Rows:
    """Checked rows, in the layout of binding.c."""

    inputs: Matrix
    targets: Matrix
    groups: list[range]


class Estimator(ABC):
    """A core as a scikit-learn estimator.

    It connects at `fit`, `partial_fit` or `restore`, and holds the core until `close`.
    A setting that is None has the design's value. `scaling` is for a core that was
    made without data, and by default comes from the first rows that it learns.

    With a window, a run of equal `groups` is one series, and a row that ends no sample
    is predicted as NaN or None.
    """

    _task: ClassVar[str]
    _result_columns: ClassVar[int]

    n_features_in_: int
    n_iter_: int
    scaling_: Scaling | None

    # These class attributes are the state of an estimator that is not fitted.
    _driver: Driver | None = None
    _is_fitted = False
    _needs_solve = False
    # The kind of call that filled the window.
    _history: Literal["training", "prediction"] | None = None
    # The model of an unpickled estimator, until it connects.
    _pending_checkpoint: bytes | None = None

    def __init__(
        self,
        transport: Transport,
        *,
        ridge: float | None = None,
        tolerance: float | None = None,
        iteration_limit: int | None = None,
        scaling: Scaling | None = None,
    ) -> None:
        self.transport = transport
        self.ridge = ridge
        self.tolerance = tolerance
        self.iteration_limit = iteration_limit
        self.scaling = scaling

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        names = inspect.signature(type(self)).parameters
        return {name: getattr(self, name) for name in names}

    def set_params(self, **parameters: Any) -> Self:
        """The solver's settings apply from the next call that trains or restores."""
        names = list(self.get_params())
        for name in parameters.keys() - names:
            raise ValueError(f"unknown parameter {name!r}: expected one of {names}")
        vars(self).update(parameters)
        return self

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Replaces the model with one of these rows."""
        driver, rows = self._prepare_training(X, y, groups, starts_model=True)
        self._is_fitted = False
        self._train_rows(driver, rows)
        self._solve_if_needed(driver)
        self._is_fitted = True
        return self

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Adds rows to the model. It is solved when it is next used.

        The first of `groups` continues the series of the call before, if that trained.
        """
        driver, rows = self._prepare_training(X, y, groups, starts_model=False)
        self._train_rows(driver, rows)
        return self

    def predict(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        restart: bool = True,
    ) -> NDArray[Any]:
        """Returns a prediction for each row. Only a core with target lags takes `y`.

        With `restart=False`, the window continues from the rows of the call before.
        """
        return self._decode_results(self._predict_results(X, y, groups, restart))

    def step(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> NDArray[Any]:
        """Like `partial_fit` on an online core, and predicts each row before learning it."""
        if not DESIGN.is_online:
            raise TypeError("step needs a core made with --update-interval")
        driver, rows = self._prepare_training(X, y, groups, starts_model=False)
        restart = self._history != "training"
        return self._decode_results(self._run_predictions(driver, rows, restart, True))

    def forget(self, shift: int) -> Self:
        """Multiplies the weight of every row learned so far by 1 - 2**-shift."""
        if shift not in range(1, DESIGN.max_forget_shift + 1):
            raise ValueError(
                f"shift is {shift!r}: expected 1 to {DESIGN.max_forget_shift}"
            )
        self._get_fitted_driver().forget_sums(int(shift))
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the sums and the weights as a checkpoint, atomically."""
        checkpoint, destination = self._save_checkpoint(), Path(path).resolve()
        if destination.exists() and not destination.is_file():
            raise ValueError(f"path {os.fspath(path)!r} is not a regular file")
        with tempfile.TemporaryDirectory(dir=destination.parent) as directory:
            staged_path = Path(directory, "checkpoint")
            staged_path.write_bytes(checkpoint)
            staged_path.replace(destination)

    def restore(self, path: str | os.PathLike[str]) -> Self:
        """Replaces the model with a checkpoint's. A bad checkpoint changes nothing."""
        checkpoint = Path(path).read_bytes()
        scaling = self.scaling or getattr(self, "scaling_", None)
        if not DESIGN.has_data and scaling is None:
            raise ValueError(
                "the core was made without data: set `scaling` to the `scaling_` of the"
                " estimator that saved the checkpoint"
            )
        was_fitted = self.__sklearn_is_fitted__() and self.scaling_ == scaling
        self._restore_checkpoint(checkpoint, scaling)
        if not was_fitted:
            self._set_fitted_attributes(scaling, None)
        return self

    def merge(self, path: str | os.PathLike[str]) -> Self:
        """Adds the rows that a checkpoint's sums hold, as `partial_fit` would."""
        self._get_fitted_driver().merge_checkpoint(Path(path).read_bytes())
        self._needs_solve = True
        return self

    def close(self) -> None:
        """Releases the core. The estimator is then not fitted."""
        if self._driver:
            self._driver.close()
        self._driver, self._is_fitted, self._pending_checkpoint = None, False, None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        items = self.get_params().items()
        arguments = [f"{name}={value!r}" for name, value in items if value is not None]
        return f"{type(self).__name__}({', '.join(arguments)})"

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds a checkpoint in place of the connection."""
        checkpoint = self._pending_checkpoint
        if checkpoint is None and self.__sklearn_is_fitted__():
            checkpoint = self._save_checkpoint()
        return vars(self) | {"_driver": None, "_pending_checkpoint": checkpoint}

    def __sklearn_is_fitted__(self) -> bool:
        is_connected = bool(self._driver and self._driver.transport)
        return self._pending_checkpoint is not None or (
            self._is_fitted and is_connected
        )

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils  # type: ignore[import-untyped, unused-ignore]

        tags = utils.Tags(None, utils.TargetTags(required=self._task != "anomaly"))
        if self._task == "classify":
            tags.estimator_type, tags.classifier_tags = (
                "classifier",
                utils.ClassifierTags(),
            )
        elif self._task == "regress":
            tags.estimator_type, tags.regressor_tags = (
                "regressor",
                utils.RegressorTags(),
            )
        else:
            tags.estimator_type = "outlier_detector"
        return tags

    @abstractmethod
    def _compute_scaling(self, inputs: Matrix, y: ArrayLike | None) -> Scaling:
        """Returns the scaling of these rows, for a core that was made without data."""

    @abstractmethod
    def _encode_targets(
        self, y: ArrayLike | None, row_count: int, scaling: Scaling | None
    ) -> Matrix:
        """Checks `y`, and returns it as binding.c's `targets`."""

    @abstractmethod
    def _decode_results(self, results: Matrix) -> NDArray[Any]:
        """Converts binding.c's `results` to what `predict` returns."""

    def _set_fitted_attributes(
        self, scaling: Scaling | None, y: ArrayLike | None
    ) -> None:
        self.scaling_, self.n_features_in_ = scaling, DESIGN.input_count

    def _apply_settings(self, driver: Driver) -> None:
        for name in ("ridge", "tolerance", "iteration_limit"):
            value = getattr(self, name)
            driver.apply_setting(
                name, getattr(DESIGN, name) if value is None else value
            )

    def _start_model(self, driver: Driver) -> None:
        if DESIGN.is_online:
            # Only a reset clears the weights and the update counters.
            driver.reset_core()
            self._apply_settings(driver)
        driver.clear_sums()

    def _check_parameters(self) -> None:
        if self._task != DESIGN.task:
            raise TypeError(
                f"the core's task is {DESIGN.task}: use {CLASS_NAMES[DESIGN.task]}"
            )
        if not isinstance(self.transport, Transport):
            raise TypeError(
                f"transport is {self.transport!r}: expected a SerialPort, a MemoryMap"
                " or a Simulation"
            )
        if DESIGN.has_data and self.scaling is not None:
            raise ValueError("scaling must be None, since the core was made with data")
        if not (DESIGN.has_data or DESIGN.accepts_scaling):
            raise ValueError("a core that scales its window must be made with --data")

    def _select_driver(self, scaling: Scaling | None) -> Driver:
        """Returns the connected driver if it fits, or else a new one."""
        driver = self._driver
        if driver and (driver.transport, driver.scaling) == (self.transport, scaling):
            return driver
        return Driver(scaling)

    def _connect_driver(self, driver: Driver) -> None:
        """Makes `driver` the estimator's, and writes the settings."""
        if driver is not self._driver:
            if self._driver:
                # The model survives, in case the caller then fails.
                if self._pending_checkpoint is None and self.__sklearn_is_fitted__():
                    self._pending_checkpoint = self._driver.save_checkpoint()
                self._driver.close()
            self._driver, self._is_fitted, self._history = None, False, None
            driver.connect(self.transport)
            self._driver = driver
        self._apply_settings(driver)

    def _get_fitted_driver(self) -> Driver:
        if self._pending_checkpoint is not None:
            needs_solve = self._needs_solve
            self._restore_checkpoint(self._pending_checkpoint, self.scaling_)
            self._needs_solve |= needs_solve
        if not self._driver or not self.__sklearn_is_fitted__():
            raise NotFittedError("there is no model: call fit, partial_fit or restore")
        return self._driver

    def _prepare_training(
        self,
        X: ArrayLike,
        y: ArrayLike | None,
        groups: ArrayLike | None,
        starts_model: bool,
    ) -> tuple[Driver, Rows]:
        """Checks everything, and only then connects and starts a model if one is due."""
        self._check_parameters()
        inputs = convert_inputs(X)
        if not starts_model and self._is_fitted and not self.__sklearn_is_fitted__():
            raise NotFittedError("the connection failed: call fit, restore or close")
        is_new = starts_model or not self.__sklearn_is_fitted__()
        if is_new:
            scaling = self.scaling
            if scaling is None and not DESIGN.has_data:
                scaling = self._compute_scaling(inputs, y)
            driver = self._select_driver(scaling)
        else:
            driver = self._get_fitted_driver()
        targets = self._encode_targets(y, len(inputs), driver.scaling)
        driver.check_targets(targets)
        rows = Rows(inputs, targets, split_groups(groups, len(inputs)))

        sample_count = sum(DESIGN.count_samples(len(group)) for group in rows.groups)
        if starts_model and sample_count == 0:
            raise ValueError(f"X has {len(inputs)} rows, too few to fill the window")
        if not DESIGN.is_online:
            capacity = (
                DESIGN.max_sample_count if is_new else driver.count_free_samples()
            )
            if sample_count > capacity:
                raise ValueError(
                    f"X gives {sample_count} samples, and the sums have room for"
                    f" {capacity}: call forget, or generate with more --sample-bits"
                )

        self._connect_driver(driver)
        if is_new:
            self._is_fitted, self._pending_checkpoint, self._history = False, None, None
            self._start_model(driver)
            self._set_fitted_attributes(driver.scaling, y)
            self._is_fitted, self._needs_solve = True, False
        return driver, rows

    def _train_rows(self, driver: Driver, rows: Rows) -> None:
        clip_count = driver.get_clip_count()
        self._needs_solve = True
        for group in rows.groups:
            if group.start > 0 or self._history != "training":
                driver.restart_window()
            self._history = "training"
            driver.train_rows(rows.inputs, rows.targets, group)
        warn_of_clipping(driver.get_clip_count() - clip_count)

    def _solve_if_needed(self, driver: Driver) -> None:
        if self._needs_solve:
            self.n_iter_ = driver.solve_weights()
            self._needs_solve = False

    def _predict_results(
        self, X: ArrayLike, y: ArrayLike | None, groups: ArrayLike | None, restart: bool
    ) -> Matrix:
        driver, inputs = self._get_fitted_driver(), convert_inputs(X)
        if not DESIGN.target_lags:
            targets = np.zeros((len(inputs), DESIGN.target_count))
        elif y is None:
            raise ValueError(
                "y is required, since earlier targets are inputs of the core"
            )
        else:
            targets = self._encode_targets(y, len(inputs), driver.scaling)
        rows = Rows(inputs, targets, split_groups(groups, len(inputs)))
        return self._run_predictions(driver, rows, restart or not self._history, False)

    def _run_predictions(
        self, driver: Driver, rows: Rows, restart: bool, learns: bool
    ) -> Matrix:
        self._solve_if_needed(driver)
        clip_count = driver.get_clip_count()
        results = np.empty((len(rows.inputs), self._result_columns))
        self._history = "training" if learns else "prediction"
        for group in rows.groups:
            if group.start > 0 or restart:
                driver.restart_window()
            driver.predict_rows(rows.inputs, rows.targets, group, learns, results)
        warn_of_clipping(driver.get_clip_count() - clip_count)
        return results

    def _save_checkpoint(self) -> bytes:
        driver = self._get_fitted_driver()
        self._solve_if_needed(driver)
        return driver.save_checkpoint()

    def _restore_checkpoint(self, checkpoint: bytes, scaling: Scaling | None) -> None:
        self._check_parameters()
        driver = self._select_driver(scaling)
        self._connect_driver(driver)
        try:
            has_weights = driver.restore_checkpoint(checkpoint)
        except CoreError as error:
            # The driver refuses a bad checkpoint before it modifies the core.
            self._is_fitted &= error.name != "ERROR_TIMEOUT"
            raise
        self._is_fitted, self._needs_solve = True, not has_weights
        self._pending_checkpoint, self._history = None, None


def warn_of_clipping(clip_count: int) -> None:
    if clip_count:
        message = "an input was out of range and was saturated: see gen --range"
        warnings.warn(message, ClippingWarning, stacklevel=4)
