"""`jazzyk verify` beside Spin, on three counters and a lamp, at two sizes each."""

import re
import shutil

from measure import REPEATS, Command, duration, run
from workloads import Jazzyk

# Each counter climbs to TOP, and then all start again. The lamp makes the second claim depend on fairness.
PROGRAMS = {
    "rhai": """
        define(`CLIMB', `when |=m [{ $1 < TOP }] then update m [{ $1 += 1 }]')
        define(`SANE', `|=m [{ x <= TOP }]') define(`LOW', `|=m [{ x == 0 }]')
        define(`HIGH', `|=m [{ x == TOP }]')
        declare module m as rhai
        notify m on initialize [{ let x = 0; let y = 0; let z = 0; let lit = false; }]
        CLIMB(x) ; CLIMB(y) ; CLIMB(z) ;
        when |=m [{ x == TOP && y == TOP && z == TOP }] then update m [{ x = 0; y = 0; z = 0 }] ;
        update m [{ lit = !lit }]
    """,
    "asp": """
        define(`CLIMB', `when |=m [{ at($1,N), N < TOP }] then
            { del m [{ at($1,N) }], add m [{ at($1,N+1) }] }')
        define(`SANE', `|=m [{ at(x,N), N <= TOP }]') define(`LOW', `|=m [{ at(x,0) }]')
        define(`HIGH', `|=m [{ at(x,TOP) }]')
        declare module m as asp
        notify m on initialize [{ at(x,0). at(y,0). at(z,0). }]
        CLIMB(x) ; CLIMB(y) ; CLIMB(z) ;
        when |=m [{ at(x,TOP), at(y,TOP), at(z,TOP) }] then
            { del m [{ at(_,_) }], add m [{ at(x,0). at(y,0). at(z,0). }] } ;
        when |=m [{ lit }] then del m [{ lit }] else add m [{ lit }]
    """,
}
PROMELA = """
#define RULE(name, guard, effect) active proctype name() { do :: d_step { (guard) -> effect } od }
byte x, y, z;
bool lit;
RULE(climb_x, x < TOP, x++)
RULE(climb_y, y < TOP, y++)
RULE(climb_z, z < TOP, z++)
RULE(again, x == TOP && y == TOP && z == TOP, x = 0; y = 0; z = 0)
RULE(blink, true, lit = !lit)
ltl safe { [] (x <= TOP) }
ltl live { [] (x == 0 -> <> (x == TOP)) }
"""
# For each claim: our flags, the compiler's for Spin's verifier, and that verifier's.
CLAIMS = {
    "--always": (["SANE"], "-DSAFETY", "-N safe"),
    "--leads-to": (["LOW", "HIGH"], "-DNFAIR=3", "-a -f -N live"),
}
SIDES = {"rhai": (40, 80), "asp": (20, 40)}


def best_seconds(command: Command, expected: str) -> float:
    seconds, output = min(run(command) for _ in range(REPEATS))
    if not re.search(expected, output, re.DOTALL):
        raise SystemExit(f"{command} should say {expected}:\n{output}")
    return seconds


def spin(jazzyk: Jazzyk, side: int, claim: str) -> str:
    if not shutil.which("spin"):
        return "Spin is not installed |"
    _, compiler_flag, flags = CLAIMS[claim]
    (jazzyk.scratch / "counters.pml").write_text(f"#define TOP {side - 1}\n{PROMELA}")
    in_scratch: Command = ["sh", "-c", 'cd "$0" && eval "$1"', jazzyk.scratch]
    build, _ = run([*in_scratch, f"spin -a counters.pml && cc -w -O2 {compiler_flag} -o pan pan.c"])
    search = best_seconds([*in_scratch, f"./pan -m100000 {flags}"], "^(?!.*too small).*errors: 0")
    return f"{duration(search)} | {duration(build)}"


def verifying(jazzyk: Jazzyk) -> None:
    print("| state in | claim | states | Jazzyk | states a second | Spin's search | Spin's compiling |")
    print("|---|---|---|---|---|---|---|")
    program = jazzyk.scratch / "counters.jz"
    for module, text in PROGRAMS.items():
        program.write_text(text)
        for claim, (queries, _, _) in CLAIMS.items():
            for side in SIDES[module]:
                states = 2 * side**3
                command: Command = [jazzyk.binary, "verify", program, f"-DTOP={side - 1}", claim, *queries]
                seconds = best_seconds(command, f"holds: .*states: {states:,}, all explored")
                print(
                    f"| `{module}` | `{claim}` | {states:,} | {duration(seconds)}"
                    f" | {round(states / seconds, -3):,.0f} | {spin(jazzyk, side, claim)} |",
                    flush=True,
                )
