"""A `socket` body over loopback TCP, by the wall clock: how soon it answers, and how it bears a flood."""

import json
import select
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from io import BufferedReader

from measure import Command, duration, kibibytes
from workloads import Jazzyk

ROUNDS, TRIPS = 10, 500
# Between two trips, so that each finds the other side asleep, as a world's ticks do.
PAUSE_SECONDS = 0.001
FLOOD_SECONDS, WINDOW_SECONDS = 12, 3
END = b'{"end": "measured"}\n'

ANSWER = "when each sense body [{ tick(N, _) }] then act body [{ tock(N) }]"
ECHO = """import socket, sys
peer = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
while data := peer.recv(4096): peer.send(data)"""


@dataclass
class Peer:
    connection: socket.socket
    lines: BufferedReader
    process: int


@contextmanager
def connected(command: Callable[[int], Command]) -> Iterator[Peer]:
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        arguments = command(server.getsockname()[1])
        with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
            with server.accept()[0] as connection, connection.makefile("rb") as lines:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                yield Peer(connection, lines, process.pid)
                connection.sendall(END)
                connection.shutdown(socket.SHUT_WR)
                lines.read()
            errors = process.communicate()[1]
    if process.returncode != 0:
        raise SystemExit(f"{arguments} ended with status {process.returncode}:\n{errors}")


def agent(jazzyk: Jazzyk, *flags: str) -> Callable[[int], Command]:
    program = jazzyk.scratch / "body.jz"
    program.write_text(f"declare module body as socket\n{ANSWER}")
    return lambda port: [*jazzyk.command(program), f"--set=body.address=127.0.0.1:{port}", *flags]


def line(kind: str, number: int, others: int = 0, padding: int = 0) -> bytes:
    terms = [*(["range", sensor, 0.25] for sensor in range(others)), ["tick", number, "X" * padding]]
    return json.dumps({kind: terms}).encode() + b"\n"


def trip(peer: Peer, number: int, is_echo: bool) -> float:
    sent = line("percepts", number, others=9)
    awaited = sent if is_echo else b'{"act":["tock",%d]}\n' % number
    time.sleep(PAUSE_SECONDS)
    began = time.perf_counter()
    peer.connection.sendall(sent)
    while (answer := peer.lines.readline()) != awaited:
        if not answer:
            raise SystemExit(f"no answer to {sent!r}")
    return time.perf_counter() - began


def latency(jazzyk: Jazzyk) -> None:
    commands: dict[str, Callable[[int], Command]] = {
        "Jazzyk": agent(jazzyk),
        "Jazzyk in lockstep": agent(jazzyk, "--set=body.lockstep=true"),
        "a bare echo in Python": lambda port: [sys.executable, "-c", ECHO, str(port)],
    }
    samples: dict[str, list[float]] = {name: [] for name in commands}
    with ExitStack() as stack:
        peers = {name: stack.enter_context(connected(command)) for name, command in commands.items()}
        for first in range(0, ROUNDS * (TRIPS + 1), TRIPS + 1):
            for name, peer in peers.items():
                trips = [trip(peer, first + number, "echo" in name) for number in range(TRIPS + 1)]
                # The first also reads what the agent sent while the others had their turn.
                samples[name] += trips[1:]
    print("| ten percepts to an action | median | 99th percentile |\n|---|---|---|")
    for name, seconds in samples.items():
        centiles = statistics.quantiles(seconds, n=100)
        print(f"| {name} | {duration(centiles[49])} | {duration(centiles[98])} |")


@dataclass
class Flood:
    """By the number of its line: when each left, and when its answer came. Memory is by the window."""

    sent: list[float]
    answered: list[tuple[int, float]]
    megabytes: list[float]

    def lags(self) -> list[float]:
        """The median of each window."""
        windows: list[list[float]] = [[] for _ in range(FLOOD_SECONDS // WINDOW_SECONDS)]
        for number, when in self.answered:
            if when < FLOOD_SECONDS:
                windows[int(when // WINDOW_SECONDS)].append(when - self.sent[number])
        return [statistics.median(window) for window in windows]


def pour(peer: Peer, make: Callable[[int], bytes], lines_a_second: int) -> Flood:
    """Like a real world, it makes no new line while the last is stuck."""
    flood, unsent, unread = Flood([], [], []), b"", b""
    began = time.perf_counter()
    while (now := time.perf_counter() - began) < FLOOD_SECONDS or unsent or not is_answered(flood):
        if now > FLOOD_SECONDS + 60:
            raise SystemExit("the last line got no answer")
        if WINDOW_SECONDS * (len(flood.megabytes) + 1) <= min(now + 0.5, FLOOD_SECONDS):
            flood.megabytes.append(kibibytes(peer.process, "VmRSS") * 1024 / 1e6)
        wait = len(flood.sent) / lines_a_second - now if now < FLOOD_SECONDS and not unsent else 0.1
        if wait <= 0:
            unsent = make(len(flood.sent))
            flood.sent.append(now)
        ends = [peer.connection]
        readable, writable, _ = select.select(ends, ends if unsent else [], [], max(wait, 0))
        if writable:
            unsent = unsent[peer.connection.send(unsent, socket.MSG_DONTWAIT) :]
        if readable:
            *answers, unread = (unread + peer.connection.recv(1 << 16)).split(b"\n")
            when = time.perf_counter() - began
            flood.answered += ((json.loads(answer)["act"][1], when) for answer in answers)
    return flood


def is_answered(flood: Flood) -> bool:
    return bool(flood.answered) and flood.answered[-1][0] == len(flood.sent) - 1


def floods(jazzyk: Jazzyk) -> None:
    print(
        f"| 1,000 lines a second, of | steps a second | lines taken | lag, by the {WINDOW_SECONDS} s | MB |\n"
        "|---|---|---|---|---|"
    )
    for name, rate, kind, others, padding in (
        ("100 percepts", 100, "percepts", 99, 0),
        ("10 events", 100, "events", 9, 0),
        # Ten times as much as a step takes in.
        ("an event of 25 KiB", 10, "events", 0, 25 << 10),
    ):
        with connected(agent(jazzyk, f"--rate={rate}")) as peer:
            flood = pour(peer, partial(line, kind, others=others, padding=padding), 1000)
        if kind == "events" and [number for number, _ in flood.answered] != list(range(len(flood.sent))):
            raise SystemExit("an event was lost, repeated or out of order")
        lags = ", ".join(duration(lag) for lag in flood.lags())
        memory = ", ".join(f"{size:.1f}" for size in flood.megabytes)
        print(f"| {name} | {rate} | {len(flood.sent):,} | {lags} | {memory} |")


def bodies(jazzyk: Jazzyk) -> None:
    latency(jazzyk)
    print()
    floods(jazzyk)
