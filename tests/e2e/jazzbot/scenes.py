"""Jazzbot meets another player: scenes.py SCENE. The server's console stages each scene and judges it."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[3] / "agents/jazzbot"))

from harness.bot import Bot, playing
from harness.judge import STARTING_WEAPONS, Judge, game_settings, spawn_points, spawning_at
from harness.server import Place, Server, place, running

SPEED = 3
# The map is one flat hall, with a base at its west end and another at its east end.
MAP = "eggandbacon"
IN_THE_HALL = (-600.0, -400.0, 89.0)
# It is not on the map, so Jazzbot has it only when the scene gives it.
ITEM, ITEM_BIT = "fireball", 1 << 15
MOVETYPE_NONE = 0


@dataclass
class Stage:
    server: Server
    bot: Bot
    judge: Judge
    stack: ExitStack

    def put(self, player: Bot, where: Place, east: float = 0) -> None:
        self.server.set(player.entity, "velocity", "0 0 0")
        self.server.set(player.entity, "origin", f"{where[0] + east} {where[1]} {where[2]}")

    def enter_ada(self, where: Place, east: float = 0) -> Bot:
        script = Path(__file__).with_name("ada.jz")
        ada = self.stack.enter_context(playing(self.server, [], program=script, name="Ada"))
        self.put(ada, where, east)
        return ada

    def within(self, game_seconds: float, what: str, condition: Callable[[], bool]) -> None:
        self.judge.look()
        end = self.judge.seconds + game_seconds
        while not condition():
            assert self.bot.is_running() and self.judge.seconds < end, f"never {what}: {self.bot.said}"
            time.sleep(0.02)
            self.judge.look()

    def pass_time(self, game_seconds: float) -> None:
        end = self.server.time() + game_seconds
        self.within(2 * game_seconds + 60, "did time pass", lambda: self.server.time() >= end)

    def hand_over_the_item(self) -> None:
        self.put(self.bot, IN_THE_HALL)
        self.server.set(self.bot.entity, "weapons", STARTING_WEAPONS | ITEM_BIT)
        self.within(10, "took the item", lambda: self.judge.taken_at is not None)
        self.within(10, "set out for home", lambda: f"deliver({ITEM})" in self.tasks())

    def see_it_home(self) -> None:
        self.within(150, "came home", lambda: self.judge.delivered_at is not None)

    def tasks(self) -> list[str]:
        return [line.partition(" task ")[2] for line in self.bot.said if " task " in line]


@contextmanager
def staged() -> Iterator[Stage]:
    """Jazzbot has just set out from the west base."""
    with running(MAP, **game_settings(None, SPEED)) as server, ExitStack() as stack:
        entities = server.entities()
        with spawning_at(server, min(spawn_points(server), key=lambda it: place(entities[it]["origin"]))):
            bot = stack.enter_context(playing(server, [f"-DITEM={ITEM}"]))
        stage = Stage(server, bot, Judge(server, bot.entity, ITEM_BIT), stack)
        stage.within(30, "set out", lambda: abs(stage.judge.path[-1][0] - stage.judge.base[0]) > 100)
        yield stage
    assert not bot.errors, bot.errors


def greets() -> None:
    """It says hello by name, and only once."""
    with staged() as stage:

        def greetings() -> int:
            return len(re.findall(r"Jazzbot.*Hello, Ada", stage.server.log.read_text(errors="replace")))

        stage.enter_ada(IN_THE_HALL)
        for _ in range(4):
            stage.put(stage.bot, IN_THE_HALL, east=200)
            stage.pass_time(3)
        assert greetings() == 1, greetings()


def flees() -> None:
    """Shot from the side where its home is, it runs the other way; left alone, it takes the item home."""
    with staged() as stage:
        server, bot, path = stage.server, stage.bot, stage.judge.path
        ada = stage.enter_ada(IN_THE_HALL, east=-300)
        stage.hand_over_the_item()
        server.set(bot.entity, "health", 1000)
        # Up to 100, armor is lost only to damage.
        server.set(bot.entity, "armorvalue", 90)
        ada.tell("fire")

        def is_shot() -> bool:
            stage.put(bot, IN_THE_HALL)
            return float(server.get(bot.entity, "armorvalue")[0]) < 90

        stage.within(30, "was shot", is_shot)
        ada.finish()
        stage.within(4, "ran away", lambda: path[-1][0] > IN_THE_HALL[0] + 600)
        stage.see_it_home()
        tasks = [task for task in stage.tasks() if task != "communicate"]
        flight = tasks.index("safety")
        assert tasks[flight - 1] == tasks[flight + 1] == f"deliver({ITEM})", tasks


def gets_free() -> None:
    """Ada becomes a fence across the whole hall, too high to step over, and sonar does not see players."""
    with staged() as stage:
        ada = stage.enter_ada((-900, 0, IN_THE_HALL[2]))
        stage.server.set(ada.entity, "movetype", MOVETYPE_NONE)
        stage.server.set(ada.entity, "mins", "-16 -1000 -24")
        stage.server.set(ada.entity, "maxs", "16 1000 30")
        stage.hand_over_the_item()
        stage.see_it_home()
        assert place(stage.server.get(ada.entity, "absmax")[0])[1] > 900, "the fence is gone"
        assert any(line.endswith("stuck") for line in stage.bot.said), stage.bot.said


if __name__ == "__main__":
    {scene.__name__: scene for scene in (greets, flees, gets_free)}[sys.argv[1]]()
