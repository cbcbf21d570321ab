// The board of the Task on show.

import "./board.css";
import { computed, useSignalEffect } from "@preact/signals";
import { LoaderCircle, Maximize, Minus, Plus, StickyNote } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { describe } from "../api/operations";
import { bounds } from "../canvas/geometry";
import { ARROWS } from "../canvas/roving";
import { PAN_STEP, Tool, ZOOM_STEP } from "../canvas/Stage";
import { useDevices } from "../devices/api";
import { mayWrite } from "../sharing/rights";
import { agents, task } from "../state";
import { showDialog } from "../ui/Modal";
import { Empty, Icon, Problem } from "../ui/parts";
import { useBoard, useNotes } from "./api";
import { gripAt } from "./gestures";
import { ItemCard } from "./ItemCard";
import { Lines } from "./Lines";
import { NewNote } from "./NoteDialog";
import { items, resting, stored, view } from "./state";
import { Tools } from "./Tools";
import { Viewport } from "./viewport";

/** No table's revision tells when the board's agents change, so this text does. */
const agentsStamp = computed(() =>
  [...agents.value.values()]
    .filter((agent) => agent.task === task.value && !agent.archived)
    .map(({ id, name }) => `${id} ${name}`)
    .join(),
);

const fit = () => view.port?.fit(bounds([...resting.peek().values()]));
const follow = () => view.port?.isFollowing && fit();

export const BoardView = () => <Board key={task.value} />;

function Board() {
  const [board, notes, devices] = [useBoard(), useNotes(), useDevices()];
  const error = board.error ?? notes.error ?? devices.error;
  const lastStamp = useRef(agentsStamp.value);

  useLayoutEffect(() => {
    view.refresh = board.refresh;
    stored.value = board.value;
    return () => {
      stored.value = undefined;
    };
  }, [board.value]);

  useSignalEffect(() => {
    if (lastStamp.current !== agentsStamp.value) void board.refresh();
    lastStamp.current = agentsStamp.value;
  });

  const byId = <T extends { id: string }>(all: T[] = []) => new Map(all.map((each) => [each.id, each]));
  const [noteOf, deviceOf] = [byId(notes.value), byId(devices.value)];
  return (
    <div class="scene board">
      <Tools fit={fit} />
      <Window>
        <Lines />
        {[...items.value.values()].map((item) => (
          <ItemCard key={item.id} item={item} note={noteOf.get(item.id)} device={deviceOf.get(item.id)} />
        ))}
      </Window>
      <div class="scene-zoom">
        <Tool label="Zoom in" icon={Plus} onClick={() => view.port?.zoomBy(ZOOM_STEP)} />
        <Tool label="Zoom out" icon={Minus} onClick={() => view.port?.zoomBy(1 / ZOOM_STEP)} />
        <Tool label="Fit" icon={Maximize} onClick={fit} />
      </div>
      <p id="board-help" class="board-help faint">
        {mayWrite.value
          ? "On an item, the arrows move it, Shift and the arrows resize it, and Enter opens it."
          : "The arrows pan, + and − zoom, and 0 fits. Enter opens an item."}
      </p>
      {error !== undefined && (
        <div class="board-problem">
          <Problem text={describe(error)} />
        </div>
      )}
      {!error && !board.value?.items.length && <Blank isLoading={!board.value} />}
    </div>
  );
}

function Window({ children }: { children: ComponentChildren }) {
  const frame = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const element = frame.current as HTMLElement;
    view.port = new Viewport(element, sheet.current as HTMLElement, gripAt);
    const observer = new ResizeObserver(follow);
    observer.observe(element);
    const stopFollowing = resting.subscribe(follow);
    return () => {
      observer.disconnect();
      stopFollowing();
    };
  }, []);

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey || (event.target as Element).closest("dialog")) return;
    const arrow = ARROWS[event.key];
    if (arrow) view.port?.panBy(-arrow.x * PAN_STEP, -arrow.y * PAN_STEP);
    else if (event.key === "+" || event.key === "=") view.port?.zoomBy(ZOOM_STEP);
    else if (event.key === "-") view.port?.zoomBy(1 / ZOOM_STEP);
    else if (event.key === "0") fit();
    else return;
    event.preventDefault();
  }

  return (
    <div
      class="scene-window"
      ref={frame}
      role="application"
      aria-label="Board view"
      aria-describedby="board-help"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the keys for zoom and pan
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div class="sheet" ref={sheet}>
        {children}
      </div>
    </div>
  );
}

function Blank({ isLoading }: { isLoading: boolean }) {
  return (
    <div class="vacancy" data-loading={isLoading}>
      {isLoading ? (
        <Empty icon={LoaderCircle} title="Fetching the board…" />
      ) : (
        <Empty icon={StickyNote} title={`Nothing is on the board of ${task.value} yet`}>
          <p>
            Notes, terminals and devices go here, beside the agents. An agent reads what has a line into it.
          </p>
          {mayWrite.value && (
            <button type="button" class="button primary" onClick={() => showDialog(<NewNote />)}>
              <Icon of={Plus} size={14} />
              Write the first note
            </button>
          )}
        </Empty>
      )}
    </div>
  );
}
