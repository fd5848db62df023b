"""Colonies of spiral ants: what a tick costs, and how that grows with their number."""

import re
import shutil
import time
from pathlib import Path

from measure import HERE, REPEATS, duration, run
from workloads import Jazzyk

EXAMPLE = HERE.parents[1] / "agents/spiral-ant"
TICKS = 300


def colony(folder: Path, ants: int, side: float) -> Path:
    """The example, with so many ants anywhere in an arena that is stretched to this side."""
    text = (EXAMPLE / "config.xml").read_text().replace("<count>4<", f"<count>{ants}<")
    text = re.sub("<random_placement.*/>", "", text)
    text = re.sub(r'(loc[XY])="(.*?)"', lambda found: f'{found[1]}="{float(found[2]) * side}"', text)
    path = folder / f"colony-{ants}-{side:.0f}.xml"
    path.write_text(text.replace("<objects>", f'<arena width="{side}" height="{side}"/><objects>'))
    shutil.copy(EXAMPLE / "SpiralAnt.xml", folder)
    return path


def seconds(jazzyk: Jazzyk, config: Path, ants: int, ticks: int, threads: int) -> tuple[float, float]:
    """Of the processor, and by the wall clock."""
    began = time.perf_counter()
    processor, summary = run([jazzyk.binary, config, "--seed=1", f"--steps={ticks}", f"--threads={threads}"])
    wall = time.perf_counter() - began
    measures = {row.split(",")[1]: float(row.split(",")[2]) for row in summary.splitlines()[1:]}
    full_way = ants * (ticks - 1) * 0.1 * 0.05
    if (measures["agents"], measures["time"]) != (ants, ticks / 10) or measures["travelled"] < full_way / 2:
        raise SystemExit(f"the colony did not run as it should:\n{summary}")
    return processor, wall


def colonies(jazzyk: Jazzyk) -> None:
    print("| ants | arena | threads | a tick, of the processor | times that of 1,000 | ticks a second |")
    print("|---|---|---|---|---|---|")
    sizes = ((1000, 3.0), (10_000, 3.0), (10_000, 3.0 * 10**0.5))
    configs = [(colony(jazzyk.scratch, ants, side), ants) for ants, side in sizes]
    for threads in (1, 2):
        turns = [
            [[seconds(jazzyk, *config, ticks, threads) for ticks in (1, TICKS + 1)] for config in configs]
            for _ in range(REPEATS)
        ]
        smallest = 0.0
        for index, (ants, side) in enumerate(sizes):
            start, whole = (
                [min(turn[index][length][clock] for turn in turns) for clock in (0, 1)] for length in (0, 1)
            )
            processor, wall = ((whole[clock] - start[clock]) / TICKS for clock in (0, 1))
            smallest = smallest or processor
            print(
                f"| {ants:,} | {side:.2g} × {side:.2g} | {threads} | {duration(processor)}"
                f" | {processor / smallest:.1f} | {1 / wall:,.0f} |"
            )
