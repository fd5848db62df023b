"""A PNG picture: the true maze on the left, the agent's map on the right, and its path on both."""

import math
import struct
import zlib
from random import Random

from .maze import Maze, Point
from .report import POLE_RADIUS, ROBOT_RADIUS, Report

PANEL = 615
MARGIN = 20

PAPER, INK, RED, PINK = "ffffff", "30343b", "d62728", "f4a9a9"
BLUE, GREEN, ORANGE, MIST = "2a4fd6", "2a9d6f", "ff8c00", "d5d8dd"
CELLS = {"free": PAPER, "wall": INK, "pole": RED, "patrol": BLUE, "watched": "ffd699", "avoid": "fff0c8"}


class Belief:
    """The agent's map, from the lines that it prints with `-D SHOW_MAP=on`."""

    def __init__(self) -> None:
        self.cell_size = 1.0
        self.cells: dict[tuple[int, int], str] = {}

    def take(self, line: str) -> bool:
        match line.split():
            case ["map", size]:
                self.cell_size, self.cells = float(size), {}
            case ["cell", x, y, kind]:
                self.cells[int(x), int(y)] = kind
            case _:
                return False
        return True


class Panel:
    """Drawn on in centimetres, with y upwards."""

    def __init__(self, size: float, colour: str) -> None:
        self.scale = PANEL / size
        self.rows = [bytearray.fromhex(colour * (PANEL + 2 * MARGIN)) for _ in range(PANEL + 2 * MARGIN)]

    def box(self, centre: Point, width: float, height: float, colour: str) -> None:
        left, right = self._pixel(centre[0] - width / 2), self._pixel(centre[0] + width / 2)
        for row in self.rows[self._pixel(centre[1] - height / 2) : self._pixel(centre[1] + height / 2)]:
            row[3 * left : 3 * right] = bytes.fromhex(colour) * (right - left)

    def disc(self, centre: Point, radius: float, colour: str) -> None:
        reach = int(radius * self.scale)
        for rise in (line / self.scale for line in range(-reach, reach + 1)):
            width = 2 * math.sqrt(max(0, radius**2 - rise**2))
            self.box((centre[0], centre[1] + rise), width, 1.01 / self.scale, colour)

    def path(self, report: Report) -> None:
        for x, y, _ in report.path:
            self.box((x, y), 0.7, 0.7, GREEN)
        for x, y, is_seen in report.path:
            if is_seen:
                self.disc((x, y), 1.2, ORANGE)
        self.disc(report.path[0][:2], 2, GREEN)

    def _pixel(self, centimetres: float) -> int:
        return max(0, min(len(self.rows), MARGIN + round(centimetres * self.scale)))


def draw(report: Report, belief: Belief) -> bytes:
    maze = Maze(report.rooms, Random(report.seed))
    truth, believed = Panel(maze.size, PAPER), Panel(maze.size, MIST)
    for wall in maze.walls():
        truth.box(wall.centre, wall.width, wall.height, INK)
    for pole in report.poles:
        truth.disc(pole, POLE_RADIUS, PINK if pole in report.bumped else RED)
    for patrol in report.patrols:
        truth.disc(patrol, ROBOT_RADIUS, BLUE)
    size = belief.cell_size
    for (x, y), kind in belief.cells.items():
        believed.box((x * size, y * size), size, size, CELLS.get(kind, MIST))
    truth.path(report)
    believed.path(report)
    return _png([bytes(left + right) for left, right in zip(truth.rows, believed.rows, strict=True)][::-1])


def _png(rows: list[bytes]) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    # Eight bits for each of red, green and blue; no row is filtered.
    header = struct.pack(">IIBBBBB", len(rows[0]) // 3, len(rows), 8, 2, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
