"""What the judge saw, as the world hands it to `play` and `trial`."""

import json
from dataclasses import dataclass, field

from .maze import Point

VERSION = 1
ROBOT_RADIUS = 3.7
POLE_RADIUS = 2.5


@dataclass
class Report:
    seed: int
    rooms: int
    poles: list[Point]
    bumped: list[Point] = field(default_factory=list)
    seconds: float = 0.0
    seconds_in_sight: float = 0.0
    # For each tick: the robot's place, and whether a patrol saw it.
    path: list[tuple[float, float, bool]] = field(default_factory=list)
    patrols: list[Point] = field(default_factory=list)

    def note(self, seconds: float, robot: Point, is_seen: bool, patrols: list[Point]) -> None:
        self.seconds += seconds
        self.seconds_in_sight += seconds * is_seen
        self.path.append((round(robot[0], 1), round(robot[1], 1), is_seen))
        self.patrols = patrols

    @property
    def is_success(self) -> bool:
        return len(self.bumped) == len(self.poles)

    def __str__(self) -> str:
        return (
            f"bumped {len(self.bumped)} of {len(self.poles)} poles in {self.seconds:.0f} s, "
            f"{self.seconds_in_sight:.1f} s of them in a patrol's sight"
        )

    def to_json(self) -> str:
        return json.dumps({"version": VERSION, **vars(self)})

    @staticmethod
    def from_json(text: str) -> "Report":
        fields = json.loads(text)
        if fields.pop("version") != VERSION:
            raise ValueError("the report is from another version of the world")
        return Report(**fields)
