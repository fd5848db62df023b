// A canvas that shows the latest scene, and can be zoomed, dragged and clicked.

import type { Place } from "../protocol";
import { type Camera, Colours, Lens, paint } from "./paint";
import {
  type Point,
  type Scene,
  type Shape,
  between,
  centreOf,
  isBody,
  overBackdrop,
  readScene,
} from "./shapes";

/** How far from a shape, in pixels, still counts as on it. */
const REACH = 9;
const LONGEST_GLIDE = 250;

export interface Look {
  isDark: boolean;
  followed: string | null;
  route: Place[];
}

export class Viewport {
  readonly colours = new Colours();
  scene: Scene = readScene("");
  camera: Camera = { zoom: 1, pan: [0, 0] };
  private drawing = "";
  private shown = this.scene;
  private glide = { from: new Map<string, Shape>(), began: 0, duration: 0 };
  private look: Look = { isDark: false, followed: null, route: [] };
  private pointer: Point | null = null;
  private request = 0;
  canvas: HTMLCanvasElement | null = null;

  show(drawing: string, backdrop: string, isMoving: boolean, look: Look): void {
    this.look = look;
    if (drawing + backdrop !== this.drawing) {
      const [now, from] = [
        performance.now(),
        new Map(this.shown.shapes.filter(isBody).map((it) => [it.name, it])),
      ];
      from.delete("");
      // A crowd takes long enough to paint once.
      const duration = isMoving && from.size < 400 ? Math.min(now - this.glide.began, LONGEST_GLIDE) : 0;
      [this.drawing, this.scene, this.glide] = [
        drawing + backdrop,
        overBackdrop(readScene(drawing), readScene(backdrop)),
        { from, began: now, duration },
      ];
      this.colours.learn(this.scene);
    }
    this.repaint();
  }

  readonly repaint = (): void => {
    this.request ||= requestAnimationFrame(() => {
      this.request = 0;
      const [lens, { from, began, duration }] = [this.lens(), this.glide];
      if (!lens || !this.canvas) return;
      const part = duration ? (performance.now() - began) / duration : 1;
      this.shown = between(from, this.scene, part);
      const route = this.look.route.flatMap((place) => this.locate(place));
      const extras = { followed: this.look.followed, hovered: this.under(), route, hasLabels: true };
      paint(this.canvas, this.shown, lens, this.colours, this.look.isDark, extras);
      if (part < 1) this.repaint();
    });
  };

  private lens(): Lens | null {
    return this.canvas && new Lens(this.scene, this.canvas, this.camera);
  }

  private locate(place: Place): Point[] {
    if (typeof place !== "string") return [[place.x, place.y]];
    const found = this.scene.shapes.find((it) => it.kind === "place" && isSameName(it.name, place));
    return found ? [centreOf(found)] : [];
  }

  point(pointer: Point | null): void {
    this.pointer = pointer;
    this.repaint();
  }

  /** The nearest wanted shape at the pointer. */
  under(
    isWanted = (shape: Shape) => shape.shape === "dot" && !["place", "free"].includes(shape.kind),
    reach = REACH,
  ): Shape | null {
    const [lens, pointer] = [this.lens(), this.pointer];
    if (!lens || !pointer) return null;
    let [best, least]: [Shape | null, number] = [null, reach];
    for (const shape of this.shown.shapes.filter(isWanted)) {
      const [x, y] = lens.toPixels(centreOf(shape));
      const distance = Math.hypot(x - pointer[0], y - pointer[1]) - Math.min(shape.radius * lens.scale, 12);
      if (distance < least) [best, least] = [shape, distance];
    }
    return best;
  }

  /** The named place at the pointer, or else the point, rounded to what a pixel can tell. */
  place(names: string[]): Place | null {
    const [lens, near] = [this.lens(), this.under((shape) => shape.kind === "place", 12)];
    const name = names.find((it) => near && isSameName(it, near.name));
    if (name !== undefined || !lens || !this.pointer) return name ?? null;
    const [[x, y], { low, high }] = [lens.toWorld(this.pointer), this.scene];
    const digits = Math.min(9, Math.max(0, Math.floor(Math.log10(lens.scale))));
    const isInside = x >= low[0] && x <= high[0] && y >= low[1] && y <= high[1];
    return isInside ? { x: Number(x.toFixed(digits)), y: Number(y.toFixed(digits)) } : null;
  }

  /** `centre` stays where it is. It counts from the canvas's middle. */
  zoom(factor: number, centre: Point = [0, 0]): void {
    const { zoom: old, pan } = this.camera;
    const zoom = Math.min(60, Math.max(1, old * factor));
    const moved = (axis: 0 | 1) =>
      zoom === 1 ? 0 : centre[axis] + ((pan[axis] - centre[axis]) * zoom) / old;
    this.camera = { zoom, pan: [moved(0), moved(1)] };
    this.repaint();
  }

  drag(x: number, y: number): void {
    const { zoom, pan } = this.camera;
    if (zoom > 1) this.camera = { zoom, pan: [pan[0] + x, pan[1] + y] };
  }
}

function isSameName(one: string, other: string): boolean {
  const key = (name: string) => name.toLowerCase().replace(/[\s_"-]/g, "");
  return key(one) === key(other);
}
