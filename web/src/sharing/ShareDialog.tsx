// Who has a Task, inviting another person to it, and ending that.

import { Ticket } from "lucide-preact";
import { useState } from "preact/hooks";
import type { LiveTask, OfferedShare, ShareView } from "../api/generated";
import { run } from "../api/operations";
import { readOnly, relay, tasks } from "../state";
import { Command } from "../ui/Command";
import { keysOf, oneOf } from "../ui/choices";
import { useAction } from "../ui/hooks";
import { closeDialog, DialogButtons, FormDialog, Modal, showDialog } from "../ui/Modal";
import { Field, Icon, Note, Problem, VERBATIM } from "../ui/parts";
import { toast } from "../ui/Toasts";
import { when } from "../ui/text";
import { ABILITIES } from "./shares";

export function ShareDialog({ name }: { name: string }) {
  const task: LiveTask = tasks.value.get(name) ?? { name, workspace: "", role: "owner", shares: [] };
  const isOwner = task.role === "owner";
  const title = isOwner ? `Share ${name}` : `${name} is shared with you`;
  const mayInvite = isOwner && !readOnly.value && relay.value !== "none";
  const [made, setMade] = useState<OfferedShare | null>(null);
  const { busy, problem, perform } = useAction();
  const isOpenToken = task.shares.some((share) => share.id === made?.id && share.state === "offered");

  function invite(event: SubmitEvent) {
    event.preventDefault();
    const data = new FormData(event.currentTarget as HTMLFormElement);
    const user = String(data.get("user")).trim() || undefined;
    const role = oneOf(keysOf(ABILITIES), data.get("role"));
    void perform(async () => {
      setMade((await run("task_share", { name, role, user })).result);
    });
  }

  return (
    <Modal class="modal" label={title} onDismiss={closeDialog}>
      <form onSubmit={invite}>
        <h2>{title}</h2>
        <p>
          {isOwner
            ? "Another person on your relay sees this Task and your hosts' names, and nothing else."
            : `You are ${task.role === "viewer" ? "a viewer, and can change nothing in it" : "an editor"}.`}{" "}
          Neither of you can message or control the other's agents.
        </p>
        {task.shares.length > 0 && (
          <ul class="collaborators" aria-label="Collaborators">
            {task.shares.map((share) => (
              <Collaborator key={share.id} share={share} />
            ))}
          </ul>
        )}
        {relay.value === "none" && <Note>Sharing needs a relay. See Hosts for how to enroll this host.</Note>}
        {mayInvite && <Invitation />}
        <div class="invitation" aria-live="polite">
          {made && isOpenToken && (
            <>
              <p>
                Send them this. It works once, and whoever has it joins as {withArticle(made)}. They can then
                read the Task's notes, artifacts and chat agents' conversations, earlier ones too.
              </p>
              <Command text={`longwire task join ${made.token}`} />
              {made.warning && <Note>{made.warning}</Note>}
            </>
          )}
        </div>
        <Problem text={problem} />
        <DialogButtons action={mayInvite ? "Make a token" : undefined} busy={busy} />
      </form>
    </Modal>
  );
}

const withArticle = ({ role }: ShareView): string => (role === "viewer" ? "a viewer" : `an ${role}`);

function Invitation() {
  return (
    <>
      <fieldset class="share-roles">
        <legend>Invite someone as</legend>
        {Object.entries(ABILITIES).map(([role, words]) => (
          <label key={role}>
            <input type="radio" name="role" value={role} defaultChecked={role === "viewer"} />
            <b>{role}</b>
            <span class="faint">{words}</span>
          </label>
        ))}
      </fieldset>
      <Field label="Your name, as they see it">
        {(control) => <input {...control} name="user" placeholder="your login name" {...VERBATIM} />}
      </Field>
    </>
  );
}

function Collaborator({ share }: { share: ShareView }) {
  const { user, role, state, expires_at, pending } = share;
  const verb = role === "owner" ? "Leave" : user ? "Unshare" : "Withdraw";
  return (
    <li aria-label={user ?? "Unused token"}>
      <span class="tile" data-tone={user ? "violet" : "grey"} aria-hidden="true">
        {user ? user.charAt(0).toUpperCase() : <Icon of={Ticket} size={16} />}
      </span>
      <div>
        <b class="clip">{user ?? "Unused token"}</b>
        <p class="faint">
          {role}
          {state === "offered" && expires_at && ` · good until ${when(Date.parse(expires_at))}`}
          {state === "waiting" && " · none of their hosts has been heard yet"}
          {pending && " · end pending: your other hosts go on until the relay knows"}
        </p>
      </div>
      {!readOnly.value && !pending && (
        <button
          type="button"
          class="button quiet"
          onClick={() => showDialog(<Ending share={share} verb={verb} />)}
        >
          {verb}
        </button>
      )}
    </li>
  );
}

function Ending({ share: { id, task, user, role }, verb }: { share: ShareView; verb: string }) {
  const isLeaving = role === "owner";
  const title = isLeaving ? `Leave ${task}?` : user ? `Unshare ${task} from ${user}?` : "Withdraw the token?";
  return (
    <FormDialog
      title={title}
      action={verb}
      isDestructive
      onSubmit={async () => {
        const { result, hint } = await run("task_unshare", { name: task, who: isLeaving ? undefined : id });
        if (result.pending && hint) toast(hint, "problem");
        else toast(user ? `${task} is no longer shared with ${user}.` : "The token no longer works.");
      }}
    >
      <p>
        {user
          ? "Neither of you sees what the other does from now on. You both keep the notes and artifacts that you have. Coming back takes a new token."
          : "Nobody can join with it any more."}
      </p>
    </FormDialog>
  );
}
