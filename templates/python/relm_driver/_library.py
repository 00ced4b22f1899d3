"""Loads the shared libraries that the Makefile builds."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

from ._design import DESIGN, PACKAGE_DIRECTORY


def load_library(
    file_name: str, make_target: str, signatures: Mapping[str, Sequence[Any]]
) -> ctypes.CDLL:
    """Each of `signatures` is a function's return type, then its parameter types."""
    path = PACKAGE_DIRECTORY / file_name
    advice = f"run `make {make_target}` in the output directory"
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist: {advice}")
    library = ctypes.CDLL(str(path))
    if ctypes.c_uint32.in_dll(library, "source_crc").value != DESIGN.source_crc:
        raise ImportError(
            f"{path} was built for an earlier core: {advice}, and restart Python"
        )
    for name, (return_type, *parameter_types) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = return_type, parameter_types
    return library
