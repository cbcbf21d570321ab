// Zooming and panning the board, which has no edges.

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { type Box, centreOf, clamp, type Point } from "../canvas/geometry";

const SCALES: [number, number] = [0.02, 2.5];
/** This margin is kept clear for the controls. */
const MARGIN = { top: 72, side: 28, bottom: 56 };
const DOTS = 20;

export class Viewport {
  private readonly behaviour = zoom<HTMLElement, unknown>().scaleExtent(SCALES).clickDistance(5);
  private readonly target;
  /** Whether it keeps all of the board in sight. It does until the person moves it, or something on it. */
  isFollowing = true;

  constructor(
    private readonly window: HTMLElement,
    sheet: HTMLElement,
    isGrip: (event: Event) => unknown,
  ) {
    this.target = select(window);
    this.behaviour
      .filter(
        (event) =>
          !event.target.closest("dialog") && (event.type === "wheel" || !(event.button || isGrip(event))),
      )
      .on("zoom", ({ sourceEvent, transform: { x, y, k } }: D3ZoomEvent<HTMLElement, unknown>) => {
        if (sourceEvent) this.isFollowing = false;
        sheet.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${k})`;
        const dots = DOTS * k * 2 ** Math.max(0, Math.ceil(-Math.log2(k * 1.4)));
        window.style.backgroundSize = `${dots}px ${dots}px`;
        window.style.backgroundPosition = `${x}px ${y}px`;
      });
    this.target.call(this.behaviour).on("dblclick.zoom", null);
  }

  fit(all: Box): void {
    const width = this.window.clientWidth - 2 * MARGIN.side;
    const height = this.window.clientHeight - MARGIN.top - MARGIN.bottom;
    const k = clamp(Math.min(width / (all.width || 1), height / (all.height || 1)), SCALES[0], 1);
    const { x, y } = centreOf(all);
    const framed = zoomIdentity.translate(MARGIN.side + width / 2 - x * k, MARGIN.top + height / 2 - y * k);
    this.behaviour.transform(this.target, framed.scale(k));
    this.isFollowing = true;
  }

  zoomBy(factor: number): void {
    this.isFollowing = false;
    this.behaviour.scaleBy(this.target, factor);
  }

  /** In pixels of the screen. */
  panBy(x: number, y: number): void {
    const { k } = zoomTransform(this.window);
    this.isFollowing = false;
    this.behaviour.translateBy(this.target, x / k, y / k);
  }

  /** Pans just far enough to show it, or its top left corner. */
  reveal(box: Box): void {
    const { x, y, k } = zoomTransform(this.window);
    const shift = (start: number, length: number, room: number) =>
      start < 0 || start + length > room ? clamp(start, 60, Math.max(60, room - length - 20)) - start : 0;
    const across = shift(x + box.x * k, box.width * k, this.window.clientWidth);
    const down = shift(y + box.y * k, box.height * k, this.window.clientHeight);
    if (across || down) this.panBy(across, down);
  }

  /** The point of the board that is under a point of the page. */
  under({ x, y }: Point): Point {
    const [frame, transform] = [this.window.getBoundingClientRect(), zoomTransform(this.window)];
    return { x: transform.invertX(x - frame.x), y: transform.invertY(y - frame.y) };
  }

  get centre(): Point {
    return this.under(centreOf(this.window.getBoundingClientRect()));
  }
}
