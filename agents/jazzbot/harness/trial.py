"""Counts the runs in which Jazzbot brings an item home in time, as the server sees it."""

import argparse
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from . import command
from .bot import playing
from .judge import Judge, game_settings, spawn_points, spawning_at, weapons_on_map
from .picture import draw
from .server import GameError, running

Card = TypeVar("Card")


def deal(items: list[Card], runs: int) -> list[Card]:
    """Each in turn, in an order drawn anew for each round."""
    rounds = range(-(-runs // len(items)))
    return [item for _ in rounds for item in random.sample(items, len(items))][:runs]


def verdict(judge: Judge, has_won: bool) -> str:
    taken = "never taken" if judge.taken_at is None else f"taken at {judge.taken_at:.0f} s"
    home = f", home at {judge.delivered_at:.0f} s" if has_won else ", FAILED"
    deaths = f", deaths: {judge.deaths}" if judge.deaths else ""
    return f"from ({', '.join(f'{number:.0f}' for number in judge.base)}): {taken}{home}{deaths}"


class Trial:
    def __init__(self, options: argparse.Namespace, for_jazzyk: list[str]) -> None:
        self.options, self.for_jazzyk = options, for_jazzyk
        self.is_over = threading.Event()
        with running(options.map, **game_settings(options.item, 1)) as server:
            self.weapons = weapons_on_map(server)
            # With flags, the game deals out teams, and each team has spawn points of its own.
            self.starts: list[int | None] = [None] if options.item == "flag" else [*spawn_points(server)]
        if options.item not in (None, "flag", *self.weapons) or not (options.item or self.weapons):
            known = ", ".join([*self.weapons, "flag"])
            raise GameError(f"the items that can be judged on {options.map} are: {known}")

    def run(self, number: int, item: str, start: int | None) -> bool:
        options, limit = self.options, self.options.minutes * 60
        arguments = [f"-DITEM={item}", *(word.replace("{run}", str(number)) for word in self.for_jazzyk)]
        with running(options.map, **game_settings(item, options.speed)) as server, ExitStack() as stack:
            with spawning_at(server, start):
                bot = stack.enter_context(playing(server, arguments))
            judge = Judge(server, bot.entity, self.weapons.get(item))
            while judge.delivered_at is None and judge.seconds < limit and bot.is_running():
                if self.is_over.is_set():
                    return False
                judge.look()
                time.sleep(0.2 / options.speed)
            has_won = judge.delivered_at is not None and judge.delivered_at <= limit
            line = f"run {number}: {item} {verdict(judge, has_won)}"
            if options.keep:
                stem = options.keep / f"{options.map}-{number}"
                stem.with_suffix(".svg").write_text(draw(line, bot.map(), judge.path, item))
                stem.with_suffix(".txt").write_text("".join(f"{said}\n" for said in bot.said))
        print(f"{line}\n{bot.errors}", end="", flush=True)
        return has_won


def main() -> int:
    parser = command.parser("trial", __doc__)
    parser.add_argument("--runs", type=command.count, default=10, help="each on a new server (default: 10)")
    parser.add_argument("--jobs", type=command.count, default=1, help="runs at a time (default: 1)")
    parser.add_argument("--item", help="a weapon, or `flag` (default: each weapon of the map in turn)")
    parser.add_argument("--minutes", type=command.positive, default=5, help="game minutes a run (default: 5)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save each run's picture and log there")
    options, for_jazzyk = command.parse(parser)
    trial = Trial(options, for_jazzyk)
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    items = deal([options.item] if options.item else list(trial.weapons), options.runs)
    with ThreadPoolExecutor(options.jobs) as pool:
        try:
            wins = sum(
                pool.map(trial.run, range(1, options.runs + 1), items, deal(trial.starts, options.runs))
            )
        finally:
            trial.is_over.set()
            pool.shutdown(cancel_futures=True)
    print(f"{wins} of {options.runs}")
    return 0
