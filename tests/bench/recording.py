"""What recording and checkpoints cost."""

from measure import HERE, REPEATS, Command, duration, run
from workloads import Jazzyk

SEEDS = 10


def recording(jazzyk: Jazzyk) -> None:
    command = jazzyk.command(HERE.parents[1] / "agents/courier/courier.jz")
    tape, mind = jazzyk.scratch / "run.jzr", jazzyk.scratch / "mind.jzc"
    ways: list[Command] = [[], ["--record", tape], ["--checkpoint", mind]]

    def afresh(command: Command) -> tuple[float, str]:
        mind.unlink(missing_ok=True)
        return run(command)

    totals = [0.0] * (len(ways) + 1)
    for seed in range(SEEDS):
        commands = [[*command, f"--seed={seed}", *flags] for flags in ways] + [[command[0], "replay", tape]]
        turns = [[afresh(each) for each in commands] for _ in range(2 * REPEATS)]
        if len({output for turn in turns for _, output in turn}) != 1:
            raise SystemExit(f"the courier's runs differ for seed {seed}")
        totals = [total + min(turn[way][0] for turn in turns) for way, total in enumerate(totals)]
    plain, recorded, saved, replayed = totals
    print(
        f"courier, a run: {duration(plain / SEEDS)}; {recorded / plain:.2f}× that with --record,"
        f" {saved / plain:.2f}× with --checkpoint, {replayed / plain:.2f}× in a replay"
    )
