"""The churn as a clingo expert would write it: peer_clingo.py multishot|fresh plain|choice ZONES STEPS."""

import sys
from pathlib import Path

import clingo

WITH_CHOICE = sys.argv[2] == "choice"
RULES = Path(__file__).with_name("churn.lp").read_text() + (
    "{ do(T) : task(T) } 1. #show do/1." if WITH_CHOICE else "#show task/1."
)


def grounded(extra: str) -> clingo.Control:
    control = clingo.Control(["--enum-mode=brave", "0"] if WITH_CHOICE else [])
    control.add("base", [], RULES + extra)
    control.ground([("base", [])])
    return control


def tasks(control: clingo.Control) -> int:
    with control.solve(yield_=True) as models:
        # In brave mode the last model holds all that is possible.
        return [len(model.symbols(shown=True)) for model in models][-1]


def multishot(zones: int, steps: int) -> int:
    control = grounded(f"zones({zones}). #external at(Z) : zone(Z).")
    at = [clingo.Function("at", [clingo.Number(zone)]) for zone in range(zones)]
    total = 0
    for step in range(steps):
        control.assign_external(at[step % zones], True)
        total += tasks(control)
        control.assign_external(at[step % zones], False)
    return total


def fresh(zones: int, steps: int) -> int:
    return sum(tasks(grounded(f"zones({zones}). at({step % zones}).")) for step in range(steps))


if __name__ == "__main__":
    run = {"multishot": multishot, "fresh": fresh}[sys.argv[1]]
    print("RESULT", run(int(sys.argv[3]), int(sys.argv[4])))
