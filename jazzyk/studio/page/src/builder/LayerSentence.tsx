// One layer as an if-then sentence.

import { useContext } from "preact/hooks";
import { choose } from "../Menu";
import type { Condition, Layer } from "../protocol";
import { askSaying } from "./asking";
import { Actions, Add, Context, Trigger, Word } from "./parts";

const OPENERS = [
  { label: "If", hint: "Acts for as long as its trigger holds", hasTrigger: true, isOnce: false },
  {
    label: "As soon as",
    hint: "Its trigger starts it, and it sees its actions through",
    hasTrigger: true,
    isOnce: true,
  },
  { label: "Always", hint: "Acts whenever no higher layer overrides it", hasTrigger: false, isOnce: false },
  { label: "At the start", hint: "Acts once", hasTrigger: false, isOnce: true },
];

function joined(trigger: Condition, joint: "and" | "or", added: Condition): Condition {
  return {
    joint,
    parts: "joint" in trigger && trigger.joint === joint ? [...trigger.parts, added] : [trigger, added],
  };
}

export function LayerSentence({
  layer,
  set,
  isRunning,
}: {
  layer: Layer;
  set: (layer: Layer) => void;
  isRunning: (action: number) => boolean;
}) {
  const { sheet } = useContext(Context);
  const { trigger } = layer;
  const opener = OPENERS.find((it) => it.hasTrigger === !!trigger && it.isOnce === layer.isOnce);
  const reopen = async (anchor: Element) => {
    const items = OPENERS.map((value) => ({ ...value, value, isCurrent: value === opener }));
    const chosen = await choose(anchor, { title: "When does this layer act?", items });
    if (!chosen) return;
    if (!chosen.hasTrigger || trigger) {
      set({ ...layer, isOnce: chosen.isOnce, trigger: chosen.hasTrigger ? trigger : null });
      return;
    }
    const holds = await askSaying(anchor, sheet, { title: `${chosen.label} …`, isAction: false });
    if (holds) set({ ...layer, isOnce: chosen.isOnce, trigger: { holds } });
  };
  const addTrigger = async (anchor: Element) => {
    const items = [
      { label: "and", value: "and" as const, hint: "It must hold too" },
      { label: "or", value: "or" as const, hint: "It is enough by itself" },
    ];
    const joint = await choose(anchor, { title: "Add a trigger", items });
    const holds = joint && (await askSaying(anchor, sheet, { title: `… ${joint}`, isAction: false }));
    if (trigger && joint && holds) set({ ...layer, trigger: joined(trigger, joint, { holds }) });
  };
  return (
    <div class="sentence">
      <Word class="opener" act={reopen}>
        {opener?.label}
      </Word>
      {trigger && (
        <>
          <div>
            <Trigger value={trigger} set={(next) => set({ ...layer, trigger: next })} />
            <Add label="Add a trigger" act={addTrigger} />
          </div>
          <span class="opener">then</span>
        </>
      )}
      <div>
        <Actions stages={layer.stages} set={(stages) => set({ ...layer, stages })} isRunning={isRunning} />
      </div>
    </div>
  );
}
