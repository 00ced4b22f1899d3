"""The package's exceptions. Bad arguments raise ValueError or TypeError."""


class CoreError(RuntimeError):
    """An error of the C driver. `name` is its code, such as "ERROR_OVERFLOW"."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class TransportError(OSError):
    """The connection to the core failed, and is closed."""


class NotFittedError(ValueError, AttributeError):
    """The estimator has no model. The base classes are those of scikit-learn's."""


class ClippingWarning(UserWarning):
    """An input was outside the range of its scaling, and was saturated."""
