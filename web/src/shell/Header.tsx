// The bar along the top and, on a phone, the one along the bottom.

import "./header.css";
import { Eye, Inbox, LayoutGrid, type LucideIcon, Monitor, Moon, Server, Sun, Users } from "lucide-preact";
import { needs } from "../needs/needs";
import { ShareButton } from "../sharing/ShareButton";
import { isNarrow, type Panel, panel, readOnly, showPanel, side, theme, themeChoice, view } from "../state";
import { Menu } from "../ui/Menu";
import { Icon } from "../ui/parts";
import { ConnectionMark } from "./Connection";
import { TaskSwitcher } from "./TaskSwitcher";
import { VIEWS } from "./views";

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
          <span>Agent office</span>
        </h1>
        <TaskSwitcher />
        <ShareButton />
        {readOnly.value && (
          <span class="chip" data-tone="violet" title="This link can look, and change nothing">
            <Icon of={Eye} size={13} />
            Read-only
          </span>
        )}
      </div>
      <Views />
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
    <nav class="tab-bar" aria-label="Panels">
      <PanelButton of={null} label="Views" icon={LayoutGrid} />
      <PanelButton of="agents" label="Agents" icon={Users} />
      <PanelButton of="needs" label="Needs you" icon={Inbox} />
      <PanelButton of="hosts" label="Hosts" icon={Server} />
    </nav>
  );
}

function Views() {
  const isCovered = isNarrow.value && panel.value !== null;
  return (
    <nav class="segments views" aria-label="View">
      {Object.entries(VIEWS).map(([name, { label, icon }]) => (
        <button
          key={name}
          type="button"
          aria-pressed={view.value === name && !isCovered}
          onClick={() => {
            view.value = name as keyof typeof VIEWS;
            if (isCovered) showPanel(null);
          }}
        >
          <Icon of={icon} />
          {label}
        </button>
      ))}
    </nav>
  );
}

function PanelButton(props: { of: Panel | null; label: string; icon: LucideIcon; class?: string }) {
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
