"""URBI's values, and the way that a 1.x server writes them. Text holds one character for each byte."""

import math
import re
from dataclasses import dataclass


class UrbiError(Exception):
    """Goes to the client as a `!!!` line."""


@dataclass(frozen=True)
class Binary:
    header: str
    data: bytes


Value = float | str | Binary | list["Value"]

ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", '"': '"', "\\": "\\"}


def number(value: Value) -> float:
    if not isinstance(value, float) or math.isnan(value):
        raise UrbiError(f"a number is needed, not {show(value).splitlines()[0][:40]}")
    return value


def show(value: Value) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(show, value))}]"
    if isinstance(value, str):
        return '"' + re.sub(r'["\\]|[^ -~]', lambda found: _escape(found[0]), value) + '"'
    if isinstance(value, Binary):
        return f"BIN {len(value.data)} {value.header}\n{value.data.decode('latin-1')}"
    return f"{value:f}"


def unquote(literal: str) -> str:
    return re.sub(r"\\(x[0-9a-fA-F]{2}|[0-3][0-7]{2}|.)", lambda found: _unescape(found[1]), literal[1:-1])


def _escape(character: str) -> str:
    return {"\n": r"\n", "\t": r"\t", '"': r"\"", "\\": r"\\"}.get(character, f"\\x{ord(character):02x}")


def _unescape(code: str) -> str:
    if len(code) == 3:
        return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8))
    if code not in ESCAPES:
        raise UrbiError(f"unrecognized escape: \\{code}")
    return ESCAPES[code]
