"""A seeded maze of square rooms, and its geometry. Lengths are in centimetres."""

import math
from dataclasses import dataclass
from itertools import groupby, product
from random import Random

Point = tuple[float, float]
Room = tuple[int, int]

# Walls are one tile thick, and a room with one of its walls is PITCH tiles across.
TILE = 5.0
PITCH = 8
# The share of a perfect maze's inner walls that is taken out, so that there are ways round a patrol.
OPENNESS = 0.3


@dataclass(frozen=True)
class Wall:
    centre: Point
    width: float
    height: float


class Maze:
    def __init__(self, rooms_across: int, chance: Random) -> None:
        self.rooms = list(product(range(rooms_across), range(rooms_across)))
        self.doors = _carve(self.rooms, chance)
        self.tiles_across = rooms_across * PITCH + 1
        self.size = self.tiles_across * TILE
        self._rows: set[tuple[int, int]] = set()
        self._columns: set[tuple[int, int]] = set()
        for i, j in product(range(rooms_across + 1), range(rooms_across)):
            along = range(j * PITCH, (j + 1) * PITCH + 1)
            if (i - 1, j) not in self.doors.get((i, j), []):
                self._columns.update((i * PITCH, tile) for tile in along)
            if (j, i - 1) not in self.doors.get((j, i), []):
                self._rows.update((tile, i * PITCH) for tile in along)
        self.solid = self._rows | self._columns

    @staticmethod
    def centre(room: Room) -> Point:
        return ((room[0] + 0.5) * PITCH + 0.5) * TILE, ((room[1] + 0.5) * PITCH + 0.5) * TILE

    def walls(self) -> list[Wall]:
        """As few rectangles as there are straight runs, since Enki's cost grows with their square."""
        walls = []
        for line in range(0, self.tiles_across, PITCH):
            across = (line + 0.5) * TILE
            for middle, length in _runs([(tile, line) in self._rows for tile in range(self.tiles_across)]):
                walls.append(Wall((middle, across), length, TILE))
            for middle, length in _runs([(line, tile) in self._columns for tile in range(self.tiles_across)]):
                walls.append(Wall((across, middle), TILE, length))
        return walls

    def ray(self, start: Point, angle: float, reach: float) -> float:
        """The distance to the first wall, or `reach`."""
        x, y = start[0] / TILE, start[1] / TILE
        i, j = math.floor(x), math.floor(y)
        dx, dy = math.cos(angle) or 1e-12, math.sin(angle) or 1e-12
        di, dj = (1 if dx > 0 else -1), (1 if dy > 0 else -1)
        each_x, each_y = TILE / abs(dx), TILE / abs(dy)
        next_x, next_y = abs(i + (dx > 0) - x) * each_x, abs(j + (dy > 0) - y) * each_y
        distance, solid = 0.0, self.solid
        while distance < reach and (i, j) not in solid:
            if next_x < next_y:
                distance, next_x, i = next_x, next_x + each_x, i + di
            else:
                distance, next_y, j = next_y, next_y + each_y, j + dj
        return min(distance, reach)

    def is_clear(self, start: Point, end: Point) -> bool:
        distance = math.dist(start, end)
        return self.ray(start, bearing(start, end), distance) >= distance


def bearing(start: Point, end: Point) -> float:
    return math.atan2(end[1] - start[1], end[0] - start[0])


def turn(start: float, end: float) -> float:
    """The shorter turn from one angle to another."""
    return math.remainder(end - start, math.tau)


def _carve(rooms: list[Room], chance: Random) -> dict[Room, list[Room]]:
    """Kruskal's algorithm joins all rooms, and some of the walls that it spares go too."""
    doors: dict[Room, list[Room]] = {room: [] for room in rooms}
    pairs = [((x, y), other) for x, y in rooms for other in ((x + 1, y), (x, y + 1)) if other in doors]
    chance.shuffle(pairs)
    region = {room: room for room in rooms}
    opened: list[tuple[Room, Room]] = []
    spared: list[tuple[Room, Room]] = []
    for a, b in pairs:
        kept, merged = region[a], region[b]
        (spared if kept == merged else opened).append((a, b))
        region = {room: kept if name == merged else name for room, name in region.items()}
    for a, b in opened + chance.sample(spared, round(OPENNESS * len(spared))):
        doors[a].append(b)
        doors[b].append(a)
    return doors


def _runs(tiles: list[bool]) -> list[tuple[float, float]]:
    """The middle and length of each run of solid tiles."""
    runs, start = [], 0
    for is_solid, run in groupby(tiles):
        length = len(list(run))
        if is_solid:
            runs.append(((start + length / 2) * TILE, length * TILE))
        start += length
    return runs
