// Paints SVG-like JSX on a canvas. For a drawing that often changes, that is far cheaper than forty elements.

import { type ComponentChildren, isValidElement } from "preact";

export type Context = CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D;

/** The SVG attributes that can be painted. The class `pen` means no fill, and round ends. */
interface Attributes {
  children?: ComponentChildren;
  class?: string;
  transform?: string;
  /** As `path("…")`. */
  "clip-path"?: string;
  fill?: string;
  stroke?: string;
  "stroke-width"?: number | string;
  opacity?: number | string;
}
type Geometry = Record<string, number | string | undefined>;

/** The components in `drawing` are called as plain functions, so they can't have hooks. */
export function paint(context: Context, drawing: ComponentChildren): void {
  if (Array.isArray(drawing)) for (const part of drawing) paint(context, part);
  if (!isValidElement(drawing)) return;
  const { type, props } = drawing;
  if (typeof type === "function") paint(context, (type as (props: object) => ComponentChildren)(props));
  else if (type === "g") paintGroup(context, props);
  else paintShape(context, outlineOf(type, props as Geometry), props);
}

function paintGroup(context: Context, group: Attributes): void {
  const { transform = "", "clip-path": clip, children } = group;
  context.save();
  for (const [, name, list = ""] of transform.matchAll(/(\w+)\(([^)]*)\)/g)) {
    const [a = 0, b, c = 0] = list.split(" ").map(Number);
    if (name === "translate") context.translate(a, b ?? 0);
    else if (name === "scale") context.scale(a, b ?? a);
    else if (name === "rotate") {
      context.translate(b ?? 0, c);
      context.rotate((a * Math.PI) / 180);
      context.translate(-(b ?? 0), -c);
    } else throw new Error(`A canvas drawing can't ${name}`);
  }
  if (clip) context.clip(new Path2D(clip.split('"')[1]));
  paint(context, children);
  context.restore();
}

function outlineOf(shape: string, geometry: Geometry): Path2D {
  if (shape === "path") return new Path2D(geometry.d as string);
  const the = (name: string) => Number(geometry[name] ?? 0);
  const outline = new Path2D();
  if (shape === "rect") outline.roundRect(the("x"), the("y"), the("width"), the("height"), the("rx"));
  else if (shape === "circle") outline.arc(the("cx"), the("cy"), the("r"), 0, 2 * Math.PI);
  else if (shape === "ellipse")
    outline.ellipse(the("cx"), the("cy"), the("rx"), the("ry"), 0, 0, 2 * Math.PI);
  else throw new Error(`A canvas drawing can't have a ${shape}`);
  return outline;
}

function paintShape(context: Context, outline: Path2D, style: Attributes): void {
  context.globalAlpha = Number(style.opacity ?? 1);
  if (style.fill) {
    context.fillStyle = style.fill;
    context.fill(outline);
  }
  if (style.stroke) {
    const isPen = style.class === "pen";
    context.strokeStyle = style.stroke;
    context.lineWidth = Number(style["stroke-width"] ?? 1);
    context.lineCap = isPen ? "round" : "butt";
    context.lineJoin = isPen ? "round" : "miter";
    context.stroke(outline);
  }
}
