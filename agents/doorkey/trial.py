#!/usr/bin/env python3
"""Runs the DoorKey agent in MiniGrid, and says how many mazes it solved by the environment's own reward."""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def find_jazzyk() -> str:
    built = FOLDER.parent.parent / "target/release/jazzyk"
    return os.environ.get("JAZZYK") or (str(built) if built.exists() else "jazzyk")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, metavar="N", help="how many mazes (default: 100; 1 for a picture)"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="of the first maze (default: a fresh one)")
    parser.add_argument("--env", default="MiniGrid-DoorKey-8x8-v0", help="default: %(default)s")
    parser.add_argument("--picture", metavar="FILE.png", help="draw the last maze, its map and the path")
    options = parser.parse_args()
    runs = (1 if options.picture else 100) if options.runs is None else options.runs
    seed = random.randrange(1 << 30) if options.seed is None else options.seed
    jazzyk = find_jazzyk()

    with tempfile.NamedTemporaryFile("r") as log:
        world = [jazzyk, "gym", options.env, f"--episodes={runs}", f"--seed={seed}", f"--log={log.name}"]
        agent = [jazzyk, str(FOLDER / "doorkey.jz"), "--set", f"body.address=exec:{shlex.join(world)}"]
        try:
            run = subprocess.run([*agent, "-D", "REPORT=1"], stdout=subprocess.PIPE, text=True, check=False)
        except OSError as error:
            sys.exit(f"cannot run {jazzyk}: {error.strerror}; build it with `make`, or set JAZZYK")
        if run.returncode != 0:
            return run.returncode
        episodes = [json.loads(line) for line in log]

    failed = [each["seed"] for each in episodes if not (each["terminated"] and each["total_reward"] > 0)]
    if failed:
        print("not solved: seeds", *failed)
    if options.picture:
        python = os.environ.get("JAZZYK_PYTHON") or sys.executable
        draw = [python, str(FOLDER / "picture.py"), options.env, str(episodes[-1]["seed"]), options.picture]
        if subprocess.run(draw, input=run.stdout, text=True, check=False).returncode != 0:
            return 1
    print(f"solved {len(episodes) - len(failed)} of {runs}")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
