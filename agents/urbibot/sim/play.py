"""Starts a world and Urbibot in it, by default at 10 times real time. Other arguments go to jazzyk.
The status is 0 if every pole was bumped."""

import signal
import sys
from pathlib import Path

from . import launch, options, picture


def main() -> None:
    parser = options.world_parser(__doc__)
    add = parser.add_argument
    add("--seed", type=options.SEED, default=1, metavar="N", help="makes the maze and the noise (1)")
    add("--picture", type=Path, metavar="FILE.png", help="saves the maze and the agent's map, with its path")
    parser.set_defaults(speed=10)
    given, arguments = parser.parse_known_args()
    options.check(parser, given)
    if given.picture:
        if given.picture.is_dir() or not given.picture.parent.is_dir():
            parser.error(f"--picture: {given.picture} is not a file in a folder that exists")
        arguments += ["-D", "SHOW_MAP=on"]

    belief = picture.Belief()

    def hear(line: str) -> None:
        if not belief.take(line):
            print(line, end="", flush=True)

    # Ctrl-C ends the agent, and the verdict and picture follow as usual.
    signal.signal(signal.SIGINT, lambda *_: None)
    status, report = launch.run(given.seed, options.world_flags(given), arguments, hear)
    if report.seconds:
        print(f"The judge: {report}.")
        if given.picture:
            try:
                given.picture.write_bytes(picture.draw(report, belief))
            except OSError as error:
                sys.exit(f"play: cannot write {given.picture}: {error.strerror}")
    sys.exit(status or int(not report.is_success))
