"""Reliable byte streams to and from a board's serial bridge, by go-back-N."""

import struct
import time
import zlib
from collections import deque
from dataclasses import dataclass
from typing import Protocol

from ._errors import TransportError

# The flags of a request.
POLL, DATA, REWIND, RESET, RESET_CORE = 0, 0x1000, 0x2000, 0x4000, 0xC000
# The flag of a response.
UNCONNECTED = 0x8000

HEADER = struct.Struct("<BBH")
CRC = struct.Struct("<I")
OFFSET_MODULUS = 1024
MAX_PAYLOAD_BYTES = 240
# A response of 128 bytes, with every byte escaped.
MAX_RESPONSE_BYTES = 2 * (HEADER.size + 128 + CRC.size)
MAX_WINDOW = 32
# The requests that the bridge's queue holds.
MIN_WINDOW = 2
# The silence after which the host polls. It doubles while there is no response.
POLL_SECONDS, MAX_POLL_SECONDS = 0.05, 0.4


class Port(Protocol):
    """The part of pyserial's interface that the link uses."""

    @property
    def in_waiting(self) -> int: ...
    def read(self, size: int, /) -> bytes: ...
    def write(self, data: bytes, /) -> int | None: ...


@dataclass
class Response:
    tag: int
    next_sequence: int
    offset: int
    is_connected: bool
    payload: bytes


def encode_request(tag: int, sequence: int, field: int, payload: bytes) -> bytes:
    body = HEADER.pack(tag % 256, sequence % 256, field) + payload
    # COBS. A request is shorter than 254 bytes, so no run needs splitting.
    runs = (body + CRC.pack(zlib.crc32(body))).split(b"\0")
    return b"\0" + b"".join(bytes([len(run) + 1]) + run for run in runs) + b"\0"


def decode_response(frame: bytes) -> Response | None:
    """Returns None unless the SLIP `frame` is intact."""
    frame = frame.replace(b"\xdb\xdc", b"\xc0").replace(b"\xdb\xdd", b"\xdb")
    body, crc = frame[: -CRC.size], frame[-CRC.size :]
    if len(body) < HEADER.size or crc != CRC.pack(zlib.crc32(body)):
        return None
    tag, sequence, field = HEADER.unpack_from(body)
    is_connected = not field & UNCONNECTED
    offset = field % OFFSET_MODULUS
    return Response(tag, sequence, offset, is_connected, body[HEADER.size :])


class Link:
    """Operations run in order and exactly once. Only `read_output` waits for them.

    The line keeps the order of frames, so a response that echoes a request's tag shows
    what became of every request up to it. Only that starts a retransmission.
    """

    def __init__(self, port: Port, name: str, timeout: float) -> None:
        """A read of `port` must return within POLL_SECONDS."""
        self._port, self._name, self._timeout = port, name, timeout
        self._tag = 0
        self._partial_frame = b""
        self._poll_seconds = POLL_SECONDS
        self.restart_streams(RESET)

    def restart_streams(self, flags: int) -> None:
        """Empties both streams. `flags` is RESET or RESET_CORE."""
        self._operations = bytearray()
        # The unacknowledged payloads, and the tags of those that are in flight.
        self._payloads: deque[bytes] = deque()
        self._sent_tags: deque[int] = deque()
        self._first_sequence = 0
        self._window = MAX_WINDOW
        self._output = bytearray()
        self._received_count = self._reported_count = 0
        self._rewind_tag = 0
        self._record_progress()
        first_tag = self._send_request(flags)
        while not any(
            response == Response(response.tag, 0, 0, True, b"")
            and self._expand_tag(response.tag) >= first_tag
            for response in self._receive_responses(flags)
        ):
            pass

    def write_operations(self, operations: bytes) -> None:
        self._operations += operations

    def read_output(self, byte_count: int) -> bytes:
        """Sends the queued operations, and returns their next `byte_count` bytes."""
        operations, self._operations = bytes(self._operations), bytearray()
        for start in range(0, len(operations), MAX_PAYLOAD_BYTES):
            self._payloads.append(operations[start : start + MAX_PAYLOAD_BYTES])
        self._record_progress()
        while len(self._output) < byte_count:
            self._send_payloads()
            # The bridge pauses its output until the host counts it as received.
            if self._reported_count < self._received_count:
                self._send_request(POLL)
            for response in self._receive_responses(POLL):
                self._apply_response(response)
        output = bytes(self._output[:byte_count])
        del self._output[:byte_count]
        return output

    def _send_payloads(self) -> None:
        for index in range(
            len(self._sent_tags), min(self._window, len(self._payloads))
        ):
            sequence, payload = self._first_sequence + index, self._payloads[index]
            self._sent_tags.append(self._send_request(DATA, sequence, payload))

    def _send_request(self, flags: int, sequence: int = 0, payload: bytes = b"") -> int:
        """Returns the request's tag."""
        self._tag += 1
        field = flags | self._received_count % OFFSET_MODULUS
        self._port.write(encode_request(self._tag, sequence, field, payload))
        self._reported_count = self._received_count
        self._activity_time = time.monotonic()
        return self._tag

    def _receive_responses(self, poll_flags: int) -> list[Response]:
        """Sends a request with `poll_flags` if no response has come for too long."""
        if time.monotonic() - self._progress_time > self._timeout:
            raise TransportError(
                f"{self._name}: timeout: no progress in {self._timeout} s. Check the"
                " cable, the baud rate and that the bitstream is loaded"
            )
        received = self._port.read(max(1, self._port.in_waiting))
        *frames, partial_frame = (self._partial_frame + received).split(b"\xc0")
        self._partial_frame = partial_frame[-MAX_RESPONSE_BYTES:]
        responses = list(filter(None, map(decode_response, filter(None, frames))))
        if responses:
            self._activity_time, self._poll_seconds = time.monotonic(), POLL_SECONDS
        elif time.monotonic() - self._activity_time >= self._poll_seconds:
            self._poll_seconds = min(2 * self._poll_seconds, MAX_POLL_SECONDS)
            self._send_request(poll_flags)
        return responses

    def _apply_response(self, response: Response) -> None:
        if not response.is_connected:
            raise TransportError(
                f"{self._name}: the board was reset, and has lost its sums and weights"
            )
        tag = self._expand_tag(response.tag)
        self._acknowledge_requests(response.next_sequence, tag)
        known_count = (self._received_count - response.offset) % OFFSET_MODULUS
        if known_count < len(response.payload):
            self._output += response.payload[known_count:]
            self._received_count += len(response.payload) - known_count
            self._record_progress()
        elif known_count > len(response.payload) and tag >= self._rewind_tag:
            self._rewind_tag = self._send_request(REWIND)

    def _acknowledge_requests(self, next_sequence: int, tag: int) -> None:
        count = (next_sequence - self._first_sequence) % 256
        if 0 < count <= len(self._payloads):
            for _ in range(count):
                self._payloads.popleft()
                if self._sent_tags:
                    self._sent_tags.popleft()
            self._first_sequence += count
            self._window = min(self._window + count, MAX_WINDOW)
            self._record_progress()
        if self._sent_tags and tag >= self._sent_tags[0]:
            self._sent_tags.clear()
            self._window = MIN_WINDOW

    def _expand_tag(self, low_byte: int) -> int:
        """Returns the latest tag that has this low byte."""
        return self._tag - (self._tag - low_byte) % 256

    def _record_progress(self) -> None:
        self._progress_time = time.monotonic()
