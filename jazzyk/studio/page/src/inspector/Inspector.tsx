import { Terminal } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Empty } from "../Icon";
import { moment, order, panel, project } from "../store";
import { Ask, Breakpoints } from "./Queries";
import { States } from "./States";
import { Why } from "./Why";

// eslint-disable-next-line no-control-regex -- a terminal's colours and moves mean nothing here
const ESCAPES = /\x1b\[[\d;?]*[A-Za-z]/g;

function Output() {
  const lines = moment.value?.output ?? [];
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd =
    !box.current || box.current.scrollHeight - box.current.scrollTop - box.current.clientHeight < 30;
  useLayoutEffect(() => {
    if (isAtEnd) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  if (!lines.length) return <Empty icon={Terminal} title="Nothing has been printed so far" />;
  return (
    <div class="output scroller" ref={box} role="log" aria-live="off">
      {lines.map(([step, isRemark, text]) => (
        <p class={isRemark ? "remark" : ""}>
          <button title="Go to this step" onClick={() => void order("goto", { step })}>
            {step}
          </button>
          <span>{text.replace(ESCAPES, "")}</span>
        </p>
      ))}
    </div>
  );
}

const PANELS = { Why, State: States, Ask, Output, Breakpoints };

/** With no map or diagram the states have a pane of their own, and so no tab here. */
export function Inspector({ hasStates }: { hasStates: boolean }) {
  const names = (Object.keys(PANELS) as (keyof typeof PANELS)[]).filter(
    (name) => hasStates || name !== "State",
  );
  const chosen = names.includes(panel.value) ? panel.value : "Output";
  const [Panel, breakpoints] = [PANELS[chosen], project.value?.breakpoints.length ?? 0];
  return (
    <section class="pane" aria-label="Inspector">
      <nav class="tabs" role="tablist" aria-label="Inspector">
        {names.map((name) => (
          <button role="tab" aria-selected={name === chosen} onClick={() => (panel.value = name)}>
            {name}
            {name === "Breakpoints" && breakpoints > 0 && <span class="pill">{breakpoints}</span>}
          </button>
        ))}
      </nav>
      <Panel key={project.value?.id} />
    </section>
  );
}
