"""The e-puck's devices, by their URBI names.

The wheels, infrared sensors, camera and collisions are Enki's. The others are worked out from its poses.
"""

import math
from collections.abc import Callable
from random import Random

from .arena import Arena
from .maze import bearing
from .report import POLE_RADIUS, ROBOT_RADIUS
from .values import Binary, UrbiError, Value, number

TOP_SPEED = 12.8
# From left to right, as the camera's pixels are.
BEAMS = [math.radians(degrees) for degrees in range(30, -31, -5)]
BEAM_REACH = 60.0
LIGHT_SENSORS = [math.radians(degrees) for degrees in range(0, 360, 45)]
DAYLIGHT = 0.1
# A patrol's lamp is half as bright from this far as from nearby.
LAMP_HALF_DISTANCE = 20.0
# So that a client that polls does not miss a short knock.
TOUCH_HOLD_MS = 300
PIXEL_NOISE = 12

WHEELS = {"wheelL.speed": "leftSpeed", "wheelR.speed": "rightSpeed"}


class Devices:
    def __init__(self, arena: Arena) -> None:
        self.arena, self.robot = arena, arena.robot
        self.chance = Random(f"noise {arena.scenario.seed}")
        self.readings: dict[str, Value] = {}
        self.read_at = 0
        self.sensors: dict[str, Callable[[], Value]] = {
            "wheelL.val": lambda: self.robot.leftOdometry,
            "wheelR.val": lambda: self.robot.rightOdometry,
            "gps.val": lambda: [self.chance.gauss(coordinate, 0.3) for coordinate in self.robot.pos],
            "compass.val": lambda: math.remainder(self.chance.gauss(self.robot.angle, 0.01), math.tau),
            "proximity.val": lambda: self.robot.proximitySensorDistances,
            "range.val": self._ranges,
            "camera.val": self._image,
            "light.val": self._light,
            "touch.val": lambda: float(arena.milliseconds - arena.touched_at < TOUCH_HOLD_MS),
            "battery.val": lambda: arena.charge,
        }

    def now(self) -> float:
        return self.arena.milliseconds

    def read(self, name: str) -> Value:
        """A sensor keeps its reading, noise and all, for the length of a tick."""
        if name in WHEELS:
            return float(getattr(self.robot, WHEELS[name]))
        if name not in self.sensors:
            raise self._unknown(name)
        if self.read_at != self.arena.milliseconds:
            self.readings, self.read_at = {}, self.arena.milliseconds
        if name not in self.readings:
            self.readings[name] = self.sensors[name]()
        return self.readings[name]

    def write(self, name: str, value: Value) -> None:
        if name not in WHEELS:
            raise UrbiError(f"{name} is read-only") if name in self.sensors else self._unknown(name)
        setattr(self.robot, WHEELS[name], max(-TOP_SPEED, min(TOP_SPEED, number(value))))

    def _unknown(self, name: str) -> UrbiError:
        return UrbiError(f"Unknown identifier: {name}; there are {', '.join([*WHEELS, *self.sensors])}")

    def _ranges(self) -> Value:
        """A fan of beams from the camera's place, which is on the robot's rim."""
        (x, y), heading = self.robot.pos, self.robot.angle
        lens = x + ROBOT_RADIUS * math.cos(heading), y + ROBOT_RADIUS * math.sin(heading)
        discs = [(place, POLE_RADIUS) for place in self.arena.standing]
        discs += [(patrol.position, ROBOT_RADIUS) for patrol in self.arena.patrols]
        near = [
            (distance, bearing(lens, place), radius)
            for place, radius in discs
            if (distance := math.dist(lens, place)) < BEAM_REACH + radius
        ]
        ranges: list[Value] = []
        for beam in BEAMS:
            length = self.arena.maze.ray(lens, heading + beam, BEAM_REACH)
            for distance, direction, radius in near:
                off = heading + beam - direction
                along, aside = distance * math.cos(off), distance * math.sin(off)
                if along > 0 and abs(aside) < radius:
                    length = min(length, along - math.sqrt(radius**2 - aside**2))
            if length < BEAM_REACH:
                length = max(0.0, min(BEAM_REACH, self.chance.gauss(length, 0.2 + 0.01 * length)))
            ranges.append(length)
        return ranges

    def _image(self) -> Value:
        channels = [channel for pixel in self.robot.cameraImage for channel in pixel.components[2::-1]]
        noise = self.chance.randbytes(len(channels))
        # Enki's pixels run from right to left. No colour here is so dark or bright that noise leaves a byte.
        levels = zip(reversed(channels), noise, strict=True)
        data = bytes([int(255 * level + (grain / 127.5 - 1) * PIXEL_NOISE) for level, grain in levels])
        return Binary(f"rgb {len(data) // 3} 1", data)

    def _light(self) -> Value:
        """Each patrol carries a lamp, which lights the sensors that face it."""
        position, levels = self.robot.pos, [DAYLIGHT] * len(LIGHT_SENSORS)
        for patrol in self.arena.patrols:
            if self.arena.maze.is_clear(position, patrol.position):
                brightness = 1 / (1 + (math.dist(position, patrol.position) / LAMP_HALF_DISTANCE) ** 2)
                direction = bearing(position, patrol.position) - self.robot.angle
                for index, sensor in enumerate(LIGHT_SENSORS):
                    levels[index] += brightness * max(0.0, math.cos(direction - sensor))
        return [self.chance.gauss(level, 0.004) for level in levels]
