import { MapPin, Maximize, ZoomIn, ZoomOut } from "lucide";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Icon, Tool } from "../Icon";
import { choose } from "../Menu";
import { moment, order, outline, project } from "../store";
import { isDark } from "../theme";
import { type Picking, addStop, picking, preview } from "./picking";
import { isBody } from "./shapes";
import { Viewport } from "./Viewport";

const MOST_KINDS = 10;
const LONGEST_LAG = 2;

function Prompt({ now: { isRoute, stops, names, finish } }: { now: Picking }) {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => event.key === "Escape" && finish(null);
    addEventListener("keydown", onKey);
    box.current?.querySelector("button")?.focus();
    return () => removeEventListener("keydown", onKey);
  }, [finish]);
  const byName = async (anchor: Element) => {
    const items = names.map((value) => ({ label: value.replaceAll("_", " "), value }));
    const name = await choose(anchor, { title: "Next stop", items });
    if (name !== null) addStop(name);
  };
  return (
    <div class="prompt" ref={box}>
      <Icon of={MapPin} />
      <span>{isRoute ? "Click each stop of the route, in order." : "Click a place on the map."}</span>
      {isRoute && names.length > 0 && (
        <button class="button" onClick={(event) => void byName(event.currentTarget)}>
          By name
        </button>
      )}
      <button class="button" onClick={() => finish(null)}>
        Cancel
      </button>
      {isRoute && (
        <button class="button primary" disabled={!stops.length} onClick={() => finish(stops)}>
          Done
        </button>
      )}
    </div>
  );
}

export function MapView() {
  const [now, open, pick] = [moment.value, outline.value, picking.value];
  const maps = now?.modules.filter((module) => module.drawing) ?? [];
  const [chosen, setChosen] = useState("");
  const map = maps.find((module) => module.name === chosen) ?? maps[0];
  const viewport = useMemo(() => new Viewport(), [project.value?.id, maps.length > 1 && map?.name]);
  const canvas = useRef<HTMLCanvasElement>(null);
  const dragged = useRef(0);
  useEffect(() => {
    const observer = new ResizeObserver(viewport.repaint);
    if ((viewport.canvas = canvas.current)) observer.observe(viewport.canvas);
    return () => observer.disconnect();
  }, [viewport]);
  // A picture that is well out of date is only a backdrop to what the agent sensed.
  const isStale = map?.filmed && Math.abs(map.filmed.step - (now?.position ?? 0)) > LONGEST_LAG;
  const drawing = (isStale ? null : map?.filmed?.drawing) ?? map?.drawing ?? "";
  viewport.show(drawing, (isStale && map.filmed?.drawing) || "", now?.isRunning ?? false, {
    isDark: isDark.value,
    followed: now?.hasLeft && now.position === now.last ? "" : (open?.agent ?? null),
    route: pick?.stops ?? preview.value,
  });

  const agentUnder = () => {
    const name = viewport.under(isBody)?.name;
    return name !== open?.agent && open?.members.some(([member]) => member === name) ? name : undefined;
  };
  const onPointerMove = (event: PointerEvent & { currentTarget: HTMLElement }) => {
    if (event.buttons) viewport.drag(event.movementX, event.movementY);
    if (event.buttons) dragged.current += Math.hypot(event.movementX, event.movementY);
    viewport.point([event.offsetX, event.offsetY]);
    event.currentTarget.style.cursor = pick ? "crosshair" : agentUnder() ? "pointer" : "";
  };
  const onClick = (event: MouseEvent) => {
    viewport.point([event.offsetX, event.offsetY]);
    if (dragged.current > 6) return;
    const [place, agent] = [pick && viewport.place(pick.names), !pick && agentUnder()];
    if (place) addStop(place);
    if (agent) void order("follow", { agent });
  };
  const onWheel = (event: WheelEvent & { currentTarget: HTMLElement }) => {
    const { clientWidth, clientHeight } = event.currentTarget;
    event.preventDefault();
    viewport.zoom(Math.exp(-event.deltaY / 400), [
      event.offsetX - clientWidth / 2,
      event.offsetY - clientHeight / 2,
    ]);
  };

  return (
    <div class={`map ${pick ? "is-picking" : ""}`}>
      <canvas
        ref={canvas}
        role="img"
        aria-label="Map"
        onPointerDown={() => (dragged.current = 0)}
        onPointerMove={onPointerMove}
        onPointerLeave={() => viewport.point(null)}
        onClick={onClick}
        onWheel={onWheel}
      />
      {pick ? (
        <Prompt now={pick} />
      ) : (
        <footer class="legend">
          {maps.length > 1 &&
            maps.map(({ name }) => (
              <button class={`pill ${name === map?.name ? "cool" : ""}`} onClick={() => setChosen(name)}>
                {name}
              </button>
            ))}
          {[...viewport.colours.ofKind].slice(0, MOST_KINDS).map(([kind, colour]) => (
            <span>
              <i style={{ background: colour }} />
              {kind.replaceAll("_", " ")}
            </span>
          ))}
          <span class="spring" />
          {isStale && (
            <span title="What the agent did not sense is shown faintly, as it was last seen">
              Faint: step {map.filmed?.step.toLocaleString("en")}
            </span>
          )}
          <Tool icon={ZoomOut} label="Zoom out" onClick={() => viewport.zoom(1 / 1.5)} />
          <Tool icon={ZoomIn} label="Zoom in" onClick={() => viewport.zoom(1.5)} />
          <Tool icon={Maximize} label="Show the whole map" onClick={() => viewport.zoom(0)} />
        </footer>
      )}
    </div>
  );
}
