"""What the commands `play` and `trial` share."""

import argparse
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from .server import GameError


def positive(text: str) -> float:
    if not 0 < (number := float(text)) < float("inf"):
        raise argparse.ArgumentTypeError("it must be a number above 0")
    return number


def count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError("it must be a whole number above 0")
    return int(text)


def parser(name: str, description: str | None) -> argparse.ArgumentParser:
    epilog = "Other arguments go to jazzyk, as in --seed 7 or --record FILE."
    parser = argparse.ArgumentParser(name, description=description, epilog=epilog, allow_abbrev=False)
    parser.add_argument("--map", default="aggressor", help="one of the game's maps (default: aggressor)")
    parser.add_argument("--speed", type=positive, default=1, help="game seconds to the second (default: 1)")
    return parser


def parse(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, list[str]]:
    """The options, and the arguments for jazzyk. `-D ITEM=NAME` is another way to write `--item NAME`."""
    parser.add_argument("-D", "--define", action="append", default=[], help=argparse.SUPPRESS)
    options, others = parser.parse_known_args()
    for definition in options.define:
        if definition.startswith("ITEM="):
            options.item = definition.removeprefix("ITEM=")
        else:
            others.append(f"-D{definition}")
    return options, others


def run(main: Callable[[], int]) -> NoReturn:
    # However the command is told to end, the server and the bot end with it.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        sys.exit(main())
    except (GameError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
