"""Values between their JSON and Python."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

from jazzyk_texts import Mistake

EXAMPLE = 'write `term("box")` or `term("at", 1, 2)`'
ESCAPES = {9: "\\t", 10: "\\n", 13: "\\r", 34: '\\"', 39: "\\'", 92: "\\\\"}


class Term(str):
    """A string, so that it is equal to its text everywhere, which remembers what it was made of."""

    json: dict[str, object]

    def __new__(cls, json: dict[str, object]) -> Term:  # noqa: PYI034 - `Self` needs Python 3.11
        self = super().__new__(cls, show(json))
        self.json = json
        return self

    def __getnewargs__(self) -> tuple[dict[str, object]]:  # type: ignore[override]
        return (self.json,)

    def __repr__(self) -> str:
        return str(self)

    @property
    def name(self) -> object:
        return self.json["term"]

    @property
    def args(self) -> object:
        return arrive(self.json["args"])


def term(name: str, *arguments: object) -> Term:
    if not isinstance(name, str) or not re.fullmatch(r"-?_*[a-z][\w']*", name, re.ASCII):
        fix = f"a name is a small letter and then letters, digits and `_`: {EXAMPLE}"
        raise Mistake(f"{name!r} cannot be the name of a term", fix)
    try:
        return Term({"term": str(name), "args": leave(arguments)})
    except Stuck as stuck:
        raise Mistake(f"a term cannot hold {stuck.what}", stuck.fix) from None


def show(json: object) -> str:
    """As Jazzyk writes the value."""
    if isinstance(json, str):
        return '"' + json.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    if isinstance(json, list):
        return "(" + ",".join([show(item) for item in json]) + ",)"[len(json) != 1 :]
    if not isinstance(json, dict):
        return re.sub(r"e\+?(-?)0*", r"e\1", repr(json)) if isinstance(json, float) else str(json).lower()
    if "term" in json:
        arguments = ",".join([show(argument) for argument in json["args"]])
        return f"{json['term']}({arguments})" if arguments else str(json["term"])
    if "map" in json:
        return (
            "{" + ",".join([f"{show(key)}:{show(item)}" for key, item in sorted(json["map"].items())]) + "}"
        )
    if "float" in json:
        return "NaN" if "nan" in json["float"] else str(json["float"])
    shown = (
        ESCAPES.get(it, chr(it) if 32 <= it < 127 else f"\\x{it:02x}") for it in bytes.fromhex(json["bytes"])
    )
    return 'b"' + "".join(shown) + '"'


def arrive(json: object) -> object:
    if isinstance(json, list):
        return [arrive(item) for item in json]
    if not isinstance(json, dict):
        return json
    if "term" in json:
        return Term(json)
    if "map" in json:
        return {key: arrive(item) for key, item in json["map"].items()}
    return float(json["float"]) if "float" in json else bytes.fromhex(json["bytes"])


class Stuck(Exception):
    """A value that Jazzyk has no form for."""

    def __init__(self, what: str, fix: str) -> None:
        self.what, self.fix = what, fix


def leave(value: object) -> object:
    try:
        return json_of(value)
    except RecursionError:
        raise Stuck("a value that holds itself, or nests too deep", "give a flatter value") from None


def json_of(value: object) -> object:
    if isinstance(value, int):
        if not -(2**63) <= value < 2**63:
            raise Stuck("an integer past 64 bits", "make it a `float` or a `str`")
        return value
    if isinstance(value, Term):
        return value.json
    if isinstance(value, str):
        if not value.isascii() and re.search("[\ud800-\udfff]", value):
            raise Stuck("a string with a lone surrogate", "encode it to `bytes`")
        return value
    if isinstance(value, float):
        if math.isfinite(value):
            return value
        return {"float": "-" * (math.copysign(1, value) < 0) + ("nan" if math.isnan(value) else "inf")}
    if isinstance(value, (list, tuple)):
        return [json_of(item) for item in value]
    if isinstance(value, (bytes, bytearray)):
        return {"bytes": value.hex()}
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise Stuck("a map with a key that is not a string", "use `str` keys, or give a list of pairs")
        json_of("".join(value))
        return {"map": {key: json_of(item) for key, item in value.items()}}
    # NumPy's arrays and numbers have it.
    to_list = getattr(type(value), "tolist", None)
    if to_list:
        return json_of(to_list(value))
    what = "`None`" if value is None else f"a value of the type `{type(value).__name__}`"
    raise Stuck(what, "give a boolean, number, string, bytes, term, list, tuple or dict")
