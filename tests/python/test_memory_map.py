"""The memory map, on a file that holds the registers of an idle core."""

import re
import struct
from pathlib import Path

import pytest
from projects import METACHARACTER_TEXT, Project

OFFSET = 0x1280


def read_defines(project: Project) -> dict[str, int]:
    header = project.directory / f"build/sw/{project.name}_registers.h"
    pairs = re.findall(rf"#define {project.name}_(\w+) (\w+?)u?\n", header.read_text())
    return {name: int(value, 0) for name, value in pairs}


def write_registers(project: Project, path: Path) -> None:
    defines, contents = read_defines(project), bytearray(OFFSET + 0x100)
    for name in ("IDENTITY", "HASH", "SHAPE", "ARRAY"):
        for base in (OFFSET, OFFSET + 0x80):
            address = base + defines[f"REGISTER_{name}"]
            struct.pack_into("I", contents, address, defines[f"EXPECTED_{name}"])
    path.write_bytes(contents)


def test_settings_reach_the_registers_at_the_offset(
    regressor: Project, tmp_path: Path
) -> None:
    package, defines = regressor.package, read_defines(regressor)
    path = tmp_path / METACHARACTER_TEXT
    write_registers(regressor, path)
    (tmp_path / "empty").touch()
    first, second, neighbor = (
        package.Regressor(package.MemoryMap(path, offset), ridge=0.25)
        for offset in (OFFSET, OFFSET, OFFSET + 0x80)
    )
    # A file runs no command, so this is as far as the driver gets.
    for model in (first, neighbor):
        with pytest.raises(package.CoreError, match="damaged"):
            model.restore(tmp_path / "empty")
    contents = path.read_bytes()
    (ridge,) = struct.unpack_from("I", contents, OFFSET + defines["REGISTER_RIDGE"])
    assert ridge == 1 << defines["RIDGE_FRACTION"] - 2
    assert not any(contents[:OFFSET])

    with pytest.raises(package.TransportError, match="in use"):
        second.restore(tmp_path / "empty")
    first.close()
    with pytest.raises(package.CoreError, match="damaged"):
        second.restore(tmp_path / "empty")


def test_wrong_address_is_refused_without_a_write(
    regressor: Project, classifier: Project, tmp_path: Path
) -> None:
    package, path = regressor.package, tmp_path / "registers"
    write_registers(classifier, path)
    contents = path.read_bytes()
    for transport, error, message in [
        (package.MemoryMap(path, OFFSET), package.CoreError, "another design"),
        (package.MemoryMap(path), package.CoreError, "no core"),
        (package.MemoryMap(path, OFFSET + 0x84), package.TransportError, "cannot map"),
        (package.MemoryMap(path, 2), ValueError, "offset is 2"),
        (package.MemoryMap(tmp_path / "absent"), package.TransportError, "absent"),
    ]:
        with pytest.raises(error, match=message):
            package.Regressor(transport).fit(regressor.X, regressor.y)
    assert path.read_bytes() == contents
