"""The script's variables, for people to read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from types import BuiltinFunctionType, FunctionType, ModuleType

LONGEST = 10_000


def lines(state: dict[str, object], room: int) -> list[str]:
    """They take about `room` bytes of JSON at most, since a reply that is too long would end the process."""
    names = sorted(name for name, value in state.items() if is_variable(name, value))
    found: list[str] = []
    for name in names:
        line = f"{name} = {brief(state[name])}"
        room -= len(line.encode()) + 4
        if room < 0:
            return [*found, f"… and {len(names) - len(found)} more"]
        found.append(line)
    return found


def is_variable(name: object, value: object) -> bool:
    if not isinstance(name, str) or name.startswith("__") or isinstance(value, ModuleType):
        return False
    return not (isinstance(value, (type, FunctionType, BuiltinFunctionType)) and value.__name__ == name)


def brief(value: object) -> str:
    text = ""
    try:
        for piece in pieces(value, ()):
            text += piece
            if len(text) > LONGEST:
                text = text[:LONGEST] + "…"
                break
    except RecursionError:
        text += "…"
    return text.encode(errors="replace").decode()


def pieces(value: object, around: tuple[int, ...]) -> Iterator[str]:
    """As `repr`, but on one line, with no addresses, with sets in order, and only as far as it is read."""
    if id(value) in around:
        yield "..."
        return
    kind, around = type(value), (*around, id(value))
    if isinstance(value, dict) and kind is dict:
        yield from listed("{", ((f"{brief(key)}: ", item) for key, item in value.items()), "}", around)
    elif isinstance(value, list) and kind is list:
        yield from listed("[", (("", item) for item in value), "]", around)
    elif isinstance(value, tuple) and kind is tuple:
        yield from listed("(", (("", item) for item in value), ",)" if len(value) == 1 else ")", around)
    elif isinstance(value, set) and kind is set and value:
        yield "{" + ", ".join(sorted(map(brief, value), key=lambda text: (len(text), text))) + "}"
    elif kind.__repr__ is object.__repr__ and hasattr(value, "__dict__"):
        fields = ((f"{name}=", item) for name, item in vars(value).items())
        yield from listed(f"{kind.__name__}(", fields, ")", around)
    else:
        try:
            text = repr(value)
        except Exception as error:
            text = f"<{kind.__name__} whose repr raises {type(error).__name__}>"
        yield text if kind in (str, bytes) else re.sub(r" at 0x[0-9a-f]+", "", " ".join(text.splitlines()))


def listed(
    start: str, items: Iterable[tuple[str, object]], end: str, around: tuple[int, ...]
) -> Iterator[str]:
    yield start
    for index, (label, item) in enumerate(items):
        yield f", {label}" if index else label
        yield from pieces(item, around)
    yield end
