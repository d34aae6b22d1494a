"""Times commands beside a baseline, since the speed of a machine drifts."""

import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import Command


@dataclass(frozen=True)
class Cost:
    seconds: float
    mib: float


def measure(command: Command, folder: Path, environment: Mapping[str, str] | None = None) -> Cost:
    """Runs a command in a folder, where the file `stdout` gets its output."""
    # GNU time, because the peak that the kernel reports for a child of this process would include this process.
    timed = ["time", "--format=%M", "--output=peak", *command]
    with (folder / "stdout").open("w") as stdout:
        start = time.perf_counter()
        ended = subprocess.run(timed, cwd=folder, env=environment, stdout=stdout, stderr=subprocess.PIPE, check=False)
        seconds = time.perf_counter() - start
    if ended.returncode:
        output = (folder / "stdout").read_bytes()[-2000:] + ended.stderr[-4000:]
        raise RuntimeError(f"{command[0]} ended with status {ended.returncode}:\n{output.decode(errors='replace')}")
    return Cost(seconds, int((folder / "peak").read_text()) / 1024)


@dataclass(frozen=True)
class Comparison:
    ratio: float
    mib: float

    @staticmethod
    def of(pairs: Sequence[tuple[Cost, Cost]]) -> "Comparison":
        """Each pair is a baseline and what is held against it."""
        ratio = statistics.median(cost.seconds / baseline.seconds for baseline, cost in pairs)
        return Comparison(ratio, max(cost.mib for _, cost in pairs))

    def cells(self) -> tuple[str, str]:
        return f"{self.ratio:.{2 if self.ratio < 10 else 0}f}×", f"{self.mib:,.0f} MiB"
