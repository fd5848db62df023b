"""Large programs, to see how the time to load one grows with its rules."""

from measure import REPEATS, run
from workloads import Jazzyk

HEADER = """declare module b as asp
declare module m as rhai
notify m on initialize [{ let s = 0; }]
define(`RULE', `when |=b [{ at($1,X) }] then { del b [{ at($1,X) }], print io [{ $1 $X }] }')
"""
RULES = {
    "rhai": "when query m [{ s == NUMBER }] then update m [{ s = NUMBER + 1 }]",
    "asp": "when |=b [{ at(NUMBER,X), not wall(X) }] then add b [{ seen(NUMBER,X) }]",
    "macros": "RULE(NUMBER)",
}


def seconds_to_check(jazzyk: Jazzyk, rule: str, count: int) -> float:
    program = jazzyk.scratch / "large.jz"
    program.write_text(HEADER + " ;\n".join(rule.replace("NUMBER", str(n)) for n in range(count)))
    return min(run([jazzyk.binary, "check", program])[0] for _ in range(REPEATS))
