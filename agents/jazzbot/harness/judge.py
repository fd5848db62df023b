"""Follows a run through the server's console, and takes nothing on the bot's word."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from .server import Place, Server, place

# How near its first spawn point a player is at home: about two of its heights.
HOME_RANGE = 96
# The laser and the shotgun, as bits of a player's `weapons`.
STARTING_WEAPONS = 3
SPAWN_POINT = "info_player_deathmatch"


def weapons_on_map(server: Server) -> dict[str, int]:
    """The name and bit of each weapon that lies on the map, and that a new player lacks."""
    entities = [fields for fields in server.entities().values() if "weapons" in fields]
    names = {int(it["weapons"]): it["netname"] for it in entities if it.get("classname") == "weapon_info"}
    lying = {int(it["weapons"]) for it in entities if it.get("touch") == "Item_Touch()"}
    return {names[bit]: bit for bit in sorted(lying) if not bit & STARTING_WEAPONS}


def spawn_points(server: Server) -> list[int]:
    return [number for number, it in server.entities().items() if it.get("classname") == SPAWN_POINT]


@contextmanager
def spawning_at(server: Server, chosen: int | None) -> Iterator[None]:
    """Hides every other spawn point from the game for a while. With None, the game chooses."""
    hidden = [] if chosen is None else [number for number in spawn_points(server) if number != chosen]
    for number in hidden:
        server.set(number, "classname", "hidden")
    yield
    for number in hidden:
        server.set(number, "classname", SPAWN_POINT)


def game_settings(item: str | None, speed: float) -> dict[str, object]:
    is_for_flags = item == "flag"
    # A faster game keeps its 60 frames to the game second.
    return {
        "g_ctf": int(is_for_flags),
        "g_dm": int(not is_for_flags),
        "slowmo": speed,
        "sys_ticrate": 1 / 60 / speed,
    }


@dataclass
class Judge:
    server: Server
    entity: int
    # The bit of the weapon to bring home, or None for a flag.
    weapon: int | None = None
    path: list[Place] = field(default_factory=list)
    seconds: float = 0
    deaths: int = 0
    is_alive: bool = True
    taken_at: float | None = None
    delivered_at: float | None = None

    def __post_init__(self) -> None:
        base, joined, scores = self.server.get(self.entity, "spawnorigin", "jointime", "scorekeeper")
        self.base, self.joined, self.scores = place(base), float(joined), int(scores.split()[-1])

    def look(self) -> None:
        origin, health, weapons, flag = self.server.get(
            self.entity, "origin", "health", "weapons", "flagcarried"
        )
        self.path.append(place(origin))
        self.seconds = self.server.time() - self.joined
        self.deaths += self.is_alive and float(health) <= 0
        self.is_alive = float(health) > 0
        if self.weapon is None:
            holds = flag.split()[-1] != "0"
            # The game's own count of this player's captures.
            is_done = self.taken_at is not None and float(self.server.get(self.scores, "scores[4]")[0]) > 0
        else:
            holds = self.is_alive and bool(int(weapons) & self.weapon)
            is_done = holds and math.dist(self.path[-1], self.base) <= HOME_RANGE
        if holds and self.taken_at is None:
            self.taken_at = self.seconds
        if is_done and self.delivered_at is None:
            self.delivered_at = self.seconds
