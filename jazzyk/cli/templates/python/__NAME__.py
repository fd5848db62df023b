"""A Jazzyk module that counts things. It reads one call from each line, and writes one reply."""

import json
import sys
from typing import Any

Message = dict[str, Any]

DESCRIPTOR = {
    "version": 1,
    "help": "counts things",
    "queries": [{"name": "counted", "help": "`Thing, Times`: each thing so far, and how often it came"}],
    "updates": [{"name": "count", "help": "`Thing`: counts it once more"}],
    "self_contained": True,
    "snapshots": True,
}

# A thing is any value, so its JSON is the key.
counts: dict[str, int] = {}


def prepare(call: Message) -> Message:
    """Checks a formula. The handle comes back with each query or update."""
    names = [name.strip() for name in call["formula"].split(",")]
    shape = "Thing, Times" if call["role"] == "query" else "Thing"
    are_variables = all(name in call["variables"] for name in names)
    if not are_variables or len(names) != len(shape.split(",")):
        return {"error": {"cause": "this is not the right list of variables", "fix": f"write `{shape}`"}}
    return {"handle": names}


def query(call: Message) -> Message:
    """An answer must agree with the variables that are bound already."""
    answers = []
    for thing, times in sorted(counts.items()):
        answer = dict(call["inputs"])
        pairs = zip(call["handle"], (json.loads(thing), times))
        if all(answer.setdefault(name, value) == value for name, value in pairs):
            answers.append(answer)
    return {"answers": answers}


def update(call: Message) -> Message:
    thing = json.dumps(call["inputs"][call["handle"][0]])
    counts[thing] = counts.get(thing, 0) + 1
    return {}


def restore(call: Message) -> Message:
    state = call["state"]
    if not isinstance(state, dict) or not all(isinstance(times, int) for times in state.values()):
        return {"error": "the snapshot is damaged"}
    counts.clear()
    counts.update(state)
    return {}


def reply(call: Message) -> Message:
    if call["call"] == "describe":
        return DESCRIPTOR
    if call["call"] == "snapshot":
        return {"state": counts}
    handler = {"prepare": prepare, "query": query, "update": update, "restore": restore}.get(call["call"])
    return handler(call) if handler else {}


# Standard output carries the replies, so print anything else to standard error.
for line in sys.stdin.buffer:
    print(json.dumps(reply(json.loads(line))), flush=True)
