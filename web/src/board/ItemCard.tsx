// An item on the board, with its handles.

import { useComputed } from "@preact/signals";
import { Ellipsis, Maximize2, Plus } from "lucide-preact";
import type { FunctionComponent } from "preact";
import type { DeviceView, NodeView, NoteView } from "../api/generated";
import { mayWrite } from "../sharing/rights";
import { Menu } from "../ui/Menu";
import { Icon, IconButton } from "../ui/parts";
import { askToDelete, choicesFor, open, showLines } from "./actions";
import { AgentFace, DeviceFace, GroupFace, NoteFace, UnknownFace } from "./Faces";
import { onArrow, onPress } from "./gestures";
import { boxes, drawn, held, isOurs, items, lines, view } from "./state";

interface Props {
  item: NodeView;
  note?: NoteView;
  device?: DeviceView;
}

const FACES = new Map<string, FunctionComponent<Props>>([
  ["note", NoteFace],
  ["group", GroupFace],
  ["device", DeviceFace],
  ["agent", AgentFace],
  ["terminal", AgentFace],
]);

export function ItemCard(props: Props) {
  const { item, note } = props;
  const { id, type, name } = item;
  const Face = FACES.get(type) ?? UnknownFace;
  const mayChange = mayWrite.value && isOurs(item);
  // As text, so that a drag redraws only what it moves.
  const style = useComputed(() => {
    const box = boxes.value.get(id);
    return box && `translate:${box.x}px ${box.y}px;width:${box.width}px;height:${box.height}px`;
  });
  const part = useComputed(() => {
    const hand = held.value;
    if (hand && (hand.id === id || hand.id === items.value.get(id)?.group)) return "held";
    return (hand ?? drawn.value)?.over === id ? "target" : undefined;
  });

  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter") open(item, note);
    else if ((event.key === "Delete" || event.key === "Backspace") && mayChange) askToDelete(item);
    else if (!(mayChange && onArrow(item, event))) return;
    event.preventDefault();
    event.stopPropagation();
  }

  function onFocusIn({ target }: FocusEvent) {
    const box = boxes.peek().get(id);
    if (box && (target as Element).matches(":focus-visible")) view.port?.reveal(box);
  }

  return (
    // biome-ignore lint/a11y/useSemanticElements: it is no form
    <div
      class="board-item"
      role="group"
      aria-label={`${type} ${name}`}
      aria-description={relations(item)}
      data-type={type}
      data-part={part.value}
      data-grip={mayChange && type !== "group" ? "move" : undefined}
      style={style.value}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the keys that move it
      tabIndex={0}
      onKeyDown={onKeyDown}
      onFocusIn={onFocusIn}
      onPointerDown={(event) => onPress(item, event)}
      onDblClick={({ target }) => (target as Element).closest("button") || open(item, note)}
    >
      <Face {...props} />
      <div class="item-menu">
        {mayChange ? (
          <Menu label={`Options for ${name}`} choices={() => choicesFor(item, note)}>
            <Icon of={Ellipsis} size={16} />
          </Menu>
        ) : (
          type !== "group" && (
            <IconButton icon={Maximize2} label={`Open ${name}`} onClick={() => open(item, note)} />
          )
        )}
      </div>
      {mayChange && (
        <>
          <button
            type="button"
            class="item-port"
            data-grip="line"
            tabIndex={-1}
            aria-label={`Draw a line from ${name}`}
            title="Drag to draw a line"
            onClick={() => showLines(item)}
          >
            <Icon of={Plus} size={12} />
          </button>
          <span class="item-corner" data-grip="resize" />
        </>
      )}
    </div>
  );
}

/** An item's group and lines in words, for a screen reader. */
function relations({ id, group }: NodeView): string {
  const from = lines.value.filter(({ target }) => target.id === id).map(({ source }) => source.name);
  const to = lines.value.filter(({ source }) => source.id === id).map(({ target }) => target.name);
  return [
    group && `In ${items.value.get(group)?.name}.`,
    from.length && `Lines from ${from.join(", ")}.`,
    to.length && `Lines to ${to.join(", ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
