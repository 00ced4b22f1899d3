"""scikit-learn estimators that train on the core, through its C driver.

    model = Classifier(SerialPort("/dev/ttyUSB0")).fit(X, y)
    labels = model.predict(X_test)

`make python` builds the driver's library, and `make python-sim` that of `Simulation`.
`DESIGN` describes the core, and gives the columns of X in order.
"""

from ._design import DESIGN
from ._errors import ClippingWarning, CoreError, NotFittedError, TransportError
from ._scaling import Scaling
from ._tasks import AnomalyDetector, Classifier, Regressor
from ._transports import MemoryMap, SerialPort, Simulation

__all__ = [
    "DESIGN",
    "AnomalyDetector",
    "Classifier",
    "ClippingWarning",
    "CoreError",
    "MemoryMap",
    "NotFittedError",
    "Regressor",
    "Scaling",
    "SerialPort",
    "Simulation",
    "TransportError",
]
