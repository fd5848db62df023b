"""Serves the devices on loopback, and keeps the arena's time."""

import select
import socket
import time
from collections import deque

from . import language
from .arena import TICK, Arena
from .devices import Devices
from .language import Job
from .values import Binary, UrbiError, Value, show

# Of a command that has not ended, and of replies that the client has not read.
MOST_BYTES = 1 << 20
# With this many commands in its queue, a client is not read from.
MOST_COMMANDS = 1000
# A world that gets no processor for longer than this, in its own seconds, does not make up for the rest.
MOST_LAG = 1.0


class Client:
    """One connection. Its commands run one after the other, but for those in the background."""

    def __init__(self, connection: socket.socket, devices: Devices) -> None:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection, self.devices = connection, devices
        self.variables: dict[str, Value] = {}
        self.unfinished = ""
        self.commands: deque[str] = deque()
        self.foreground: Job | None = None
        self.sleepers: list[tuple[float, Job]] = []
        self.unsent = bytearray()
        self.has_more = self.is_alive = True
        self.say("start", "*** An e-puck in Enki, served in a part of URBI 1.x")
        self.say("ident", f"*** ID: U{connection.fileno()}")

    def now(self) -> float:
        return self.devices.now()

    def read(self, name: str) -> Value:
        return self.variables[name] if name in self.variables else self.devices.read(name)

    def write(self, name: str, value: Value) -> None:
        if "." in name:
            self.devices.write(name, value)
        else:
            self.variables[name] = value

    def reply(self, tag: str, value: Value) -> None:
        self.say(tag, show(value), end="" if isinstance(value, Binary) else "\n")

    def say(self, tag: str, line: str, end: str = "\n") -> None:
        self.unsent += f"[{self.now():08.0f}:{tag}] {line}{end}".encode("latin-1")

    def start(self, job: Job) -> None:
        """Runs a job until it must wait."""
        for due in job:
            if due > self.now():
                self.sleepers.append((due, job))
                return
        if job is self.foreground:
            self.foreground = None

    def receive(self) -> None:
        try:
            data = self.connection.recv(1 << 16)
        except OSError:
            data = b""
        self.has_more = bool(data)
        commands, self.unfinished = language.split(self.unfinished + data.decode("latin-1"))
        self.commands.extend(commands)
        if len(self.unfinished) > MOST_BYTES:
            self.say("error", f"!!! a command is longer than {MOST_BYTES} bytes")
            self.has_more = False

    def work(self) -> None:
        sleepers, self.sleepers = self.sleepers, []
        for due, job in sleepers:
            if due > self.now():
                self.sleepers.append((due, job))
            else:
                self.start(job)
        while self.foreground is None and self.commands:
            try:
                self.foreground = language.parse(self.commands.popleft())(self)
                self.start(self.foreground)
            except UrbiError as error:
                self.say("error", f"!!! {error}")
        try:
            if self.unsent:
                del self.unsent[: self.connection.send(self.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self.is_alive = False
        is_done = not (self.has_more or self.foreground or self.unsent)
        if is_done or len(self.unsent) > MOST_BYTES:
            self.is_alive = False


class Server:
    def __init__(self, arena: Arena, port: int) -> None:
        self.arena, self.devices = arena, Devices(arena)
        self.listener = socket.create_server(("127.0.0.1", port))
        self.clients: dict[socket.socket, Client] = {}
        self.is_stopping = False

    @property
    def address(self) -> str:
        return "{}:{}".format(*self.listener.getsockname())

    def serve(self, speed: float | None, once: bool) -> None:
        """With no `speed`, time passes only while a client's command waits, and then at once."""
        due = time.monotonic()
        while not self.is_stopping and not (once and self.arena.is_judging and not self.clients):
            if speed is None:
                is_wanted = any(client.foreground for client in self.clients.values())
                self._exchange(0 if is_wanted else 0.2, must_tick=is_wanted)
            else:
                now = time.monotonic()
                is_due = now >= due
                if is_due:
                    due = max(due, now - MOST_LAG / speed) + TICK / speed
                self._exchange(0 if is_due else min(due - now, 0.2), must_tick=is_due)

    def _exchange(self, patience: float, must_tick: bool) -> None:
        clients = self.clients.items()
        reading = [end for end, it in clients if it.has_more and len(it.commands) < MOST_COMMANDS]
        writing = [end for end, it in clients if it.unsent]
        for end in select.select([self.listener, *reading], writing, [], patience)[0]:
            if end is self.listener:
                connection, _ = self.listener.accept()
                self.clients[connection] = Client(connection, self.devices)
                self.arena.is_judging = True
            else:
                self.clients[end].receive()
        if must_tick:
            self.arena.tick()
        for end, client in list(clients):
            client.work()
            if not client.is_alive:
                del self.clients[end]
                end.close()
