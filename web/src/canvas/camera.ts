// Zooming and panning a sheet inside a window, by mouse, touch and call.

import { signal } from "@preact/signals";
import { select } from "d3-selection";
import { type D3ZoomEvent, type ZoomTransform, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { type Box, clamp, contains, type Size } from "./geometry";

/** Below this, names can't be read. */
export const LEGIBLE = 0.46;
const LARGEST_FIT = 1.35;
/** This margin is kept clear for the controls. */
const MARGIN = { top: 20, side: 8, bottom: 12 };

/** A part of the sheet, in the screen's own pixels, of which there are `scale` to each of its units. */
export type Sight = Box & { scale: number };

/** What a bitmap on the sheet has to cover: the window, and some more to pan into. */
export const sight = signal<Sight | null>(null);
const SPARE = 0.3;

/** The screen's pixel density, which changes when the browser is moved to another screen. */
export const density = signal(devicePixelRatio);
(function watch() {
  density.value = devicePixelRatio;
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", watch, { once: true });
})();

export function fitScale(sheet: Size, window: Size): number {
  const across = (window.width - 2 * MARGIN.side) / sheet.width;
  const down = (window.height - MARGIN.top - MARGIN.bottom) / sheet.height;
  return clamp(Math.min(across, down), 0.02, LARGEST_FIT);
}

export class Camera {
  private readonly behaviour = zoom<HTMLElement, unknown>().scaleExtent([0.02, 4]).clickDistance(5);
  private readonly target;
  private size: Size = { width: 1, height: 1 };
  /** The window's size. Asking the page for it would have a new picture laid out before it is framed. */
  private view: Size = { width: 1, height: 1 };
  /** How the sheet is kept framed as it and the window change. Null once the person has moved it. */
  private framing: "legible" | "whole" | null = "legible";

  constructor(
    private readonly window: HTMLElement,
    private readonly sheet: HTMLElement,
  ) {
    this.target = select(window);
    this.behaviour
      .extent(() => [
        [0, 0],
        [this.view.width, this.view.height],
      ])
      .on("zoom", (event: D3ZoomEvent<HTMLElement, unknown>) => {
        if (event.sourceEvent) {
          this.framing = null;
          sheet.dataset.motion = "drag";
        }
        this.show(event.transform);
        if (event.sourceEvent) this.survey(false);
      })
      .on("end", () => {
        if (sheet.dataset.motion === "drag") delete sheet.dataset.motion;
        this.survey(true);
      });
    this.target.call(this.behaviour).on("dblclick.zoom", null);
  }

  private show({ x, y, k }: ZoomTransform): void {
    this.sheet.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${k})`;
    const distance = k < 0.62 ? "far" : k < 0.88 ? "middle" : "near";
    if (this.sheet.dataset.distance !== distance) this.sheet.dataset.distance = distance;
  }

  /** Renews `sight` if the window has left it, or if it has to be `sharp` and is of another scale. */
  private survey(sharp: boolean): void {
    const old = sight.peek();
    const scale = zoomTransform(this.window).k * density.peek();
    if (old && (!sharp || old.scale === scale) && contains(old, this.seen(old.scale, 0))) return;
    sight.value = { ...this.seen(scale, SPARE), scale };
  }

  /** The part of the sheet in the window, and in `spare` windows more on each side. */
  private seen(scale: number, spare: number): Box {
    const { x, y, k } = zoomTransform(this.window);
    const { view, size } = this;
    const span = (shift: number, window: number, sheet: number): [number, number] => {
      const edge = (share: number) => clamp((window * share - shift) / k, 0, sheet) * scale;
      const start = Math.floor(edge(-spare));
      return [start, Math.max(1, Math.ceil(edge(1 + spare)) - start)];
    };
    const [[left, width], [top, height]] = [
      span(x, view.width, size.width),
      span(y, view.height, size.height),
    ];
    return { x: left, y: top, width, height };
  }

  resize(view: Size): void {
    this.view = view;
    if (sight.peek()) this.survey(true);
  }

  /** To be called when the sheet or the window has another size. */
  update(size: Size, afresh: boolean): void {
    this.size = size;
    if (afresh) this.framing = "legible";
    delete this.sheet.dataset.motion;
    // The sheet can be moved until its edge is nearly out of the window, and no further.
    this.behaviour.constrain(({ x, y, k }, [, [width, height]]) =>
      zoomIdentity
        .translate(clamp(x, 80 - size.width * k, width - 80), clamp(y, 80 - size.height * k, height - 80))
        .scale(k),
    );
    if (this.framing) this.frame();
    else this.survey(true);
  }

  /** A sheet too tall to read when whole is shown from its top. */
  private frame(): void {
    const { view, size } = this;
    const whole = fitScale(size, view);
    const byWidth = fitScale(size, { ...view, height: Infinity });
    const k = this.framing === "legible" && whole < LEGIBLE * 0.85 ? Math.min(byWidth, 0.75) : whole;
    const spare = view.height - MARGIN.top - MARGIN.bottom - size.height * k;
    const y = MARGIN.top + Math.max(0, spare * 0.6);
    this.behaviour.transform(
      this.target,
      zoomIdentity.translate((view.width - size.width * k) / 2, y).scale(k),
    );
  }

  /** To be called when the window or the selection has changed. It keeps names legible, and the selected agent in sight. */
  adapt(): void {
    this.sheet.dataset.motion = "glide";
    const canFit =
      this.framing === "whole" || (this.framing && fitScale(this.size, this.view) >= LEGIBLE * 0.85);
    const selected = this.sheet.querySelector('[data-agent][aria-pressed="true"]');
    if (canFit || (this.framing && !selected)) this.frame();
    else if (selected) this.reveal(selected);
  }

  fit(): void {
    this.sheet.dataset.motion = "glide";
    this.framing = "whole";
    this.frame();
  }

  zoomBy(factor: number): void {
    this.sheet.dataset.motion = "glide";
    this.framing = null;
    this.behaviour.scaleBy(this.target, factor);
  }

  /** In pixels of the screen. */
  panBy(x: number, y: number): void {
    const { k } = zoomTransform(this.window);
    this.sheet.dataset.motion = "glide";
    this.framing = null;
    this.behaviour.translateBy(this.target, x / k, y / k);
  }

  /** Pans just far enough to bring `element` into the window. */
  reveal(element: Element): void {
    const [inner, outer] = [element.getBoundingClientRect(), this.window.getBoundingClientRect()];
    const shift = (before: number, after: number) => (before < 0 ? 40 - before : after < 0 ? after - 40 : 0);
    const x = shift(inner.left - outer.left, outer.right - inner.right);
    const y = shift(inner.top - outer.top, outer.bottom - inner.bottom);
    const { framing } = this;
    if (x || y) this.panBy(x, y);
    this.framing = framing;
  }
}
