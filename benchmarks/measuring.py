"""What the parts of speed.py share: a row of its table, and ways to time work."""

import re
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

RELEASE = Path(__file__).resolve().parent.parent / "target" / "release"
NUCLET = RELEASE / "nuclet"


class Cost(NamedTuple):
    seconds: float
    #: The peak of a process; for work inside Python, what it adds.
    megabytes: float | None = None


@dataclass(frozen=True)
class Row:
    work: str
    case: str
    #: Rust, command or Python.
    through: str
    ours: Cost
    peer: str = ""
    peer_seconds: float | None = None
    #: The least ratio of the peer's time to ours that is aimed for.
    aim: float | None = None

    @property
    def ratio(self) -> float | None:
        return self.peer_seconds and self.peer_seconds / self.ours.seconds


@dataclass(frozen=True)
class Setting:
    #: Holds `mnist/`, `meter-digits/` and `photos/`.
    data: Path
    #: Keeps the inputs and models between runs.
    work: Path
    threads: int
    only: str

    def wants(self, work: str, case: str) -> bool:
        return re.search(self.only, f"{work}: {case}", re.IGNORECASE) is not None

    def file(self, name: str, write: Callable[[Path], object]) -> Path:
        """A file in the work folder, which is written unless an earlier run left it."""
        path = self.work / re.sub(r"[^\w.]+", "-", name)
        if not path.exists():
            write(path)
        return path


def least_seconds(work: Callable[[], object], runs: int = 2, within: float = 0.1) -> float:
    """The fastest of `runs` runs, and of as many more as fit `within` that time."""
    times: list[float] = []
    while len(times) < runs or sum(times) < within:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def in_python(work: Callable[[], object], runs: int = 2) -> Cost:
    def kilobytes(field: str) -> int:
        return int(Path("/proc/self/status").read_text().split(field)[1].split()[0])

    # This resets the peak to what is resident.
    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS:")
    return Cost(least_seconds(work, runs), max(0, kilobytes("VmHWM:") - before) / 1000)


def run(*arguments: object, keep_output: bool = True) -> tuple[str, float]:
    """A program's output and its peak megabytes. GNU time measures it, as a child of ours would start at our peak."""
    output = subprocess.PIPE if keep_output else subprocess.DEVNULL
    done = subprocess.run(
        ["time", "--format=%M", *map(str, arguments)], stdout=output, stderr=subprocess.PIPE, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout, int(done.stderr.split()[-1]) / 1000


def process(*arguments: object, runs: int = 2) -> Cost:
    """The cost of a whole process."""
    peaks: list[float] = []
    return Cost(least_seconds(lambda: peaks.append(run(*arguments, keep_output=False)[1]), runs), max(peaks))
