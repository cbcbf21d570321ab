// How far what the page shows can be trusted: its connection to the daemon, and the daemon's to the relay.

import { computed } from "@preact/signals";
import { Ban, CloudOff, KeyRound, LoaderCircle, type LucideIcon, Radio, Unplug } from "lucide-preact";
import { connection } from "../api/live";
import { historyComplete, pending, relay } from "../state";
import { Command } from "../ui/Command";
import { Empty, Icon, Said } from "../ui/parts";
import type { Tone } from "../ui/status";

interface ConnectionStatus {
  word: string;
  icon: LucideIcon;
  tone: Tone;
  warning?: string;
}

const standing = computed((): ConnectionStatus => {
  if (connection.value === "refused") {
    const warning =
      "This link no longer works, so nothing here is up to date. Run `longwire office` for a new one.";
    return { word: "Link refused", icon: KeyRound, tone: "red", warning };
  }
  if (connection.value !== "live") {
    const warning =
      "The daemon doesn't answer, so this is the last that was heard. The page keeps trying, and keeps your drafts.";
    return { word: "Disconnected", icon: Unplug, tone: "red", warning };
  }
  if (relay.value === "revoked") {
    return {
      word: "Revoked",
      icon: Ban,
      tone: "red",
      warning: "This host has been revoked, and no longer hears from the others.",
    };
  }
  if (relay.value === "disconnected") {
    const warning = [
      "The relay is out of reach. Other hosts show as last heard, and messages to them wait here.",
      ...pending.value,
    ].join(" ");
    return { word: "No relay", icon: CloudOff, tone: "amber", warning };
  }
  if (pending.value.length > 0) {
    return { word: "Pending", icon: CloudOff, tone: "amber", warning: pending.value.join(" ") };
  }
  if (!historyComplete.value) return { word: "Loading", icon: LoaderCircle, tone: "grey" };
  return { word: relay.value === "none" ? "This host only" : "Connected", icon: Radio, tone: "green" };
});

export function ConnectionMark() {
  const { word, icon, tone } = standing.value;
  return (
    <span class="connection" data-tone={tone}>
      <Icon of={icon} size={14} />
      {word}
    </span>
  );
}

export function ConnectionWarning() {
  const { icon, tone, warning } = standing.value;
  return (
    <div class="warning" role="alert" data-tone={tone}>
      {warning && (
        <p>
          <Icon of={icon} />{" "}
          <span>
            <Said text={warning} />
          </span>
        </p>
      )}
    </div>
  );
}

/** The whole page, until there is something to show. */
export function ConnectingScreen() {
  return (
    <main class="doorstep" aria-live="polite">
      <h1 class="visually-hidden">Agent office</h1>
      {connection.value === "refused" ? (
        <Empty icon={KeyRound} title="This link doesn't work">
          <p>Its token is missing, or the office was stopped since. For a new link, run this on the host:</p>
          <Command text="longwire office" />
        </Empty>
      ) : connection.value === "away" ? (
        <Empty icon={Unplug} title="The daemon doesn't answer">
          <p>The page keeps trying. To start the daemon, run this on the host:</p>
          <Command text="longwire up" />
        </Empty>
      ) : (
        <Empty icon={LoaderCircle} title="Opening the office…" />
      )}
    </main>
  );
}
