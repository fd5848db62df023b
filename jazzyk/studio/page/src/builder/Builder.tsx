// The layers as cards, the most urgent on top.

import { FileWarning, GripVertical, Infinity as Always, Layers, Plus, Trash2 } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import { type LayerActivity, layerActivities } from "../activity";
import type { Document } from "../documents";
import { Empty, Icon, Tool } from "../Icon";
import { picking, preview } from "../map/picking";
import type { Layer, Sheet } from "../protocol";
import { moment, outline, project, reveal, select } from "../store";
import { askSaying } from "./asking";
import { LayerSentence } from "./LayerSentence";
import { Context, Word } from "./parts";
import { sayingWords } from "./words";

const GAP = 10;
const BADGES: Record<LayerActivity["phase"], [words: string, tone: string]> = {
  leading: ["In charge", "lit"],
  acting: ["Acting too", "good"],
  overridden: ["Interrupted", "warm"],
  outranked: ["Overridden", ""],
  spent: ["Done", ""],
  idle: ["Waiting", ""],
};

interface Drag {
  index: number;
  to: number;
  startY: number;
  offset: number;
  boxes: DOMRect[];
}

async function addLayer(anchor: Element, document: Document, sheet: Sheet): Promise<void> {
  const others = [
    { label: "Always", value: "always" as const, hint: "When nothing more urgent applies", icon: Always },
  ];
  const holds = await askSaying(anchor, sheet, { title: "If …", isAction: false, others });
  if (!holds) return;
  const title = holds === "always" ? "Always …" : `If ${sayingWords(sheet, holds)}, then …`;
  const saying = await askSaying(anchor, sheet, { title, isAction: true });
  if (!saying) return;
  const trigger = holds === "always" ? null : { holds };
  const layer = { trigger, isOnce: false, stages: [[{ saying, limit: null }]], overrides: true };
  // Under a layer that always acts, one with a trigger would never get its turn.
  await document.change({ kind: "insert", index: trigger ? 0 : sheet.sentences.length, layer });
}

/** How far a card is out of its place while another is dragged. */
function shiftOf(index: number, drag: Drag | null): number {
  if (!drag) return 0;
  const room = (drag.boxes[drag.index]?.height ?? 0) + GAP;
  if (index === drag.index) return drag.offset;
  return index > drag.index && index <= drag.to ? -room : index < drag.index && index >= drag.to ? room : 0;
}

function dragged(drag: Drag, y: number): Drag {
  const [offset, own] = [y - drag.startY, drag.boxes[drag.index]];
  const middle = (box: DOMRect) => box.top + box.height / 2;
  const isAbove = (box: DOMRect, index: number) =>
    own && index !== drag.index && middle(box) < (index < drag.index ? own.top : own.bottom) + offset;
  return { ...drag, offset, to: drag.boxes.filter(isAbove).length };
}

export function Builder({ document }: { document: Document }) {
  const [drag, setDrag] = useState<Drag | null>(null);
  const list = useRef<HTMLOListElement>(null);
  useEffect(
    () => () => {
      picking.value?.finish(null);
      preview.value = [];
    },
    [],
  );
  const [{ file }, sheet, now] = [document, document.sheet.value, moment.value];
  if (!sheet) {
    return (
      <Empty icon={FileWarning} title="The vocabulary cannot be read">
        Mend the errors below, and the layers come back.
      </Empty>
    );
  }
  const isRunning = outline.value?.files[0] === file && !project.value?.edited.includes(file);
  const activities = isRunning ? layerActivities(now) : [];
  const count = sheet.sentences.length;
  const focus = (index: number) =>
    setTimeout(() => list.current?.querySelectorAll<HTMLElement>(".grip")[index]?.focus());
  const move = async (index: number, to: number) => {
    if (to !== index && to >= 0 && to < count) await document.change({ kind: "move", index, to });
    setDrag(null);
    focus(Math.max(0, Math.min(to, count - 1)));
  };
  const remove = async (index: number) => {
    await document.change({ kind: "remove", index });
    focus(Math.min(index, count - 2));
  };

  const cards = sheet.sentences.map(({ layer, text, line, lastLine }, index) => {
    const activity = activities[index];
    const set = (next: Layer) => void document.change({ kind: "replace", index, layer: next });
    const onKeyDown = (event: KeyboardEvent) => {
      const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (by) void move(index, index + by);
      else if (event.key === "Delete" || event.key === "Backspace") void remove(index);
      else return;
      event.preventDefault();
    };
    const onPointerDown = (event: PointerEvent & { currentTarget: Element }) => {
      event.currentTarget.setPointerCapture(event.pointerId);
      const boxes = [...(list.current?.children ?? [])].map((card) => card.getBoundingClientRect());
      setDrag({ index, to: index, startY: event.clientY, offset: 0, boxes });
    };
    const explain = () => now && select({ file, line });
    const isSelected = now?.why?.file === file && now.why.line >= line && now.why.line <= lastLine;
    return (
      <li
        class={`layer ${activity?.phase ?? ""} ${drag?.index === index ? "is-dragged" : ""} ${isSelected ? "is-selected" : ""}`}
        aria-label={`Layer ${index + 1}`}
        style={{ translate: `0 ${shiftOf(index, drag)}px` }}
        onClick={(event) => (event.target as Element).closest("button") ?? explain()}
      >
        <button
          class="grip"
          aria-label={`Move layer ${index + 1}`}
          title="Drag to reorder, or press ↑ or ↓"
          onKeyDown={onKeyDown}
          onPointerDown={onPointerDown}
          onPointerMove={(event) => drag && setDrag(dragged(drag, event.clientY))}
          onPointerUp={(event) => drag && void move(index, dragged(drag, event.clientY).to)}
          onPointerCancel={() => setDrag(null)}
        >
          <b>{index + 1}</b>
          <Icon of={GripVertical} />
        </button>
        {layer ? (
          <LayerSentence layer={layer} set={set} isRunning={activity?.isRunning ?? (() => false)} />
        ) : (
          <button class="unread" onClick={() => reveal({ file, line })}>
            {text}
            <small>This sentence cannot be read. Click to mend its text.</small>
          </button>
        )}
        <aside>
          <button
            class={`pill ${activity ? BADGES[activity.phase][1] : ""}`}
            title="Why?"
            disabled={!activity}
            onClick={explain}
          >
            {activity ? BADGES[activity.phase][0] : "Not running"}
          </button>
          <Tool icon={Trash2} label={`Delete layer ${index + 1}`} onClick={() => remove(index)} />
          {layer && (index + 1 < count || !layer.overrides) && (
            <button
              class="switch"
              role="switch"
              aria-checked={layer.overrides}
              title="Whether it stops the layers below while it acts"
              onClick={() => set({ ...layer, overrides: !layer.overrides })}
            >
              Overrides <i />
            </button>
          )}
        </aside>
      </li>
    );
  });

  const add = (
    <Word class={`button ${count ? "soft" : "primary"}`} act={(anchor) => addLayer(anchor, document, sheet)}>
      <Icon of={Plus} />
      Add a layer
    </Word>
  );
  return (
    <Context.Provider value={{ sheet, truths: isRunning ? (now?.truths ?? {}) : {} }}>
      <div class={`builder ${count ? "" : "is-blank"}`}>
        {count ? (
          <header>
            {add}
            <p>The highest layer whose trigger holds is in charge.</p>
          </header>
        ) : (
          <>
            <Empty icon={Layers} title="Give your agent something to do">
              A layer is one if-then sentence. Start with what it should always do, then add what is more
              urgent.
            </Empty>
            {add}
          </>
        )}
        <ol ref={list} class={drag ? "is-sorting" : ""} inert={!!picking.value}>
          {cards}
        </ol>
      </div>
    </Context.Provider>
  );
}
