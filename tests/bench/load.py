"""How the time to load a program grows with its rules: load.py JAZZYK."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

REPEATS = 3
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


def seconds_to_check(binary: str, rule: str, count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "agent.jz")
        program.write_text(HEADER + " ;\n".join(rule.replace("NUMBER", str(n)) for n in range(count)))
        times = []
        for _ in range(REPEATS):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            subprocess.run([binary, "check", program], check=True)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
        return min(times)


if __name__ == "__main__":
    for name, rule in RULES.items():
        small, large = (seconds_to_check(sys.argv[1], rule, count) for count in (10_000, 100_000))
        print(f"{name}: 10,000 rules {small:.2f} s, 100,000 rules {large:.2f} s, ratio {large / small:.1f}")
