"""The competition's problems, and the three planners that take them on."""

import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import HERE, Command

ROOT = HERE.parents[1]
TOOLS = ROOT / "target/tools/planners"
PROBLEMS = ROOT / os.environ.get("JAZZYK_DATA", "../shared/data") / "pddl"


@dataclass
class Attempt:
    seconds: float
    """Of the processor, with all child processes."""
    output: str | None
    """`None` unless it succeeded in time."""


def problems() -> list[Path]:
    """Each has `domain.pddl` beside it."""
    found = sorted(path.resolve() for path in PROBLEMS.glob("*/*.pddl") if path.name != "domain.pddl")
    if not found:
        raise SystemExit(f"there are no problems in {PROBLEMS}: name the test sets' folder with DATA=…")
    return found


def attempt(command: Command, problem: Path, limit: int) -> Attempt:
    """Runs in a folder of its own, on a copy of the problem, since the peers write files there."""

    def confine() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "problem.pddl").write_bytes(problem.read_bytes())
        with subprocess.Popen(
            [*command, problem.with_name("domain.pddl"), "problem.pddl"],
            cwd=folder,
            env={**os.environ, "PYTHONPATH": str(TOOLS), "PYTHONHASHSEED": "0"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=confine,  # noqa: PLW1509 (there is one thread)
        ) as process:
            assert process.stdout is not None
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
    seconds = usage.ru_utime + usage.ru_stime
    return Attempt(seconds, output if process.returncode == 0 and seconds <= limit else None)


def ours(binary: Path, *flags: str) -> Command:
    return [binary.resolve(), "plan", *flags]


PYPERPLAN: Command = [sys.executable, "-m", "pyperplan", "--search", "gbf", "--heuristic", "hff"]
LAMA: Command = [
    sys.executable,
    TOOLS / "up_fast_downward/downward/fast-downward.py",
    "--alias",
    "lama-first",
]
