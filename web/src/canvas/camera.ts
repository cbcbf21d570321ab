// Zooming and panning a sheet inside a window, by mouse, touch and call.

import { select } from "d3-selection";
import { type D3ZoomEvent, type ZoomTransform, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { clamp, type Size } from "./geometry";

/** Below this, names can't be read. */
export const LEGIBLE = 0.46;
const LARGEST_FIT = 1.35;
/** Kept clear for the controls. */
const MARGIN = { top: 20, side: 8, bottom: 12 };

export function fitScale(sheet: Size, window: Size): number {
  const across = (window.width - 2 * MARGIN.side) / sheet.width;
  const down = (window.height - MARGIN.top - MARGIN.bottom) / sheet.height;
  return clamp(Math.min(across, down), 0.02, LARGEST_FIT);
}

export class Camera {
  private readonly behaviour = zoom<HTMLElement, unknown>().scaleExtent([0.02, 4]).clickDistance(5);
  private readonly target;
  private size: Size = { width: 1, height: 1 };
  /** How the sheet is kept framed as it and the window change. Null once the person has moved it. */
  private framing: "legible" | "whole" | null = "legible";

  constructor(
    private readonly window: HTMLElement,
    private readonly sheet: HTMLElement,
  ) {
    this.target = select(window);
    this.behaviour
      .on("zoom", (event: D3ZoomEvent<HTMLElement, unknown>) => {
        if (event.sourceEvent) {
          this.framing = null;
          sheet.dataset.motion = "drag";
        }
        this.show(event.transform);
      })
      .on("end", () => {
        if (sheet.dataset.motion === "drag") delete sheet.dataset.motion;
      });
    this.target.call(this.behaviour).on("dblclick.zoom", null);
  }

  private show({ x, y, k }: ZoomTransform): void {
    this.sheet.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${k})`;
    const distance = k < 0.62 ? "far" : k < 0.88 ? "middle" : "near";
    if (this.sheet.dataset.distance !== distance) this.sheet.dataset.distance = distance;
  }

  private get view(): Size {
    return { width: this.window.clientWidth, height: this.window.clientHeight };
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
