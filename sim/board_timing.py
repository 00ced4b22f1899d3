"""Fails if a path through an iCE40 multiplier misses the clock. nextpnr times no such path.

Usage: check_timing.py ROUTED.sdf ROUTED.json CLOCK_MHZ
"""

import json
import math
import re
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

# IceStorm's delay of an unregistered 16 x 16 product.
MULTIPLIER_NS = 9.05
CLOCK_PORTS = {"CLK", "RCLK", "WCLK", "CLOCK"}

Pin = tuple[str, str]


def parse_delay(triple: str) -> float:
    """Returns the maximum of an SDF triple in picoseconds, as nanoseconds."""
    return float(triple.split(":")[-1]) / 1e3


def parse_pin(path: str) -> Pin:
    cell, _, port = path.rpartition("/")
    return cell, port


def compute_period(sdf: str, parameters: dict[str, dict[str, str]]) -> float:
    """Returns the longest path between registers, in nanoseconds. `parameters` are those of each cell."""
    incoming: dict[Pin, list[tuple[Pin, float]]] = defaultdict(list)
    endpoints: list[tuple[Pin, float]] = []
    cell, is_multiplier = "", False

    def is_selected(name: str) -> bool:
        return parameters[cell].get(name, "").lstrip("0") == "1"

    for line in sdf.replace("\\", "").splitlines():
        operands = (cell, "operands")
        match re.findall(r'[^ ()"]+', line):
            case ["CELLTYPE", cell_type]:
                is_multiplier = cell_type == "ICESTORM_DSP"
            case ["INSTANCE", name]:
                cell = name
            case ["INTERCONNECT", source, sink, delay, *_]:
                incoming[parse_pin(sink)].append(
                    (parse_pin(source), parse_delay(delay))
                )
            case ["IOPATH", source, sink, delay, *_]:
                incoming[cell, sink].append(((cell, source), parse_delay(delay)))
                if (
                    is_multiplier
                    and is_selected("TOPOUTPUT_SELECT")
                    and is_selected("BOTOUTPUT_SELECT")
                ):
                    endpoints.append((operands, MULTIPLIER_NS))
                elif is_multiplier:
                    incoming[cell, sink].append((operands, MULTIPLIER_NS))
            case ["SETUPHOLD", "posedge", port, _, clock, setup, *_]:
                endpoints.append(((cell, port), parse_delay(setup)))
                if is_multiplier:
                    is_registered = is_selected(port.split("_")[0] + "_REG")
                    incoming[operands].append(
                        ((cell, clock if is_registered else port), 0.0)
                    )

    @cache
    def compute_arrival(pin: Pin) -> float:
        if pin[1] in CLOCK_PORTS:
            return 0.0
        return max(
            (compute_arrival(source) + delay for source, delay in incoming[pin]),
            default=-math.inf,
        )

    return max(
        (compute_arrival(pin) + setup for pin, setup in endpoints), default=-math.inf
    )


def main() -> int:
    sdf_path, netlist_path, clock_mhz = sys.argv[1:]
    (module,) = json.loads(Path(netlist_path).read_text())["modules"].values()
    parameters = {name: cell["parameters"] for name, cell in module["cells"].items()}
    sys.setrecursionlimit(10_000)
    period_ns = compute_period(Path(sdf_path).read_text(), parameters)
    if period_ns <= 0:
        sys.exit(f"error: {sdf_path} has no path between registers")
    is_met = 1e3 / period_ns >= float(clock_mhz)
    status = "PASS" if is_met else "FAIL"
    print(
        f"Max frequency with the multipliers: {1e3 / period_ns:.2f} MHz ({status} at {clock_mhz} MHz)"
    )
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
