"""A Jazzyk module that counts things. It reads one call from each line, and writes one reply."""

import json
import re
import sys
import zlib
from typing import Any

Message = dict[str, Any]

DESCRIPTOR = {
    "version": 1,
    "help": "counts things",
    "queries": [{"name": "counted", "help": "each thing, and how often it came: [{ Thing, Times }]"}],
    "updates": [{"name": "count", "help": "counts a thing once more: [{ pear }]"}],
    "self_contained": True,
    "snapshots": True,
    "wants": ["no_time_or_chance"],
}

# A thing is any value, so its JSON is the key.
counts: dict[str, int] = {}


def prepare(call: Message) -> Message:
    """Checks a formula. The handle comes back with each query or update."""
    words = [word.strip() for word in call["formula"].split(",")]
    example = "pear, Times" if call["role"] == "query" else "pear"
    are_known = all(word in call["variables"] or re.fullmatch("[a-z][a-z_]*", word) for word in words)
    if not are_known or len(words) != len(example.split(",")):
        return {"error": {"cause": "this formula has the wrong shape", "fix": f"write it as in `{example}`"}}
    return {"handle": words}


def known_values(call: Message) -> Message:
    """A small word stands for itself, and a bound variable for its value."""
    symbols = {word: {"term": word, "args": []} for word in call["handle"] if word[0].islower()}
    return {**symbols, **call["inputs"]}


def query(call: Message) -> Message:
    """An answer must agree with what is known already."""
    answers = []
    first, second = call["handle"]
    for thing, times in sorted(counts.items()):
        answer = known_values(call)
        pairs = [(first, json.loads(thing)), (second, times)]
        if all(answer.setdefault(word, value) == value for word, value in pairs):
            answers.append(answer)
    return {"answers": answers}


def update(call: Message) -> Message:
    thing = json.dumps(known_values(call)[call["handle"][0]], sort_keys=True)
    counts[thing] = counts.get(thing, 0) + 1
    return {}


def sealed(kept: Any) -> Message:
    """A snapshot may come back damaged, or to a later module, so it has a checksum and a version."""
    return {"version": 1, "counts": kept, "sum": zlib.crc32(json.dumps(kept, sort_keys=True).encode())}


def restore(call: Message) -> Message:
    state = call["state"]
    if not isinstance(state, dict) or state != sealed(state.get("counts")):
        return {"error": "the snapshot is damaged, or of another version"}
    counts.clear()
    counts.update(state["counts"])
    return {}


def inspect(_: Message) -> Message:
    """What the debugger shows."""
    return {"lines": [f"{thing}: {times}" for thing, times in sorted(counts.items())]}


def reply(call: Message) -> Message:
    if call["call"] == "describe":
        return DESCRIPTOR
    if call["call"] == "snapshot":
        return {"state": sealed(counts)}
    handlers = {handler.__name__: handler for handler in (prepare, query, update, restore, inspect)}
    return handlers[call["call"]](call) if call["call"] in handlers else {}


# Standard output carries the replies, so print anything else to standard error.
for line in sys.stdin.buffer:
    print(json.dumps(reply(json.loads(line))), flush=True)
