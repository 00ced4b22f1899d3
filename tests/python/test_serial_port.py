"""The serial port, on the pseudo-terminal of a simulated board."""

import os
import random
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import serial
from projects import METACHARACTER_TEXT, Project

# A loaded machine can pause the simulation.
TIMEOUT = 60


def create_model(project: Project, port: object, timeout: float = TIMEOUT) -> Any:
    return project.package.Classifier(project.package.SerialPort(port, timeout=timeout))


def assert_equals_simulation(project: Project, model: Any, directory: Path) -> None:
    expected = project.package.Classifier(project.package.Simulation())
    X_test = project.X_test[:8]
    for name, estimator in [("actual", model), ("expected", expected)]:
        estimator.fit(project.X, project.y).save(directory / name)
    assert (directory / "actual").read_bytes() == (directory / "expected").read_bytes()
    assert list(model.predict(X_test)) == list(expected.predict(X_test))


def create_fault_injector(seed: int, faults: list[int]) -> Callable[[bytes], bytes]:
    """Returns a function that loses, repeats or corrupts about 1 byte in 1,000."""
    generator = random.Random(seed)

    def inject_faults(data: bytes) -> bytes:
        output = bytearray()
        for byte in data:
            if generator.random() < 1e-3:
                faults.append(byte)
                output.extend(generator.choice([[], [byte, byte], [byte ^ 0x10]]))
            else:
                output.append(byte)
        return bytes(output)

    return inject_faults


def test_board_equals_simulation(
    classifier: Project, board_port: str, tmp_path: Path
) -> None:
    (tmp_path / METACHARACTER_TEXT).symlink_to(board_port)
    with create_model(classifier, tmp_path / METACHARACTER_TEXT) as model:
        assert_equals_simulation(classifier, model, tmp_path)
        with pytest.raises(classifier.package.TransportError, match="in use"):
            create_model(classifier, board_port).fit(classifier.X, classifier.y)


def test_faulty_line_changes_no_sum(
    classifier: Project,
    board_port: str,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    faults: list[int] = []
    to_host, to_board = (create_fault_injector(seed, faults) for seed in (1, 2))
    read, write = serial.Serial.read, serial.Serial.write
    monkeypatch.setattr(serial.Serial, "read", lambda *args: to_host(read(*args)))
    monkeypatch.setattr(
        serial.Serial, "write", lambda port, data: write(port, to_board(data))
    )
    with create_model(classifier, board_port) as model:
        assert_equals_simulation(classifier, model, tmp_path)
    assert len(faults) > 20


@pytest.mark.parametrize(
    ("number", "message"), [(signal.SIGUSR1, "was reset"), (signal.SIGKILL, "failed")]
)
def test_reset_or_disconnect_ends_the_model(
    classifier: Project, number: int, message: str
) -> None:
    X, y = classifier.X[:100], classifier.y[:100]
    with classifier.start_board() as (port, process):
        model = create_model(classifier, port).fit(X, y)
        process.send_signal(number)
        with pytest.raises(classifier.package.TransportError, match=message):
            model.partial_fit(X, y)
        with pytest.raises(classifier.package.NotFittedError):
            model.partial_fit(X, y)


def test_silent_port_times_out(classifier: Project) -> None:
    controller, terminal = os.openpty()
    model = create_model(classifier, os.ttyname(terminal), timeout=0.2)
    with pytest.raises(
        classifier.package.TransportError, match=r"no progress in 0\.2 s"
    ):
        model.fit(classifier.X, classifier.y)
    os.close(controller)
    os.close(terminal)


def test_core_of_another_design_is_refused(regressor: Project, board_port: str) -> None:
    package = regressor.package
    model = package.Regressor(package.SerialPort(board_port, 3_000_000, TIMEOUT))
    with pytest.raises(package.CoreError, match="another design"):
        model.fit(regressor.X, regressor.y)
