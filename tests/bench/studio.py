"""What watching costs, with a client that asks for frames as the studio's page does."""

import http.client
import json
import os
import shutil
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from measure import HERE, REPEATS, Command, duration, run
from workloads import Jazzyk, churn, reactive

SECONDS = 3.0
SHOPPERS = 1000
ENDLESS = 10**15


class Page:
    def __init__(self, url: str, process: int) -> None:
        self.url, self.process = urlsplit(url), process
        self.frames, self.is_open = 0, True

    def ask(self, verb: str, **details: object) -> Any:
        connection = http.client.HTTPConnection(self.url.netloc)
        headers = {"Origin": f"http://{self.url.netloc}", "Content-Type": "application/json"}
        connection.request("POST", f"{self.url.path}api", json.dumps({"do": verb, **details}), headers)
        answer = json.load(connection.getresponse())
        connection.close()
        if answer and "refused" in answer:
            raise SystemExit(f"the studio refused `{verb}`: {answer['refused']}")
        return answer

    def keep_up(self) -> None:
        version, edition = 0, None
        while self.is_open:
            frame = self.ask("frame", after=version, edition=edition)
            version, edition = frame["version"], frame["project"]["edition"]
            self.frames += 1
            time.sleep(frame["rest"] / 1000)

    def processor_seconds(self) -> float:
        """Of the server, with its threads that have ended."""
        fields = Path(f"/proc/{self.process}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def steps(self) -> int:
        project = self.ask("frame")["project"]
        if project["problems"] or not project["moment"]["isRunning"]:
            raise SystemExit(f"the watched run has stopped: {project['problems']}")
        return int(project["moment"]["last"])


@contextmanager
def watching(command: Command, speed: int | None) -> Iterator[Page]:
    words = [command[0], "studio", *command[1:]]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        assert process.stdout is not None
        try:
            page = Page(process.stdout.readline().strip(), process.pid)
            page.ask("speed", speed=speed)
            viewer = threading.Thread(target=page.keep_up, daemon=True)
            viewer.start()
            yield page
            page.is_open = False
            viewer.join()
        finally:
            process.terminate()


def cost_of_watching(name: str, command: Command) -> None:
    """The processor time of the same steps at full speed, in the studio and in a run."""
    watched, plain, frames = [], [], 0
    for _ in range(REPEATS):
        with watching(command, None) as page:
            first, before, seen = page.steps(), page.processor_seconds(), page.frames
            time.sleep(SECONDS)
            last, spent = page.steps(), page.processor_seconds() - before
            frames += page.frames - seen
        start, whole = (run([*command, f"--steps={steps}"])[0] for steps in (max(first, 1), last))
        watched.append(spent / (last - first))
        plain.append((whole - start) / (last - first))
    print(
        f"| {name} | {duration(min(plain))} | {duration(min(watched))} | {min(watched) / min(plain) - 1:+.0%}"
        f" | {frames / REPEATS / SECONDS:.0f} |"
    )


def responsiveness(command: Command) -> None:
    waits: dict[str, list[float]] = {}

    def timed(what: str, verb: str, **details: object) -> None:
        time.sleep(0.05)
        began = time.perf_counter()
        page.ask(verb, **details)
        page.ask("frame")
        waits.setdefault(what, []).append(time.perf_counter() - began)

    with watching(command, 30) as page:
        first, seen, began = page.steps(), page.frames, time.perf_counter()
        time.sleep(SECONDS)
        ticks, frames, spent = page.steps() - first, page.frames - seen, time.perf_counter() - began
        for turn in range(10):
            timed("follow another", "follow", agent=f"shopper({turn})")
            time.sleep(0.2)
            timed("pause", "pause")
            timed("step back", "back")
            timed("query", "ask", query="at body [{ X, Y }]")
            page.ask("play")
            for who, file in (("one agent", "guard.layers"), ("750", "shopper.layers")):
                read = page.ask("read", file=file)
                text = read["text"].replace(" seconds", f".{turn} seconds" if turn == 0 else "1 seconds", 1)
                timed(f"edit of {who}", "edit", file=file, revision=read["revision"], text=text)
        page.steps()
    print(
        f"{SHOPPERS:,} shoppers at 30 ticks a second: {ticks / spent:.0f} ticks, {frames / spent:.0f} frames"
    )
    for what, times in waits.items():
        print(
            f"{what}, to its frame: median {duration(statistics.median(times))}, longest {duration(max(times))}"
        )


def studio(jazzyk: Jazzyk) -> None:
    folder = shutil.copytree(HERE.parents[1] / "agents/market", jazzyk.scratch / "watched")
    scenario = folder / "market.scenario"
    scenario.write_text(scenario.read_text().replace("count = 40", f"count = {SHOPPERS}"))
    market = [*jazzyk.command(scenario), "--seed=1", "--set=body.echo=false"]
    print("| workload | a step, in a run | watched | cost | frames a second |\n|---|---|---|---|---|")
    cost_of_watching(f"market, {SHOPPERS:,} shoppers", market)
    cost_of_watching("`churn`, 1,000 zones", churn(jazzyk, 1000, False).command(ENDLESS))
    ring = reactive(jazzyk, 20).command(ENDLESS)
    cost_of_watching("`reactive`, 20 rules", ring)
    # A module that faces the world makes each step go on tape.
    Path(ring[1]).write_text(f"declare module out as io\n{Path(ring[1]).read_text()}")
    cost_of_watching("the same with `io`", ring)
    responsiveness(market)
