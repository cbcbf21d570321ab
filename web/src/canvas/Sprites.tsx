// Many small drawings on one canvas, pixel for pixel with the screen. Each is painted once for each state.

import { effect, type ReadonlySignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Sight, sight } from "./camera";
import { type Box, overlaps, type Point } from "./geometry";
import { type Context, paint } from "./paint";

/** A sprite's point is its drawing's origin on the sheet. */
export interface Sprite extends Point {
  /** How far the drawing reaches from its origin. No two sprites may overlap. */
  reach: { up: number; down: number; aside: number };
  /** Names what `draw` would give now. It may read signals. */
  state: () => string;
  draw: () => ComponentChildren;
}

/** How many states of one sprite are kept. */
const KEPT = 5;

class Slot {
  readonly box: Box;
  private readonly bitmaps = new Map<string, ImageBitmap>();
  private shown: string | null = null;

  constructor(
    private readonly sprite: Sprite,
    private readonly scale: number,
  ) {
    const { x, y, reach } = sprite;
    const pixel = (units: number) => Math.round(units * scale);
    const [left, top] = [pixel(x - reach.aside), pixel(y - reach.up)];
    this.box = { x: left, y: top, width: pixel(x + reach.aside) - left, height: pixel(y + reach.down) - top };
  }

  refresh(context: CanvasRenderingContext2D): void {
    const state = this.sprite.state();
    if (state === this.shown) return;
    const { x, y, width, height } = this.box;
    context.clearRect(x, y, width, height);
    // Most never change, and a bitmap is only worth making for one that does.
    if (this.shown === null) {
      context.save();
      context.beginPath();
      context.rect(x, y, width, height);
      context.clip();
      this.paintOn(context);
      context.restore();
    } else context.drawImage(this.bitmaps.get(state) ?? this.keep(state), x, y);
    this.shown = state;
  }

  private paintOn(context: Context): void {
    context.scale(this.scale, this.scale);
    context.translate(this.sprite.x, this.sprite.y);
    paint(context, this.sprite.draw());
  }

  private keep(state: string): ImageBitmap {
    if (this.bitmaps.size >= KEPT) this.forget();
    const canvas = new OffscreenCanvas(this.box.width, this.box.height);
    const context = canvas.getContext("2d", {
      willReadFrequently: true,
    }) as OffscreenCanvasRenderingContext2D;
    context.translate(-this.box.x, -this.box.y);
    this.paintOn(context);
    const bitmap = canvas.transferToImageBitmap();
    this.bitmaps.set(state, bitmap);
    return bitmap;
  }

  forget(): void {
    for (const bitmap of this.bitmaps.values()) bitmap.close();
    this.bitmaps.clear();
  }
}

/** Keeps the canvas up to date until the function that it returns is called. */
function show(
  canvas: HTMLCanvasElement,
  sprites: readonly Sprite[],
  { scale, ...region }: Sight,
): () => void {
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  canvas.width = region.width;
  canvas.height = region.height;
  canvas.style.transform = `scale(${1 / scale}) translate(${region.x}px, ${region.y}px)`;
  context.translate(-region.x, -region.y);
  const slots = sprites
    .map((sprite) => new Slot(sprite, scale))
    .filter(({ box }) => box.width && box.height && overlaps(box, region));
  const stop = effect(() => {
    for (const slot of slots) slot.refresh(context);
  });
  return () => {
    stop();
    for (const slot of slots) slot.forget();
  };
}

export function Sprites({ of }: { of: ReadonlySignal<readonly Sprite[]> }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  // A browser may take a canvas's pixels away, as when its GPU restarts, and then gives it back blank.
  const [losses, setLosses] = useState(0);
  const [sprites, region] = [of.value, sight.value];
  useLayoutEffect(() => {
    const element = canvas.current as HTMLCanvasElement;
    element.oncontextrestored = () => setLosses(losses + 1);
    return region ? show(element, sprites, region) : undefined;
  }, [sprites, region, losses]);
  return <canvas ref={canvas} class="art sprites" />;
}
