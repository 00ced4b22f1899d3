"""The ways to reach a core. A transport is only an address: an estimator opens it."""

import ctypes
import functools
import mmap
import os
import struct
from collections.abc import Callable
from contextlib import ExitStack, suppress
from ctypes import c_int, c_void_p
from dataclasses import dataclass

from ._design import DESIGN
from ._errors import TransportError
from ._library import load_library
from ._link import POLL_SECONDS, RESET_CORE, Link

IN_USE = "is in use by another estimator or program"


@dataclass
class Connection:
    """An open transport. It has one of `bus_address`, `base_address` and `link`."""

    bus_address: int | None = None
    base_address: int | None = None
    link: Link | None = None
    reset_core: Callable[[], None] | None = None


@functools.cache
def load_simulation() -> ctypes.CDLL:
    signatures = {
        "open_simulation": (c_void_p, c_int),
        "reset_simulation": (None, c_void_p),
        "close_simulation": (None, c_void_p),
    }
    return load_library("libsimulation.so", "python-sim", signatures)


@dataclass(frozen=True)
class Simulation:
    """A Verilated core of the estimator's own. Without `streams`, it uses only registers."""

    streams: bool = True

    def open(self, resources: ExitStack) -> Connection:
        library = load_simulation()
        bus = library.open_simulation(self.streams)
        if not bus:
            raise MemoryError
        resources.callback(library.close_simulation, bus)
        reset_core = functools.partial(library.reset_simulation, bus)
        return Connection(bus_address=bus, reset_core=reset_core)


@dataclass(frozen=True)
class SerialPort:
    """A board's serial port. `timeout` is the most seconds without progress."""

    path: str | os.PathLike[str]
    baud_rate: int | None = DESIGN.baud_rate
    timeout: float = 5.0

    def open(self, resources: ExitStack) -> Connection:
        if self.baud_rate is None:
            raise ValueError("baud_rate is required for a core made without --board")
        try:
            import serial  # type: ignore[import-untyped, unused-ignore]
        except ImportError as error:
            raise ImportError("SerialPort needs `pip install pyserial`") from error
        path = os.fspath(self.path)
        try:
            port = serial.Serial(
                path,
                self.baud_rate,
                timeout=POLL_SECONDS,
                write_timeout=self.timeout,
                exclusive=True,
            )
        except OSError as error:
            is_locked = isinstance(error.__context__, BlockingIOError)
            cause = IN_USE if is_locked else f"cannot be opened: {error}"
            raise TransportError(f"{path} {cause}") from error
        resources.enter_context(port)
        # A USB adapter otherwise holds each response for up to 16 ms.
        with suppress(ValueError, NotImplementedError):
            port.set_low_latency_mode(True)
        link = Link(port, path, self.timeout)
        reset_core = functools.partial(link.restart_streams, RESET_CORE)
        return Connection(link=link, reset_core=reset_core)


@dataclass(frozen=True)
class MemoryMap:
    """The registers at byte `offset` of a UIO device or another mappable file, on Linux."""

    path: str | os.PathLike[str]
    offset: int = 0

    def open(self, resources: ExitStack) -> Connection:
        import fcntl

        if self.offset < 0 or self.offset % 4:
            raise ValueError(f"offset is {self.offset}, not one of 0, 4, 8, ...")
        path, size = os.fspath(self.path), DESIGN.register_bytes
        page_offset = self.offset % mmap.ALLOCATIONGRANULARITY
        # Only this core's range is locked, since one file may hold several cores.
        lock = struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, self.offset, size, 0)
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_SYNC)
            resources.callback(os.close, descriptor)
            fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, lock)
            start = self.offset - page_offset
            memory = mmap.mmap(descriptor, page_offset + size, offset=start)
        except BlockingIOError as error:
            raise TransportError(f"{path} at {self.offset:#x} {IN_USE}") from error
        except (OSError, ValueError) as error:
            raise TransportError(
                f"cannot map {size} bytes of {path} at {self.offset:#x}: {error}"
            ) from error
        resources.enter_context(memory)
        first_byte = ctypes.c_char.from_buffer(memory, page_offset)
        return Connection(base_address=ctypes.addressof(first_byte))


Transport = Simulation | SerialPort | MemoryMap
