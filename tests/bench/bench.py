"""Jazzyk beside its peers, as a Markdown table: bench.py JAZZYK [SECTION]..."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bodies import bodies
from colonies import colonies
from game import game
from hierarchies import hierarchies
from loading import RULES, seconds_to_check
from market import market
from measure import HERE, REPEATS, Timing, duration, kibibytes, run, seconds_so_far, time_side_by_side
from planning import planning, town
from programs import programs
from recording import recording
from studio import studio
from teams import teams
from verifying import verifying
from workloads import Jazzyk, churn, churn_clingo, reactive, reactive_clips

AS_LIBRARIES = ("--module", "asp=libjzasp.so", "--module", "rhai=libjzrhai.so")
HEADING = (
    "| workload | Jazzyk, a step | peer, a step | times as fast | with `--module` | start: Jazzyk, peer |\n"
    "|---|---|---|---|---|---|"
)


def row(name: str, ours: Timing, loaded: Timing, peer_name: str, peer: Timing) -> None:
    print(
        f"| {name} | {duration(ours.step)} | {peer_name} {duration(peer.step)} | {peer.step / ours.step:.1f}"
        f" | {loaded.step / ours.step:.2f}× the time | {duration(ours.start)}, {duration(peer.start)} |"
    )


def rules(jazzyk: Jazzyk) -> None:
    print(HEADING)
    for count in (20, 1000):
        ours, loaded, peer = time_side_by_side(
            reactive(jazzyk, count),
            reactive(replace(jazzyk, flags=AS_LIBRARIES), count),
            reactive_clips(jazzyk.scratch, count),
        )
        row(f"`reactive`, {count:,} rules", ours, loaded, "CLIPS", peer)


def beliefs(jazzyk: Jazzyk) -> None:
    print(HEADING)
    for zones, with_choice in ((10, False), (1000, False), (10_000, False), (1000, True)):
        ways = ("multishot", "fresh") if with_choice else ("multishot",)
        ours, loaded, *peers = time_side_by_side(
            churn(jazzyk, zones, with_choice),
            churn(replace(jazzyk, flags=AS_LIBRARIES), zones, with_choice),
            *(churn_clingo(way, zones, with_choice) for way in ways),
        )
        way, peer = min(zip(ways, peers, strict=True), key=lambda pair: pair[1].step)
        row(f"`churn`{' with a choice' * with_choice}, {zones:,} zones", ours, loaded, f"clingo {way}", peer)


def courier(jazzyk: Jazzyk) -> None:
    plain = [f"--set={module}.engine=clingo" for module in ("beliefs", "goals")]
    plain += [f"--set={module}.engine=rhai" for module in ("body", "map", "screen")]
    command = jazzyk.command(HERE.parents[1] / "agents/courier/courier.jz")
    seconds, ticks = [0.0, 0.0], 0
    for seed in range(10):
        runs = [[run([*command, f"--seed={seed}", *flags]) for _ in range(REPEATS)] for flags in (plain, [])]
        outputs = {output for turns in runs for _, output in turns}
        if len(outputs) != 1:
            raise SystemExit(f"the courier's runs differ for seed {seed}")
        ticks += int(outputs.pop().splitlines()[-1].split()[1].rstrip(":"))
        seconds = [total + min(turns)[0] for total, turns in zip(seconds, runs, strict=True)]
    before, after = (total / ticks for total in seconds)
    print(f"courier, a step: {duration(before)} with the fast paths off, {duration(after)} with them on")


def start(jazzyk: Jazzyk) -> None:
    samples = []
    for _ in range(21):
        began = time.perf_counter()
        command = jazzyk.command(HERE / "hello.jz")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout is not None
            if process.stdout.readline() != "Hello, world!\n":
                raise SystemExit("the hello did not greet")
            wall = time.perf_counter() - began
            sizes = (kibibytes(process.pid, field) * 1024 / 1e6 for field in ("VmHWM", "RssAnon"))
            samples.append((wall, seconds_so_far(process.pid), *sizes))
            process.communicate("\n")
    wall, processor, peak, own = (sorted(column)[len(samples) // 2] for column in zip(*samples, strict=True))
    print(f"hello: {duration(wall)} to its greeting, {duration(processor)} of processor time")
    print(f"hello: {peak:.1f} MB resident at the peak, {own:.1f} MB of it not shared with other processes")


def long_run(jazzyk: Jazzyk) -> None:
    lap, laps = 1_000_000, 10
    # A few steps more, so that the process is still there when its last lap is read.
    command = [*jazzyk.command(HERE / "novelty.jz", LAP=lap), f"--steps={lap * laps + lap // 10}"]
    clock, times, memory = 0.0, [], []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        for number in range(1, laps + 1):
            if process.stdout.readline() != f"{number * lap}\n":
                raise SystemExit("the long run lost a term")
            before, clock = clock, seconds_so_far(process.pid)
            times.append(duration((clock - before) / lap))
            memory.append(f"{kibibytes(process.pid, 'VmRSS') * 1024 / 1e6:.1f}")
    print(f"ever new terms, by the million steps: a step {', '.join(times)}; MB {', '.join(memory)}")


def loading(jazzyk: Jazzyk) -> None:
    for name, rule in RULES.items():
        small, large = (seconds_to_check(jazzyk, rule, count) for count in (10_000, 100_000))
        print(
            f"check, {name}: 10,000 rules {duration(small)}, 100,000 {duration(large)}, {large / small:.1f}×"
        )


SECTIONS: dict[str, Callable[[Jazzyk], None]] = {
    section.__name__: section
    for section in (
        rules,
        beliefs,
        courier,
        start,
        long_run,
        loading,
        programs,
        bodies,
        recording,
        verifying,
        planning,
        town,
        studio,
        colonies,
        teams,
        hierarchies,
        game,
        market,
    )
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(SECTIONS):
        raise SystemExit(f"{__doc__}\nThe sections are {', '.join(SECTIONS)}.")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or SECTIONS:
            SECTIONS[name](Jazzyk(Path(sys.argv[1]), Path(scratch)))
            print(flush=True)
