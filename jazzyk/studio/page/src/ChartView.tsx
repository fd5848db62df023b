// A hierarchy or a state machine, with what is active marked.

import { Graph, layout } from "@dagrejs/dagre";
import { useMemo } from "preact/hooks";
import { activeNodes } from "./activity";
import type { Chart } from "./protocol";
import { moment, reveal, select, tab } from "./store";

interface Point {
  x: number;
  y: number;
}

interface Box extends Point {
  width: number;
  height: number;
}

interface Route {
  path: string;
  label?: Point;
}

const MARGIN = 30;
const LINE = 15;
/** Smaller text cannot be read, so a large chart scrolls. */
const SMALLEST_SCALE = 0.6;

function smooth(points: Point[]): string {
  const pieces = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0) return `M${x},${y}`;
    if (!next) return index === 1 ? `L${x},${y}` : "";
    const end = index + 2 === points.length ? next : { x: (x + next.x) / 2, y: (y + next.y) / 2 };
    return `Q${x},${y} ${end.x},${end.y}`;
  });
  return pieces.join("");
}

/** Between two behaviours of which one may follow the other: over them rightwards, under them leftwards. */
function arc(from: Box, to: Box): string {
  const side = to.x >= from.x ? -1 : 1;
  const lift = side * Math.min(44, 16 + Math.abs(to.x - from.x) / 12);
  const [x1, y1] = [from.x - (side * from.width) / 3, from.y + (side * from.height) / 2];
  const [x2, y2] = [to.x + (side * to.width) / 3, to.y + (side * to.height) / 2];
  return `M${x1},${y1}C${x1},${y1 + lift} ${x2},${y2 + lift} ${x2},${y2}`;
}

function branch(from: Box, to: Box): string {
  const [top, bottom] = [from.y + from.height / 2, to.y - to.height / 2];
  return `M${from.x},${top}C${from.x},${top + 36} ${to.x},${bottom - 36} ${to.x},${bottom}`;
}

function arrange({ kind, nodes, edges }: Chart) {
  const graph = new Graph({ multigraph: true });
  const isTree = kind === "hierarchy";
  graph.setGraph({
    nodesep: isTree ? 18 : 36,
    ranksep: 64,
    marginx: MARGIN,
    marginy: MARGIN + 6,
  });
  const boxes = nodes.map(({ name, details }, index) => {
    const width = 28 + Math.max(name.length * 8, ...details.map((line) => line.length * 6.2));
    const box = { x: 0, y: 0, width, height: 34 + LINE * details.length };
    graph.setNode(String(index), box);
    return box;
  });
  const parents = new Map(edges.filter((edge) => edge.isChild).map(({ from, to }) => [to, from]));
  const labels = edges.map(({ from, to, isChild, label }, index) => {
    const shape: Partial<Box> & { points?: Point[]; labelpos?: "c" } = isTree
      ? {}
      : { width: (label?.length ?? 0) * 6.4 + 10, height: 16, labelpos: "c" };
    // What may follow a behaviour stands beside it, under the same parent.
    const above = !isTree || isChild ? from : parents.has(to) || to === 0 ? undefined : parents.get(from);
    if (above !== undefined) graph.setEdge(String(above), String(to), shape, String(index));
    if (above !== undefined && !parents.has(to)) parents.set(to, above);
    return shape;
  });
  // Children keep their written order.
  layout(graph, { disableOptimalOrderHeuristic: isTree });
  const routes = edges.map(({ from, to, isChild }, index): Route => {
    const [one, other, { points = [], x = 0, y = 0 } = {}] = [boxes[from], boxes[to], labels[index]];
    if (!isTree || !one || !other) return { path: smooth(points), label: { x, y } };
    return { path: (isChild ? branch : arc)(one, other) };
  });
  const { width = 0, height = 0 } = graph.graph() as Partial<Box>;
  return { boxes, routes, width, height };
}

export function ChartView({ chart }: { chart: Chart }) {
  const { boxes, routes, width, height } = useMemo(() => arrange(chart), [chart]);
  const active = activeNodes(moment.value, chart.kind);
  const isActive = (index: number) => active.includes(chart.nodes[index]?.name ?? "");
  const explain = ({ file, line }: Chart["nodes"][number]) => {
    if (!file || !line) return;
    select({ file, line });
    if (tab.value?.as === "text") reveal({ file, line });
  };
  const size = {
    minWidth: `${width * SMALLEST_SCALE}px`,
    minHeight: `${height * SMALLEST_SCALE}px`,
    maxWidth: `${width * 1.25}px`,
  };
  return (
    <div class="chart">
      <div>
        <svg viewBox={`0 0 ${width} ${height}`} style={size} role="group" aria-label="Diagram">
          <marker
            id="head"
            viewBox="0 0 10 10"
            refX="9"
            refY="5"
            markerWidth="9"
            markerHeight="9"
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0,1L10,5L0,9z" />
          </marker>
          {chart.edges.map(({ from, to, isChild, label }, index) => {
            const { path, label: at } = routes[index] ?? {};
            const isFollowing = chart.kind === "hierarchy" && !isChild;
            const state = isActive(from) ? (isChild ? (isActive(to) ? "active" : "") : "open") : "";
            return (
              <g class={`edge ${isFollowing ? "following" : ""} ${state}`}>
                <title>{label}</title>
                <path d={path} marker-end={isChild ? undefined : "url(#head)"} />
                {at && (
                  <text x={at.x} y={at.y + 4}>
                    {label}
                  </text>
                )}
              </g>
            );
          })}
          {chart.nodes.map((node, index) => {
            const { x = 0, y = 0, width = 0, height = 0 } = boxes[index] ?? {};
            const isCurrent = active.at(-1) === node.name;
            return (
              <g
                class={`node ${isActive(index) ? "active" : ""}`}
                aria-current={isCurrent}
                transform={`translate(${x},${y - height / 2})`}
                onClick={() => explain(node)}
              >
                <rect x={-width / 2} width={width} height={height} rx="9" />
                <text y="21.5">{node.name}</text>
                {node.details.map((line, row) => (
                  <text class="detail" y={37 + LINE * row}>
                    {line}
                  </text>
                ))}
              </g>
            );
          })}
        </svg>
      </div>
      {chart.kind === "hierarchy" && (
        <footer class="legend">
          <span>
            <i class="stroke" /> child
          </span>
          <span>
            <i class="stroke dashed" /> may follow
          </span>
        </footer>
      )}
    </div>
  );
}
