"""The space game, as a world for the `socket` module. It keeps its own time, unless told to take turns."""

import argparse
import json
import queue
import random
import signal
import sys
import threading
import time
from dataclasses import dataclass

SIDE = 7
TICK_SECONDS = 0.02
# These are in ticks.
FLIGHT = 200
BETWEEN_ASTEROIDS = 40
MOVE = 3
RELOAD = 5
WAYS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
# Stands among the orders for the end of the agent's step.
DONE = "done"

Square = tuple[int, int]


@dataclass
class Asteroid:
    square: Square
    arrival: int


class Game:
    def __init__(self, asteroids: int, seed: int) -> None:
        self.random = random.Random(seed)
        self.to_come = asteroids
        self.asteroids: list[Asteroid] = []
        self.ship: Square = (SIDE // 2, SIDE // 2)
        self.now = 0
        self.busy_until = 0
        self.destroyed = 0

    def tick(self) -> None:
        if self.to_come and self.now % BETWEEN_ASTEROIDS == 0:
            square = (self.random.randrange(SIDE), self.random.randrange(SIDE))
            self.asteroids.append(Asteroid(square, self.now + FLIGHT))
            self.to_come -= 1
        self.now += 1
        if self.asteroids and self.asteroids[0].arrival <= self.now:
            self.report("missed", self.asteroids.pop(0))

    def obey(self, order: object) -> None:
        if self.now < self.busy_until:
            return
        match order:
            case ["move", str(way), int(x), int(y)] if (x, y) == self.ship and way in WAYS:
                across, down = WAYS[way]
                if 0 <= x + across < SIDE and 0 <= y + down < SIDE:
                    self.ship = (x + across, y + down)
                    self.busy_until = self.now + MOVE
            case ["fire"]:
                self.busy_until = self.now + RELOAD
                if hit := next((it for it in self.asteroids if it.square == self.ship), None):
                    self.asteroids.remove(hit)
                    self.destroyed += 1
                    self.report("destroyed", hit)

    def report(self, fate: str, asteroid: Asteroid) -> None:
        print(f"{self.now * TICK_SECONDS:5.1f} s  {fate} the asteroid at {asteroid.square}", file=sys.stderr)

    def percepts(self) -> list[list[object]]:
        nearest: list[list[object]] = [["target", *it.square] for it in self.asteroids[:1]]
        return [["ship", *self.ship], *nearest]


def listen(orders: "queue.SimpleQueue[object]") -> None:
    """Ends with None, once the agent has gone."""
    for line in sys.stdin:
        orders.put(json.loads(line).get("act", DONE))
    orders.put(None)


def send(**message: object) -> None:
    print(json.dumps(message), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--asteroids", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--speed", type=float, default=1.0, help="game seconds to a real one")
    parser.add_argument("--lockstep", action="store_true", help="wait for the ship after each tick")
    flags = parser.parse_args()
    if not flags.speed > 0 or flags.asteroids < 0:
        parser.error("--speed must be above 0, and --asteroids 0 or more")

    game = Game(flags.asteroids, flags.seed)
    orders: queue.SimpleQueue[object] = queue.SimpleQueue()
    threading.Thread(target=listen, args=(orders,)).start()
    while game.to_come or game.asteroids:
        game.tick()
        send(percepts=game.percepts())
        if not flags.lockstep:
            time.sleep(TICK_SECONDS / flags.speed)
        while (flags.lockstep or not orders.empty()) and (order := orders.get()) != DONE:
            if order is None:
                return
            game.obey(order)
    print(f"score: {game.destroyed} of {flags.asteroids}", file=sys.stderr)
    send(percepts=[["over"]], end="the game is over")


if __name__ == "__main__":
    # Quietly, if the agent has gone.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    main()
