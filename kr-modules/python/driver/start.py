"""Jazzyk's python module."""

import os
import sys

# Nothing in the current folder may stand in for the standard library.
sys.path[:] = [folder for folder in sys.path if folder]


def start() -> None:
    import json

    if sys.hexversion < 0x03090000:
        sys.exit("Jazzyk needs Python 3.9 or later, and this is " + sys.version.split()[0])
    # The calls move to a descriptor that neither the script nor its children know.
    calls = os.fdopen(os.dup(0), "rb")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    for name, source in json.loads(calls.readline()):
        module = sys.modules[name] = type(sys)(name)
        exec(compile(source, f"<{name}>", "exec"), module.__dict__)
    sys.modules["jazzyk_run"].serve(calls)


start()
