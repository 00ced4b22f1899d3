"""Turns the C driver's bus requests into operations of a board's serial bridge."""

import ctypes
from typing import Any

import numpy as np

from ._link import Link

# The values of binding.c's request_kind.
REQUEST_READ, REQUEST_WRITE, REQUEST_SEND, REQUEST_RECEIVE = range(4)
# The bridge's opcodes.
READ, WRITE, RECEIVE, SEND, SEND_LAST = 0x00, 0x20, 0x60, 0x80, 0xA0
MAX_SEND_BYTES = 64


class Request(ctypes.Structure):
    """binding.c's bus_request."""

    _fields_ = (
        ("kind", ctypes.c_uint32),
        ("address", ctypes.c_uint32),
        ("value", ctypes.c_uint32),
        ("word_count", ctypes.c_uint32),
        ("words", ctypes.c_void_p),
        ("is_done", ctypes.c_uint32),
    )


REQUEST_HANDLER = ctypes.CFUNCTYPE(None, ctypes.POINTER(Request))


def encode_packet(words: bytes) -> bytes:
    """Returns the operations that send the little-endian `words` as one packet."""
    operations = bytearray()
    for start in range(0, len(words), MAX_SEND_BYTES):
        run = words[start : start + MAX_SEND_BYTES]
        opcode = SEND if start + len(run) < len(words) else SEND_LAST
        operations += bytes([opcode + len(run) // 2 - 1]) + run
    return bytes(operations)


def run_request(link: Link, request: Request) -> None:
    """Writes and sends are only queued: the driver's next read waits for them."""
    index, word_count = request.address // 4, request.word_count
    if request.kind == REQUEST_READ:
        link.write_operations(bytes([READ + index]))
        request.value = int.from_bytes(link.read_output(4), "little")
    elif request.kind == REQUEST_WRITE:
        operand = request.value.to_bytes(4, "little")
        link.write_operations(bytes([WRITE + index]) + operand)
    elif request.kind == REQUEST_SEND:
        words = np.frombuffer(ctypes.string_at(request.words, 2 * word_count), np.int16)
        link.write_operations(encode_packet(words.astype("<i2").tobytes()))
    else:
        link.write_operations(bytes([RECEIVE]))
        result = np.frombuffer(link.read_output(4 * word_count), "<i4")
        ctypes.memmove(request.words, result.astype(np.int32).tobytes(), result.nbytes)


def create_handler(link: Link, failures: list[BaseException]) -> Any:
    """Returns a C function. It appends its exception to `failures`, as C cannot pass it on."""

    def handle_request(pointer: "ctypes._Pointer[Request]") -> None:
        request = pointer.contents
        try:
            run_request(link, request)
            request.is_done = 1
        except BaseException as failure:  # noqa: BLE001
            failures.append(failure)

    return REQUEST_HANDLER(handle_request)
