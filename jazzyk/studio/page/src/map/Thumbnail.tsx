import { useEffect, useRef } from "preact/hooks";
import { isDark } from "../theme";
import { Colours, Lens, paint } from "./paint";
import { readScene } from "./shapes";

export function Thumbnail({ drawing }: { drawing: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const dark = isDark.value;
  useEffect(() => {
    const element = canvas.current;
    if (!element) return;
    const [scene, colours] = [readScene(drawing), new Colours()];
    colours.learn(scene);
    const observer = new ResizeObserver(() => {
      paint(element, scene, new Lens(scene, element, { zoom: 1, pan: [0, 0] }), colours, dark, {
        hasLabels: false,
      });
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [drawing, dark]);
  return <canvas ref={canvas} aria-hidden="true" />;
}
