"""Runs the agent in a world of its own."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from .report import Report

HERE = Path(__file__).resolve().parent.parent


def find_jazzyk() -> str:
    if given := os.environ.get("JAZZYK"):
        return shutil.which(given) or sys.exit(f"$JAZZYK is {given}, which is not a program")
    found = shutil.which(HERE.parent.parent / "target/release/jazzyk") or shutil.which("jazzyk")
    return str(found or sys.exit("cannot find jazzyk: run `make build`, or name it in $JAZZYK"))


def run(
    seed: int, world_flags: list[str], arguments: list[str], hear: Callable[[str], None]
) -> tuple[int, Report]:
    """Hands each line of the agent's output to `hear`. Gives the agent's status and the judge's report."""
    jazzyk = find_jazzyk()
    command = [str(HERE / "world"), f"--seed={seed}", "--port=0", "--once", "--json"]
    # In a session of its own the world misses Ctrl-C, and so outlasts the agent.
    with subprocess.Popen(
        command + world_flags, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as world:
        assert world.stdout
        try:
            greeting = world.stdout.readline().split() or sys.exit(2)
            program = [str(HERE / "urbibot.jz"), "--set", f"body.address={greeting[-1]}", "--seed", str(seed)]
            # The world sets the pace, through `wait`.
            pace = [] if any(argument.startswith("--rate") for argument in arguments) else ["--rate", "max"]
            with subprocess.Popen(
                [jazzyk, *program, *pace, *arguments], stdout=subprocess.PIPE, text=True
            ) as agent:
                for line in agent.stdout or []:
                    hear(line)
        finally:
            world.terminate()
            verdict = world.stdout.read()
    return agent.returncode, Report.from_json(verdict or sys.exit("the world ended without a verdict"))
