"""The maze in Enki, with an e-puck, poles and patrols, and the judge of what happens there."""

import math
from dataclasses import dataclass
from random import Random
from typing import Any

import pyenki  # type: ignore[import-not-found, import-untyped, unused-ignore]

from .maze import Maze, Point, Room, bearing, turn
from .report import POLE_RADIUS, ROBOT_RADIUS, Report

TICK_MS = 50
TICK = TICK_MS / 1000
# To Enki a negative mass is infinite.
IMMOVABLE = -1

PATROL_SPEED = 4.0
PATROL_TURN_RATE = 1.5
PATROL_SIGHT = 40.0
PATROL_HALF_VIEW = math.radians(45)
# A patrol stops for the robot, and turns back if it is still in the way after this many seconds.
PATROL_PATIENCE = 2.0


@dataclass(frozen=True)
class Scenario:
    seed: int
    rooms: int
    poles: int
    patrols: int
    battery: float


class EPuck(pyenki.EPuck):  # type: ignore[misc]
    """Enki has no touch sensor, but knows whether it had to push the robot out of something."""

    has_collided = False

    def controlStep(self, _seconds: float) -> None:
        self.has_collided = self.interlacedDistance > 0


class Patrol:
    """Walks from the middle of one room to that of the next, and turns back only where it must."""

    def __init__(self, maze: Maze, room: Room, chance: Random) -> None:
        self.maze, self.chance = maze, chance
        self.origin, self.goal = room, chance.choice(maze.doors[room])
        self.position = maze.centre(room)
        self.heading = bearing(self.position, maze.centre(self.goal))
        self.waited = 0.0
        self.body = pyenki.CircularObject(ROBOT_RADIUS, 5, IMMOVABLE, pyenki.Color(0.1, 0.2, 0.9))
        self.body.pos = self.position

    def move(self, robot: Point) -> None:
        target = self.maze.centre(self.goal)
        if math.dist(self.position, target) < PATROL_SPEED * TICK:
            onward = [room for room in self.maze.doors[self.goal] if room != self.origin]
            self.origin, self.goal = self.goal, self.chance.choice(onward or [self.origin])
        elif abs(error := turn(self.heading, bearing(self.position, target))) > 1e-6:
            self.heading += math.copysign(min(abs(error), PATROL_TURN_RATE * TICK), error)
        elif self._faces(robot, 2 * ROBOT_RADIUS + 0.5, math.pi / 2):
            self.waited += TICK
            if self.waited > PATROL_PATIENCE:
                self.origin, self.goal, self.waited = self.goal, self.origin, 0.0
        else:
            (x, y), stride = self.position, PATROL_SPEED * TICK
            self.position = x + stride * math.cos(self.heading), y + stride * math.sin(self.heading)
            self.body.pos, self.waited = self.position, 0.0

    def sees(self, point: Point) -> bool:
        return self._faces(point, PATROL_SIGHT, PATROL_HALF_VIEW) and self.maze.is_clear(self.position, point)

    def _faces(self, point: Point, reach: float, half_angle: float) -> bool:
        is_near = math.dist(self.position, point) <= reach
        return is_near and abs(turn(self.heading, bearing(self.position, point))) <= half_angle


class Arena:
    def __init__(self, scenario: Scenario) -> None:
        chance = Random(scenario.seed)
        self.scenario = scenario
        self.maze = Maze(scenario.rooms, chance)
        self.enki = pyenki.World()
        self.enki.setRandomSeed(chance.getrandbits(31))
        for wall in self.maze.walls():
            block = pyenki.RectangularObject(wall.width, wall.height, 10, IMMOVABLE, pyenki.Color.gray)
            self._place(block, wall.centre)

        start, *others = chance.sample(self.maze.rooms, len(self.maze.rooms))
        self.robot = self._place(EPuck(), self.maze.centre(start))
        self.robot.angle = chance.uniform(-math.pi, math.pi)
        self.standing: dict[Point, Any] = {}
        for room in others[: scenario.poles]:
            # Off the patrols' lines, which cross in the middle of each room.
            x, y = (middle + chance.choice((-1, 1)) * chance.uniform(7, 11) for middle in Maze.centre(room))
            pole = pyenki.CircularObject(POLE_RADIUS, 10, IMMOVABLE, pyenki.Color(0.9, 0.1, 0.1))
            self.standing[x, y] = self._place(pole, (x, y))
        # Rooms that are not next to the robot's come first.
        chance.shuffle(others)
        others.sort(key=lambda room: math.dist(room, start) < 2)
        self.patrols = [
            Patrol(self.maze, room, Random(chance.random())) for room in others[: scenario.patrols]
        ]
        for patrol in self.patrols:
            self.enki.addObject(patrol.body)

        self.milliseconds = 0
        self.touched_at = -math.inf
        self.is_judging = False
        self.report = Report(scenario.seed, scenario.rooms, list(self.standing))
        # The sensors hold nothing until Enki has stepped.
        self.enki.step(TICK)

    @property
    def charge(self) -> float:
        return max(0.0, 1 - self.report.seconds / self.scenario.battery)

    def tick(self) -> None:
        if not self.charge:
            self.robot.leftSpeed = self.robot.rightSpeed = 0
        # A pole falls a tick after the knock, so that the camera's image agrees with the other sensors.
        if self.robot.has_collided:
            self._fell_poles(self.robot.pos)
        self.enki.step(TICK)
        self.milliseconds += TICK_MS
        position = self.robot.pos
        if self.robot.has_collided:
            self.touched_at = self.milliseconds
        for patrol in self.patrols:
            patrol.move(position)
        if self.is_judging and self.charge:
            is_seen = any(patrol.sees(position) for patrol in self.patrols)
            self.report.note(TICK, position, is_seen, [patrol.position for patrol in self.patrols])

    def _fell_poles(self, robot: Point) -> None:
        for place in list(self.standing):
            if math.dist(place, robot) <= ROBOT_RADIUS + POLE_RADIUS + 0.01:
                self.enki.removeObject(self.standing.pop(place))
                self.report.bumped.append(place)

    def _place(self, thing: Any, position: Point) -> Any:
        thing.pos = position
        self.enki.addObject(thing)
        return thing
