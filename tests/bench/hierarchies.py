"""HLBL on the engine beside its own export, and the space game by the clock."""

import subprocess

from measure import HERE, Workload, duration, run, time_side_by_side
from workloads import Jazzyk

# A behaviour works until `ticks` reaches PERIOD, and hands over to the next in the ring.
LIBRARY = """
    declare module m as rhai
    notify m on initialize [{ let ticks = 0; let starts = 0; }]
    notify m on finalize [{ print(`RESULT ${starts}`) }]
    define(`is_broken', `query m [{ ticks < 0 }]') define(`is_done', `query m [{ ticks == PERIOD }]')
    define(`begin', `update m [{ ticks = 0; starts += 1 }]') define(`work', `update m [{ ticks += 1 }]')
"""
MAIN = """
    #include <cstdio>
    #include <cstdlib>
    namespace hlbl { bool operate(); }
    long period, ticks, starts;
    bool is_broken() { return ticks < 0; }
    bool is_done() { return ticks == period; }
    void begin() { ticks = 0; ++starts; }
    void work() { ++ticks; }
    int main(int, char** arguments) {
        period = std::atol(arguments[1]);
        for (long steps = std::atol(arguments[2]); steps > 0; --steps) hlbl::operate();
        std::printf("RESULT %ld\\n", starts);
    }
"""
ASTEROIDS = 20


def ring(jazzyk: Jazzyk, count: int) -> None:
    hierarchy, library, program = (jazzyk.scratch / name for name in ("ring.hlbl", "ring.jz", "ring"))
    fields = "initialize begin action work endswhen is_done"
    hierarchy.write_text(
        "behavior Top endswhen is_broken children S0 end\n"
        + "".join(f"behavior S{n} {fields} following S{(n + 1) % count} end\n" for n in range(count))
    )
    library.write_text(LIBRARY)
    export, main = jazzyk.scratch / "ring.cpp", jazzyk.scratch / "main.cpp"
    export.write_text(run([jazzyk.binary, "export", hierarchy, "--cpp=explicit"])[1])
    main.write_text(MAIN)
    subprocess.run(["g++", "-O2", "-o", program, export, main], check=True)

    def row(period: int, words: str) -> None:
        def starts(steps: int) -> int:
            return (steps - 1) // period + 1

        command = [*jazzyk.command(hierarchy, PERIOD=period), "--library", library]
        ours, exported = time_side_by_side(
            Workload(lambda steps: [*command, f"--steps={steps}"], starts),
            Workload(lambda steps: [program, str(period), str(steps)], starts),
        )
        print(f"| {count:,} | {words} | {duration(ours.step)} | {duration(exported.step)} |")

    row(100, "every 100 steps")
    row(1, "every step")


def score(jazzyk: Jazzyk, ship: str) -> str:
    folder = HERE.parents[1] / "agents/space"
    game = f"-DGAME=--asteroids {ASTEROIDS} --speed 2"
    return run([jazzyk.binary, folder / ship, "--library", folder / "ship.jz", game])[1].split()[-3]


def hierarchies(jazzyk: Jazzyk) -> None:
    print("| behaviours | a change of behaviour | Jazzyk, a step | exported, a step |\n|---|---|---|---|")
    for count in (10, 1000):
        ring(jazzyk, count)
    moving, still = score(jazzyk, "space.hlbl"), score(jazzyk, "still.hlbl")
    print(f"\nspace at twice its speed: {moving} of {ASTEROIDS} asteroids destroyed; a still ship, {still}")
