"""Starts a private Nexuiz server with Jazzbot on it, and saves a picture of its map and path."""

import contextlib
import sys
import time
from pathlib import Path

from . import command
from .bot import playing
from .judge import game_settings, weapons_on_map
from .picture import draw
from .server import GameError, Place, place, running

HOW_TO_WATCH = """Jazzbot is on {map}, at {address}, and looks for: {item}
To watch it (apt install nexuiz):  nexuiz +connect {address}
You enter as an observer: the left mouse button follows Jazzbot, and Space joins the game.
Ctrl-C ends the game and saves {picture}.
"""


def main() -> int:
    parser = command.parser("play", __doc__)
    parser.add_argument("--item", help="what to bring home (default: a weapon of the map)")
    parser.add_argument("--bots", type=command.count, default=0, help="how many of the game's own bots join")
    parser.add_argument("--minutes", type=command.positive, help="game minutes (default: until Ctrl-C)")
    parser.add_argument("--picture", type=Path, default=Path("jazzbot.svg"), help="default: jazzbot.svg")
    options, for_jazzyk = command.parse(parser)
    if options.picture.suffix.lower() != ".svg" or not options.picture.parent.is_dir():
        raise GameError(f"the picture must be an .svg file in a folder that exists, not {options.picture}")

    settings = game_settings(options.item, options.speed) | {"bot_number": options.bots}
    with running(options.map, **settings, maxplayers=max(8, options.bots + 4)) as server:
        item = options.item or max(weapons_on_map(server), default="rocketlauncher")
        news = {"map": options.map, "address": server.address, "item": item, "picture": options.picture}
        print(HOW_TO_WATCH.format(**news), flush=True)
        path: list[Place] = []
        with playing(server, [f"-DITEM={item}", *for_jazzyk], lambda line: print(line, flush=True)) as bot:
            end = server.time() + (options.minutes or float("inf")) * 60
            with contextlib.suppress(KeyboardInterrupt):
                while bot.is_running() and server.time() < end:
                    path.append(place(server.get(bot.entity, "origin")[0]))
                    time.sleep(0.1 / options.speed)
            options.picture.write_text(draw(f"Jazzbot on {options.map}", bot.map(), path, item))
        print(bot.errors, end="", file=sys.stderr)
    print(f"saved {options.picture}")
    return 0
