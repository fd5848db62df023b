// A module's drawing, as `draw` in jazzyk.h defines it. It comes from a plugin, so nothing in it is trusted.

export type Point = [x: number, y: number];

export interface Shape {
  shape: string;
  points: Point[];
  kind: string;
  name: string;
  says: string;
  colour: string;
  radius: number;
  heading: number | null;
  isOwn: boolean;
  isFaint?: boolean;
}

export interface Scene {
  shapes: Shape[];
  low: Point;
  high: Point;
  isYDown: boolean;
}

function isPoint(value: unknown): value is Point {
  return Array.isArray(value) && Number.isFinite(value[0]) && Number.isFinite(value[1]);
}

function fields(line: string): Record<string, unknown> {
  try {
    return { ...(JSON.parse(line) as object) };
  } catch {
    return {};
  }
}

export function readScene(drawing: string): Scene {
  const text = (value: unknown) => (typeof value === "string" ? value : "");
  const all = drawing.split("\n").filter(Boolean).map(fields);
  const shapes = all.map((it) => ({
    shape: text(it.shape),
    points: Array.isArray(it.points) ? it.points.filter(isPoint) : [],
    kind: text(it.kind),
    name: text(it.name),
    says: text(it.says),
    colour: /^#[\da-f]{6}$/i.test(text(it.colour)) ? text(it.colour) : "",
    radius: typeof it.radius === "number" ? Math.max(0, it.radius) : 0,
    heading: typeof it.heading === "number" ? it.heading : null,
    isOwn: it.own === true,
  }));
  const bounds = shapes.filter((it) => it.shape === "bounds" && it.points.length > 1);
  let [low, high]: [Point, Point] = [
    [Infinity, Infinity],
    [-Infinity, -Infinity],
  ];
  for (const { points, radius } of bounds.length ? bounds : shapes) {
    for (const [x, y] of points) {
      low = [Math.min(low[0], x - radius), Math.min(low[1], y - radius)];
      high = [Math.max(high[0], x + radius), Math.max(high[1], y + radius)];
    }
  }
  if (low[0] > high[0])
    [low, high] = [
      [0, 0],
      [1, 1],
    ];
  high = [high[0] > low[0] ? high[0] : low[0] + 1, high[1] > low[1] ? high[1] : low[1] + 1];
  return { shapes, low, high, isYDown: all.some((it) => it.shape === "bounds" && it.y_down === true) };
}

/** With the backdrop's dots that the scene lacks, faintly. */
export function overBackdrop(scene: Scene, backdrop: Scene): Scene {
  const key = ({ name, points }: Shape) => name || String(points);
  const known = new Set(scene.shapes.map(key));
  const missing = backdrop.shapes.filter((it) => it.shape === "dot" && !it.isOwn && !known.has(key(it)));
  return {
    ...scene,
    shapes: [...scene.shapes, ...missing.map((it) => ({ ...it, says: "", isFaint: true }))],
  };
}

export function isBody(shape: Shape): boolean {
  return shape.shape === "dot" && shape.heading !== null;
}

export function centreOf({ points }: Shape): Point {
  const mean = (axis: 0 | 1) => points.reduce((sum, point) => sum + point[axis], 0) / points.length;
  return [mean(0), mean(1)];
}

/** The scene part of the way from an earlier one, so that bodies glide between steps. */
export function between(before: Map<string, Shape>, scene: Scene, part: number): Scene {
  // A body that crosses a joined edge does not fly across the map.
  const longest = (scene.high[0] - scene.low[0]) / 5;
  const glide = (shape: Shape): Shape => {
    const old = isBody(shape) ? before.get(shape.name) : undefined;
    const [from, to] = [old?.points[0], shape.points[0]];
    if (!old || !from || !to || Math.hypot(to[0] - from[0], to[1] - from[1]) > longest) return shape;
    const turn = (shape.heading ?? 0) - (old.heading ?? 0);
    return {
      ...shape,
      points: [[from[0] + (to[0] - from[0]) * part, from[1] + (to[1] - from[1]) * part]],
      heading: (old.heading ?? 0) + Math.atan2(Math.sin(turn), Math.cos(turn)) * part,
    };
  };
  return part >= 1 ? scene : { ...scene, shapes: scene.shapes.map(glide) };
}
