// The bar along the top and, on a phone, the one along the bottom.

import "./header.css";
import {
  Building2,
  Eye,
  Inbox,
  type LucideIcon,
  Monitor,
  Moon,
  Server,
  Sun,
  Users,
  Waypoints,
} from "lucide-preact";
import { needs } from "../needs/needs";
import { isNarrow, type Panel, panel, readOnly, showPanel, side, theme, themeChoice, view } from "../state";
import { Menu } from "../ui/Menu";
import { Icon } from "../ui/parts";
import { ConnectionMark } from "./Connection";
import { TaskSwitcher } from "./TaskSwitcher";

const VIEWS = [
  ["office", "Office", Building2],
  ["graph", "Graph", Waypoints],
] as const;
const THEMES = [
  ["system", "Follow the system", Monitor],
  ["light", "Light", Sun],
  ["dark", "Dark", Moon],
] as const;

export function Header() {
  return (
    <header class="header">
      <div class="header-start">
        <h1 class="brand">
          <img src="/static/icon.svg" alt="" width={26} height={26} />
          <span class={isNarrow.value ? "visually-hidden" : undefined}>Agent office</span>
        </h1>
        <TaskSwitcher />
        {readOnly.value && (
          <span class="chip" data-tone="violet" title="This link can look, and change nothing">
            <Icon of={Eye} size={13} />
            Read-only
          </span>
        )}
      </div>
      {!isNarrow.value && (
        <nav class="segments" aria-label="View">
          <ViewButtons />
        </nav>
      )}
      <div class="header-end">
        <ConnectionMark />
        {!isNarrow.value && (
          <>
            <PanelButton of="hosts" label="Hosts" icon={Server} class="button" />
            <PanelButton of="needs" label="Needs you" icon={Inbox} class="button" />
          </>
        )}
        <ThemeMenu />
      </div>
    </header>
  );
}

export function TabBar() {
  if (!isNarrow.value) return null;
  return (
    <nav class="tab-bar" aria-label="View">
      <ViewButtons />
      <PanelButton of="agents" label="Agents" icon={Users} />
      <PanelButton of="needs" label="Needs you" icon={Inbox} />
      <PanelButton of="hosts" label="Hosts" icon={Server} />
    </nav>
  );
}

function ViewButtons() {
  const isCovered = isNarrow.value && panel.value !== null;
  return (
    <>
      {VIEWS.map(([name, label, icon]) => (
        <button
          key={name}
          type="button"
          aria-pressed={view.value === name && !isCovered}
          onClick={() => {
            view.value = name;
            if (isCovered) showPanel(null);
          }}
        >
          <Icon of={icon} />
          {label}
        </button>
      ))}
    </>
  );
}

function PanelButton(props: { of: Panel; label: string; icon: LucideIcon; class?: string }) {
  const isOpen = (isNarrow.value ? panel.value : side.value) === props.of;
  const waiting = props.of === "needs" ? needs.value.length : 0;
  return (
    <button
      type="button"
      class={props.class}
      aria-pressed={isOpen}
      onClick={() => showPanel(isOpen && !isNarrow.value ? null : props.of)}
    >
      <Icon of={props.icon} />
      {props.label} {waiting > 0 && <span class="badge">{waiting}</span>}
    </button>
  );
}

function ThemeMenu() {
  const choices = () =>
    THEMES.map(([name, label, icon]) => ({
      label,
      icon,
      checked: themeChoice.value === name,
      choose() {
        themeChoice.value = name;
      },
    }));
  return (
    <Menu label="Theme" choices={choices}>
      <Icon of={theme.value === "dark" ? Moon : Sun} size={16} />
    </Menu>
  );
}
