"""A Nexuiz server that only this machine can reach, and its remote console."""

import itertools
import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

GAME = Path("/usr/share/games/nexuiz")
CONNECTIONLESS = b"\xff" * 4
# Long enough that only a fault reaches it, even on a busy machine.
PATIENCE = 60.0

Place = tuple[float, float, float]
Result = TypeVar("Result")


class GameError(Exception):
    """Something that the user can put right."""


def wait_for(what: str, condition: Callable[[], Result | None]) -> Result:
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise GameError(f"waited {PATIENCE:.0f} s in vain for {what}")
        time.sleep(0.05)
    return result


class Server:
    def __init__(self, process: subprocess.Popen[bytes], port: int, password: str, log: Path) -> None:
        self.process, self.port, self.password, self.log = process, port, password, log
        self.address = f"127.0.0.1:{port}"
        self.marks = itertools.count()

    def ask(self, *commands: str, seconds: float = PATIENCE) -> str | None:
        """What console commands print, or None if no whole answer comes in time."""
        # An answer may fill several packets, so a mark shows where it ends.
        mark = f"end{next(self.marks)}"
        request = "\0".join([f"rcon {self.password} {commands[0]}", *commands[1:], f"echo {mark}", ""])
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as channel:
            channel.settimeout(seconds)
            channel.connect(("127.0.0.1", self.port))
            answer = ""
            try:
                channel.send(CONNECTIONLESS + request.encode())
                while mark not in answer:
                    answer += channel.recv(65536)[len(CONNECTIONLESS) + 1 :].decode(errors="replace")
            except (TimeoutError, ConnectionRefusedError):
                return None
        return answer.partition(mark)[0]

    def rcon(self, *commands: str) -> str:
        answer = self.ask(*commands)
        if answer is None:
            raise self.failure("does not answer")
        return answer

    def failure(self, what: str) -> GameError:
        last_lines = self.log.read_text(errors="replace").splitlines()[-5:]
        return GameError("\n".join([f"the server {what}; its log ends:", *last_lines]))

    def is_up(self) -> bool:
        if self.process.poll() is not None:
            raise self.failure("has stopped")
        return "map:" in (self.ask("status", seconds=1) or "")

    def map(self) -> str:
        return self.rcon("status").partition("map:")[2].split()[0]

    def get(self, entity: int, *fields: str) -> list[str]:
        answer = self.rcon(*(f"prvm_edictget server {entity} {field}" for field in fields))
        return [line.strip() for line in answer.splitlines()]

    def set(self, entity: int, field: str, value: object) -> None:
        self.rcon(f'prvm_edictset server {entity} {field} "{value}"')

    def time(self) -> float:
        return float(self.rcon("prvm_globalget server time"))

    def entities(self) -> dict[int, dict[str, str]]:
        """The fields of every entity in the game."""
        count = re.search(r"num_edicts: *(\d+)", self.rcon("prvm_edictcount server"))
        numbers = range(1, int(count[1]) if count else 0)
        dumps = {number: self.rcon(f"prvm_edict server {number}") for number in numbers}
        return {number: dict(re.findall(r"(?m)^(\S+) +(.*)$", dump)) for number, dump in dumps.items()}

    def player(self, name: str) -> int | None:
        """The entity of the client with this name."""
        found = re.search(rf"(?m)#(\d+) +(?:\^\d)*{re.escape(name)}(?:\^\d)*\s*$", self.rcon("status 1"))
        return int(found[1]) if found else None


def place(text: str) -> Place:
    x, y, z = map(float, text.strip(" '").split())
    return x, y, z


def stock_maps(game_type: str = "") -> list[str]:
    with zipfile.ZipFile(GAME / "data/data.pk3") as archive:
        pages = [name for name in archive.namelist() if name.endswith(".mapinfo")]
        return sorted(Path(name).stem for name in pages if f"type {game_type}".encode() in archive.read(name))


def free_port() -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def running(map_name: str, **settings: object) -> Iterator[Server]:
    """A server on `map_name`, with console variables set before the map loads."""
    program = shutil.which("darkplaces-server", path=f"{os.environ.get('PATH', '')}:/usr/games")
    if program is None or not (GAME / "data/data.pk3").exists():
        raise GameError("the game is not installed: apt install darkplaces-server nexuiz-data")
    if map_name not in stock_maps():
        raise GameError(f"there is no map `{map_name}`; the maps are {', '.join(stock_maps())}")
    if settings.get("g_ctf") and map_name not in stock_maps("ctf"):
        raise GameError(f"{map_name} has no flags; the maps that do are {', '.join(stock_maps('ctf'))}")
    port, password = free_port(), secrets.token_hex(8)
    # Left alone, the server binds every interface and announces itself to the public. An IPv4 address
    # makes its IPv6 socket fail.
    private: dict[str, object] = {"net_address_ipv6": f"127.0.0.1:{port}", "sv_public": 0}
    private |= {f"sv_master{name}": '""' for name in (1, 2, 3, 4, "extra1", "extra2", "extra3")}
    private |= {"sv_curl_defaulturl": '""', "rcon_secure": 0, "rcon_password": password}
    usual = {"g_start_delay": 0, "timelimit_override": 0, "fraglimit_override": 0}
    # All its clients are on one machine, and may join at the same time.
    usual["net_connectfloodblockingtimeout"] = 0
    with tempfile.TemporaryDirectory(prefix="jazzbot") as folder:
        command = [program, "-nexuiz", "-basedir", str(GAME), "-userdir", folder]
        command += ["-ip", "127.0.0.1", "-port", str(port)]
        for name, value in {**usual, **settings, **private, "map": map_name}.items():
            command += [f"+{name}", str(value)]
        log = Path(folder, "server.log")
        with log.open("wb") as output:
            # In a session of its own, it outlives a Ctrl-C until the bot has left.
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
        try:
            server = Server(process, port, password, log)
            wait_for("the server to start", server.is_up)
            yield server
        finally:
            process.kill()
            process.wait()
