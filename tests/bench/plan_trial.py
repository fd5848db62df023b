"""Solves the competition's problems, and has unified-planning judge each plan: plan_trial.py JAZZYK"""

import re
import sys
from pathlib import Path

from measure import duration
from planners import attempt, ours, problems
from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
from unified_planning.io import PDDLReader

LIMIT = 10
SHARE_TO_SOLVE = 0.95


def is_valid(problem: Path, plan: str) -> bool:
    # The validator refuses a predicate whose parameters have one name, as in logistics.
    domain = re.sub(
        r"\((\S+) (\?\S+) \2\)", r"(\1 \2 \2-other)", problem.with_name("domain.pddl").read_text()
    )
    reader = PDDLReader()
    task = reader.parse_problem_string(domain, problem.read_text())
    # It also wants a value for each cost, which elevators gives only for the rides that can be taken.
    for fluent in task.fluents:
        if not fluent.type.is_bool_type():
            task.fluents_defaults[fluent] = task.environment.expression_manager.Int(10**6)
    result = SequentialPlanValidator().validate(task, reader.parse_plan_string(task, plan))
    return bool(result.status == ValidationResultStatus.VALID)


def main(binary: Path) -> None:
    solved, wrong, slowest = 0, 0, 0.0
    for problem in problems():
        result = attempt(ours(binary), problem, LIMIT)
        if result.output is None:
            verdict = "not solved"
        elif is_valid(problem, result.output):
            solved, slowest, verdict = solved + 1, max(slowest, result.seconds), "valid"
        else:
            wrong, verdict = wrong + 1, "INVALID"
        print(f"{problem.parent.name}/{problem.name}: {verdict}, {duration(result.seconds)}", flush=True)
    print(
        f"{solved} of {len(problems())} solved and valid, the slowest in {duration(slowest)}; {wrong} invalid"
    )
    # A validator that accepts anything would prove nothing.
    if is_valid(problems()[0], ""):
        raise SystemExit("the validator accepts an empty plan")
    if wrong or solved < SHARE_TO_SOLVE * len(problems()):
        raise SystemExit(1)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(Path(sys.argv[1]))
