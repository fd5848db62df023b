"""The workloads, for Jazzyk and for its peers, each with its right result worked out apart."""

import sys
from dataclasses import dataclass
from pathlib import Path

from measure import HERE, Command, Workload


@dataclass
class Jazzyk:
    binary: Path
    scratch: Path
    flags: tuple[str, ...] = ()

    def command(self, program: Path, **macros: int) -> Command:
        return [self.binary, program, *self.flags, *(f"-D{name}={value}" for name, value in macros.items())]


def reactive(jazzyk: Jazzyk, rules: int) -> Workload:
    """Guarded rules in a ring, one enabled at a time."""
    ring = (
        f"when query m [{{ s == {rule} && n < STEPS }}] then update m [{{ s = {(rule + 1) % rules}; n += 1 }}]"
        for rule in range(rules)
    )
    program = jazzyk.scratch / f"reactive{rules}.jz"
    program.write_text(
        "declare module m as rhai\n"
        "notify m on initialize [{ let s = 0; let n = 0; }]\n"
        "notify m on finalize [{ print(`RESULT ${n}`) }]\n" + " ;\n".join(ring)
    )
    return Workload(lambda steps: jazzyk.command(program, STEPS=steps), lambda steps: steps)


def reactive_clips(scratch: Path, rules: int) -> Workload:
    ring = (
        f"(defrule r{rule} (limit ?l) ?f <- (st (s {rule}) (n ?n&:(< ?n ?l)))"
        f" => (modify ?f (s {(rule + 1) % rules}) (n (+ ?n 1))))\n"
        for rule in range(rules)
    )
    program = scratch / f"reactive{rules}.clp"
    program.write_text(
        f"(deftemplate st (slot s) (slot n))\n{''.join(ring)}"
        '(defrule done (limit ?l) (st (n ?l)) => (printout t "RESULT " ?l crlf))\n'
    )
    return Workload(
        lambda steps: [sys.executable, HERE / "peer_clips.py", program, str(steps)], lambda steps: steps
    )


def churn_tasks(zones: int, steps: int) -> int:
    """Each zone has two things of each kind: a flight where its enemies are no friends, else six to pick."""
    tasks = [1 if zone % 3 == 0 else 6 for zone in range(zones)]
    return steps // zones * sum(tasks) + sum(tasks[: steps % zones])


def churn(jazzyk: Jazzyk, zones: int, with_choice: bool) -> Workload:
    program = HERE / ("churn_choice.jz" if with_choice else "churn.jz")
    return Workload(
        lambda steps: jazzyk.command(program, ZONES=zones, STEPS=steps),
        lambda steps: churn_tasks(zones, steps),
    )


def churn_clingo(way: str, zones: int, with_choice: bool) -> Workload:
    variant = "choice" if with_choice else "plain"
    return Workload(
        lambda steps: [sys.executable, HERE / "peer_clingo.py", way, variant, str(zones), str(steps)],
        lambda steps: churn_tasks(zones, steps),
    )
