"""Teams: a token ring beside python-agentspeak, many agents' start, and more threads."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

from measure import HERE, REPEATS, Command, Workload, duration, time_side_by_side
from workloads import Jazzyk

RING = 500
LAP = 10


@dataclass
class Cost:
    wall: float
    processor: float
    megabytes: float


def crowd(jazzyk: Jazzyk, agents: int, work: int, *flags: str) -> Cost:
    """The best of several runs of agents that each take `work` steps, which are whole laps."""
    file = jazzyk.scratch / "crowd.toml"
    (jazzyk.scratch / "crowd.jz").write_text((HERE / "crowd.jz").read_text())
    file.write_text(f'[[agent]]\nname = "one"\nprogram = "crowd.jz"\ncount = {agents}\n')
    costs = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        command = [*jazzyk.command(file, WORK=work), *flags]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        # Two zones of each lap are dangerous, and the first is not one of them.
        if process.returncode != 0 or output != f"RESULT {work - work // LAP * 2}\n" * agents:
            raise SystemExit(f"{command} went wrong")
        wall = time.perf_counter() - began
        costs.append(Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6))
    return min(costs, key=lambda cost: cost.wall)


def ring(jazzyk: Jazzyk) -> None:
    def ours(hops: int) -> Command:
        return jazzyk.command(HERE.parents[1] / "agents/ring/team.toml", NODES=RING, HOPS=hops)

    def theirs(hops: int) -> Command:
        return [sys.executable, HERE / "peer_agentspeak.py", str(RING), str(hops)]

    own, peer = time_side_by_side(
        Workload(ours, lambda hops: hops % RING, "the token stops at node({})"),
        Workload(theirs, lambda hops: hops % RING),
    )
    print(
        f"a ring of {RING}, hops a second: {1 / own.step:,.0f}; python-agentspeak {1 / peer.step:,.0f};"
        f" {peer.step / own.step:.0f}×"
    )


def teams(jazzyk: Jazzyk) -> None:
    ring(jazzyk)
    start = crowd(jazzyk, 10_000, 1)
    print(f"10,000 agents start, take a step and end: {duration(start.wall)}, {start.megabytes:.0f} MB")
    few, many = (crowd(jazzyk, agents, 2 * LAP) for agents in (1000, 10_000))
    print(
        f"{2 * LAP} steps each: 1,000 agents {duration(few.processor)}, 10,000 {duration(many.processor)},"
        f" {many.processor / few.processor:.1f}×"
    )
    for flags in ((), ("--lockstep",)):
        one, two = (crowd(jazzyk, 200, 100 * LAP, f"--threads={threads}", *flags) for threads in (1, 2))
        print(
            f"200 busy agents{' in lockstep' * len(flags)}: one thread {duration(one.wall)},"
            f" two {duration(two.wall)}, {one.wall / two.wall:.2f}×"
        )
