"""The bot's map and its path from above, as SVG."""

import itertools
import math
from html import escape

from .server import Place

WIDTH = 1100
MARGIN = 40
# Two samples of the path that are farther apart than this have a teleporter or a death between them.
LEAP = 300


def shade(height: float, lowest: float, highest: float) -> str:
    """From blue at the lowest floor to orange at the highest."""
    share = (height - lowest) / max(highest - lowest, 1)
    red, green, blue = (round(low + (high - low) * share) for low, high in ((40, 240), (110, 160), (220, 30)))
    return f"#{red:02x}{green:02x}{blue:02x}"


def draw(title: str, rows: list[list[str]], path: list[Place], wanted: str) -> str:
    def kind(name: str) -> list[list[str]]:
        return [row[1:] for row in rows if row[0] == name]

    circles = {row[0]: [float(word) for word in row[1:]] for row in kind("waypoint")}
    walls = [[float(word) for word in row] for row in kind("wall")]
    objects = [(row[0], [float(word) for word in row[1:]]) for row in kind("object")]
    points = [*circles.values(), *walls, *(where for _, where in objects), *map(list, path)] or [[0, 0, 0]]
    west, south, _ = (min(point[axis] for point in points) - 60 for axis in range(3))
    east, north, _ = (max(point[axis] for point in points) + 60 for axis in range(3))
    heights = [circle[2] for circle in circles.values()] or [0]
    scale = (WIDTH - 2 * MARGIN) / max(east - west, north - south)
    height = round((north - south) * scale) + 3 * MARGIN

    def at(point: list[float] | Place, x: str = "x", y: str = "y") -> str:
        return f'{x}="{MARGIN + (point[0] - west) * scale:.1f}" {y}="{2 * MARGIN + (north - point[1]) * scale:.1f}"'

    def dot(point: list[float] | Place, radius: float, style: str) -> str:
        return f'<circle {at(point, "cx", "cy")} r="{radius:.1f}" {style}/>'

    def line(start: list[float] | Place, end: list[float] | Place, style: str) -> str:
        return f"<line {at(start, 'x1', 'y1')} {at(end, 'x2', 'y2')} {style}/>"

    parts = [f'<rect width="{WIDTH}" height="{height}" fill="white"/>']
    parts += [dot(wall, 1, 'fill="#444"') for wall in walls]
    for circle in sorted(circles.values(), key=lambda circle: circle[2]):
        colour = shade(circle[2], min(heights), max(heights))
        parts.append(dot(circle, circle[3] * scale, f'fill="{colour}" fill-opacity="0.25" stroke="{colour}"'))
    for start, end in sorted({(min(link), max(link)) for link in kind("link")}):
        parts.append(line(circles[start], circles[end], 'stroke="#999" stroke-width="0.7"'))
    for before, after in itertools.pairwise(path):
        leap = ' stroke-dasharray="2 6"' * (math.dist(before, after) > LEAP)
        parts.append(line(before, after, f'stroke="#c2185b" stroke-width="1.6"{leap}'))
    for name, where in objects:
        is_named = name in (wanted, "base", "own_flag")
        parts.append(dot(where, 7 if is_named else 3, 'fill="#1b7f3b"'))
        if is_named:
            label = [where[0] + 10 / scale, where[1] + 8 / scale]
            parts.append(f'<text {at(label)} font-size="18" font-weight="bold">{escape(name)}</text>')
    legend = (
        "circles: waypoints, low blue to high orange; grey: links; black: walls; red: path; green: objects"
    )
    parts.append(f'<text x="{MARGIN}" y="32" font-size="20">{escape(title)}</text>')
    parts.append(f'<text x="{MARGIN}" y="56" font-size="14">{legend}</text>')
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
