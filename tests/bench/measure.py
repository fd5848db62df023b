"""Processor time of whole processes, with their results checked."""

import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPEATS = 3
# A run is made longer until its steps take this much processor time, and as long as its start.
ENOUGH_SECONDS = 0.5

Command = list[str | Path]


def run(command: Command) -> tuple[float, str]:
    """The processor seconds that a command takes, on all its threads, and its output."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert process.stdout is not None
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"{command} ended with status {process.returncode}:\n{output}")
    return usage.ru_utime + usage.ru_stime, output


@dataclass
class Workload:
    """A command that takes a number of steps and prints its result in a line."""

    command: Callable[[int], Command]
    result: Callable[[int], int]
    line: str = "RESULT {}"

    def seconds(self, steps: int) -> float:
        seconds, output = run(self.command(steps))
        if self.line.format(self.result(steps)) not in output.splitlines():
            raise SystemExit(f"{self.command(steps)} should give {self.result(steps)}:\n{output}")
        return seconds


@dataclass
class Timing:
    start: float
    step: float


def time_side_by_side(*workloads: Workload) -> list[Timing]:
    """The best of several turns each, taken in rotation so that a busy spell hits all alike."""
    lengths = [long_enough(workload) for workload in workloads]
    turns = [
        [
            (workload.seconds(1), workload.seconds(steps))
            for workload, steps in zip(workloads, lengths, strict=True)
        ]
        for _ in range(REPEATS)
    ]
    timings = []
    for index, steps in enumerate(lengths):
        start, whole = (min(turn[index][part] for turn in turns) for part in (0, 1))
        timings.append(Timing(start, (whole - start) / (steps - 1)))
    return timings


def long_enough(workload: Workload) -> int:
    start, steps = workload.seconds(1), 5
    wanted = max(ENOUGH_SECONDS, start)
    while (spent := workload.seconds(steps) - start) < wanted:
        steps = int(steps * min(10, 1.3 * wanted / max(spent, 1e-6)))
    return steps


def duration(seconds: float) -> str:
    unit, scale = next(
        (pair for pair in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= pair[1]), ("ns", 1e-9)
    )
    return f"{float(f'{seconds / scale:.3g}'):g} {unit}"


def kibibytes(process: int, field: str) -> int:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def seconds_so_far(process: int) -> float:
    nanoseconds = 0
    for thread in Path(f"/proc/{process}/task").iterdir():
        # A thread may end meanwhile.
        with suppress(FileNotFoundError, ProcessLookupError):
            nanoseconds += int((thread / "schedstat").read_text().split()[0])
    return nanoseconds / 1e9
