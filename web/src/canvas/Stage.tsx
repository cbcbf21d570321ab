// The window through which a view is seen, with its controls for zoom and its key.

import "./stage.css";
import { signal, useSignal } from "@preact/signals";
import { Info, Maximize, Minus, Plus } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { selection } from "../state";
import { Camera, density, sight } from "./camera";
import type { Size } from "./geometry";
import { ARROWS, ensureStops, neighbour } from "./roving";

/** The size for layouts to suit their shape to, or null until it is known. A side panel doesn't change it. */
export const windowSize = signal<Size | null>(null);

export const ZOOM_STEP = 1.35;
export const PAN_STEP = 90;
/** A click opens a side panel, and nothing may move from under the second click. */
const DOUBLE_CLICK = 350;

const browserSize = () => `${innerWidth} ${innerHeight}`;
let measuredIn = "";

interface Props {
  name: "Office" | "Graph";
  size: Size;
  /** When this changes, it is another picture, which is framed afresh. */
  subject: string;
  tools?: ComponentChildren;
  legend: ComponentChildren;
  children: ComponentChildren;
}

export function Stage({ name, size, subject, tools, legend, children }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLDivElement>(null);
  const camera = useRef<Camera | null>(null);
  const framed = useRef("");
  const showsKey = useSignal(false);

  useLayoutEffect(() => {
    const element = frame.current as HTMLElement;
    camera.current = new Camera(element, sheet.current as HTMLElement);
    let timer: number | undefined;
    const measure = () => {
      const [width, height] = [element.clientWidth, element.clientHeight];
      if (!width || !height) return;
      camera.current?.resize({ width, height });
      if (measuredIn !== browserSize() || width > (windowSize.peek()?.width ?? 0))
        windowSize.value = { width, height };
      measuredIn = browserSize();
      clearTimeout(timer);
      timer = setTimeout(() => camera.current?.adapt(), DOUBLE_CLICK);
    };
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    const stopMeasuring = density.subscribe(measure);
    const stopFollowing = selection.subscribe(() => requestAnimationFrame(measure));
    return () => {
      observer.disconnect();
      stopFollowing();
      stopMeasuring();
      sight.value = null;
      clearTimeout(timer);
    };
  }, []);

  const measured = windowSize.value;
  useLayoutEffect(() => {
    if (!measured) return;
    camera.current?.update(size, framed.current !== subject);
    framed.current = subject;
  }, [size.width, size.height, subject, measured]);

  useEffect(() => {
    const onTab = (event: KeyboardEvent) =>
      event.key === "Tab" && frame.current && ensureStops(frame.current);
    document.addEventListener("keydown", onTab, true);
    return () => document.removeEventListener("keydown", onTab, true);
  }, []);

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const target = event.target as HTMLElement;
    const arrow = ARROWS[event.key];
    if (target.dataset.rove && !event.shiftKey && (arrow || event.key === "Home" || event.key === "End")) {
      neighbour(frame.current as Element, target, event.key)?.focus({ preventScroll: true });
    } else if (arrow) camera.current?.panBy(-arrow.x * PAN_STEP, -arrow.y * PAN_STEP);
    else if (event.key === "+" || event.key === "=") camera.current?.zoomBy(ZOOM_STEP);
    else if (event.key === "-") camera.current?.zoomBy(1 / ZOOM_STEP);
    else if (event.key === "0") camera.current?.fit();
    else return;
    event.preventDefault();
  }

  function onFocusIn({ target }: FocusEvent) {
    if (target !== frame.current && (target as Element).matches(":focus-visible"))
      camera.current?.reveal(target as Element);
  }

  function onClick({ target }: MouseEvent) {
    if (!(target as Element).closest("button, [role=button]")) selection.value = null;
  }

  return (
    <div class="scene" data-view={name.toLowerCase()}>
      <div
        class="scene-window"
        ref={frame}
        role="application"
        aria-label={`${name} view`}
        aria-describedby="scene-help"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the keys for zoom and pan
        tabIndex={0}
        onKeyDown={onKeyDown}
        onFocusIn={onFocusIn}
        onClick={onClick}
      >
        <div class="sheet" ref={sheet} style={{ width: `${size.width}px`, height: `${size.height}px` }}>
          {measured && children}
        </div>
      </div>
      <p id="scene-help" hidden>
        Arrow keys pan, plus and minus zoom, and 0 fits. Tab goes to the agents, where arrow keys move and
        Enter selects.
      </p>
      <div class="scene-tools">{tools}</div>
      <div class="scene-zoom">
        <Tool label="Zoom in" icon={Plus} onClick={() => camera.current?.zoomBy(ZOOM_STEP)} />
        <Tool label="Zoom out" icon={Minus} onClick={() => camera.current?.zoomBy(1 / ZOOM_STEP)} />
        <Tool label="Fit" icon={Maximize} onClick={() => camera.current?.fit()} />
        <Tool
          label="Key"
          icon={Info}
          expanded={showsKey.value}
          onClick={() => {
            showsKey.value = !showsKey.value;
          }}
        />
      </div>
      {showsKey.value && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls on a small screen
        <section class="legend" aria-label="Key to the signals" tabIndex={0}>
          {legend}
          <p class="faint">
            Drag or use the arrow keys to pan. Scroll, pinch, + or − to zoom, and 0 to fit. Double-click an
            agent to open it.
          </p>
        </section>
      )}
    </div>
  );
}

export function Tool(props: { label: string; icon: typeof Plus; expanded?: boolean; onClick: () => void }) {
  return (
    <button
      type="button"
      class="button quiet square"
      aria-label={props.label}
      title={props.label}
      aria-expanded={props.expanded}
      onClick={props.onClick}
    >
      <props.icon class="icon" size={15} />
    </button>
  );
}
