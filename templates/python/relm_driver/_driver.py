"""The C driver, through binding.c."""

import ctypes
import functools
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_uint, c_void_p
from typing import Any

import numpy as np

from ._arrays import Matrix
from ._design import DESIGN
from ._errors import CoreError, TransportError
from ._library import load_library
from ._requests import create_handler
from ._scaling import Scaling
from ._transports import Connection, Transport

TRANSPORT_FAILED = -1
# Python handles Ctrl-C only between calls of C.
ROWS_PER_CALL = 1024


@functools.cache
def load_driver() -> ctypes.CDLL:
    matrix = np.ctypeslib.ndpointer(np.float64, flags="C_CONTIGUOUS")
    size_pointer = POINTER(c_size_t)
    # These return an error code, and take the binding first.
    methods: dict[str, list[Any]] = {
        "connect_core": [c_void_p, c_void_p, c_void_p],
        "set_ridge": [c_double],
        "set_tolerance": [c_double],
        "set_iteration_limit": [c_double],
        "count_free_samples": [size_pointer],
        "clear_sums": [],
        "forget_sums": [c_uint],
        "solve_weights": [size_pointer],
        "check_targets": [matrix, c_size_t, size_pointer],
        "train_rows": [matrix, matrix, c_size_t],
        "predict_rows": [matrix, matrix, c_size_t, c_int, matrix, size_pointer],
        "save_checkpoint": [c_char_p, size_pointer],
        "restore_checkpoint": [c_char_p, c_size_t, size_pointer],
        "merge_checkpoint": [c_char_p, c_size_t],
    }
    if DESIGN.has_window:
        methods["restart_window"] = []
    if DESIGN.task == "anomaly":
        methods |= {"set_threshold": [c_double], "read_threshold": [POINTER(c_double)]}
    signatures: dict[str, list[Any]] = {
        "get_error_name": [c_char_p, c_uint],
        "get_error_text": [c_char_p, c_uint],
        "get_checkpoint_capacity": [c_size_t],
        "create_binding": [c_void_p],
        "destroy_binding": [None, c_void_p],
        "set_scaling": [None, c_void_p, matrix, matrix, POINTER(c_char_p)],
        "get_clip_count": [c_size_t, c_void_p],
    }
    signatures |= {name: [c_int, c_void_p, *rest] for name, rest in methods.items()}
    return load_library("libdriver.so", "python", signatures)


def split_calls(rows: range) -> Iterator[slice]:
    for start in rows[::ROWS_PER_CALL]:
        yield slice(start, min(start + ROWS_PER_CALL, rows.stop))


class Driver:
    """The driver's state for one scaling. Only `check_targets` works before `connect`."""

    def __init__(self, scaling: Scaling | None) -> None:
        """Without `scaling`, it has that of the data that the core was made for."""
        self.scaling = scaling
        self.transport: Transport | None = None
        self._library = load_driver()
        self._lock = threading.Lock()
        self._failures: list[BaseException] = []
        self._resources = ExitStack()
        self._connection = Connection()
        self._handler: object = None
        self._binding = self._library.create_binding()
        if not self._binding:
            raise MemoryError
        weakref.finalize(self, self._library.destroy_binding, self._binding)
        weakref.finalize(self, self._resources.close)
        if scaling:
            texts = [label.encode() for label in scaling.labels]
            # C keeps pointers to these.
            self._labels = (c_char_p * len(texts))(*texts)
            pairs = [
                np.array(pair, float) for pair in (scaling.inputs, scaling.targets)
            ]
            self._library.set_scaling(self._binding, *pairs, self._labels)

    def connect(self, transport: Transport) -> None:
        """Checks the core's identity. The core keeps its sums and weights."""
        try:
            self._connection = transport.open(self._resources)
            self.transport = transport
            link = self._connection.link
            self._handler = link and create_handler(link, self._failures)
            self._initialize_core()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self.transport = None
            self._resources.close()

    def reset_core(self) -> None:
        """Does nothing if the transport has no reset."""
        if self._connection.reset_core:
            self._connection.reset_core()
            self._initialize_core()

    def apply_setting(self, name: str, value: float) -> None:
        try:
            self._call(f"set_{name}", float(value))
        except CoreError as error:
            if error.name != "ERROR_ARGUMENT":
                raise
            raise ValueError(f"{name} is {value!r}, out of the core's range") from None

    def read_threshold(self) -> float:
        threshold = c_double()
        self._call("read_threshold", byref(threshold))
        return threshold.value

    def count_free_samples(self) -> int:
        return self._call_for_count("count_free_samples")

    def get_clip_count(self) -> int:
        return int(self._library.get_clip_count(self._binding))

    def clear_sums(self) -> None:
        self._call("clear_sums")

    def forget_sums(self, shift: int) -> None:
        self._call("forget_sums", shift)

    def restart_window(self) -> None:
        if DESIGN.has_window:
            self._call("restart_window")

    def solve_weights(self) -> int:
        """Returns the iteration count."""
        return self._call_for_count("solve_weights")

    def check_targets(self, targets: Matrix) -> None:
        row = c_size_t()
        if self._library.check_targets(
            self._binding, targets, len(targets), byref(row)
        ):
            values = targets[row.value].squeeze()
            advice = "a wider `scaling`" if self.scaling else "gen --range"
            raise ValueError(
                f"y[{row.value}] is {values}, outside the range of the core's targets:"
                f" use {advice}"
            )

    def train_rows(self, inputs: Matrix, targets: Matrix, rows: range) -> None:
        for part in split_calls(rows):
            self._call("train_rows", inputs[part], targets[part], len(inputs[part]))

    def predict_rows(
        self, inputs: Matrix, targets: Matrix, rows: range, learns: bool, out: Matrix
    ) -> None:
        row = c_size_t()
        for part in split_calls(rows):
            arguments = (inputs[part], targets[part], len(out[part]), learns, out[part])
            try:
                self._call("predict_rows", *arguments, byref(row))
            except CoreError as error:
                message = f"row {part.start + row.value}: {error}"
                raise CoreError(message, error.name) from None

    def save_checkpoint(self) -> bytes:
        buffer = ctypes.create_string_buffer(self._library.get_checkpoint_capacity())
        size = self._call_for_count("save_checkpoint", buffer)
        return buffer.raw[:size]

    def restore_checkpoint(self, checkpoint: bytes) -> bool:
        """Returns whether the checkpoint has weights."""
        arguments = (checkpoint, len(checkpoint))
        return bool(self._call_for_count("restore_checkpoint", *arguments))

    def merge_checkpoint(self, checkpoint: bytes) -> None:
        self._call("merge_checkpoint", checkpoint, len(checkpoint))

    def _initialize_core(self) -> None:
        addresses = (self._connection.bus_address, self._connection.base_address)
        try:
            self._call("connect_core", *addresses, self._handler)
        except CoreError as error:
            raise CoreError(f"{self.transport}: {error}", error.name) from None

    def _call_for_count(self, name: str, *arguments: object) -> int:
        count = c_size_t()
        self._call(name, *arguments, byref(count))
        return count.value

    def _call(self, name: str, *arguments: object) -> None:
        with self._lock:
            transport = self.transport
            if transport is None:
                raise TransportError("the connection is closed")
            code = getattr(self._library, name)(self._binding, *arguments)
        if code == TRANSPORT_FAILED:
            # It is unknown which operations have run.
            self.close()
            # Only an interrupt can escape from the handler.
            failure = self._failures.pop() if self._failures else KeyboardInterrupt()
            if isinstance(failure, OSError) and not isinstance(failure, TransportError):
                raise TransportError(f"{transport} failed: {failure}") from failure
            raise failure
        if code:
            text = self._library.get_error_text(code).decode()
            raise CoreError(text, self._library.get_error_name(code).decode())
