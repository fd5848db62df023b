"""Serves a Gymnasium environment as a `socket` body; doc/gymnasium.md is its manual.

The binary carries this file and runs it with `python3 -c`, so it stands alone and has no `__file__`.
"""

import sys

# `-c` puts the current folder first, where a user's `random.py` would hide the standard one.
if "" in sys.path:
    sys.path.remove("")

import argparse
import ast
import contextlib
import enum
import importlib
import itertools
import json
import math
import os
import random
import select
import socket
import struct
import time
import traceback
import zlib
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, TextIO

# Packages that register their environments only when imported: the module, and its name for pip.
PACKAGES = {
    ("MiniGrid-", "BabyAI-"): ("minigrid", "minigrid"),
    ("MiniWorld-",): ("miniworld", "miniworld"),
    ("ALE/",): ("ale_py", "ale-py"),
    ("Vizdoom",): ("vizdoom.gymnasium_wrapper", "vizdoom"),
}
MOST_IDLE_STEPS = 10_000
LONGEST_LINE = 16 << 20
# How long the agent's first step may go on after its action before the user is told.
PATIENCE_SECONDS = 5
LOCKSTEP = "declare the body with `lockstep = true` (or give --rate HZ)"

# Imported only once the arguments are read, so that --help needs neither.
gym: Any = None
numpy: Any = None


class Fault(Exception):
    """A cause and its likely fix, which the user sees without a traceback."""


class AgentLeft(Exception):
    pass


def at_least(kind: Callable[[str], float], least: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        with contextlib.suppress(ValueError):
            if least <= kind(text) < math.inf:
                return kind(text)
        raise argparse.ArgumentTypeError(
            f"{text!r} is no {'whole ' * (kind is int)}number of {least} or more"
        )

    return read


def keyword(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    if not (equals and key.isidentifier()):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    for read in (json.loads, ast.literal_eval):
        with contextlib.suppress(ValueError, TypeError, SyntaxError):
            return key, read(value)
    return key, value


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="jazzyk gym",
        description="Serves a Gymnasium environment as a `socket` body, on standard input and output.",
        epilog="In a program: declare module body as socket "
        '(address = "exec:$JAZZYK gym CartPole-v1", lockstep = true)',
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("id", metavar="ENV_ID", help="such as CartPole-v1; also MODULE:ENV_ID or MODULE:CLASS")
    add("--describe", action="store_true", help="show its observations and actions, and serve nothing")
    add("--episodes", type=at_least(int, 1), default=1, metavar="N", help="how many to run (default: 1)")
    add("--seed", type=at_least(int, 0), metavar="N", help="of the first episode; the next has N + 1")
    add("--max-steps", type=at_least(int, 1), metavar="N", help="truncate each episode after N actions")
    add("--set", type=keyword, action="append", default=[], metavar="KEY=VALUE", help="a keyword argument")
    add("--wrap", action="append", default=[], metavar="[MODULE:]CLASS", help="a wrapper, such as ClipAction")
    add("--info", action="store_true", help="send the environment's info as a percept")
    add("--rate", type=at_least(float, 0.01), metavar="HZ", help="do not wait: repeat the last action")
    add("--listen", type=at_least(int, 0), metavar="PORT", help="serve one agent on 127.0.0.1; 0: any port")
    add("--log", metavar="FILE", help="write a line of JSON for each episode")
    show = parser.add_mutually_exclusive_group().add_argument
    show("--picture", metavar="FILE.png", help="save the last frame")
    show("--watch", action="store_true", help="show the environment in a window")
    options = parser.parse_args()
    if options.picture is not None and not options.picture.lower().endswith(".png"):
        parser.error("the picture is a PNG file, so end its name in .png")
    # Gymnasium's own words for two of the flags.
    options.set = dict(options.set)
    options.max_steps = options.set.pop("max_episode_steps", options.max_steps)
    options.watch |= options.set.get("render_mode") == "human" and not options.picture
    return options


def load(module: str, package: str | None = None) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if package is None:
            fix = f"it is looked for in {os.getcwd()} and among the packages of {sys.executable}"
        else:
            fix = f"run `{sys.executable} -m pip install {package}`, or set JAZZYK_PYTHON to a Python with it"
        raise Fault(f"the Python module `{error.name}` is not installed", fix) from error


def load_own(module: str) -> Any:
    if not all(part.isidentifier() for part in module.removesuffix(".py").split(".")):
        raise Fault(f"`{module}` is no name of a module", "for worlds/maze.py, write worlds.maze")
    sys.path.insert(0, os.getcwd())
    return load(module.removesuffix(".py"))


def make_environment(options: argparse.Namespace) -> Any:
    module, _, name = options.id.rpartition(":")
    keywords = dict(options.set)
    mode = "human" if options.watch else "rgb_array" if options.picture else None
    cannot_draw = Fault(f"{options.id} has no render mode `{mode}`", "leave out --picture and --watch")
    if mode:
        keywords["render_mode"] = mode
    for prefixes, package in PACKAGES.items():
        if name.startswith(prefixes) and not module:
            load(*package)
    maker = getattr(load_own(module), name, None) if module else None
    try:
        is_class = callable(maker) and name not in gym.registry
        spec = gym.envs.registration.EnvSpec(name, entry_point=maker) if is_class else name
        environment = gym.make(spec, max_episode_steps=options.max_steps, **keywords)
    except gym.error.UnregisteredEnv as error:
        if module:
            raise Fault(f"`{module}` has no class `{name}`, and registers no such id", str(error)) from error
        raise Fault(str(error), "for an environment of another package, write MODULE:ENV_ID") from error
    except (gym.error.Error, ImportError, TypeError) as error:
        if mode and "keyword argument 'render_mode'" in str(error):
            raise cannot_draw from error
        if module and isinstance(error, TypeError) and "__init__()" not in str(error):
            # The fault is inside the user's code, and only a traceback says where.
            raise
        raise Fault(f"cannot make {options.id}: {error}") from error
    if mode and mode not in environment.metadata.get("render_modes", ()):
        raise cannot_draw
    for wrapper in options.wrap:
        environment = wrap(environment, wrapper)
    return environment


def wrap(environment: Any, wrapper: str) -> Any:
    module, _, name = wrapper.rpartition(":")
    if not hasattr(home := load_own(module) if module else gym.wrappers, name):
        raise Fault(f"`{home.__name__}` has no wrapper `{name}`", "write --wrap MODULE:CLASS")
    try:
        return getattr(home, name)(environment)
    except (gym.error.Error, AssertionError, TypeError, ValueError) as error:
        if "required positional argument" in str(error) or "required keyword-only argument" in str(error):
            fix = "give them in a function that takes the environment, and write --wrap MODULE:FUNCTION"
            raise Fault(f"the wrapper {wrapper} needs arguments: {error}", fix) from error
        if module:
            raise
        raise Fault(f"cannot apply {wrapper}: {str(error) or 'it does not fit this environment'}") from error


def action_names(environment: Any) -> dict[str, int]:
    """The names that MiniGrid and Atari environments give their actions, unless a wrapper has others."""
    inner = environment.unwrapped
    if (
        not isinstance(inner.action_space, gym.spaces.Discrete)
        or environment.action_space != inner.action_space
    ):
        return {}
    if isinstance(getattr(inner, "actions", None), enum.EnumMeta):
        # Some take only the first few of their family's actions.
        taken = (it for it in inner.actions if isinstance(it.value, int) and it.value in inner.action_space)
        return {action.name.lower(): action.value for action in taken}
    meanings = inner.get_action_meanings() if hasattr(inner, "get_action_meanings") else []
    return {name.lower(): number for number, name in enumerate(meanings)}


def to_json(value: Any) -> Any:
    if hasattr(type(value), "__array__") and not isinstance(value, (numpy.ndarray, numpy.generic)):
        # The arrays of JAX and PyTorch too, unless they are on another device.
        with contextlib.suppress(TypeError, RuntimeError):
            value = numpy.asarray(value)
    if isinstance(value, (numpy.ndarray, numpy.generic)):
        is_plain = value.dtype.kind in "biu" or (value.dtype.kind == "f" and numpy.isfinite(value).all())
        if value.dtype.kind in "biufOU":
            return value.tolist() if is_plain else to_json(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return "nan" if math.isnan(value) else "infinity" if value > 0 else "minus_infinity"
    if isinstance(value, gym.spaces.GraphInstance):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {to_text(key): to_json(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, deque, range)):
        return [to_json(item) for item in value]
    if isinstance(value, (set, frozenset)):
        return sorted(map(to_json, value), key=json.dumps)
    return value if value is None or isinstance(value, (int, float)) else to_text(value)


def to_text(value: object) -> str:
    """Python reads a file's name that is not UTF-8 into half surrogates, which the wire refuses."""
    return (value if isinstance(value, str) else str(value)).encode(errors="replace").decode()


def to_action(value: Any, space: Any) -> Any:
    """The member of `space` that some JSON stands for. Raises ValueError where there is none."""
    spaces, action = gym.spaces, value
    if isinstance(space, (spaces.Discrete, spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary)):
        given = numpy.asarray(value)
        if given.dtype.kind not in "biuf":
            raise ValueError
        if given.shape == () and math.prod(space.shape) == 1:
            given = given.reshape(space.shape)
        with numpy.errstate(all="ignore"):
            action = given.astype(space.dtype)
        # A cast would turn 1.5 into 1, or 256 into 0, without a word.
        if not (numpy.isfinite(action) if action.dtype.kind == "f" else action == given).all():
            raise ValueError
        if isinstance(space, spaces.Discrete) and action.shape == ():
            action = int(action)
    elif isinstance(space, spaces.Dict) and isinstance(value, dict) and set(value) == set(map(str, space)):
        action = {key: to_action(value[str(key)], part) for key, part in space.items()}
    elif isinstance(space, spaces.Tuple) and isinstance(value, list):
        action = tuple(to_action(item, part) for item, part in zip(value, space, strict=True))
    elif isinstance(space, spaces.Sequence) and isinstance(value, list):
        items = tuple(to_action(item, space.feature_space) for item in value)
        action = numpy.array(items) if space.stack else items
    elif isinstance(space, spaces.OneOf) and isinstance(value, list):
        index, item = value
        index = to_action(index, spaces.Discrete(len(space)))
        action = (index, to_action(item, space[index]))
    elif isinstance(space, spaces.Graph) and isinstance(value, dict):
        parts = [value.get(field) for field in spaces.GraphInstance._fields]
        dtypes = [space.node_space.dtype, getattr(space.edge_space, "dtype", None), int]
        arrays = (
            None if part is None else numpy.array(part, dtype)
            for part, dtype in zip(parts, dtypes, strict=True)
        )
        action = spaces.GraphInstance(*arrays)
    if not space.contains(action):
        raise ValueError
    return action


def explain(space: Any) -> str:
    """A space in the words of a program."""
    spaces = gym.spaces
    if isinstance(space, spaces.Discrete):
        return f"a whole number from {space.start} to {space.start + space.n - 1}"
    if isinstance(space, spaces.Dict):
        return "{" + ", ".join(f"{key}: {explain(part)}" for key, part in space.items()) + "}"
    if isinstance(space, spaces.Tuple):
        return "[" + ", ".join(map(explain, space)) + "]"
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + (space.nvec - 1)
    elif isinstance(space, spaces.MultiBinary):
        low, high = numpy.array(0), numpy.array(1)
    else:
        return "a text" if space.dtype is not None and space.dtype.kind == "U" else f"a member of {space}"
    size = " by ".join(map(str, space.shape))
    number = ("" if space.dtype.kind == "f" else "whole ") + ("number" if size in ("", "1") else "numbers")
    return (
        f"{f'a list of {size}' if size else 'a'} {number} from {explain_bound(low)} to {explain_bound(high)}"
    )


def explain_bound(bounds: Any) -> str:
    if len(numpy.unique(bounds)) == 1:
        return str(bounds.flat[0])
    text = numpy.array2string(bounds, separator=", ", formatter={"all": str}, threshold=20)
    return " ".join(text.split())


def explain_actions(environment: Any) -> str:
    names = ", ".join(action_names(environment))
    return f"do(A), where A is {explain(environment.action_space)}" + (
        f", or one of {names}" if names else ""
    )


def save_picture(path: str, frame: Any) -> None:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
        )

    if numpy.ndim(frame) != 3 or numpy.shape(frame)[2] != 3:
        raise Fault("the environment rendered no RGB picture", "leave out --picture")
    pixels = numpy.asarray(frame, numpy.uint8)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0))
    rows = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels)))
    with create(path, "wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n" + header + rows + chunk(b"IEND", b""))


class Wire:
    """Lines of JSON over two file descriptors."""

    def __init__(self, source: int, sink: int) -> None:
        self.source, self.sink, self.unread = source, sink, bytearray()

    def send(self, message: Mapping[str, object]) -> None:
        rest = memoryview(json.dumps(message, separators=(",", ":"), allow_nan=False).encode() + b"\n")
        try:
            while rest:
                rest = rest[os.write(self.sink, rest) :]
        except ConnectionError as error:
            raise AgentLeft from error

    def receive(self, deadline: float | None = None) -> dict[str, Any] | None:
        """The next message, or None at the deadline."""
        searched = 0
        while (end := self.unread.find(b"\n", searched)) < 0:
            if (searched := len(self.unread)) > LONGEST_LINE:
                raise Fault(f"the agent sent a line of more than {LONGEST_LINE} bytes")
            if deadline is not None:
                wait = deadline - time.monotonic()
                if not select.select([self.source], [], [], max(wait, 0))[0]:
                    return None
            with contextlib.suppress(ConnectionError):
                self.unread += os.read(self.source, 1 << 16)
            if len(self.unread) == searched:
                raise AgentLeft
        line = bytes(self.unread[:end]).strip() or b"{}"
        del self.unread[: end + 1]
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(message := json.loads(line), dict):
                return message
        raise Fault(f"this line is no JSON object: {line[:200].decode(errors='replace')}")


@dataclass
class Episode:
    episode: int
    seed: int
    steps: int = 0
    total_reward: float = 0.0
    terminated: bool = False
    truncated: bool = False


class Session:
    """The episodes of one agent."""

    def __init__(self, environment: Any, options: argparse.Namespace, wire: Wire, log: TextIO | None) -> None:
        self.environment, self.options, self.wire, self.log = environment, options, wire, log
        self.names = action_names(environment)
        self.finished: list[Episode] = []
        self.percepts: list[list[object]] = []
        self.last_events: list[list[object]] = []
        self.held_action: Any = None
        self.next_tick = 0.0
        self.may_lack_lockstep = True

    def run(self) -> None:
        first_seed = random.randrange(1 << 30) if self.options.seed is None else self.options.seed
        has_left = False
        try:
            for index in range(self.options.episodes):
                self.play(Episode(index + 1, first_seed + index))
        except AgentLeft:
            has_left = True
        if self.options.picture:
            save_picture(self.options.picture, self.environment.render())
        if has_left or self.options.listen is not None:
            print(self.summary(), file=sys.stderr)
        if not has_left:
            # To close first would fail the agent's last actions, and over TCP could lose it this line.
            with contextlib.suppress(AgentLeft):
                self.wire.send({"percepts": self.percepts, "events": self.last_events, "end": self.summary()})
                while True:
                    self.wire.receive()

    def play(self, episode: Episode) -> None:
        observation, info = self.environment.reset(seed=episode.seed)
        self.observe(episode, observation, info)
        if self.options.picture and episode.episode == 1:
            # What stops a picture should show now, and not after hours of episodes.
            save_picture(self.options.picture, self.environment.render())
        events: list[list[object]] = [["started"]]
        while not (episode.terminated or episode.truncated):
            self.wire.send({"percepts": self.percepts, "events": events})
            observation, reward, terminated, truncated, info = self.environment.step(
                self.next_action(episode)
            )
            episode.steps += 1
            episode.total_reward += float(reward)
            episode.terminated, episode.truncated = bool(terminated), bool(truncated)
            self.observe(episode, observation, info)
            events = [["reward", to_json(float(reward))]]
        self.finished.append(episode)
        if self.log:
            print(json.dumps({"version": 1} | to_json(asdict(episode))), file=self.log, flush=True)
        self.last_events = events + [["ended", "terminated" if episode.terminated else "truncated"]]
        if episode.episode < self.options.episodes:
            self.wire.send({"percepts": self.percepts, "events": self.last_events})
            self.take_turn()

    def observe(self, episode: Episode, observation: Any, info: Any) -> None:
        self.percepts = [
            ["observation", to_json(observation)],
            ["episode", episode.episode],
            ["steps", episode.steps],
            ["total_reward", to_json(episode.total_reward)],
        ]
        if self.options.info:
            self.percepts.append(["info", to_json(info)])

    def take_turn(self) -> list[Any]:
        """What the agent does until it is done, or until the next tick."""
        acts: list[Any] = []
        if self.options.rate:
            self.next_tick = max(self.next_tick + 1 / self.options.rate, time.monotonic())
            while (message := self.wire.receive(self.next_tick)) is not None:
                acts = [message["act"]] if "act" in message else acts
                # An agent that floods the wire must not stop the clock.
                if time.monotonic() > self.next_tick and b"\n" not in self.wire.unread:
                    break
            return acts
        while (message := self.next_message(has_acted=bool(acts))) is not None:
            acts += [message["act"]] if "act" in message else []
            if len(acts) > 1:
                raise Fault("the agent sent two actions in one turn", f"act once in a step, and {LOCKSTEP}")
            if message.get("done"):
                self.may_lack_lockstep = False
                break
        return acts

    def next_message(self, has_acted: bool) -> dict[str, Any] | None:
        """Without lockstep an agent that acts on events waits for the next, and this for its `done`."""
        if has_acted and self.may_lack_lockstep:
            if (message := self.wire.receive(time.monotonic() + PATIENCE_SECONDS)) is not None:
                return message
            self.may_lack_lockstep = False
            print(f"jazzyk gym: waiting for the agent's step to end; {LOCKSTEP}", file=sys.stderr)
        return self.wire.receive()

    def next_action(self, episode: Episode) -> Any:
        where = f"in episode {episode.episode} (seed {episode.seed}) after {episode.steps} actions"
        # In real time the agent may wait for a person, and a turn is no step of its own.
        for _ in itertools.count() if self.options.rate else range(MOST_IDLE_STEPS):
            for act in self.take_turn():
                self.held_action = self.read_action(act, where)
                return self.held_action
            if self.options.rate and self.held_action is not None:
                return self.held_action
            self.wire.send({"percepts": self.percepts})
        fix = f"add a rule for the observation {brief(self.percepts[0][1])}"
        raise Fault(f"{where}, the agent did not act for {MOST_IDLE_STEPS} turns", fix)

    def read_action(self, act: Any, where: str) -> Any:
        is_term = isinstance(act, list) and len(act) > 0
        if is_term and act[0] == "do" and len(act) == 2:
            value = self.names.get(act[1], act[1]) if isinstance(act[1], str) else act[1]
            with contextlib.suppress(ValueError, TypeError, OverflowError):
                return to_action(value, self.environment.action_space)
        shown = f"{act[0]}({brief(act[1:])[1:-1]})".removesuffix("()") if is_term else brief(act)
        raise Fault(
            f"{where}: {shown} is no action of {self.options.id}",
            f"write {explain_actions(self.environment)}",
        )

    def summary(self) -> str:
        count, wanted = len(self.finished), self.options.episodes
        if count == 0:
            return f"{self.options.id}: the agent left before an episode ended"
        first, returns = self.finished[0].seed, [episode.total_reward for episode in self.finished]
        terminated = sum(episode.terminated for episode in self.finished)
        seeds = f"seeds {first} to {first + count - 1}" if count > 1 else f"seed {first}"
        left = f", and the agent left before the other {wanted - count}" if count < wanted else ""
        threshold = getattr(self.environment.spec, "reward_threshold", None)
        target = "" if threshold is None else f" (its threshold is {threshold:g})"
        return (
            f"{self.options.id}, {seeds}: {terminated} terminated, {count - terminated} truncated{left}; "
            f"mean return {sum(returns) / count:g}{target}"
        )


def brief(value: object) -> str:
    text = json.dumps(value)
    return text if len(text) <= 200 else f"{text[:190]} …{text[-1]}"


def accept(port: int, announcements: int) -> Wire:
    try:
        server = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise Fault(f"cannot listen on port {port}: {error}", "give another, or 0 for a free one") from error
    with server:
        os.write(announcements, f"listening on 127.0.0.1:{server.getsockname()[1]}\n".encode())
        connection, _ = server.accept()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    descriptor = connection.detach()
    return Wire(descriptor, descriptor)


def create(path: str, mode: str) -> Any:
    try:
        return open(path, mode)
    except OSError as error:
        raise Fault(f"cannot write {path}: {error.strerror}") from error


def serve(options: argparse.Namespace) -> None:
    global gym, numpy
    # The wire gets descriptors of its own, so that not even an environment's C code can touch it.
    source, sink = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if not options.watch:
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    gym, numpy = load("gymnasium", "gymnasium"), load("numpy", "numpy")
    with contextlib.ExitStack() as stack:
        environment = stack.enter_context(contextlib.closing(make_environment(options)))
        if options.describe or (options.listen is None and os.isatty(source)):
            address = f'address = "exec:$JAZZYK gym {options.id}", lockstep = true'
            lines = [
                f"body     declare module body as socket ({address})",
                f"percept  observation(O), where O is {explain(environment.observation_space)}",
                f"action   {explain_actions(environment)}\n",
            ]
            os.write(sink, "\n".join(lines).encode())
            return
        log = stack.enter_context(create(options.log, "w")) if options.log else None
        wire = Wire(source, sink) if options.listen is None else accept(options.listen, sink)
        Session(environment, options, wire, log).run()


def main() -> int:
    options = read_arguments()
    try:
        serve(options)
    except KeyboardInterrupt:
        return 130
    except Fault as fault:
        print("jazzyk gym: error: " + "\n  help: ".join(fault.args), file=sys.stderr)
        return 1
    except Exception as error:  # noqa: BLE001 (an environment may raise anything)
        if gym is None or not isinstance(error, gym.error.DependencyNotInstalled):
            traceback.print_exc()
        print(f"jazzyk gym: error: {options.id} failed: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
