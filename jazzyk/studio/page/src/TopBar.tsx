import { useComputed } from "@preact/signals";
import { Check, ChevronDown, ChevronRight, Crosshair, Moon, Redo2, Save, Sun, Undo2 } from "lucide";
import { documentOf, save } from "./documents";
import { Icon, Tool } from "./Icon";
import { choose } from "./Menu";
import type { Outline } from "./protocol";
import { order, outline, project, shortName, tab } from "./store";
import { isDark, switchTheme } from "./theme";

async function chooseAgent(anchor: Element, { members, agent }: Outline): Promise<void> {
  // One agent of each program comes first, so that a crowd does not hide the others.
  const firsts = new Map([...members].reverse().map(([name, program]) => [program, name]));
  const isFirst = ([name, program]: [string, string]) => firsts.get(program) === name;
  const sorted = [...members.filter(isFirst), ...members.filter((member) => !isFirst(member))];
  const items = sorted.map(([name, program], index) => ({
    label: name,
    value: name,
    hint: shortName(program),
    isCurrent: name === agent,
    endsGroup: index + 1 === firsts.size && firsts.size > 1 && index + 1 < members.length,
  }));
  const chosen = await choose(anchor, { title: "Follow an agent", items });
  if (chosen !== null) await order("follow", { agent: chosen });
}

function Editing() {
  const isDirty = useComputed(() => Object.values(project.value?.documents ?? {}).some((it) => it?.isDirty));
  const document = tab.value && documentOf(tab.value.file);
  return (
    <>
      <Tool
        icon={Undo2}
        label="Undo"
        keys="Ctrl+Z"
        disabled={!document?.canUndo.value}
        onClick={() => document?.travel("undo")}
      />
      <Tool
        icon={Redo2}
        label="Redo"
        keys="Ctrl+Shift+Z"
        disabled={!document?.canRedo.value}
        onClick={() => document?.travel("redo")}
      />
      <button
        class={`button save ${isDirty.value ? "primary" : ""}`}
        title="Ctrl+S"
        disabled={!isDirty.value}
        onClick={() => void save()}
      >
        <Icon of={isDirty.value ? Save : Check} />
        {isDirty.value ? "Save" : "Saved"}
      </button>
    </>
  );
}

export function TopBar() {
  const open = outline.value;
  return (
    <header class="top-bar">
      <button class="brand" title="Scenarios and files" disabled={!open} onClick={() => void order("close")}>
        <img src="icon.svg" alt="" />
        Jazzyk <span>Studio</span>
      </button>
      {open && (
        <>
          <Icon of={ChevronRight} />
          <h1 title={`${open.entry}, with --seed ${open.seed}`}>{shortName(open.entry)}</h1>
          {open.isRecording && <span class="pill">Recording</span>}
        </>
      )}
      {open?.agent && (
        <>
          <Icon of={ChevronRight} />
          <button
            class="button"
            aria-label="Follow an agent"
            onClick={(event) => void chooseAgent(event.currentTarget, open)}
          >
            <Icon of={Crosshair} />
            {open.agent}
            <small>of {open.members.length.toLocaleString("en")}</small>
            <Icon of={ChevronDown} />
          </button>
        </>
      )}
      <span class="spring" />
      {open && !open.isRecording && <Editing />}
      <Tool
        icon={isDark.value ? Sun : Moon}
        label={isDark.value ? "Light theme" : "Dark theme"}
        onClick={switchTheme}
      />
    </header>
  );
}
