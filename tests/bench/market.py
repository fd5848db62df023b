"""The market with 1,000 shoppers, in ticks of a thirtieth of a second."""

import shutil
import time

from measure import HERE, REPEATS, duration, run
from workloads import Jazzyk

SHOPPERS, RATE, WORLD_SECONDS = 1000, 30, 60


def market(jazzyk: Jazzyk) -> None:
    folder = shutil.copytree(HERE.parents[1] / "agents/market", jazzyk.scratch / "market")
    scenario, ticks = folder / "market.scenario", RATE * WORLD_SECONDS
    text = scenario.read_text().replace("count = 40", f"count = {SHOPPERS}")
    scenario.write_text(f"tick = {1 / RATE}\n{text}")
    command = [*jazzyk.command(scenario), f"--steps={ticks}", "--set=body.echo=false", "--set=body.summary=-"]

    def turn(threads: int) -> tuple[float, float]:
        began = time.perf_counter()
        processor, summary = run([*command, f"--threads={threads}"])
        wall = time.perf_counter() - began
        measures = dict(row.rsplit(",", 1) for row in summary.splitlines())
        if int(measures["shopper,agents"]) != SHOPPERS or int(measures["shopper,taken"]) < SHOPPERS // 2:
            raise SystemExit(f"the shoppers did not shop:\n{summary}")
        return wall, processor

    for threads in (1, 2):
        wall, processor = min(turn(threads) for _ in range(REPEATS))
        print(
            f"market, {SHOPPERS:,} shoppers, --threads {threads}: {ticks / wall:.0f} ticks a second,"
            f" {WORLD_SECONDS / wall:.1f}× the {RATE} of real time;"
            f" {duration(processor / ticks)} of processor time a tick, with the start"
        )
