"""A call to a module that is a program, beside a bare round trip through pipes to the same interpreter."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable
from functools import partial

from measure import HERE, REPEATS, Command, duration, run
from workloads import Jazzyk

CALLS = 20_000
TEMPLATE = HERE.parents[1] / "jazzyk/cli/templates/python/__NAME__.py"
ECHOES: dict[str, Command] = {
    "python": ["python3", "-c", "import os\nwhile line := os.read(0, 4096): os.write(1, line)"],
    "ruby": ["ruby", "-e", "$stdout.sync = true; while line = gets do print line end"],
}

# Each makes STEPS calls of one kind, with a bound variable, and prints how many counted.
LOOP = "when each query rhai [{ N = one_of(0..STEPS) }]"
COUNTED = "then update rhai [{ hits += 1 }],\nwhen query rhai [{ R = hits }] then print io [{ RESULT $R }]"
AGENTS = {
    ("python", "update"): "notify python on initialize [{ hits = 0 }]\n"
    f"{LOOP} then update python [{{ hits += N >= 0 }}],\n"
    "when query python [{ R = hits }] then print io [{ RESULT $R }]",
    (
        "python",
        "query",
    ): f"{LOOP} and query python [{{ M = N + 1 }}] and query rhai [{{ M == N + 1 }}] {COUNTED}",
    ("ruby", "update"): "notify ruby on initialize [{ hits = 0 }]\n"
    f"{LOOP} then update ruby [{{ hits += 1 if $N >= 0 }}],\n"
    "when query ruby [{ $R = hits }] then print io [{ RESULT $R }]",
    (
        "ruby",
        "query",
    ): f"{LOOP} and query ruby [{{ $M = $N + 1 }}] and query rhai [{{ M == N + 1 }}] {COUNTED}",
    ("tally", "update"): f"{LOOP} then count tally [{{ pear }}],\n"
    "when counted tally [{ pear, R }] then print io [{ RESULT $R }]",
}


def run_agent(jazzyk: Jazzyk, module: str, agent: str, calls: int) -> None:
    program = jazzyk.scratch / "calls.jz"
    program.write_text(f"notify rhai on initialize [{{ let hits = 0; }}]\n{agent},\nexit")
    flags = [f"--module=tally={TEMPLATE}"] if module == "tally" else []
    _, output = run([*jazzyk.command(program, STEPS=calls), *flags])
    if output != f"RESULT {calls}\n":
        raise SystemExit(f"{calls} calls to {module} gave:\n{output}")


def run_echo(command: Command, calls: int) -> None:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin is not None and process.stdout is not None
        there, back, line = process.stdin.fileno(), process.stdout.fileno(), b"x" * 99 + b"\n"
        for _ in range(calls):
            os.write(there, line)
            if os.read(back, 4096) != line:
                raise SystemExit(f"{command} did not echo")


def seconds(work: Callable[[int], None], calls: int) -> float:
    """By the wall clock, since the time between two processes belongs to neither."""
    began = time.perf_counter()
    work(calls)
    return time.perf_counter() - began


def programs(jazzyk: Jazzyk) -> None:
    print("| call | Jazzyk | a bare round trip | start: Jazzyk, the interpreter alone |\n|---|---|---|---|")
    for (module, kind), agent in AGENTS.items():
        if module == "ruby" and not shutil.which("ruby"):
            print(f"| `ruby`, {kind} | Ruby is not installed | | |")
            continue
        echo = ECHOES.get(module, ECHOES["python"])
        works = (partial(run_agent, jazzyk, module, agent), partial(run_echo, echo))
        turns = [[seconds(work, calls) for work in works for calls in (1, 1 + CALLS)] for _ in range(REPEATS)]
        start, whole, peer_start, peer_whole = (min(column) for column in zip(*turns, strict=True))
        name = "the Python template" if module == "tally" else f"`{module}`"
        print(
            f"| {name}, {kind} | {duration((whole - start) / CALLS)}"
            f" | {duration((peer_whole - peer_start) / CALLS)} | {duration(start)}, {duration(peer_start)} |"
        )
