"""Jazzbot as a child process."""

import os
import queue
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .server import PATIENCE, GameError, Server, wait_for

FOLDER = Path(__file__).resolve().parents[1]
NAME = "Jazzbot"


def find_jazzyk() -> str:
    named = os.environ.get("JAZZYK")
    built = str(FOLDER.parent.parent / "target/release/jazzyk")
    found = shutil.which(named) if named else shutil.which(built) or shutil.which("jazzyk")
    if found is None:
        where = f"JAZZYK names `{named}`, which is no program" if named else "jazzyk is not built"
        raise GameError(f"{where}: run `make`, or set JAZZYK to the binary")
    return found


class Bot:
    def __init__(self, process: subprocess.Popen[str], server: Server, echo: Callable[[str], None]) -> None:
        self.process, self.server, self.echo = process, server, echo
        self.entity = 0
        self.said: list[str] = []
        self.errors = ""
        self.maps: queue.Queue[list[list[str]]] = queue.Queue()
        self.readers = [threading.Thread(target=read, daemon=True) for read in (self.read, self.read_errors)]
        for reader in self.readers:
            reader.start()

    def read(self) -> None:
        assert self.process.stdout is not None
        rows: list[list[str]] = []
        for line in self.process.stdout:
            if line == "map end\n":
                self.maps.put(rows)
                rows = []
            elif line.startswith("map "):
                rows.append(line.split()[1:])
            else:
                self.said.append(line.rstrip())
                self.echo(line.rstrip())
        self.maps.put([])

    def read_errors(self) -> None:
        assert self.process.stderr is not None
        self.errors = self.process.stderr.read()

    def is_running(self) -> bool:
        """Raises an error if it has failed."""
        if self.process.poll() is None:
            return True
        self.finish()
        if self.process.returncode != 0:
            raise GameError(f"jazzyk ended with status {self.process.returncode}:\n{self.errors.rstrip()}")
        return False

    def join(self, name: str) -> None:
        def spawned() -> int | None:
            if not self.is_running():
                raise GameError(f"jazzyk ended before it was seen in the game:\n{self.errors.rstrip()}")
            entity = self.server.player(name)
            return entity if entity and self.server.get(entity, "classname") == ["player"] else None

        self.entity = wait_for(f"{name} to spawn", spawned)

    def tell(self, line: str) -> None:
        assert self.process.stdin is not None
        os.write(self.process.stdin.fileno(), f"{line}\n".encode())

    def map(self) -> list[list[str]]:
        """Its waypoints, links, walls and objects, each as a row of words; none if it has ended."""
        try:
            self.tell("map")
            return self.maps.get(timeout=PATIENCE)
        except (BrokenPipeError, queue.Empty):
            return []

    def finish(self) -> None:
        """Lets it end in good order, so that a recording or a profile is whole."""
        self.process.send_signal(signal.SIGTERM)
        try:
            self.process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        for reader in self.readers:
            reader.join()


@contextmanager
def playing(
    server: Server,
    arguments: Sequence[str],
    echo: Callable[[str], None] = lambda _: None,
    program: Path = FOLDER / "jazzbot.jz",
    name: str = NAME,
    jazzyk: str | None = None,
) -> Iterator[Bot]:
    """An agent that has spawned on the server. It is told the address, and not the console's password."""
    command = [jazzyk or find_jazzyk(), str(program), f"--set=body.address={server.address}"]
    command += [f"--set=body.name={name}", *arguments]
    pipe = subprocess.PIPE
    # In a session of its own, it can still be asked for its map after a Ctrl-C.
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, errors="replace", start_new_session=True
    ) as process:
        bot = Bot(process, server, echo)
        try:
            bot.join(name)
            yield bot
        finally:
            bot.finish()
