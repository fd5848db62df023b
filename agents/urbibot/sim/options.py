"""The flags that shape a world, which all three commands take."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable

SHAPE = ("rooms", "poles", "patrols", "battery")


def whole(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"must be a whole number from {least} to {most}")
        return int(text)

    return parse


def positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError("must be a number above 0")


SEED = whole(0, 2**63)


def world_parser(description: str | None) -> ArgumentParser:
    # With abbreviations, a flag meant for jazzyk could pass for one of these.
    parser = ArgumentParser(description=description, allow_abbrev=False)
    add = parser.add_argument
    add("--rooms", type=whole(2, 12), default=5, metavar="N", help="rooms along each side of the maze (5)")
    add("--poles", type=whole(0, 143), default=4, metavar="N", help="red poles (4)")
    add("--patrols", type=whole(0, 143), default=2, metavar="N", help="patrols (2)")
    add("--battery", type=positive, default=900, metavar="SECONDS", help="how long the robot can run (900)")
    pace = parser.add_mutually_exclusive_group().add_argument
    pace("--speed", type=positive, metavar="FACTOR", help="runs this many times as fast as real time")
    pace(
        "--lockstep",
        action="store_true",
        help="lets time pass only in the agent's `wait`, so that runs repeat",
    )
    return parser


def check(parser: ArgumentParser, options: Namespace) -> None:
    most = options.rooms**2 - 1
    if max(options.poles, options.patrols) > most:
        parser.error(
            f"with --rooms {options.rooms} there is room for at most {most} poles and {most} patrols"
        )


def world_flags(options: Namespace) -> list[str]:
    pace = ["--lockstep"] if options.lockstep else [f"--speed={options.speed or 1}"]
    return [f"--{name}={getattr(options, name)}" for name in SHAPE] + pace
