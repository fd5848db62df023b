"""Jazzbot in the real game, among the game's own bots."""

import re
import sys
import time

from measure import HERE
from workloads import Jazzyk

sys.path.append(str(HERE.parents[1] / "agents/jazzbot"))

from harness.bot import NAME, playing
from harness.judge import game_settings
from harness.server import running, wait_for

MAPS = ("aggressor", "downer")
MINUTES_ON_EACH = 5
SPEED = 2


def game(jazzyk: Jazzyk) -> None:
    """A message that the body cannot parse shows on standard error, and so fails the benchmark."""
    settings = game_settings(None, SPEED) | {"bot_number": 4, "skill": 8}
    arguments = [*jazzyk.flags, "--profile", "-DITEM=rocketlauncher"]
    with running(MAPS[0], **settings) as server, playing(server, arguments, jazzyk=str(jazzyk.binary)) as bot:
        for name in MAPS:
            if name != MAPS[0]:
                server.rcon(f"changelevel {name}")
                wait_for("the next map", lambda: server.map() == MAPS[1])
                bot.join(NAME)
            start = server.time()
            while server.time() - start < MINUTES_ON_EACH * 60:
                if not bot.is_running():
                    raise SystemExit(f"Jazzbot left the game on {name}:\n{bot.errors}")
                time.sleep(1)
            if server.rcon("status").count("botclient") != 4:
                raise SystemExit(f"the game's four bots are not on {name}")
    summary = re.search(r"steps: .*", bot.errors)
    if summary is None or re.search(r"(?m)^(error|warning)", bot.errors):
        raise SystemExit(f"Jazzbot's run was not clean:\n{bot.errors}")
    flights = sum(line.endswith("task safety") for line in bot.said)
    print(f"Jazzbot, {MINUTES_ON_EACH * len(MAPS)} game minutes among four bots on {' and '.join(MAPS)}:")
    print(f"no parse error, {flights} flights; {summary[0]} (target: 99th percentile under 1,000 µs)")
