// The frame around the views.

import "./shell.css";
import { computed } from "@preact/signals";
import { Armchair, Plus } from "lucide-preact";
import { quote } from "shlex";
import { isReplaying } from "../agents/replay";
import { StartDialog } from "../agents/StartDialog";
import { Tree } from "../agents/Tree";
import { Details } from "../details/Details";
import { Devices } from "../devices/Devices";
import { Hosts } from "../hosts/Hosts";
import { NeedsYou } from "../needs/NeedsYou";
import { hasSession, Session } from "../session/Session";
import { mayWrite } from "../sharing/rights";
import { isNarrow, loaded, panel, side, task, view } from "../state";
import { Timeline } from "../timeline/Timeline";
import { Command } from "../ui/Command";
import { Dialogs, showDialog } from "../ui/Modal";
import { Empty, Icon } from "../ui/parts";
import { Toasts } from "../ui/Toasts";
import { agentsThen } from "../world";
import { ConnectingScreen, ConnectionWarning } from "./Connection";
import { Header, TabBar } from "./Header";
import { VIEWS } from "./views";

const SIDES = { details: Details, needs: NeedsYou, hosts: Hosts, devices: Devices };
const isVacant = computed(() => agentsThen.value.size === 0 && !isReplaying.value);

export function App() {
  return (
    <>
      {loaded.value ? <Shell /> : <ConnectingScreen />}
      {!hasSession.value && <Toasts />}
    </>
  );
}

function Shell() {
  const Side = side.value && SIDES[side.value];
  const hasTree = !isNarrow.value || panel.value === "agents";
  const hasStage = !isNarrow.value || panel.value === null;
  return (
    <div class="shell">
      <Header />
      <ConnectionWarning />
      <main class="floor-plan">
        {hasTree && !isNarrow.value && <Skip />}
        {hasTree && <Tree />}
        {hasStage && <Stage />}
        {Side && <Side />}
      </main>
      <TabBar />
      <Session />
      <Dialogs />
    </div>
  );
}

/** A link past the tree, which may have hundreds of stops for Tab. */
function Skip() {
  const target = () => document.getElementById("side-title") ?? document.getElementById("stage");
  return (
    <button type="button" class="button skip" onClick={() => target()?.focus()}>
      Skip the agents
    </button>
  );
}

function Stage() {
  const { label, View, hasPast } = VIEWS[view.value];
  return (
    <section id="stage" class="stage" aria-label={label} tabIndex={-1}>
      <div class="stage-view">
        <View />
        {hasPast && isVacant.value && <Vacancy />}
      </div>
      {hasPast && <Timeline />}
    </section>
  );
}

function Vacancy() {
  return (
    <div class="vacancy">
      <Empty icon={Armchair} title={`Nobody works on ${task.value} yet`}>
        {!mayWrite.value ? (
          <p>Agents show here as soon as they start.</p>
        ) : (
          <>
            <p>Start an agent from here, or from a terminal on any of your hosts.</p>
            <Command text={`longwire run claude --task ${quote(task.value)}`} />
            <button type="button" class="button primary" onClick={() => showDialog(<StartDialog />)}>
              <Icon of={Plus} size={14} />
              Start the first agent
            </button>
          </>
        )}
      </Empty>
    </div>
  );
}
