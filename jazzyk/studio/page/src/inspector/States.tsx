// Each module's state, with what the last step changed.

import { Database } from "lucide";
import { useRef, useState } from "preact/hooks";
import { Empty } from "../Icon";
import type { Module } from "../protocol";
import { causeOf, moment } from "../store";
import { type Row, compare, pieces } from "./changes";

const MOST_LINES = 300;

/** A click shows a long one whole. */
function Line({ row }: { row: Row }) {
  const [isWhole, setWhole] = useState(false);
  return (
    <p class={row.change} onClick={() => setWhole(!isWhole)}>
      {isWhole ? row.text : pieces(row).map((piece, index) => (index % 2 ? <mark>{piece}</mark> : piece))}
    </p>
  );
}

function State({ module, filter, onlyChanges }: { module: Module; filter: string; onlyChanges: boolean }) {
  const position = moment.value?.position;
  // While it runs, changes count from the state that was last on screen.
  const seen = useRef({ position, state: module.state, before: module.state });
  if (seen.current.position !== position)
    seen.current = { position, state: module.state, before: seen.current.state };
  const before = module.before ?? (moment.value?.isRunning ? seen.current.before : null);
  const all = compare(before ?? module.state ?? "", module.state ?? "");
  const changes = all.filter(({ change }) => change).length;
  const rows = all.filter(
    ({ text, change }) => (change || !onlyChanges) && text.toLowerCase().includes(filter),
  );
  const shown = rows.filter(({ change }, index) => change || index < MOST_LINES).slice(0, 2 * MOST_LINES);
  const isLeftOut = typeof module.state !== "string";
  if (!rows.length && (filter || onlyChanges || !isLeftOut)) return null;
  return (
    <details open aria-label={module.name}>
      <summary>
        <b>{module.name}</b>
        <small>{module.type}</small>
        {changes > 0 && <span class="pill good">{changes} changed</span>}
      </summary>
      {shown.map((row) => (
        <Line row={row} />
      ))}
      {rows.length > shown.length && (
        <small>And {rows.length - shown.length} more lines: the filter finds them.</small>
      )}
      {isLeftOut && <small>Only a live agent has this state. A replay has its answers.</small>}
    </details>
  );
}

export function States() {
  const [filter, setFilter] = useState("");
  const [onlyChanges, setOnlyChanges] = useState(false);
  const now = moment.value;
  if (!now || !now.modules.some((module) => module.state !== "")) {
    return (
      <Empty icon={Database} title="No state to show">
        {now
          ? causeOf(now.trouble ?? "None of this agent's modules holds anything.")
          : "The run starts once its errors are mended."}
      </Empty>
    );
  }
  return (
    <>
      <div class="bar">
        <input
          aria-label="Filter the states"
          placeholder="Filter the modules' states"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <button
          class="switch"
          role="switch"
          aria-checked={onlyChanges}
          onClick={() => setOnlyChanges(!onlyChanges)}
        >
          Only changes <i />
        </button>
      </div>
      <div class="states scroller">
        {now.modules.map((module) => (
          <State key={module.name} module={module} filter={filter.toLowerCase()} onlyChanges={onlyChanges} />
        ))}
      </div>
    </>
  );
}
