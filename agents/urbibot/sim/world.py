"""An e-puck in a maze with poles and patrols, simulated by Enki and served in URBI's wire format on loopback.
It runs in real time until Ctrl-C, and then prints the judge's verdict."""

import os
import signal
import sys

from . import options

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def main() -> None:
    parser = options.world_parser(__doc__)
    add = parser.add_argument
    add("--seed", type=options.SEED, default=1, metavar="N", help="makes the maze and the noise (1)")
    add("--port", type=options.whole(0, 65535), default=54000, help="0 takes any that is free (54000)")
    add("--once", action="store_true", help="ends when its clients have left")
    add("--json", action="store_true", help="prints the verdict as JSON, with the robot's path")
    given = parser.parse_args()
    options.check(parser, given)
    try:
        from .arena import Arena, Scenario
        from .server import Server
    except ImportError as error:
        sys.exit(f"world: {error}; install Enki for {sys.executable}: sudo apt install python3-enki2")

    arena = Arena(Scenario(given.seed, given.rooms, given.poles, given.patrols, given.battery))
    try:
        server = Server(arena, given.port)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        sys.exit(f"world: cannot listen on port {given.port}: {reason}; choose another with --port")

    def stop(*_: object) -> None:
        server.is_stopping = True

    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    print(f"listening on {server.address}", flush=True)
    server.serve(None if given.lockstep else given.speed or 1, given.once)
    # Where output is unbuffered, a signal in the middle of a long write would cut the verdict short.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    print(arena.report.to_json() if given.json else arena.report, flush=True)
