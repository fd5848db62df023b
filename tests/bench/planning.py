"""`jazzyk plan` beside pyperplan and Fast Downward, and layered planning beside flat."""

import re

from measure import REPEATS, Command, duration, run
from planners import LAMA, PYPERPLAN, ROOT, attempt, ours, problems
from workloads import Jazzyk

# pyperplan reads neither costs nor conditional effects.
BEYOND_PYPERPLAN = re.compile(r"total-cost|\(when\b", re.IGNORECASE)


def number(pattern: str, output: str | None) -> int:
    found = re.search(pattern, output or "")
    if found is None:
        raise SystemExit(f"no `{pattern}` in:\n{output}")
    return int(found[1])


def race(name: str, own: Command, peer: Command, peers_length: str, limit: int) -> None:
    """Times are of the problems that both solve."""
    chosen = [
        problem
        for problem in problems()
        if peer != PYPERPLAN or not BEYOND_PYPERPLAN.search(problem.with_name("domain.pddl").read_text())
    ]
    pairs = [(attempt(own, problem, limit), attempt(peer, problem, limit)) for problem in chosen]
    both = [(a, b) for a, b in pairs if a.output is not None and b.output is not None]
    solved = [sum(pair[side].output is not None for pair in pairs) for side in (0, 1)]
    seconds = [sum(pair[side].seconds for pair in both) for side in (0, 1)]
    steps = [
        sum(number(pattern, pair[side].output) for pair in both)
        for side, pattern in enumerate((r"steps: (\d+)", peers_length))
    ]
    print(
        f"| {name} | {len(chosen)}, {limit} s each | {solved[0]}, {solved[1]}"
        f" | {duration(seconds[0])}, {duration(seconds[1])} | {seconds[1] / seconds[0]:.1f}"
        f" | {steps[0]:,}, {steps[1]:,} |",
        flush=True,
    )


def planning(jazzyk: Jazzyk) -> None:
    print("| peer | problems | solved: Jazzyk, peer | total time | times as fast | steps in the plans |")
    print("|---|---|---|---|---|---|")
    greedy = ours(jazzyk.binary, "--statistics", "--search=greedy")
    race("pyperplan, both greedy on FF", greedy, PYPERPLAN, r"Plan length: (\d+)", 4)
    race("`lama-first`", ours(jazzyk.binary, "--statistics"), LAMA, r"Plan length: (\d+)", 10)


def effort(output: str) -> list[int]:
    """The searches, ground actions and states of all the avatar's layers."""
    layers = re.findall(r"(\d+) searches, (\d+) ground actions, (\d+) states", output)
    return [sum(map(int, column)) for column in zip(*layers, strict=True)]


def town(jazzyk: Jazzyk) -> None:
    print("| errands | planning | first action: time, states | whole run: time, searches, states | actions |")
    print("|---|---|---|---|---|")
    for files in (1, 10, 30):
        command = jazzyk.command(ROOT / "agents/avatar/avatar.jz", BUILDINGS=200, FILES=files, CALM=1)
        for name, flags in (("three layers", []), ("flat", ["-DFLAT"])):
            (early, start), (late, whole) = (
                min(run([*command, *flags, *more]) for _ in range(REPEATS)) for more in (["-DONE_ACTION"], [])
            )
            searches, _, states = effort(whole)
            print(
                f"| {files} | {name} | {duration(early)}, {effort(start)[2]:,}"
                f" | {duration(late)}, {searches:,}, {states:,} | {whole.count('person does'):,} |",
                flush=True,
            )
