// Run, pause, step, speed, and the timeline.

import { Gauge, Pause, Play, RotateCcw, StepBack, StepForward } from "lucide";
import { useRef, useState } from "preact/hooks";
import { Icon, Tool } from "./Icon";
import { choose } from "./Menu";
import type { Moment } from "./protocol";
import { causeOf, moment, order, outline, project } from "./store";

const SPEEDS = [1, 3, 10, 30, 100, 1000, Infinity];

function speedName(speed: number): string {
  return speed === Infinity
    ? "Full speed"
    : `${speed.toLocaleString("en")} step${speed === 1 ? "" : "s"} a second`;
}

async function chooseSpeed(anchor: Element, now: number): Promise<void> {
  const items = SPEEDS.map((value) => ({ label: speedName(value), value, isCurrent: value === now }));
  const speed = await choose(anchor, { title: "Speed", items });
  if (speed !== null) await order("speed", { speed: speed === Infinity ? null : speed });
}

function statusOf(now: Moment | null): [words: string, tone: string] {
  if (!now) return ["Not started", "bad"];
  if (now.hit !== null) return ["At a breakpoint", "warm"];
  if (now.position === now.last && now.ending)
    return [causeOf(now.ending), now.ending.includes("error") ? "bad" : ""];
  if (now.position < now.last)
    return now.isRunning
      ? ["Replaying", "cool"]
      : [outline.value?.isRecording ? "Paused" : "In the past", "cool"];
  if (now.hasLeft) return ["This agent has ended", "warm"];
  if (now.isResting) return ["At rest", ""];
  return now.isRunning ? ["Running", "good"] : ["Paused", ""];
}

function Timeline({ now: { first, last, position, search } }: { now: Moment }) {
  const [dragged, setDragged] = useState<number | null>(null);
  const wish = useRef<{ step: number | null; isBusy: boolean }>({ step: null, isBusy: false }).current;
  // While it is dragged, only the newest place is worth going to.
  const goTo = async (step: number) => {
    setDragged((wish.step = step));
    if (wish.isBusy) return;
    wish.isBusy = true;
    for (let sent = -1; sent !== wish.step;) await order("goto", { step: (sent = wish.step) });
    wish.isBusy = false;
    setTimeout(() => wish.isBusy || setDragged(null), 250);
  };
  const share = (step: number) => (100 * (step - first)) / Math.max(1, last - first);
  return (
    <div class="timeline">
      <div class="track">
        <div class="gone" style={{ width: `${share(Math.min(last, dragged ?? position))}%` }} />
        {search?.stretches
          .filter(([, to]) => to > first)
          .map(([from, to]) => (
            <i style={{ left: `${share(Math.max(first, from - 1))}%`, right: `${100 - share(to)}%` }} />
          ))}
      </div>
      <input
        type="range"
        aria-label="Timeline"
        min={first}
        max={last}
        value={dragged ?? position}
        onInput={(event) => void goTo(event.currentTarget.valueAsNumber)}
      />
    </div>
  );
}

export function Transport() {
  const [now, speed] = [moment.value, project.value?.speed ?? Infinity];
  const isOver = !now || (now.position === now.last && now.ending !== null);
  const [words, tone] = statusOf(now);
  const restart = () => (outline.value?.isRecording ? order("goto", { step: 0 }) : order("restart"));
  return (
    <footer class="transport">
      <Tool icon={RotateCcw} label="Start again" onClick={restart} />
      <Tool
        icon={StepBack}
        label="Step back"
        keys="←"
        disabled={!now || now.position === now.first}
        onClick={() => order("back")}
      />
      <Tool
        class="play"
        icon={now?.isRunning ? Pause : Play}
        label={now?.isRunning ? "Pause" : "Run"}
        keys="Space"
        disabled={isOver}
        onClick={() => order(now?.isRunning ? "pause" : "play")}
      />
      <Tool icon={StepForward} label="Step" keys="→" disabled={isOver} onClick={() => order("step")} />
      {now ? <Timeline now={now} /> : <span class="spring" />}
      <output class="count" aria-label="Position" aria-live="off">
        Step <b>{(now?.position ?? 0).toLocaleString("en")}</b>
        {now && now.position < now.last && ` of ${now.last.toLocaleString("en")}`}
      </output>
      <span class="status">
        <span class={`pill ${tone}`} title={words}>
          {words}
        </span>
      </span>
      <button
        class="button"
        aria-label="Speed"
        onClick={(event) => void chooseSpeed(event.currentTarget, speed)}
      >
        <Icon of={Gauge} />
        {speed === Infinity ? "Full speed" : `${speed.toLocaleString("en")} / s`}
      </button>
    </footer>
  );
}
