"""Runs Urbibot in N mazes, each with fleeing on and off, and prints what the world's judge saw. It ends with
the number of mazes in which the fleeing agent bumped every pole. The world is in lockstep unless --speed is
given. Other arguments go to jazzyk. A maze in which either run is cut short counts as failed, stays out of
the sums, and makes the status 1."""

import sys

from . import launch, options
from .report import Report

# The last words and status of an agent that has come to an end of its own.
ENDINGS = {("nothing is left to explore", 0), ("the battery is flat", 1)}


def main() -> None:
    parser = options.world_parser(__doc__)
    add = parser.add_argument
    add("--runs", type=options.whole(1, 10**6), default=10, metavar="N", help="how many mazes (10)")
    add("--seed", type=options.SEED, default=1, metavar="N", help="the first maze's; the others count on (1)")
    given, arguments = parser.parse_known_args()
    options.check(parser, given)
    given.lockstep = given.speed is None
    try:
        trial(range(given.seed, given.seed + given.runs), options.world_flags(given), arguments)
    except KeyboardInterrupt:
        sys.exit(130)


def trial(seeds: range, world_flags: list[str], arguments: list[str]) -> None:
    def run(seed: int, flee: str) -> tuple[Report, str | None]:
        """Gives the judge's report, and how the run was cut short, if it was."""
        last_note = ""

        def hear(line: str) -> None:
            nonlocal last_note
            last_note = line.partition(" cells known: ")[2].strip() or last_note

        status, report = launch.run(seed, world_flags, ["-D", f"FLEE={flee}", *arguments], hear)
        # An agent that fails its check, or never reaches its body, would do the same in every maze.
        if status > 0 and not report.seconds and (seed, flee) == (seeds[0], "on"):
            sys.exit(status)
        report.path.clear()
        if (last_note, status) in ENDINGS:
            return report, None
        how = f"signal {-status}" if status < 0 else f"status {status}"
        return report, f"with fleeing {flee}, the agent was cut short after {report.seconds:.0f} s ({how})"

    print(
        f"{'':>6}{'fleeing':>30}{'not fleeing':>30}\n{'maze':>6}"
        + f"{'poles':>10}{'seconds':>10}{'in sight':>10}" * 2
    )
    fleeing, careless = [], []
    for seed in seeds:
        (wary, wary_fault), (bold, bold_fault) = run(seed, "on"), run(seed, "off")
        if faults := [fault for fault in (wary_fault, bold_fault) if fault]:
            print(f"{seed:>6}  failed: {'; '.join(faults)}", flush=True)
        else:
            fleeing.append(wary)
            careless.append(bold)
            print(f"{seed:>6}{_columns([wary])}{_columns([bold])}", flush=True)
    print(f"{'all':>6}{_columns(fleeing)}{_columns(careless)}")

    on, off = (sum(report.seconds_in_sight for report in reports) for reports in (fleeing, careless))
    ratio = f", a ratio of {on / off:.2f}" if off else ""
    print(f"time in a patrol's sight: {on:.1f} s with fleeing, {off:.1f} s without{ratio}")
    if cut_short := len(seeds) - len(fleeing):
        print(f"mazes with a run cut short, which count as failed and are not in the sums: {cut_short}")
    print(f"every pole bumped in {sum(report.is_success for report in fleeing)} of {len(seeds)}")
    if cut_short:
        sys.exit(1)


def _columns(reports: list[Report]) -> str:
    poles = f"{sum(len(it.bumped) for it in reports)}/{sum(len(it.poles) for it in reports)}"
    seconds, in_sight = sum(it.seconds for it in reports), sum(it.seconds_in_sight for it in reports)
    return f"{poles:>10}{seconds:>10.0f}{in_sight:>10.1f}"
