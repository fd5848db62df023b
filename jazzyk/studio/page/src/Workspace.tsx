// The program on the left; its world and its mind on the right; time below.

import { useComputed } from "@preact/signals";
import { CircleAlert, FileWarning, Layers, Network, TriangleAlert } from "lucide";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Builder } from "./builder/Builder";
import { ChartView } from "./ChartView";
import { documentOf } from "./documents";
import { Editor } from "./editor/Editor";
import { Empty, Icon } from "./Icon";
import { Inspector } from "./inspector/Inspector";
import { States } from "./inspector/States";
import { MapView } from "./map/MapView";
import { Prose } from "./Prose";
import { causeOf, isLayers, moment, order, outline, project, reveal, shortName, tab } from "./store";
import { Transport } from "./Transport";

function Split(props: {
  isColumn?: boolean;
  share: number;
  children: [ComponentChildren, ComponentChildren];
}) {
  const [share, setShare] = useState(props.share);
  const onPointerMove = (event: PointerEvent & { currentTarget: Element }) => {
    const box = event.currentTarget.parentElement?.getBoundingClientRect();
    if (!box || !event.currentTarget.hasPointerCapture(event.pointerId)) return;
    const part = props.isColumn
      ? (event.clientY - box.top) / box.height
      : (event.clientX - box.left) / box.width;
    setShare(Math.min(0.85, Math.max(0.2, part)));
  };
  const tracks = `minmax(0, ${share}fr) 8px minmax(0, ${1 - share}fr)`;
  return (
    <div
      class={`split ${props.isColumn ? "column" : ""}`}
      style={props.isColumn ? { gridTemplateRows: tracks } : { gridTemplateColumns: tracks }}
    >
      {props.children[0]}
      <div
        class="divider"
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={onPointerMove}
      />
      {props.children[1]}
    </div>
  );
}

function Tabs({ hasChart }: { hasChart: boolean }) {
  const { files = [], isRecording = false } = outline.value ?? {};
  const now = tab.value;
  const all = now && !files.includes(now.file) ? [...files, now.file] : files;
  const button = (file: string, as: "text" | "layers" | "chart", label: ComponentChildren) => (
    <button
      role="tab"
      title={file}
      aria-selected={now?.file === file && now.as === as}
      onClick={() => (tab.value = { file, as })}
    >
      {label}
    </button>
  );
  return (
    <nav class="tabs" role="tablist" aria-label="Files">
      {hasChart && files[0] && button(files[0], "chart", [<Icon of={Network} />, "Diagram"])}
      {all.map((file) => (
        <>
          {isLayers(file) && !isRecording && button(file, "layers", [<Icon of={Layers} />, "Layers"])}
          {button(file, "text", [
            shortName(file),
            project.value?.documents[file]?.isDirty && <i class="dot" title="Unsaved" />,
          ])}
        </>
      ))}
    </nav>
  );
}

function Conflicts() {
  const files = Object.entries(project.value?.documents ?? {}).filter(([, it]) => it?.isInConflict);
  return files.map(([file]) => (
    <div class="banner" role="alert">
      <Icon of={TriangleAlert} />
      <span>
        <b>{shortName(file)}</b> has changed on disk since you began to edit it.
      </span>
      <button class="button" onClick={() => void order("revert", { file })}>
        Load that version
      </button>
      <button class="button" onClick={() => void order("save", { overwrite: file })}>
        Overwrite it
      </button>
    </div>
  ));
}

function Problems() {
  const { problems = [], edited = [], isSettling = false } = project.value ?? {};
  // The builder says so itself, where there are no layers yet.
  const isBlank =
    tab.value?.as === "layers" && documentOf(tab.value.file).sheet.value?.sentences.length === 0;
  const shown = problems.filter((it) => it.isError || !isBlank || it.file !== tab.value?.file);
  if (!shown.length) return null;
  return (
    <div class="problems" role="region" aria-label="Problems">
      {moment.value && edited.length > 0 && !isSettling && (
        <header>The program from before this edit runs on.</header>
      )}
      {shown.map(({ isError, message, help, file, line }) => (
        <button class={isError ? "error" : "warning"} onClick={() => file && line && reveal({ file, line })}>
          <Icon of={isError ? CircleAlert : TriangleAlert} />
          <span>
            <Prose text={causeOf(message)} />
            {help && (
              <small>
                <Prose text={help} />
              </small>
            )}
          </span>
          {file && <code>{`${shortName(file)}:${line ?? 1}`}</code>}
        </button>
      ))}
    </div>
  );
}

function Program() {
  const [now, chart] = [tab.value, outline.value?.chart];
  if (!now) return null;
  if (now.as === "chart" && chart) return <ChartView chart={chart} />;
  const document = documentOf(now.file);
  const status = document.status.value;
  if (status === "reading") return <div class="empty" />;
  if (status !== "ready") {
    return (
      <Empty icon={FileWarning} title="This file cannot be shown">
        {status.failure}
      </Empty>
    );
  }
  return now.as === "layers" ? (
    <Builder key={now.file} document={document} />
  ) : (
    <Editor document={document} />
  );
}

export function Workspace() {
  const hasMap = useComputed(() => moment.value?.modules.some((module) => module.drawing) ?? false).value;
  const chart = outline.value?.chart;
  const stage = hasMap ? <MapView /> : chart ? <ChartView chart={chart} /> : null;
  return (
    <>
      <main class="workspace">
        <Split share={0.48}>
          <section class="pane" aria-label="Program">
            <Tabs hasChart={hasMap && !!chart} />
            <Conflicts />
            <Program />
            <Problems />
          </section>
          <Split isColumn key={stage ? "stage" : "states"} share={stage ? 0.7 : 0.5}>
            <section class="pane" aria-label="World">
              {stage ?? <States />}
            </section>
            <Inspector hasStates={!!stage} />
          </Split>
        </Split>
      </main>
      <Transport />
    </>
  );
}
