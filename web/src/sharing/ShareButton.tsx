// The way to share the current Task, beside the Task switcher. It also says who has the Task already.

import "./sharing.css";
import { Eye, UserPlus, UsersRound } from "lucide-preact";
import { readOnly, task } from "../state";
import { showDialog } from "../ui/Modal";
import { Icon } from "../ui/parts";
import { role } from "./rights";
import { ShareDialog } from "./ShareDialog";
import { sharingOf } from "./shares";

export function ShareButton() {
  const sharing = sharingOf(task.value);
  if (readOnly.value && !sharing) return null;
  const isViewer = role.value === "viewer";
  const label = sharing ? `${isViewer ? "View only" : "This Task"}: ${sharing}` : "Share this Task";
  return (
    <button
      type="button"
      class="button share-button"
      data-tone={sharing ? "violet" : undefined}
      aria-label={label}
      title={label}
      onClick={() => showDialog(<ShareDialog name={task.value} />)}
    >
      <Icon of={isViewer ? Eye : sharing ? UsersRound : UserPlus} />
      <span>{isViewer ? "View only" : sharing ? "Shared" : "Share"}</span>
    </button>
  );
}
