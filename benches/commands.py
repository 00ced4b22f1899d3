"""Times whole commands on generated CSV files, beside pandas with numpy.

Usage: commands.py PATH/relm-hw [ROWS ...]

The interpreter needs pandas and numpy. The files take up to 1 GB in TMPDIR.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BASELINE = [sys.executable, str(Path(__file__).with_name("commands_baseline.py"))]
DEFAULT_ROW_COUNTS = [1_000, 100_000, 2_000_000]
# Shorter files are timed this often, and the fastest run counts.
ROUND_COUNT = 3
MAX_REPEATED_ROW_COUNT = 100_000

# Every design option that validation would otherwise select.
DESIGNS = {
    "narrow": "--feature-bits 8 --direct-links false --ridge 1e-3 --tolerance 0.01",
    "wide": "--feature-bits 5 --class-weight none",
}
# Jobs without a peer. They run on the narrow file.
OTHER_JOBS = {
    "anomaly": "train --task anomaly --drop target",
    "window": "train --window 8",
    "spectrum": "train --window 64 --stride 8 --spectrum 8",
    "online": "train --update-interval 65536 --forget-shift 2",
    "explore": "explore --json",
}


@dataclass(order=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float

    def __str__(self) -> str:
        return (
            f"{self.wall_seconds:6.2f} s, {self.cpu_seconds:6.2f} s CPU,"
            f" {self.peak_megabytes:4.0f} MB"
        )


def measure_usage(command: list[str], directory: str) -> Usage:
    """Runs `command` as a process. Its failure ends the benchmark."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=directory, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start
        if status != 0:
            output.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{output.read()}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(wall_seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def measure_file(program: str, shape: str, row_count: int, directory: str) -> None:
    def measure(command: list[str]) -> Usage:
        round_count = ROUND_COUNT if row_count <= MAX_REPEATED_ROW_COUNT else 1
        return min(measure_usage(command, directory) for _ in range(round_count))

    def make_command(arguments: str) -> list[str]:
        return [program, *arguments.split(), "--data", "data.csv"]

    def compare_with_peer(job: str, arguments: str, peer_paths: str) -> Usage:
        usage = measure(make_command(arguments))
        peer = measure([*BASELINE, job, *peer_paths.split()])
        ratio = peer.wall_seconds / usage.wall_seconds
        print(f"  {job:9}{usage}; pandas {peer}; {ratio:.2f} times as fast")
        return usage

    measure_usage([*BASELINE, "generate", "data.csv", shape, str(row_count)], directory)
    megabytes = Path(directory, "data.csv").stat().st_size / 1e6
    print(f"{shape}, {row_count:,} rows, {megabytes:.1f} MB")
    train = f"train {DESIGNS[shape]}"
    measure_usage(make_command(f"{train} --save model.json"), directory)
    given = compare_with_peer("train", train, "data.csv model.npz")
    predict = "predict --model model.json --predictions out.csv"
    compare_with_peer("predict", predict, "data.csv model.npz out.csv")
    defaults = measure(make_command("train"))
    ratio = defaults.wall_seconds / given.wall_seconds
    print(f"  defaults {defaults}; {ratio:.2f} times as long as with the design given")
    if shape == "narrow":
        for job, arguments in OTHER_JOBS.items():
            print(f"  {job:9}{measure_usage(make_command(arguments), directory)}")


def main(program: str, row_counts: list[int]) -> None:
    for row_count in row_counts:
        for shape in DESIGNS:
            with tempfile.TemporaryDirectory() as directory:
                measure_file(os.path.abspath(program), shape, row_count, directory)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], [int(count) for count in sys.argv[2:]] or DEFAULT_ROW_COUNTS)
