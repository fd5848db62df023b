// Paints a scene on a canvas.

import { type Point, type Scene, type Shape, centreOf, isBody } from "./shapes";

const LIGHT = {
  ground: "#fbfaf7",
  edge: "#d9d8e0",
  wall: "#b4b3c2",
  lowWall: "#dccdb4",
  free: "#e6e8f2",
  ink: "#1d1c28",
  faint: "#6b6a7d",
  accent: "#5548e0",
  bubble: "#ffffff",
};
const DARK = {
  ground: "#1c1d27",
  edge: "#383a4b",
  wall: "#50536a",
  lowWall: "#5e5547",
  free: "#2c2e3e",
  ink: "#ecebf5",
  faint: "#a09fb5",
  accent: "#a39bff",
  bubble: "#343648",
};
/** They stand out on both grounds. */
const PALETTE = ["#3b8eea", "#ec5f4c", "#1fae7c", "#e8a318", "#b064e0", "#17aec0", "#e5649f", "#8a9b2e"];
const MARGIN = 12;
const MOST_BUBBLES = 12;

export interface Camera {
  zoom: number;
  /** In pixels, from the middle. */
  pan: Point;
}

/** Between the world and the canvas's pixels. */
export class Lens {
  readonly scale: number;
  private readonly flip: number;
  private readonly origin: Point;

  constructor({ low, high, isYDown }: Scene, canvas: HTMLCanvasElement, { zoom, pan }: Camera) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const fit = Math.min(
      (width - 2 * MARGIN) / (high[0] - low[0]),
      (height - 2 * MARGIN) / (high[1] - low[1]),
    );
    this.scale = Math.max(fit, Number.MIN_VALUE) * zoom;
    this.flip = isYDown ? 1 : -1;
    this.origin = [
      width / 2 + pan[0] - (this.scale * (low[0] + high[0])) / 2,
      height / 2 + pan[1] - (this.flip * this.scale * (low[1] + high[1])) / 2,
    ];
  }

  toPixels([x, y]: Point): Point {
    return [this.origin[0] + x * this.scale, this.origin[1] + this.flip * y * this.scale];
  }

  toWorld([x, y]: Point): Point {
    return [(x - this.origin[0]) / this.scale, (this.flip * (y - this.origin[1])) / this.scale];
  }

  angle(heading: number): number {
    return this.flip * heading;
  }
}

/** A colour for each kind, which it keeps while others come and go. */
export class Colours {
  readonly ofKind = new Map<string, string>();

  learn({ shapes }: Scene): void {
    for (const { kind, colour } of [...shapes.filter(isBody), ...shapes]) {
      if (!kind || /^(.* )?wall$|^free$|^place$/.test(kind) || this.ofKind.has(kind)) continue;
      this.ofKind.set(kind, colour || (PALETTE[this.ofKind.size % PALETTE.length] ?? ""));
    }
  }
}

class Painter {
  constructor(
    readonly pen: CanvasRenderingContext2D,
    readonly lens: Lens,
    readonly theme: typeof LIGHT,
  ) {}

  disc(centre: Point, radius: number): void {
    this.pen.beginPath();
    this.pen.arc(...this.lens.toPixels(centre), radius, 0, 2 * Math.PI);
  }

  trace(points: Point[]): void {
    this.pen.beginPath();
    for (const point of points) this.pen.lineTo(...this.lens.toPixels(point));
  }

  box(one: Point, other: Point): [number, number, number, number] {
    const [[x1, y1], [x2, y2]] = [this.lens.toPixels(one), this.lens.toPixels(other)];
    return [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)];
  }

  fill(colour: string, opacity = 1): void {
    [this.pen.fillStyle, this.pen.globalAlpha] = [colour, opacity];
    this.pen.fill();
    this.pen.globalAlpha = 1;
  }

  stroke(colour: string, width: number, dashes: number[] = []): void {
    [this.pen.strokeStyle, this.pen.lineWidth] = [colour, width];
    this.pen.setLineDash(dashes);
    this.pen.stroke();
  }

  shape(shape: Shape, colour: string, least: number): void {
    const { pen, lens, theme } = this;
    const [radius, isPlace] = [shape.radius * lens.scale, shape.kind === "place"];
    const finish = () => {
      this.fill(isPlace ? theme.accent : colour, isPlace ? 0.08 : 1);
      if (isPlace) this.stroke(`${theme.accent}55`, 1, [3, 3]);
    };
    if (shape.shape === "line") {
      this.trace(shape.points);
      this.stroke(colour, Math.max(2 * radius, 1.5));
    } else if (shape.shape === "area") {
      this.trace(shape.points);
      pen.closePath();
      finish();
    } else if (shape.shape === "boxes") {
      pen.beginPath();
      shape.points.forEach((corner, index) => {
        if (index % 2) pen.rect(...this.box(shape.points[index - 1] ?? corner, corner));
      });
      finish();
    } else if (shape.shape === "dot") {
      for (const point of shape.points) {
        if (shape.heading !== null) this.body(point, shape.heading, Math.max(radius, least), colour);
        else {
          this.disc(point, Math.max(radius, 3));
          finish();
        }
      }
    }
  }

  /** A drop that points where it heads. */
  body(point: Point, heading: number, radius: number, colour: string): void {
    const [[x, y], angle] = [this.lens.toPixels(point), this.lens.angle(heading)];
    this.pen.beginPath();
    this.pen.arc(x, y, radius, angle + 0.95, angle - 0.95);
    this.pen.lineTo(x + 1.75 * radius * Math.cos(angle), y + 1.75 * radius * Math.sin(angle));
    this.pen.closePath();
    if (radius > 3.5) this.stroke(this.theme.ground, 2);
    this.fill(colour);
  }

  label([x, y]: Point, text: string, colour: string, ground?: string): void {
    const { pen } = this;
    const shown = text.length > 60 ? `${text.slice(0, 59)}…` : text;
    const half = pen.measureText(shown).width / 2 + 6;
    if (x < 0 || x > pen.canvas.clientWidth) return;
    x = Math.max(half + 2, Math.min(x, pen.canvas.clientWidth - half - 2));
    pen.beginPath();
    pen.roundRect(x - half, y - 9, 2 * half, 18, 6);
    if (ground) this.fill(ground);
    if (ground === this.theme.bubble) this.stroke(this.theme.edge, 1);
    if (!ground) {
      pen.setLineDash([]);
      [pen.strokeStyle, pen.lineWidth] = [`${this.theme.ground}cc`, 3];
      pen.strokeText(shown, x, y + 0.5);
    }
    pen.fillStyle = colour;
    pen.fillText(shown, x, y + 0.5);
  }
}

export interface Extras {
  /** The name of the followed body. */
  followed?: string | null;
  hovered?: Shape | null;
  /** Places to number and join. */
  route?: Point[];
  hasLabels: boolean;
}

export function paint(
  canvas: HTMLCanvasElement,
  scene: Scene,
  lens: Lens,
  colours: Colours,
  isDark: boolean,
  extras: Extras,
): void {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) =>
    Math.round(size * devicePixelRatio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const theme = isDark ? DARK : LIGHT;
  const painter = new Painter(pen, lens, theme);
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { lineCap: "round", lineJoin: "round", textAlign: "center", textBaseline: "middle" });
  pen.font = "500 11px Inter, sans-serif";
  pen.roundRect(...painter.box(scene.low, scene.high), 5);
  painter.fill(theme.ground);
  painter.stroke(theme.edge, 1);

  const least = !extras.hasLabels || scene.shapes.length > 400 ? 2.6 : 4.5;
  const isFollowed = (shape: Shape) =>
    extras.followed && isBody(shape) && shape.name
      ? shape.name === extras.followed
      : shape.isOwn && extras.followed !== "";
  const own = scene.shapes.filter((shape) => shape.shape === "dot" && isFollowed(shape));
  const reach = (shape: Shape) => Math.max(shape.radius * lens.scale, least);
  const colourOf = ({ kind, colour }: Shape) =>
    (kind === "low wall" ? theme.lowWall : colour) ||
    (kind === "wall" || kind === "free" ? theme[kind] : (colours.ofKind.get(kind) ?? theme.faint));
  for (const shape of scene.shapes)
    painter.shape(shape, colourOf(shape) + (shape.isFaint ? "50" : ""), least);
  if (!extras.hasLabels) return;

  const above = (shape: Shape, pixels: number): Point => {
    const [x, y] = lens.toPixels(centreOf(shape));
    return [x, Math.max(10, y - pixels)];
  };
  for (const shape of scene.shapes) {
    if (shape.kind === "place") painter.label(above(shape, 0), shape.name.replaceAll("_", " "), theme.faint);
  }
  for (const shape of own) {
    painter.disc(centreOf(shape), reach(shape) + 8);
    painter.fill(theme.accent, 0.16);
    painter.stroke(theme.accent, 2);
    painter.shape(shape, colourOf(shape), least);
    if (shape.name) painter.label(above(shape, -reach(shape) - 21), shape.name, theme.ground, theme.accent);
  }
  const bubbles: Point[] = [];
  for (const shape of [...own, ...scene.shapes].filter((it) => it.says)) {
    const [x, y] = above(shape, reach(shape) + 18);
    const isCrowded = bubbles.some((other) => Math.abs(other[0] - x) < 64 && Math.abs(other[1] - y) < 20);
    if (isCrowded || bubbles.length === MOST_BUBBLES) continue;
    bubbles.push([x, y]);
    painter.label([x, y], `“${shape.says}”`, theme.ink, theme.bubble);
  }
  painter.trace(extras.route ?? []);
  painter.stroke(theme.accent, 2, [2, 6]);
  extras.route?.forEach((stop, index) =>
    painter.label(lens.toPixels(stop), String(index + 1), theme.ground, theme.accent),
  );
  const { hovered } = extras;
  if (hovered && !isFollowed(hovered)) {
    painter.label(
      above(hovered, reach(hovered) + 14),
      (hovered.name || hovered.kind).replaceAll("_", " "),
      theme.ground,
      theme.ink,
    );
  }
}
